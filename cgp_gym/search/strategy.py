"""The ask/tell interface. A strategy holds only parameters; all that it learns lives in its state."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import ClassVar, NamedTuple, Protocol, TypeVar

from cgp_gym.basics.seeds import training_seed
from cgp_gym.program.genome import Genome
from cgp_gym.rollout.outcome import Outcome
from cgp_gym.rollout.trial import Trial
from cgp_gym.search.space import ProgramSpace

State = TypeVar("State")


@dataclass(frozen=True)
class Situation:
    """What a strategy is told when it is asked for episodes.

    Attributes:
        space: Makes and varies programs.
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

    def new_seed(self) -> int:
        """The seed of a new episode."""
        return training_seed(self.rng)


class Standing(NamedTuple):
    """A program, the search's estimate of its return, and the number of episodes behind that."""

    genome: Genome
    fitness: float
    episodes: int


class Strategy(Protocol[State]):
    """A search: it asks for episodes, and is told how they went. Subclass it, and write the four methods.

    All that it learns goes in the state that `start` returns, which is saved with the agent. That must be
    plain data: numbers, text, arrays, genomes and standings, in lists, tuples, sets, dicts or annotated
    dataclasses. With all randomness from `situation.rng`, one seed gives one result on any workers and across
    a resume.

    Attributes:
        lookahead: How many further batches it can ask for before it is told of the first.
        state_format: Raise it when the state changes shape. Older files then go on from their best programs.
    """

    lookahead: ClassVar[int] = 0
    state_format: ClassVar[int] = 1

    def start(self, programs: Sequence[Genome]) -> State:
        """A new state. `programs` are any that it should build on, the best first. None has a score yet."""
        raise NotImplementedError(f"{type(self).__name__} needs a start method.")

    def ask(self, state: State, situation: Situation) -> list[Trial]:
        """The next batch of episodes, which are played side by side."""
        raise NotImplementedError(f"{type(self).__name__} needs an ask method.")

    def tell(self, state: State, results: Sequence[tuple[Trial, Outcome]], space: ProgramSpace) -> None:
        """Takes the oldest batch's results in order. At the end of a budget the last ones are missing."""
        raise NotImplementedError(f"{type(self).__name__} needs a tell method.")

    def standings(self, state: State) -> list[Standing]:
        """The population, champion first. Empty before any result."""
        raise NotImplementedError(f"{type(self).__name__} needs a standings method.")
