"""Actions that are positions of a joystick with a button."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from cgp_gym.basics.arrays import Floats
from cgp_gym.program.actions.decoder import Behaviour, Decoder
from cgp_gym.text.expression import Expression, op
from cgp_gym.text.module import Module, listed
from cgp_gym.text.tidy import tidy

DEAD_ZONE = 0.02
_AXES = {"horizontal": "+ right, - left", "vertical": "+ down, - up", "fire": "+ press"}
_DECIDE = '''\
def decide(outputs):
    """Each output pushes its control one way, not at all, or the other way."""
    [{names}] = (1 + (value > {dead_zone}) - (value < -{dead_zone}) for value in outputs)
    return ACTIONS{indices}'''


def is_joystick(meanings: tuple[str, ...]) -> bool:
    known = {"".join(w) or "NOOP" for w in product(("", "UP", "DOWN"), ("", "LEFT", "RIGHT"), ("", "FIRE"))}
    return known.issuperset(meanings) and len(set(meanings)) > 1


def _stick_position(meaning: str) -> tuple[int, int, int]:
    # Down is positive, like the rows of the screen, so that `vertical = thing_dy` chases the thing.
    return (
        ("RIGHT" in meaning) - ("LEFT" in meaning),
        ("DOWN" in meaning) - ("UP" in meaning),
        int("FIRE" in meaning),
    )


@dataclass(frozen=True)
class Joystick(Decoder):
    """Outputs horizontal, vertical and fire, less any that the game lacks.

    An output within `DEAD_ZONE` of 0 leaves its axis alone. A position that the game lacks gives the nearest
    that it has.
    """

    kind: ClassVar[str] = "joystick"

    meanings: tuple[str, ...]

    @cached_property
    def names(self) -> tuple[str, ...]:
        positions = [_stick_position(meaning) for meaning in self.meanings]
        return tuple(name for axis, name in enumerate(_AXES) if any(p[axis] for p in positions))

    @property
    def has_diagonals(self) -> bool:
        return any(all(_stick_position(meaning)[:2]) for meaning in self.meanings)

    @cached_property
    def table(self) -> list[int]:
        """The action for each position, indexed by the outputs' signs plus 1 as digits in base 3."""

        def nearest(signs: tuple[int, ...]) -> int:
            wanted = dict(zip(self.names, signs, strict=True))
            target = (wanted.get("horizontal", 0), wanted.get("vertical", 0), max(wanted.get("fire", 0), 0))
            # Doing what was not asked for is worse than leaving out what was.
            costs = [
                sum(
                    0 if has == wants else 4 if has else 1
                    for has, wants in zip(_stick_position(meaning), target, strict=True)
                )
                for meaning in self.meanings
            ]
            return costs.index(min(costs))

        return [nearest(signs) for signs in product((-1, 0, 1), repeat=len(self.names))]

    @cached_property
    def positions(self) -> Behaviour:
        """For each action, its sign along each output."""
        live = [list(_AXES).index(name) for name in self.names]
        return np.array([_stick_position(meaning) for meaning in self.meanings], np.int16)[:, live]

    def decode(self, outputs: Floats) -> Any:
        index = 0
        for value in outputs.tolist():
            index = 3 * index + 1 + (value > DEAD_ZONE) - (value < -DEAD_ZONE)
        return self.table[index]

    def decode_batch(self, outputs: Floats) -> NDArray[Any]:
        digits = 1 + (outputs > DEAD_ZONE).astype(np.intp) - (outputs < -DEAD_ZONE)
        return np.take(self.table, digits @ 3 ** np.arange(len(self.names))[::-1])

    def behaviour(self, outputs: Floats) -> Behaviour:
        return self.positions.take(self.decode_batch(outputs), axis=0)

    def formulas(self, outputs: Sequence[Expression]) -> list[Expression]:
        def choice(axis: int, index: int) -> Expression:
            if axis == len(outputs):
                return float(self.table[index])
            back, idle, on = (choice(axis + 1, 3 * index + digit) for digit in range(3))
            rest = op("if", op("<", outputs[axis], -DEAD_ZONE), back, idle)
            return op("if", op(">", outputs[axis], DEAD_ZONE), on, rest)

        return [tidy(choice(0, 0))]

    def note(self, outputs: Sequence[str]) -> str:
        axes = (f"{shown} is {_AXES[name]}" for name, shown in zip(self.names, outputs, strict=True))
        return "; ".join([*axes, f"within {DEAD_ZONE} of 0 is idle"])

    def export(self, module: Module) -> None:
        key = ", ".join(f"{action}={self.meanings[action]}" for action in sorted(set(self.table)))
        table = np.reshape(self.table, (3,) * len(self.names)).tolist()
        module.constants += [f"# {line}" for line in textwrap.wrap(key, 100)]
        module.constants.append(f"ACTIONS = {listed(map(str, table))}")
        indices = "".join(f"[{name}]" for name in self.names)
        module.definitions.append(
            _DECIDE.format(names=", ".join(self.names), dead_zone=DEAD_ZONE, indices=indices)
        )

    def describe(self, action: Any) -> str:
        return self.meanings[int(action)]
