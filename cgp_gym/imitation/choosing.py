"""Choosing among programs by return, with fewer of them playing each further episode."""

from collections.abc import Mapping

import numpy as np

from cgp_gym.basics.seeds import training_seed
from cgp_gym.program.genome import Genome
from cgp_gym.rollout.arena import Arena
from cgp_gym.rollout.trial import Trial

# What a node costs, and what being no closer to the teacher than a constant does, in standard deviations of
# the leader's return. Where returns never vary, these decide.
_NODE_COST, _MISFIT_COST = 0.01, 0.5
_FINALISTS = 2


def ranked(misfits: Mapping[Genome, float], arena: Arena, until: int) -> list[Genome]:
    """The programs, best first. Give the likeliest first: those that the steps do not reach come last."""
    start, fallen = arena.steps, list[Genome]()
    returns: dict[Genome, list[float]] = {genome: [] for genome in misfits}
    seed = training_seed(arena.rng)
    for genome, own in returns.items():
        if arena.steps < until and (outcome := arena.trial(Trial(genome, seed), until)).ending != "cut":
            own.append(outcome.score)
    alive = [genome for genome in misfits if returns[genome]]
    entrants = len(alive)
    while alive:
        means = {genome: float(np.mean(returns[genome])) for genome in alive}
        spread = float(np.std(returns[max(alive, key=means.__getitem__)])) + 1e-6
        alive.sort(key=lambda g: spread * (_NODE_COST * len(g.nodes) + _MISFIT_COST * misfits[g]) - means[g])
        # The field halves at even intervals of the steps.
        share = (arena.steps - start) / (until - start)
        kept = max(_FINALISTS, round(entrants * (_FINALISTS / entrants) ** (1.15 * share)))
        alive, fallen = alive[:kept], alive[kept:] + fallen
        if len(alive) < 2 or not (results := arena.on_one_seed(alive, until)):
            break
        for trial, outcome in results:
            returns[trial.genome].append(outcome.score)
    return list(dict.fromkeys([*alive, *fallen, *misfits]))
