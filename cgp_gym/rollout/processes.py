"""Workers on this machine, as loky processes, which need no `__main__` guard."""

import os
import signal
import sys
import threading
from contextlib import suppress
from multiprocessing import Pipe
from multiprocessing import resource_tracker as standard_tracker
from multiprocessing.connection import Connection
from typing import Any

from loky.backend import resource_tracker as loky_tracker
from loky.backend.process import LokyProcess

from cgp_gym.rollout.worker import ONE_THREAD, Errand, Request, Worker, WorkerLostError

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_POLL_SECONDS = 0.5
_EXIT_SECONDS = 2.0
_launching = threading.Lock()


class ProcessPool:
    def __init__(self, size: int) -> None:
        self.size = size

    def launch(self, gpu: bool = False) -> "ProcessWorker":
        with _launching:
            if sys.platform != "win32":
                # A child inherits this thread's mask, which shields it while it imports. Starting the
                # trackers clears the mask, so they go first.
                loky_tracker.ensure_running()
                standard_tracker.ensure_running()
                signal.pthread_sigmask(signal.SIG_BLOCK, _STOP_SIGNALS)
            return ProcessWorker()

    def close(self) -> None:
        """The workers are all that there is to end."""


class ProcessWorker:
    def __init__(self) -> None:
        self._requests, requests = Pipe()
        control, self._control = Pipe(duplex=False)
        self._control_lock = threading.RLock()
        self._process = LokyProcess(target=_serve, args=(requests, control, os.getpid()), env=ONE_THREAD)
        with requests, control:
            self._process.start()

    def call(self, request: Request | Errand) -> Any:
        with suppress(EOFError, OSError):
            self._requests.send(request)
            # The pipe alone would not tell, if the environment's own children hold it open.
            while not self._requests.poll(_POLL_SECONDS):
                if not self._process.is_alive():
                    raise EOFError
            return self._requests.recv()
        self._process.join(_POLL_SECONDS)
        code = self._process.exitcode
        raise WorkerLostError(signal.strsignal(-code) if code and code < 0 else f"exit code {code}")

    def curtail(self, number: int, steps: int) -> None:
        with self._control_lock, suppress(OSError):
            self._control.send((number, steps))

    def kill(self) -> None:
        if self._process.is_alive():
            with suppress(OSError):
                os.kill(self._process.pid, getattr(signal, "SIGKILL", signal.SIGTERM))

    def close(self) -> None:
        with suppress(OSError):
            self._requests.send(None)
        self._process.join(_EXIT_SECONDS)
        self.kill()
        self._process.join()
        self._requests.close()
        with self._control_lock:
            self._control.close()


def _serve(requests: Connection, control: Connection, parent: int) -> None:
    # A terminal or a job scheduler signals the whole group. The driver saves, and then ends its workers.
    for number in _STOP_SIGNALS:
        signal.signal(number, lambda *_: None)
    if sys.platform != "win32":
        signal.pthread_sigmask(signal.SIG_UNBLOCK, _STOP_SIGNALS)
    worker = Worker()
    threading.Thread(target=_listen, args=(worker, control, parent), daemon=True).start()
    with suppress(EOFError, OSError):
        while (request := requests.recv()) is not None:
            requests.send(worker.serve(request))
    worker.close()


def _listen(worker: Worker, control: Connection, parent: int) -> None:
    """Hears the driver in mid-episode, and ends this process when the driver is gone."""
    with suppress(EOFError, OSError):
        while sys.platform == "win32" or os.getppid() == parent:
            if control.poll(_POLL_SECONDS):
                worker.curtail(*control.recv())
    os._exit(1)
