"""A logger with Stable-Baselines3's interface, and its sinks: TensorBoard and the terminal."""

import time
from collections import Counter
from numbers import Real
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

Exclusions = str | tuple[str, ...] | None


def run_folder(parent: str | Path, name: str, new: bool) -> Path:
    """SB3's folders: `NAME_1`, `NAME_2` and so on. Without `new`, the latest."""
    first = Path(parent, f"{name}_")
    endings = [
        path.name.removeprefix(first.name)
        for path in first.parent.glob("*")
        if path.name.startswith(first.name)
    ]
    number = max((int(ending) for ending in endings if ending.isdecimal()), default=0)
    if number and not new:
        return Path(f"{first}{number}")
    while True:
        number += 1
        try:
            # Runs that start together must not share a folder.
            Path(f"{first}{number}").mkdir(parents=True)
        except FileExistsError:
            continue
        return Path(f"{first}{number}")


class TensorBoardSink:
    def __init__(self, folder: Path, resume_at: int | None) -> None:
        from tensorboard.compat.proto.event_pb2 import Event, SessionLog
        from tensorboard.summary.writer.event_file_writer import EventFileWriter

        self._writer = EventFileWriter(str(folder), max_queue_size=1_000, flush_secs=5)
        if resume_at is not None:
            # This tells TensorBoard to drop what a killed run wrote after its last checkpoint.
            restart = SessionLog(status=SessionLog.START)
            self._writer.add_event(Event(wall_time=time.time(), step=resume_at + 1, session_log=restart))

    def write(self, values: dict[str, Any], step: int) -> None:
        from tensorboard.compat.proto.event_pb2 import Event
        from tensorboard.compat.proto.summary_pb2 import Summary

        summary = Summary()
        for tag, value in values.items():
            if isinstance(value, Real):
                summary.value.add(tag=tag, simple_value=float(value))
            elif isinstance(value, str):
                summary.value.append(_text_value(tag, value))
        self._writer.add_event(Event(wall_time=time.time(), step=step, summary=summary))

    def flush(self) -> None:
        self._writer.flush()

    def close(self) -> None:
        self._writer.close()


def _text_value(tag: str, text: str) -> Any:
    from tensorboard.compat.proto.summary_pb2 import Summary
    from tensorboard.plugins.text.metadata import create_summary_metadata
    from tensorboard.util.tensor_util import make_tensor_proto

    metadata = create_summary_metadata(display_name=None, description=None)
    return Summary.Value(tag=f"{tag}/text_summary", metadata=metadata, tensor=make_tensor_proto([text]))


class Logger:
    """Collects values with `record` and writes them with `dump`. Numbers and text reach TensorBoard."""

    def __init__(
        self, folder: Path | None = None, resume_at: int | None = None, to_terminal: bool = False
    ) -> None:
        self.dir = str(folder) if folder else None
        self.name_to_value: dict[str, Any] = {}
        self._counts: Counter[str] = Counter()
        self._excluded: dict[str, tuple[str, ...]] = {}
        self._tensorboard = TensorBoardSink(folder, resume_at) if folder else None
        self._to_terminal = to_terminal

    def record(self, key: str, value: Any, exclude: Exclusions = None) -> None:
        self.name_to_value[key] = value
        self._excluded[key] = (exclude,) if isinstance(exclude, str) else exclude or ()

    def record_mean(self, key: str, value: float | None, exclude: Exclusions = None) -> None:
        if value is not None:
            self._counts[key] += 1
            old = self.name_to_value.get(key, 0.0)
            self.record(key, old + (value - old) / self._counts[key], exclude)

    def dump(self, step: int = 0) -> None:
        if self._tensorboard:
            self._tensorboard.write(self._values_for("tensorboard"), step)
        if self._to_terminal and (shown := self._values_for("stdout")):
            table = Table(show_header=False)
            for key, value in sorted(shown.items()):
                table.add_row(Text(key), Text(f"{value:.6g}" if isinstance(value, float) else str(value)))
            Console().print(table)
        self.name_to_value.clear()
        self._counts.clear()

    def log(self, *messages: object, level: int = 20) -> None:
        if self._to_terminal:
            print(*messages)

    info = warn = error = log

    def get_dir(self) -> str | None:
        return self.dir

    def flush(self) -> None:
        if self._tensorboard:
            self._tensorboard.flush()

    def close(self) -> None:
        if self._tensorboard:
            self._tensorboard.close()
            self._tensorboard = None

    def _values_for(self, sink: str) -> dict[str, Any]:
        return {k: v for k, v in self.name_to_value.items() if sink not in self._excluded.get(k, ())}
