"""Giving a program that was chosen outside the search its fitness."""

from collections.abc import Sequence
from statistics import fmean

from cgp_gym.rollout.arena import Result
from cgp_gym.rollout.witness import Witness
from cgp_gym.training.run import Run


def give_fitness(run: Run, results: Sequence[Result]) -> None:
    """`results` are whole episodes of the champion that had no say in choosing it."""
    if results:
        fitness = fmean(outcome.score for _, outcome in results)
        run.champion = run.champion._replace(fitness=fitness, episodes=len(results))
        witnesses = [Witness.of(*result) for result in results]
        run.testimony = run.testimony.with_witnesses(witnesses, run.champion.genome)
