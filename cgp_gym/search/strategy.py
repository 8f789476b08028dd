"""The ask/tell interface. A strategy holds only parameters; all that it learns lives in its state."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import NamedTuple, Protocol, TypeVar

from cgp_gym.program.genome import Genome
from cgp_gym.rollout.outcome import Outcome
from cgp_gym.rollout.trial import Trial
from cgp_gym.search.space import ProgramSpace

State = TypeVar("State")


@dataclass(frozen=True)
class Situation:
    """What a strategy is told when it is asked for episodes.

    Attributes:
        rng: The source of all its randomness for this batch.
        steps_left: What remains of the budget, if that is in steps.
        episodes_left: What remains of the budget, if that is in episodes.
        pending: Trials that it has asked for and not yet been told of.
        budget: The whole of this `learn` call's budget.
    """

    space: ProgramSpace
    rng: Random
    steps_left: int | None = None
    episodes_left: int | None = None
    pending: Sequence[Trial] = ()
    budget: int | None = None


class Standing(NamedTuple):
    """A program, the search's estimate of its return, and the number of episodes behind that."""

    genome: Genome
    fitness: float
    episodes: int


class Strategy(Protocol[State]):
    @property
    def lookahead(self) -> int:
        """How many further batches it can ask for before it is told of the first."""

    def start(self, first: Genome | None = None) -> State:
        """A new state, whose first population holds the given compact genome."""

    def ask(self, state: State, situation: Situation) -> list[Trial]: ...

    def tell(self, state: State, results: Sequence[tuple[Trial, Outcome]], space: ProgramSpace) -> None:
        """Takes the oldest batch's results in order. At the end of a budget the last ones are missing."""

    def standings(self, state: State) -> list[Standing]:
        """The population, champion first. Empty before any result."""

    def generations(self, state: State) -> int: ...
