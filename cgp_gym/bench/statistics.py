"""Statistics over runs. A run is one sample: its episodes share a policy, so they are not independent."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import stats

FEWEST_FOR_INTERVAL = 3
LEVEL = 0.05
_RESAMPLES = 9_999
# With more runs than this the normal approximation is as good, and counting is slow.
_MOST_FOR_EXACT = 120


class RankTest(NamedTuple):
    """`u` is the smaller of the two U statistics. `wins` is the share of pairs that the first sample won."""

    u: float
    p: float
    wins: float


def interquartile_mean(scores: Sequence[float]) -> float:
    return float(stats.trim_mean(scores, 0.25))


def bootstrap_interval(scores: Sequence[float]) -> tuple[float, float] | None:
    """The 95% percentile interval of the interquartile mean, or None with too few runs."""
    if len(scores) < FEWEST_FOR_INTERVAL:
        return None
    low, high = stats.bootstrap(
        (np.asarray(scores, float),),
        lambda sample, axis: stats.trim_mean(sample, 0.25, axis=axis),
        n_resamples=_RESAMPLES,
        confidence_level=1 - LEVEL,
        method="percentile",
        random_state=np.random.default_rng(0),
    ).confidence_interval
    return float(low), float(high)


def mann_whitney(first: Sequence[float], second: Sequence[float]) -> RankTest | None:
    """The exact two-sided test, or None if no outcome of so few runs could be significant."""
    orders, pairs = math.comb(len(first) + len(second), len(first)), len(first) * len(second)
    if 2 / orders > LEVEL:
        return None
    ranks = stats.rankdata([*first, *second])
    u = float(ranks[: len(first)].sum() - len(first) * (len(first) + 1) / 2)
    if np.ptp(ranks) == 0:
        p = 1.0
    elif len(ranks) <= _MOST_FOR_EXACT:
        # Tied ranks are halves.
        p = _exact_p((2 * ranks).astype(int).tolist(), len(first))
    else:
        p = float(stats.mannwhitneyu(first, second).pvalue)
    return RankTest(min(u, pairs - u), p, u / pairs)


def _exact_p(ranks: list[int], size: int) -> float:
    """Counts all ways to draw `size` of the ranks, by their sum. SciPy's own count ignores ties."""
    ways = np.zeros((size + 1, sum(ranks) + 1))
    ways[0, 0] = 1
    for rank in ranks:
        ways[1:, rank:] += ways[:-1, :-rank].copy()
    seen = sum(ranks[:size])
    return min(1.0, float(2 * min(ways[size, : seen + 1].sum(), ways[size, seen:].sum()) / ways[size].sum()))


def signed_rank(differences: Sequence[float]) -> float | None:
    """The two-sided p of Wilcoxon's paired test, or None if too few pairs differ for it to be significant."""
    unequal = [difference for difference in differences if difference]
    if 2 * 0.5 ** len(unequal) > LEVEL:
        return None
    return float(stats.wilcoxon(unequal).pvalue)


def z_scores(scores: ArrayLike) -> NDArray[np.float64]:
    """Each score's distance from the mean of all, in standard deviations. Equal scores all give 0."""
    values = np.asarray(scores, np.float64)
    # Means of equal returns can differ in their last bits.
    if np.allclose(values, values.flat[0], rtol=1e-12, atol=1e-12):
        return np.zeros_like(values)
    return np.asarray(stats.zscore(values, axis=None))
