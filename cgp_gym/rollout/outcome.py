"""How an episode went."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from cgp_gym.basics.arrays import Floats, Integers, Rows

# "finished" by the environment; "dropped" at a cutoff; "stalled" without reward; "capped" at the limit for
# environments that have none; "cut" by the end of the budget, and then never ranked.
Ending = Literal["finished", "dropped", "stalled", "capped", "cut"]


@dataclass(frozen=True, eq=False)
class Outcome:
    """An episode, with as much of its course as its trial asked for.

    Attributes:
        rewards: One for each step.
        inputs: The program's inputs, a row for each recorded step.
        start: A checksum of the first observation.
        actions: The action that the program chose at each recorded step.
        lives: The lives left after each step, or 0 where the environment's `info` has no "lives".
        recorded_from: The step at which `inputs` and `actions` begin.
        sightings: Checksums of the observations after 0, 1, 2, 4, 8... steps, and of the last one.
    """

    rewards: Floats
    ending: Ending = "finished"
    inputs: Rows | None = None
    start: int = 0
    actions: NDArray[Any] | None = None
    lives: Integers | None = None
    recorded_from: int = 0
    sightings: tuple[int, ...] = ()

    @property
    def steps(self) -> int:
        return len(self.rewards)

    @property
    def score(self) -> float:
        return float(self.rewards.sum())

    @property
    def lives_lost(self) -> NDArray[np.bool_]:
        """Whether each step cost a life."""
        lives = np.zeros(self.steps) if self.lives is None else self.lives
        return np.diff(lives, prepend=lives[:1]) < 0


def as_numbers(rewards: list[Any]) -> Floats:
    try:
        return np.array(rewards, np.float64).reshape(len(rewards))
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"The environment returned the reward {rewards[-1]!r}. Make step() return one number."
        ) from error
