"""Tuning a fitted program's constants by return, with an evolution strategy."""

import math

import numpy as np

from cgp_gym.basics.arrays import Floats
from cgp_gym.imitation.fitting import Fit
from cgp_gym.program.genome import Genome
from cgp_gym.rollout.arena import Arena

_PAIRS, _SNAPSHOTS = 3, 3
_FIRST_SPREAD, _WIDEST_SPREAD = 0.25, 2.0
# The spread is steered so that about this share of the variants match the program that they vary.
_WANTED_MATCHES = 0.38
_STRIDE, _DAMPING = 0.45, 0.01


def polished(fit: Fit, arena: Arena, until: int) -> list[Genome]:
    """Programs from along the way, each the mean of a stretch of it.

    Variants are drawn by the curvature of the loss, so that each direction changes the actions about as much.
    """
    count = len(fit.tunable)
    if not count:
        return []
    normal = np.random.default_rng(arena.rng.getrandbits(64)).standard_normal
    sizes, axes = np.linalg.eigh(fit.inverse(_DAMPING)[:count, :count] * len(fit.losses) / count)
    shape = axes * np.sqrt(sizes.clip(0))
    centre, spread, path = np.zeros(count), _FIRST_SPREAD, list[Floats]()
    while True:
        steps = normal((_PAIRS, count)) @ shape.T * spread
        steps = np.vstack([np.zeros(count), steps, -steps])
        played = arena.on_one_seed([fit.moved(centre + step) for step in steps], until)
        if not played:
            break
        returns = np.array([outcome.score for _, outcome in played])
        ranks = np.sign(returns[1:, None] - returns[1:]).mean(axis=1)
        centre = centre + _STRIDE * ranks @ steps[1:] / math.sqrt(2 * _PAIRS)
        matches = float((returns[1:] >= returns[0]).mean())
        spread = min(spread * math.exp(0.3 * (matches - _WANTED_MATCHES)), _WIDEST_SPREAD)
        path.append(centre)
    stretches = np.array_split(np.array(path), _SNAPSHOTS) if path else []
    return [fit.moved(stretch[len(stretch) // 2 :].mean(axis=0)) for stretch in stretches if len(stretch)]
