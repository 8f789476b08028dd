"""Turning Ctrl-C and SIGTERM into exceptions that never strike while the run is half changed."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any


class Interrupts:
    """Inside `with`, SIGTERM raises `SystemExit`. A handler of the program's own still runs instead."""

    def __init__(self) -> None:
        self.intact = True
        self._previous: dict[int, Any] = {}
        self._deferring = False
        self._waiting: int | None = None

    def __enter__(self) -> None:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                if signal.getsignal(number) not in (signal.SIG_IGN, None):
                    self._previous[number] = signal.signal(number, self._handle)

    def __exit__(self, *error: object) -> None:
        for number, handler in self._previous.items():
            signal.signal(number, handler)

    @contextmanager
    def deferred(self) -> Iterator[None]:
        self._deferring = True
        try:
            yield
        finally:
            self._deferring = False
        if self._waiting is not None:
            number, self._waiting = self._waiting, None
            self._handle(number, None)

    @contextmanager
    def changing(self) -> Iterator[None]:
        """Defers signals. If the block fails, `intact` stays false, so that a good checkpoint is kept."""
        with self.deferred():
            self.intact = False
            yield
            self.intact = True

    def _handle(self, number: int, frame: FrameType | None) -> None:
        if self._deferring:
            self._waiting = number
        elif callable(self._previous[number]):
            self._previous[number](number, frame)
        else:
            raise SystemExit(128 + number)
