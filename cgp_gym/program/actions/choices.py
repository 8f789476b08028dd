"""Actions that are one choice, or an array of choices."""

import textwrap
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
from cgp_gym.text.names import quoted


@dataclass(frozen=True)
class Choices(Decoder):
    """The largest output of each choice wins, and the first wins a tie.

    With `by_sign`, a choice between two has one output, and takes the second when that is above 0. `meanings`
    names the options of a single choice, or the elements of an array.
    """

    kind: ClassVar[str] = "choices"

    sizes: tuple[int, ...]
    starts: tuple[int, ...]
    shape: tuple[int, ...]
    dtype: str
    by_sign: bool
    meanings: tuple[str, ...] | None = None

    @cached_property
    def groups(self) -> list[tuple[slice, bool, int]]:
        """For each choice: its outputs, whether it goes by sign, and its first option."""
        signs = [self.by_sign and size == 2 for size in self.sizes]
        ends = np.cumsum([1 if sign else size for sign, size in zip(signs, self.sizes, strict=True)]).tolist()
        return list(zip(map(slice, [0, *ends], ends), signs, self.starts, strict=True))

    @cached_property
    def names(self) -> tuple[str, ...]:
        names: list[str] = []
        stems = element_names(self.shape, self.meanings if self.shape else None)
        for stem, size, (_, by_sign, start) in zip(stems, self.sizes, self.groups, strict=True):
            numbered = [f"{stem}_{start + k}".replace("_-", "_minus") for k in range(size)]
            names += (self.meanings if self.meanings and not self.shape else numbered)[by_sign:]
        return tuple(names)

    def decode(self, outputs: Floats) -> Any:
        values = outputs.tolist()
        picks = []
        for group, by_sign, start in self.groups:
            own = values[group]
            picks.append(start + (int(own[0] > 0) if by_sign else own.index(max(own))))
        return np.array(picks, self.dtype).reshape(self.shape) if self.shape else picks[0]

    def decode_batch(self, outputs: Floats) -> NDArray[Any]:
        picks: NDArray[Any] = self.behaviour(outputs) + np.array(self.starts)
        return picks.reshape(len(outputs), *self.shape)

    def behaviour(self, outputs: Floats) -> Behaviour:
        picks = np.zeros((len(outputs), len(self.groups)), np.int16)
        for pick, (group, by_sign, _) in zip(picks.T, self.groups, strict=True):
            own = outputs[:, group]
            if by_sign:
                pick[:] = own[:, 0] > 0
                continue
            # As with Python's max, NaN wins only where it comes first.
            if (unknown := np.isnan(own)).any():
                own = np.where(unknown, np.where(np.arange(own.shape[1]), -np.inf, np.inf), own)
            pick[:] = own.argmax(1)
        return picks

    def formulas(self, outputs: Sequence[Expression]) -> list[Expression]:
        return [
            op("if", op(">", outputs[group.start], 0.0), start + 1.0, float(start))
            if by_sign
            else op("+", float(start), op("argmax", *outputs[group]))
            for group, by_sign, start in self.groups
        ]

    @property
    def numbers(self) -> range:
        return range(0) if self.shape else range(self.starts[0], self.starts[0] + self.sizes[0])

    def note(self, outputs: Sequence[str]) -> str:
        largest = "the one whose output is largest, and the first of a tie"
        signs = [by_sign for _, by_sign, _ in self.groups]
        if self.shape:
            rules = ["of two options, the second if its output is above 0"] * any(signs)
            return f"for each part, {'; of more, '.join(rules + [largest] * (not all(signs)))}"
        if signs[0]:
            first, second = (self.describe(self.starts[0] + k) for k in (0, 1))
            return f"{second} if {outputs[0]} is above 0, otherwise {first}"
        numbered = ", ".join(f"{name} is {self.starts[0] + k}" for k, name in enumerate(outputs))
        return f"{largest}; {numbered}" if self.meanings else largest

    def export(self, module: Module) -> None:
        picks = []
        for group, by_sign, start in self.groups:
            own = f"outputs[{group.start}:{group.stop}]" if self.shape else "outputs"
            pick = f"int(outputs[{group.start}] > 0)" if by_sign else f"{own}.index(max({own}))"
            picks.append(f"{start} + {pick}" if start else pick)
        shape = tuple(map(int, self.shape))
        action = f"np.array({listed(picks)}, {self.dtype!r}).reshape({shape})" if shape else picks[0]
        module.definitions.append("def decide(outputs):\n" + textwrap.indent(f"return {action}", "    "))

    def describe(self, action: Any) -> str:
        if self.meanings and not self.shape:
            return quoted(self.meanings[int(action) - self.starts[0]])
        return super().describe(action)
