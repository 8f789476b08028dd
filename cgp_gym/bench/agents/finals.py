"""Choosing the best of a run's networks, on training episodes that the budget pays for."""

import math
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import TypeVar

from cgp_gym.rollout.outcome import Outcome

Entrant = TypeVar("Entrant")


def winner(entrants: Sequence[Entrant], play: Callable[[Entrant, int], Outcome | None]) -> Entrant:
    """Round by round all play the same episode, and the worse half leaves until two are left.

    Args:
        entrants: The most promising first. They play in that order, and the earlier wins a tie.
        play: Plays a round's episode, or gives None if the budget ended before the episode did.
    """
    scores: dict[int, list[float]] = {place: [] for place in range(len(entrants))}
    number = 0
    while True:
        for place in sorted(scores):
            if (outcome := play(entrants[place], number)) is None:
                # Only episodes that all have played compare them, but the first round counts as it is.
                compared = {k: some[: max(number, 1)] for k, some in scores.items() if some}
                return entrants[min(compared, key=lambda k: (-fmean(compared[k]), k), default=0)]
            scores[place].append(outcome.score)
        ranking = sorted(scores, key=lambda k: (-fmean(scores[k]), k))
        scores = {place: scores[place] for place in ranking[: max(2, math.ceil(len(ranking) / 2))]}
        number += 1
