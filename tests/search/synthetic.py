"""Running a strategy on an objective whose true values are known."""

from random import Random

import numpy as np

from cgp_gym import ScalarProgram
from cgp_gym.perception.numbers import fit_numbers
from cgp_gym.perception.senses import Senses
from cgp_gym.program.actions import Continuous
from cgp_gym.program.wiring import Wiring
from cgp_gym.rollout.outcome import Outcome
from cgp_gym.search.space import ProgramSpace
from cgp_gym.search.strategy import Situation

ROWS = np.random.default_rng(0).uniform(-1, 1, (64, 3)).astype(np.float32)
INPUTS = Senses((fit_numbers((), ["a", "b", "c"], ROWS.astype(float)),))
SPACE = ProgramSpace(Wiring(ScalarProgram(), INPUTS, Continuous((-1.0,), (1.0,), (1,), "float32")))


def true_value(genome):
    """How near the program comes to 0.6 a - c, from -2 to 0."""
    outputs = SPACE.outputs(SPACE.compact(genome), ROWS)[:, 0]
    target = (0.6 * ROWS[:, 0] - ROWS[:, 2]).clip(-1, 1)
    return -float(np.abs(np.nan_to_num(outputs).clip(-1, 1) - target).mean())


def noisy(trial, noise=0.3):
    score = true_value(trial.genome) + Random(trial.seed).gauss(0, noise)
    return Outcome(np.array([score]), inputs=np.tile(ROWS, (4, 1)) if trial.record else None)


def search(strategy, episodes, seed=0, objective=noisy):
    """The final state, and every batch of trials."""
    state, rng, batches, left = strategy.start(), Random(seed), [], episodes
    while left:
        batches.append(strategy.ask(state, Situation(SPACE, rng, None, left, budget=episodes))[:left])
        strategy.tell(state, [(trial, objective(trial)) for trial in batches[-1]], SPACE)
        left -= len(batches[-1])
    return state, batches


def overestimate(strategy, episodes, seeds):
    champions = [strategy.standings(search(strategy, episodes, seed)[0])[0] for seed in range(seeds)]
    return np.mean([champion.fitness - true_value(champion.genome) for champion in champions])
