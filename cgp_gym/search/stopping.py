"""When to stop a newcomer's episode: once it is behind by more than such episodes make up."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean

import numpy as np

from cgp_gym.rollout.outcome import Outcome
from cgp_gym.search.pool import MARKS, Member, curve_of

_KEPT_EPISODES = 120
_ENOUGH_EPISODES = 8
_MIN_PATIENCE = 600


@dataclass
class History:
    """The latest episodes that were played out: the return at each mark, and the length."""

    curves: list[list[float]] = field(default_factory=list)
    lengths: list[int] = field(default_factory=list)
    # The longest wait for a reward that did come.
    longest_wait: int = 0
    ever_gained: bool = False

    def add(self, outcome: Outcome, is_whole: bool = True) -> None:
        waits = np.diff(np.flatnonzero(outcome.rewards), prepend=-1)
        # A wait that several programs shared shows only that rewards do come.
        waits = waits if is_whole else waits.clip(max=1)
        self.longest_wait = max(self.longest_wait, int(waits.max(initial=0)))
        self.ever_gained |= bool((outcome.rewards > 0).any())
        if is_whole and outcome.ending != "dropped":
            self.curves = [*self.curves, curve_of(outcome)][-_KEPT_EPISODES:]
            self.lengths = [*self.lengths, outcome.steps][-_KEPT_EPISODES:]

    @property
    def patience(self) -> int | None:
        """How long a newcomer may go without reward. Until a reward has come, there is no telling."""
        return max(_MIN_PATIENCE, 2 * self.longest_wait) if self.longest_wait else None


class Cutoffs:
    """At each mark, the pool's median return less a margin.

    Among episodes still running at a mark, the final return is regressed on the return so far. The margin is
    the shortfall that predicts a final return lower by `leniency` residual standard deviations. So it is
    narrow where early returns decide the game, and spares slow starters where they do not.
    """

    def __init__(self, pool: Sequence[Member], history: History, leniency: float) -> None:
        self._pool = pool
        self._limits = np.full(len(MARKS), -np.inf)
        if not pool or len(history.curves) < _ENOUGH_EPISODES:
            return
        recent = np.array([curve for member in pool for curve in member.curves[-4:]])
        self._usual, median = recent.mean(axis=0), np.median(recent, axis=0)
        curves, lengths = np.array(history.curves), np.array(history.lengths)
        earliest = fmean(member.length for member in pool) / 12
        for k in np.flatnonzero(earliest <= MARKS[:-1]).tolist():
            running = curves[lengths > MARKS[k]]
            if len(running) < _ENOUGH_EPISODES or not np.ptp(running[:, k]):
                # With nothing but costs, what is lost cannot be won back.
                self._limits[k] = -np.inf if history.ever_gained else median[k]
                continue
            so_far, final = (running[:, [k, -1]] - running[:, [k, -1]].mean(axis=0)).T
            slope = so_far @ final / (so_far @ so_far)
            if slope > 0:
                self._limits[k] = median[k] - leniency * np.std(final - slope * so_far) / slope

    @property
    def spared(self) -> tuple[int, ...]:
        """For each cutoff, the lives that members have mostly lost by then, and at least their first.

        A careful program is behind early on, and makes up for it by lasting longer.
        """
        used = np.isfinite(self._limits)
        if not used.any():
            return ()
        lost = np.median([member.lives_lost for member in self._pool], axis=0)
        return tuple(np.ceil(np.maximum(lost, min(lost[-1], 1)))[used].astype(int).tolist())

    def on_seed(self, seed: int) -> tuple[tuple[int, float], ...]:
        """The cutoffs, moved by how easy members found this seed."""
        used = np.isfinite(self._limits)
        same = [c for m in self._pool for c, s in zip(m.curves, m.curve_seeds, strict=True) if s == seed]
        limits = self._limits + (np.mean(same, axis=0) - self._usual if same and used.any() else 0.0)
        return tuple(zip(MARKS[used].tolist(), limits[used].tolist(), strict=True))
