"""An evolution strategy over a vector, whose moves are measured by their effect on a program's outputs.

It has CMA-ES's weights and mirrored samples. Its covariance is not learned from returns, which takes more
episodes than there are, but is the inverse of a metric that recorded inputs give for free.
"""

from dataclasses import dataclass
from math import log, sqrt
from typing import Self

import numpy as np
from numpy.typing import NDArray

from cgp_gym.basics.arrays import Floats

# Without it a direction that has little effect on the recorded steps would be explored without bound.
_RIDGE = 0.3


@dataclass
class Gaussian:
    """A move `x` from `mean` changes the outputs by `x @ metric @ x`, in mean squares."""

    mean: NDArray[np.float64]
    metric: NDArray[np.float64]

    @classmethod
    def around(cls, mean: Floats, metric: Floats) -> Self:
        return cls(mean, _ridged(metric))

    def moves(self, normal: Floats, reach: float) -> Floats:
        """Turns rows of standard normal numbers into moves that change the outputs by about `reach`."""
        root = np.linalg.cholesky(self.metric)
        return reach / sqrt(len(self.mean)) * np.linalg.solve(root.T, normal.T).T

    def update(self, moves: Floats, scores: Floats, pace: float) -> None:
        """Moves towards the better half of these moves. A low `pace` averages out noise."""
        weights = _rank_weights(scores)
        if np.ptp(weights):
            self.mean = self.mean + pace * (weights - weights.mean()) @ moves / weights.std() / len(moves)

    def remeasure(self, metric: Floats) -> None:
        self.metric = (self.metric + _ridged(metric)) / 2

    def costs_of_zero(self) -> Floats:
        """How much the outputs change if each coordinate is set to 0, and the others make up for it."""
        costs: Floats = np.abs(self.mean) / np.sqrt(np.diag(np.linalg.inv(self.metric)))
        return costs

    def without(self, index: int) -> "Gaussian":
        """The other coordinates, once they have made up for setting this one to 0."""
        kept = np.arange(len(self.mean)) != index
        metric = self.metric[np.ix_(kept, kept)]
        repair = np.linalg.solve(metric, self.metric[kept, index] * self.mean[index])
        return Gaussian(self.mean[kept] + repair, metric)


def _rank_weights(scores: Floats) -> Floats:
    """Falling weights for the better half. Equal scores share theirs."""
    by_rank = np.maximum(log((len(scores) + 1) / 2) - np.log(np.arange(1, len(scores) + 1)), 0)
    _, group, counts = np.unique(-scores, return_inverse=True, return_counts=True)
    weights: Floats = (np.add.reduceat(by_rank, counts.cumsum() - counts) / counts)[group]
    return weights


def _ridged(metric: Floats) -> Floats:
    own = np.diag(metric)
    return metric + np.diag(_RIDGE * (own + 0.1 * np.median(own)) + 1e-6)
