"""Human-normalised scores over many games, after Agarwal et al. (2021)."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from cgp_gym.basics.arrays import Floats
from cgp_gym.bench.games import short_name
from cgp_gym.bench.published import games_with, human_normalised
from cgp_gym.bench.records import RunResult, RunSpec, by_agent
from cgp_gym.bench.statistics import FEWEST_FOR_INTERVAL, LEVEL

MEASURES = ("median", "iqm", "mean")
# A lead over the blind control, in human-normalised units, below which a game counts as level.
CLEAR_LEAD = 0.05
_RESAMPLES = 10_000


@dataclass(frozen=True)
class Aggregate:
    """One agent's human-normalised scores over games: 0 is random play, and 1 the human tester.

    Attributes:
        median, mean: Over games, of each game's mean over its runs.
        iqm: The interquartile mean of all runs on all games.
        intervals: The 95% interval of "median", "iqm" and "mean", from resampling the runs within each game.
            Empty unless every game has three runs.
        scores: Each game's normalised scores, one for each run.
        stalled: The games on which a run mostly played to the episode cap without scoring.
        without_stalls: "median", "iqm" and "mean" when those games count no more than random play does.
        above_blind, below_blind: The games on which it leads or trails the `blind` agent by 0.05. None if
            the comparison has no such agent.
    """

    median: float
    iqm: float
    mean: float
    intervals: dict[str, tuple[float, float]]
    scores: dict[str, list[float]] = field(repr=False)
    stalled: list[str]
    without_stalls: dict[str, float]
    above_blind: int | None
    below_blind: int | None

    def profile(self, thresholds: ArrayLike) -> Floats:
        """The performance profile: the share of runs above each threshold, with all games weighed alike."""
        levels = np.asarray(thresholds, float)[..., None]
        shares: Floats = np.mean(
            [(runs > levels).mean(-1) for runs in map(np.array, self.scores.values())], 0
        )
        return shares


def normalised_game(spec: RunSpec) -> str | None:
    """The run's game, if it is one of Atari-57 in the mode that the human tester played."""
    game = short_name(spec.env.id or "")
    standard = spec.env.obs is not None and not {"mode", "difficulty"} & set(spec.env.gym_kwargs)
    return game if standard and game in games_with("human") else None


def aggregate(results: Iterable[RunResult]) -> dict[str, Aggregate]:
    """Each agent's figures, over those of the results that have a human score."""
    scores: dict[str, dict[str, list[float]]] = {}
    stalled: dict[str, dict[str, None]] = {}
    blind = None
    for agent, runs in by_agent(one for one in results if normalised_game(one.spec)).items():
        scores[agent], stalled[agent] = {}, {}
        for run in runs:
            game = str(normalised_game(run.spec))
            scores[agent].setdefault(game, []).append(human_normalised(game, run.score))
            if run.stalls:
                stalled[agent][game] = None
        if runs[0].spec.base == "blind" and (blind is None or agent == "blind"):
            blind = scores[agent]
    return {
        agent: aggregate_of(games, list(stalled[agent]), None if games is blind else blind)
        for agent, games in scores.items()
    }


def aggregate_of(
    scores: dict[str, list[float]],
    stalled: Sequence[str] = (),
    blind: Mapping[str, list[float]] | None = None,
) -> Aggregate:
    games = [np.array(runs) for runs in scores.values()]
    intervals = {}
    if min(map(len, games)) >= FEWEST_FOR_INTERVAL:
        rng = np.random.default_rng(0)
        resampled = _measures([rng.choice(runs, (_RESAMPLES, len(runs))) for runs in games])
        low, high = np.quantile(resampled, [LEVEL / 2, 1 - LEVEL / 2], axis=1).tolist()
        intervals = dict(zip(MEASURES, zip(low, high, strict=True), strict=True))
    strict = [np.minimum(runs, 0) if game in stalled else np.array(runs) for game, runs in scores.items()]
    leads = [fmean(scores[game]) - fmean(runs) for game, runs in (blind or {}).items() if game in scores]
    median, iqm, mean = _measures(games).tolist()
    return Aggregate(
        median,
        iqm,
        mean,
        intervals,
        scores,
        list(stalled),
        dict(zip(MEASURES, _measures(strict).tolist(), strict=True)),
        above_blind=sum(lead >= CLEAR_LEAD for lead in leads) if blind else None,
        below_blind=sum(lead <= -CLEAR_LEAD for lead in leads) if blind else None,
    )


def _measures(games: list[Floats]) -> Floats:
    """Each game's runs lie along its last axis."""
    means = np.array([runs.mean(-1) for runs in games])
    return np.array(
        [np.median(means, 0), stats.trim_mean(np.concatenate(games, -1), 0.25, -1), means.mean(0)]
    )
