"""Atari scores that others have published, each with its source and protocol."""

import csv
import tomllib
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

# A source may lack a few games, as Dopamine lacks two of the 57.
_LEAST_COVERAGE = 0.9
_ATARI_100K_FRAMES = 400_000


@dataclass(frozen=True)
class Published:
    """One agent's raw score on each game, after `frames` of training. `cap` is None if it is not known."""

    name: str
    frames: int
    sticky: str
    source: str
    scores: dict[str, float]
    cap: int | None = None


def games_with(column: str) -> tuple[str, ...]:
    return tuple(_columns()[column])


def human_normalised(game: str, score: float) -> float:
    """0 is random play, and 1 the human tester."""
    random, human = (_columns()[name][game] for name in ("random", "human"))
    return (score - random) / (human - random)


def published_on(games: Collection[str], frames: float) -> list[Published]:
    """The rows that cover these games: Atari-100k's for a budget as small as that, and otherwise the rest."""
    rows = []
    for column, facts in tomllib.loads(_text("sources.toml")).items():
        scores = {game: score for game, score in _columns()[column].items() if game in games}
        same_league = (facts["frames"] <= _ATARI_100K_FRAMES) == (frames <= _ATARI_100K_FRAMES)
        if same_league and len(scores) >= _LEAST_COVERAGE * len(games):
            rows.append(Published(**facts, scores=scores))
    return rows


@cache
def _columns() -> dict[str, dict[str, float]]:
    columns: dict[str, dict[str, float]] = {}
    for name in ("atari_57.csv", "atari_100k.csv"):
        for row in csv.DictReader(_text(name).splitlines()):
            game = row.pop("game")
            for column, cell in row.items():
                if cell:
                    columns.setdefault(column, {})[game] = float(cell)
    return columns


def _text(name: str) -> str:
    return files(__name__).joinpath(name).read_text(encoding="utf-8")
