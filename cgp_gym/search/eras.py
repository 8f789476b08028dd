"""When racing starts afresh. A pool comes to hold one family of programs, and a long run outlasts it."""

from dataclasses import dataclass, field

import numpy as np

LEAST_EPISODES = 5_000
_BLOCK = 25
_LEAST_BLOCKS = 3


@dataclass
class Era:
    """The life of one pool. `steps`, `episodes` and `numbered` are the run's counts when it began.

    `blocks` holds the mean return of each 25 of its members' further episodes. No choice has flattered
    those, so they show whether the pool still improves. `repeat_steps` are the steps of those episodes, and
    `unranked_steps` those of relays and of a tuner's trials.
    """

    steps: int = 0
    episodes: int = 0
    numbered: int = 0
    follows_stall: bool = False
    repeat_steps: int = 0
    unranked_steps: int = 0
    blocks: list[float] = field(default_factory=list)
    unblocked: list[float] = field(default_factory=list)

    def add(self, score: float) -> None:
        self.unblocked.append(score)
        if len(self.unblocked) == _BLOCK:
            self.blocks.append(sum(self.unblocked) / _BLOCK)
            self.unblocked = []

    def has_stalled(self, episodes: int) -> bool:
        """Whether its last third is no better than the third before, within a standard error."""
        third = len(self.blocks) // 3
        if episodes - self.episodes < LEAST_EPISODES or third < _LEAST_BLOCKS:
            return False
        earlier, later = np.reshape(self.blocks[-2 * third :], (2, third))
        error = np.sqrt((earlier.var(ddof=1) + later.var(ddof=1)) / third)
        return bool(later.mean() - earlier.mean() <= error)
