"""The interface of a kind of program, and the settings that all kinds share."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, Literal, Protocol, Self

from gymnasium import spaces

from cgp_gym.basics.arrays import Floats, Rows
from cgp_gym.basics.checks import set_share, set_whole
from cgp_gym.perception.features import FeatureFunction
from cgp_gym.perception.interface import Input
from cgp_gym.perception.senses import Senses
from cgp_gym.perception.survey import Survey
from cgp_gym.program.actions import Decoder, choose_decoder
from cgp_gym.program.genome import MAX_NODES, FunctionTable, Genome, Node
from cgp_gym.text.expression import Expression
from cgp_gym.text.formulas import Terms
from cgp_gym.text.module import Module

# The limit on active nodes where neither the user nor the number of outputs gives another.
USUAL_MAX_ACTIVE = 20


class Player(Protocol):
    """One compact genome, turning observations into outputs. Training and `predict` both play through it."""

    @property
    def memory_size(self) -> int:
        """How many numbers it carries from step to step. They are all 0 in a new episode."""

    @property
    def values(self) -> Floats:
        """What the senses last read, if that is numbers."""

    def outputs(self, observation: Any) -> Floats:
        """Takes a step. The next call may overwrite the result."""

    def batch_outputs(self, observations: Any, memories: Floats) -> Floats:
        """Takes a step in each of several episodes, whose memories are the rows that it updates."""

    def hide_start(self, seed: int) -> None:
        """Makes its memory as if from earlier play, unless the program may know when episodes begin."""


@dataclass(frozen=True, kw_only=True)
class ProgramKind(ABC):
    """A kind of program, with the user's settings for it. The rest of the library knows only these methods.

    Random genomes and their variation follow from `table`. `kind` names it in files.
    """

    # Whether inputs are numbers that can be recorded, so that programs can be tried on them without playing.
    replays: ClassVar[bool]
    # What an output is when it does nothing, and then any other constants that pruning may try.
    levels: ClassVar[tuple[float, ...]]

    kind: str = field(init=False, repr=False)
    nodes: int = 40
    max_active: int | None = None
    functions: Sequence[Any] | None = None
    recurrency: float = 0.1
    node_mutation: float = 0.1
    output_mutation: float = 0.1
    actions: Literal["auto", "joystick", "argmax"] = "auto"

    def __post_init__(self) -> None:
        for name in ("nodes",) if self.max_active is None else ("nodes", "max_active"):
            set_whole(self, name, 1, MAX_NODES)
        for name in ("recurrency", "node_mutation", "output_mutation"):
            set_share(self, name)
        if self.actions not in ("auto", "joystick", "argmax"):
            raise ValueError(f'actions must be "auto", "joystick" or "argmax", but got {self.actions!r}.')
        for name in () if self.functions is None else distinct_names("functions", self.function_names):
            if name not in self.table:
                raise ValueError(f"There is no node function {name!r}. Choose from: {', '.join(self.table)}.")

    @property
    @abstractmethod
    def table(self) -> FunctionTable:
        """Every function that a program of this kind may hold."""

    @property
    @abstractmethod
    def function_names(self) -> Sequence[str]:
        """Those that the search may draw."""

    def decoder(self, space: spaces.Space[Any], meanings: Sequence[str] | None) -> Decoder:
        return choose_decoder(space, meanings, self.actions)

    @abstractmethod
    def first_senses(self, space: spaces.Space[Any], shows_ram: bool) -> Senses:
        """The inputs before any play. It refuses a space that it cannot read."""

    def survey(self, space: spaces.Space[Any], shows_ram: bool) -> Survey:
        """What fits the inputs in a warm-up, for a kind whose first senses are not fitted."""
        raise NotImplementedError

    @property
    def prior_timesteps(self) -> int:
        """The steps of play that went into these settings."""
        return 0

    def offers(self, one: Input) -> bool:
        """Whether the search may draw this input."""
        return True

    @abstractmethod
    def idle(self, outputs: int) -> Genome:
        """The program to play before any has been tried."""

    @abstractmethod
    def player(self, senses: Senses, genome: Genome, always_reads: bool) -> Player: ...

    def replay(self, senses: Senses, genome: Genome, rows: Rows | Floats) -> Floats:
        """A compact genome's outputs at each row of recorded inputs, for a kind that `replays`."""
        raise NotImplementedError

    @abstractmethod
    def node_formula(self, node: Node) -> tuple[Expression, Mapping[str, int]]:
        """A node's value over letters, and the address that each letter reads.

        It may also use the step, `previous(self)`, and `previous` of a letter.
        """

    def simplified(self, genome: Genome, terms: Terms) -> Terms:
        """The nodes' formulas, with whatever only this kind knows how to work out."""
        return terms

    @abstractmethod
    def export(self, module: Module, senses: Senses, genome: Genome, outputs: Sequence[str]) -> str:
        """Writes the lines of `Policy` that compute the outputs, and returns an expression for them."""

    @property
    def own_code(self) -> dict[str, Any]:
        """What the user wrote, which files cannot hold, as the keywords that `load` takes."""
        return {}

    def saved(self) -> dict[str, Any]:
        """The settings as plain data."""
        return {one.name: getattr(self, one.name) for one in fields(self) if one.init}

    @classmethod
    def restored(
        cls, saved: dict[str, Any], features: FeatureFunction | None, functions: Sequence[Any] | None
    ) -> Self:
        """Undoes `saved`, given the user's code again."""
        if features is not None:
            raise MissingCodeError(
                "This agent was not trained with a feature function. Leave `features` out."
            )
        return cls(**saved)


class MissingCodeError(ValueError):
    """A file is whole, but the user's code that goes with it was not passed as it was in training."""


def distinct_names(setting: str, names: Sequence[str]) -> tuple[str, ...]:
    listed = () if isinstance(names, str) else tuple(names)
    if not listed or not all(isinstance(n, str) and n for n in listed) or len(set(listed)) < len(listed):
        raise ValueError(f"{setting} must be a list of different, non-empty strings, but got {names!r}.")
    return tuple(str(name) for name in listed)
