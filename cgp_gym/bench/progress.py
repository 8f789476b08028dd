"""A run's progress, as lines that are only ever added. Windows cannot replace a file that is being read."""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from cgp_gym.bench.records import Point, RunFolder, read_record

_TAIL_BYTES = 512


@dataclass(frozen=True)
class Progress:
    steps: int = 0
    seconds: float = 0.0
    curve: tuple[Point, ...] = ()
    episodes: int = 0


def add_line(files: RunFolder, steps: int, seconds: float, episodes: int, score: float | None = None) -> None:
    """With a score the line is a point of the curve."""
    with files.progress.open("a", encoding="utf-8") as file:
        # The break comes first, in case a kill cut the last line short.
        file.write("\n" + json.dumps([steps, seconds, episodes, score]))


def read_progress(files: RunFolder) -> Progress:
    """The last line, and the curve without the points that a later start went back behind."""
    # Version 0.1 kept one record.
    progress = read_record(files.progress.with_suffix(".json"), Progress) or Progress()
    for steps, seconds, episodes, score in _lines(files.progress):
        curve = tuple(point for point in progress.curve if point.steps <= steps)
        added = () if score is None else (Point(steps, seconds, score, episodes),)
        progress = Progress(steps, seconds, curve + added, episodes)
    return progress


def spent(files: RunFolder, in_episodes: bool) -> int:
    lines = _lines(files.progress, _TAIL_BYTES)
    steps, _, episodes, _ = lines[-1] if lines else (0, 0, 0, None)
    return episodes if in_episodes else steps


def _lines(path: Path, last_bytes: int | None = None) -> list[tuple[int, float, int, float | None]]:
    lines = []
    with suppress(OSError), path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - last_bytes) if last_bytes else 0)
        for line in file.read().split(b"\n")[1:]:
            with suppress(ValueError):
                lines.append(tuple(json.loads(line)))
    return lines
