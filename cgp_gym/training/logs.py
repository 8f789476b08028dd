"""A logger with Stable-Baselines3's interface, which writes to TensorBoard and the terminal."""

from collections import Counter
from pathlib import Path
from typing import Any

from rich.table import Table
from rich.text import Text

from cgp_gym.basics.printing import printable, terminal
from cgp_gym.training.curves import Curves

Exclusions = str | tuple[str, ...] | None


class Logger:
    """Collects values with `record` and writes them with `dump`. Numbers and text reach TensorBoard."""

    def __init__(
        self,
        folder: Path | None = None,
        resume_at: int | None = None,
        to_terminal: bool = False,
        author: str = "",
    ) -> None:
        self.dir = str(folder) if folder else None
        self.name_to_value: dict[str, Any] = {}
        self._counts: Counter[str] = Counter()
        self._excluded: dict[str, tuple[str, ...]] = {}
        self._tensorboard = Curves(folder, resume_at, author) if folder else None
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
            terminal().print(table)
        self.name_to_value.clear()
        self._counts.clear()

    def log(self, *messages: object, level: int = 20) -> None:
        if self._to_terminal:
            print(*(printable(str(message)) for message in messages))

    info = warn = error = log

    def get_dir(self) -> str | None:
        return self.dir

    def finish(self, step: int) -> None:
        if self._tensorboard:
            self._tensorboard.finish(step)

    def flush(self) -> None:
        if self._tensorboard:
            self._tensorboard.flush()

    def close(self) -> None:
        if self._tensorboard:
            self._tensorboard.close()
            self._tensorboard = None

    def _values_for(self, sink: str) -> dict[str, Any]:
        return {k: v for k, v in self.name_to_value.items() if sink not in self._excluded.get(k, ())}
