"""What each option of several simultaneous choices adds to the reward, from steps of random play.

Choices that are drawn independently do not confound each other, so one set of steps serves all of them.
"""

from collections.abc import Iterator, Sequence
from math import inf

import numpy as np

from cgp_gym.basics.arrays import Floats, Integers

# A term must stand this many standard errors from 0.
_LEAST_EVIDENCE = 3.5
_SWEEPS = 2
# From, to, and the number of steps.
_HARDNESS, _PACES = (3, 30, 60), (0.15, 0.003, 60)


def advantages(
    inputs: Floats, picks: Integers, sizes: Sequence[int], gains: Floats, most_terms: int
) -> Iterator[list[Floats]]:
    """For each choice, a column for each option: sparse weights on the inputs, and then a constant.

    A line through all steps misplaces the border between two options, so a second fit moves it.
    """
    columns = np.c_[inputs, np.ones(len(inputs))]
    unexplained = gains - columns @ np.linalg.lstsq(columns, gains, rcond=None)[0]
    fits = [np.zeros((columns.shape[1], size)) for size in sizes]
    steps = np.arange(len(columns))
    for _ in range(_SWEEPS):
        for choice, pick in enumerate(picks.T):
            # What the other choices explain is no longer noise to this one.
            unexplained += (columns @ fits[choice])[steps, pick]
            samples = _samples(pick, sizes[choice], unexplained)
            fits[choice] = np.array([_sparse_fit(columns, one, most_terms) for one in samples.T]).T
            unexplained -= (columns @ fits[choice])[steps, pick]
    yield fits
    yield [
        _sharpened(columns, fit, _samples(pick, fit.shape[1], unexplained + (columns @ fit)[steps, pick]))
        for fit, pick in zip(fits, picks.T, strict=True)
    ]


def _samples(pick: Integers, size: int, gains: Floats) -> Floats:
    """For each step and option, a number whose mean is that option's advantage there."""
    samples: Floats = (size * (pick[:, None] == np.arange(size)) - 1) * gains[:, None]
    return samples


def _sharpened(columns: Floats, fit: Floats, samples: Floats) -> Floats:
    """Climbs the mean advantage of a softmax that grows ever harder, on the terms that have evidence."""
    used = np.count_nonzero(fit, axis=1) > 0
    if not used.any():
        return fit
    used[-1] = True
    sizes = np.sqrt(np.square(columns[:, used]).mean(axis=0))
    rows, weights = columns[:, used] / sizes, fit[used] * sizes[:, None]
    for hardness, pace in zip(np.geomspace(*_HARDNESS), np.geomspace(*_PACES), strict=True):
        weights = weights / np.linalg.norm(weights)
        values = hardness * rows @ weights
        chances = np.exp(values - values.max(axis=1, keepdims=True))
        chances /= chances.sum(axis=1, keepdims=True)
        slope = rows.T @ (chances * (samples - (chances * samples).sum(axis=1, keepdims=True)))
        slope -= weights * (slope * weights).sum()
        weights += pace * slope / (np.linalg.norm(slope) or 1)
    sharpened = np.zeros_like(fit)
    sharpened[used] = (weights - weights[:, :1]) / sizes[:, None]
    return sharpened


def _sparse_fit(columns: Floats, target: Floats, most_terms: int) -> Floats:
    """Least squares on the columns that forward selection finds evidence for."""
    chosen: list[int] = []
    rest, left = columns.copy(), target.copy()
    least = 1e-9 * np.square(columns).sum(axis=0)
    while len(chosen) < most_terms:
        squares = np.square(rest).sum(axis=0)
        # These errors hold also where the noise differs from step to step.
        errors = np.sqrt(np.square(left) @ np.square(rest)) + 1e-12
        gain = np.square(left @ rest) / np.where(squares > least, squares, inf)
        gain[np.abs(left @ rest) < _LEAST_EVIDENCE * errors] = 0
        if not gain[best := int(gain.argmax())] > 0:
            break
        chosen.append(best)
        unit = rest[:, best] / np.sqrt(squares[best])
        rest, left = rest - np.outer(unit, unit @ rest), left - unit * (unit @ left)
    weights = np.zeros(columns.shape[1])
    weights[chosen] = np.linalg.lstsq(columns[:, chosen], target, rcond=None)[0]
    return weights
