"""Whether the selection study's runs bear out a claim."""

from collections.abc import Mapping
from typing import NamedTuple

from cgp_gym.bench.statistics import LEVEL, mann_whitney
from cgp_gym.bench.studies.cofala import Claim, Measure
from cgp_gym.bench.studies.designs import SelectionDesign

HELD, FAILED, OPEN, NOT_RUN = "held", "did not hold", "cannot be told at this size", "not run"


class Scores(NamedTuple):
    """One run's own estimate of its champion, and that champion's mean over the test episodes."""

    evolution: float
    test: float

    @property
    def error(self) -> float:
        return abs(self.evolution - self.test)


# By strategy and game.
Cells = dict[tuple[str, str], list[Scores]]


class Verdict(NamedTuple):
    word: str
    p: float | None = None


def sample(cells: Cells, game: str, strategy: str, measure: Measure) -> list[float]:
    return [getattr(run, measure) for run in cells.get((strategy, game), [])]


def judge(claim: Claim, game: str, cells: Cells, design: SelectionDesign) -> Verdict:
    first, second = sample(cells, game, *claim.first), sample(cells, game, *claim.second)
    if not first or not second:
        return Verdict(NOT_RUN)
    test = mann_whitney(first, second)
    if test is None:
        return Verdict(OPEN)
    if test.p <= LEVEL:
        return Verdict(HELD if claim.relation != "no different" and test.wins > 0.5 else FAILED, test.p)
    # Finding no difference says something only of the paper's own tests, repeated at its size.
    if claim.relation != "above" and _is_full_size(design, min(len(first), len(second))):
        return Verdict(HELD if claim.relation == "no different" else FAILED, test.p)
    return Verdict(OPEN, test.p)


def overall(verdicts: Mapping[str, Verdict]) -> str:
    """One verdict if all of a claim's games agree, and otherwise each with its games, the worst first."""
    games = {
        word: [game for game, verdict in verdicts.items() if verdict.word == word]
        for word in (FAILED, HELD, OPEN, NOT_RUN)
    }
    found = {word: names for word, names in games.items() if names}
    if len(found) == 1:
        return next(iter(found))
    return "; ".join(f"{word} on {', '.join(names)}" for word, names in found.items())


def _is_full_size(design: SelectionDesign, runs: int) -> bool:
    paper = SelectionDesign
    return (
        runs >= paper.runs and design.evaluations >= paper.evaluations and design.episodes >= paper.episodes
    )
