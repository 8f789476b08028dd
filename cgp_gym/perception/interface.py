"""The perception interface: from one member of an observation to named inputs."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from cgp_gym.basics.arrays import Floats, Integers
from cgp_gym.text.expression import Expression
from cgp_gym.text.module import Module

# The keys that lead from a Dict or Tuple observation to one of its members.
Path = tuple[str | int, ...]
# Takes the member, and an array of the inputs and then the perception's own memory. It still holds the
# previous step's values, or zeros.
Reader = Callable[[Any, Floats], None]
# A picture, as (rows, columns, 1 or 3).
Frame = NDArray[np.uint8]


class Input(NamedTuple):
    """One input, and what the search may assume of it.

    Attributes:
        name: What text and files call it.
        weight: How readily the search draws it; 0 is never.
        output: The output that it most likely serves, or -1.
        sign: -1 if raising that output moves the player against the input's direction, and otherwise 1.
        stride: How far the player then goes in a step, in the units of an offset.
        thing, measure: What it is about, and what it says of that, as "ball" and "dx".
        centre, scale: Programs get `(value - centre) / scale`, and text shows the value.
    """

    name: str
    weight: float = 1.0
    output: int = -1
    thing: str | None = None
    measure: str | None = None
    centre: float = 0.0
    scale: float = 1.0
    sign: int = 1
    stride: float = 0.0


class Mark(NamedTuple):
    """A thing to ring in a picture, at (x, y) in its pixels, and any point to draw a line from."""

    name: str
    at: tuple[float, float]
    in_sight: bool
    line_from: tuple[float, float] | None = None


class Perception(Protocol):
    """A fitted perception: a frozen dataclass of plain data and arrays, which files store field by field.

    `kind` names it there, so its fields and its inputs keep their meaning once released. Compiled code trusts
    them, so `__post_init__` refuses those that do not fit together. `read` lists the inputs that a program
    uses, by their places in `inputs`.
    """

    kind: ClassVar[str]
    # Whether its reader also takes a batch of members, with a row of values for each.
    reads_batches: ClassVar[bool] = False

    # A property here would pass for the default of each dataclass's field.
    if TYPE_CHECKING:

        @property
        def path(self) -> Path: ...

    @property
    def inputs(self) -> Sequence[Input]: ...

    @property
    def memory(self) -> int:
        """How many further numbers it carries from step to step."""
        return 0

    def reader(self) -> Reader: ...

    def export(self, module: Module, observed: str, read: Sequence[int]) -> list[str]:
        """Writes what reads the expression `observed`, and returns an expression for each input in `read`."""

    def formula(self, index: int, cell: Callable[[int], str]) -> Expression | None:
        """An input as a formula of the flattened member's cells, if it is one."""
        return None

    def unscaled(self) -> Self:
        """What gives the same inputs in the environment's own units, for programs that were typed."""
        return self

    def notes(self, read: Sequence[int]) -> Iterable[str]:
        """Sentences that say what these inputs mean."""
        return ()

    def picture(self, observed: Any) -> Frame | None:
        """What it looks at, if that is an image."""
        return None

    def marks(self, values: Floats, read: Sequence[int]) -> Iterable[Mark]:
        return ()


@dataclass(frozen=True, eq=False)
class Play:
    """The warm-up, with a row for each observation that a recorder was given.

    Attributes:
        controls: The program outputs that were played on it.
        rewards, lives: What that step then gave. Lives are 0 where the environment reports none.
        starts: The rows at which episodes began.
        stick: The outputs that are a joystick's horizontal and vertical axis, or -1.
        has_diagonals: Whether one action can push along both.
    """

    controls: Floats
    rewards: Floats
    lives: Integers
    starts: Integers
    stick: tuple[int, int] = (-1, -1)
    has_diagonals: bool = False


class Recorder(Protocol):
    """Watches one member of the observations in the warm-up, and then fits perceptions to it."""

    def add(self, observed: Any) -> None: ...

    def fit(self, play: Play) -> Sequence[Perception]: ...


def member(observation: Any, path: Path) -> Any:
    for key in path:
        observation = observation[key]
    return observation
