"""Racing's pool: the programs in contention, the episodes that each has played, and what those prove."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import fsum, sqrt
from statistics import fmean

import numpy as np

from cgp_gym.program.genome import Genome
from cgp_gym.rollout.outcome import Outcome

# The steps at which episodes are compared, each about 1.4 times the last.
MARKS = np.array([*(round(8 * 2 ** (k / 2)) for k in range(24)), 2**62])
_KEPT_CURVES = 16
# With fewer, a member neither takes an incumbent's place nor loses its own.
PROOF_EPISODES = 3
# What a node costs, in standard deviations of one episode's return.
_NODE_COST = 0.012
# A forecast counts as this many episodes at most.
_FORECAST_EPISODES, _FORECASTS_FOR_A_LINE = 4, 4


def curve_of(outcome: Outcome) -> list[float]:
    """The return at each mark. The last mark is past any episode's end."""
    curve: list[float] = outcome.rewards.cumsum()[np.minimum(MARKS, outcome.steps) - 1].tolist()
    return curve


@dataclass
class Member:
    """A program in the pool.

    Attributes:
        curves: The return at each mark, for its latest episodes.
        length: The mean length of its episodes.
        lives_lost: How many its last episode had lost by each mark.
        forecast: Its worth by the evidence on all programs, on a scale of its own.
    """

    number: int
    genome: Genome
    returns: list[float] = field(default_factory=list)
    seeds: list[int] = field(default_factory=list)
    curves: list[list[float]] = field(default_factory=list)
    length: float = 0.0
    has_finished: bool = True
    lives_lost: list[int] = field(default_factory=list)
    forecast: float | None = None

    def add(self, seed: int, outcome: Outcome) -> None:
        self.curves = [*self.curves, curve_of(outcome)][-_KEPT_CURVES:]
        self.has_finished = outcome.ending != "stalled" or (self.has_finished and bool(self.returns))
        self.lives_lost = outcome.lives_lost.cumsum()[np.minimum(MARKS, outcome.steps) - 1].tolist()
        self.returns.append(outcome.score)
        self.seeds.append(seed)
        self.length += (outcome.steps - self.length) / len(self.returns)

    @property
    def curve_seeds(self) -> list[int]:
        return self.seeds[-len(self.curves) :]


class Evidence:
    """Confidence bounds on the members' mean returns, allowing for how easy the seeds that they share are."""

    def __init__(self, pool: Sequence[Member]) -> None:
        self._pool = pool
        ease = _ease_of_seeds(pool)
        self._means, self._squares = {}, {}
        for member in pool:
            fair = [
                score - ease.get(seed, 0.0) for score, seed in zip(member.returns, member.seeds, strict=True)
            ]
            self._means[member.number] = mean = fmean(fair)
            self._squares[member.number] = sum((score - mean) ** 2 for score in fair)
        repeats = sum(len(member.returns) - 1 for member in pool) - len(ease)
        # Until members have played again, their differences may be all luck.
        scatter = float(np.var(list(self._means.values()))) if pool else 0.0
        self.variance = (sum(self._squares.values()) + scatter) / (max(repeats, 0) + 1)
        foreseen = [member for member in pool if member.forecast is not None]
        self.heeds_forecasts = len(foreseen) >= _FORECASTS_FOR_A_LINE and self.variance > 0
        if self.heeds_forecasts:
            self._heed_forecasts(foreseen)

    def _heed_forecasts(self, members: list[Member]) -> None:
        """Draws each mean towards the line that fits means to forecasts, the more the better it fits."""
        forecasts, means = np.array([(one.forecast, self._means[one.number]) for one in members]).T
        forecasts -= forecasts.mean()
        line = means.mean() + forecasts * max(
            (forecasts * means).sum() / (np.square(forecasts).sum() + 1e-9), 0
        )
        weight = _FORECAST_EPISODES * self.variance / (self.variance + np.var(means - line))
        for member, mean, expected in zip(members, means, line, strict=True):
            self._means[member.number] = float(
                mean + (expected - mean) * weight / (len(member.returns) + weight)
            )

    def error(self, member: Member) -> float:
        """The standard error of its mean. A few episodes that happen to agree prove little."""
        count = len(member.returns)
        return sqrt((self._squares[member.number] + 4 * self.variance) / (count + 3) / count)

    def bound(self, member: Member, errors: float) -> float:
        cost = _NODE_COST * sqrt(self.variance) * len(member.genome.nodes)
        return self._means[member.number] + errors * self.error(member) - cost

    def is_beaten(self, incumbent: Member) -> bool:
        """Whether some rival is better even if it has been lucky."""
        proven = [member for member in self._pool if len(member.returns) >= PROOF_EPISODES]
        return incumbent in proven and any(self.bound(m, -1.5) > self.bound(incumbent, 0) for m in proven)

    def ranked(self, caution: float) -> list[Member]:
        """Best first, by the mean less `caution` standard errors. Earlier rewards, then size, break ties."""
        return sorted(
            self._pool,
            key=lambda m: (
                -self.bound(m, -caution),
                -sum(m.curves[-1]),
                len(m.genome.nodes),
                -len(m.returns),
            ),
        )


def by_proof(pool: Sequence[Member], winner: int | None = None) -> list[Member]:
    """Champion first: more cautiously than the pool's rank, and not on one episode where others have more."""
    ranked = Evidence(pool).ranked(caution=1.5)
    return sorted(ranked, key=lambda member: (member.number != winner, len(member.returns) == 1))


def _ease_of_seeds(pool: Sequence[Member]) -> dict[int, float]:
    """Fits return = member + seed, for the seeds that several members have played among others."""
    veterans = [member for member in pool if len(member.returns) > 1]
    counts = Counter(seed for member in veterans for seed in member.seeds)
    ease = {seed: 0.0 for seed, count in counts.items() if count > 1}
    # Only shared seeds take part, and a long run has few of them among many.
    records = [
        (
            fmean(one.returns),
            len(one.seeds),
            [p for p in zip(one.returns, one.seeds, strict=True) if p[1] in ease],
        )
        for one in veterans
    ]
    for _ in range(4 if ease else 0):
        surplus = dict.fromkeys(ease, 0.0)
        for mean, count, shared in records:
            fair = mean - fsum([ease[seed] for _, seed in shared]) / count
            for score, seed in shared:
                surplus[seed] += score - fair
        ease = {seed: surplus[seed] / (counts[seed] + 0.5) for seed in ease}
    return ease
