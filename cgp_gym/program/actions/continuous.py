"""Actions that are a Box of numbers."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from cgp_gym.basics.arrays import Floats
from cgp_gym.program.actions.decoder import Behaviour, Decoder, element_names
from cgp_gym.text.expression import Expression, op
from cgp_gym.text.module import Module, listed

_LARGEST = 1e9
_DECIDE = """\
def decide(outputs):
    action = [
        min(high, max(low, centre + gain * value))
        for value, (centre, gain, low, high) in zip(outputs, RANGES)
    ]
    return np.array({action}, {dtype!r}).reshape({shape})"""


@dataclass(frozen=True)
class Continuous(Decoder):
    """One output for each number of a Box. -1 and 1 are its bounds; without both bounds it is taken as is."""

    kind: ClassVar[str] = "continuous"

    low: tuple[float, ...]
    high: tuple[float, ...]
    shape: tuple[int, ...]
    dtype: str
    meanings: tuple[str, ...] | None = None

    @cached_property
    def names(self) -> tuple[str, ...]:
        return element_names(self.shape if len(self.low) > 1 else (), self.meanings)

    @cached_property
    def ranges(self) -> list[tuple[float, float, float, float]]:
        """For each output: the centre, the gain, and the finite limits of the action."""
        ranges = []
        for low, high in zip(self.low, self.high, strict=True):
            centre, gain = ((low + high) / 2, (high - low) / 2) if high - low < _LARGEST else (0.0, 1.0)
            ranges.append((centre, gain, max(low, min(high, -_LARGEST)), min(high, max(low, _LARGEST))))
        return ranges

    @property
    def units(self) -> list[tuple[float, float]]:
        return [(centre, gain) for centre, gain, _, _ in self.ranges]

    @cached_property
    def _is_whole(self) -> bool:
        return not self.dtype.startswith("float")

    def decode(self, outputs: Floats) -> Any:
        action = [
            min(high, max(low, centre + gain * value))
            for value, (centre, gain, low, high) in zip(outputs.tolist(), self.ranges, strict=True)
        ]
        return np.array(np.rint(action) if self._is_whole else action, self.dtype).reshape(self.shape)

    def decode_batch(self, outputs: Floats) -> NDArray[Any]:
        actions = self._limited(outputs).reshape(len(outputs), *self.shape)
        return (np.rint(actions) if self._is_whole else actions).astype(self.dtype)

    def behaviour(self, outputs: Floats) -> Behaviour:
        centre, gain = np.array(self.units).T
        reached = (self._limited(outputs) - centre) / np.fmax(gain, 1e-9)
        levels: Behaviour = np.rint(2 * reached.clip(-1e3, 1e3)).astype(np.int16)
        return levels

    def _limited(self, outputs: Floats) -> Floats:
        centre, gain, low, high = np.array(self.ranges).T
        with np.errstate(all="ignore"):
            limited: Floats = np.fmin(high, np.fmax(low, centre + gain * outputs))
        return limited

    def formulas(self, outputs: Sequence[Expression]) -> list[Expression]:
        pairs = zip(outputs, self.ranges, strict=True)
        limited = (op("min", high, op("max", low, output)) for output, (_, _, low, high) in pairs)
        cast = "round" if self._is_whole else "float32" if self.dtype == "float32" else None
        return [op(cast, one) if cast else one for one in limited]

    def note(self, outputs: Sequence[str]) -> str:
        limits = [f"kept within {low:.7g} and {high:.7g}" for _, _, low, high in self.ranges]
        if len(set(limits)) == 1:
            text = f"{', '.join(outputs)}, {'each ' * (len(outputs) > 1)}{limits[0]}"
        else:
            text = "; ".join(map("{}, {}".format, outputs, limits))
        return text + ", and rounded" * self._is_whole

    def export(self, module: Module) -> None:
        module.constants.append(f"RANGES = {listed(map(repr, self.ranges))}")
        action, shape = "np.rint(action)" if self._is_whole else "action", tuple(map(int, self.shape))
        module.definitions.append(_DECIDE.format(action=action, dtype=self.dtype, shape=shape))
