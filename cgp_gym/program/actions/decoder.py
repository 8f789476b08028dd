"""What every decoder offers."""

from collections.abc import Sequence
from typing import Any, ClassVar, Protocol

import numpy as np
from numpy.typing import NDArray

from cgp_gym.basics.arrays import Floats
from cgp_gym.text.expression import Expression, rounded
from cgp_gym.text.module import Module

Behaviour = NDArray[np.int16]


class Decoder(Protocol):
    """A frozen dataclass of plain data, which files store field by field under the name `kind`."""

    kind: ClassVar[str]

    @property
    def names(self) -> tuple[str, ...]:
        """One for each output."""

    @property
    def units(self) -> list[tuple[float, float]]:
        """For each output, the centre and the gain that turn it into what the text shows."""
        return [(0.0, 1.0)] * len(self.names)

    def decode(self, outputs: Floats) -> Any: ...

    def decode_batch(self, outputs: Floats) -> NDArray[Any]:
        """The action for each row."""

    def behaviour(self, outputs: Floats) -> Behaviour:
        """A row of whole numbers for each row, which differ where the actions differ much."""

    def formulas(self, outputs: Sequence[Expression]) -> list[Expression]:
        """Each number of the action, as a formula of the outputs in `units`."""

    @property
    def numbers(self) -> range:
        """The actions, if one number names each and the outputs stand for the last of them, one each."""
        return range(0)

    def note(self, outputs: Sequence[str]) -> str:
        """In words, how outputs with these names, in `units`, become the action."""

    def export(self, module: Module) -> None:
        """Defines `decide(outputs)`."""

    def describe(self, action: Any) -> str:
        return ", ".join(rounded(float(number)) for number in np.ravel(action))


def element_names(shape: tuple[int, ...], given: tuple[str, ...] | None) -> tuple[str, ...]:
    """`action1` in a vector, and `action1_2` in a table."""
    return given or tuple(f"action{'_'.join(map(str, cell))}" for cell in np.ndindex(*shape))
