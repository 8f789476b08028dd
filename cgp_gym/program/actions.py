"""Action decoding: from a program's outputs to an action of the environment."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any, Literal

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from cgp_gym.basics.arrays import Floats

DEAD_ZONE = 0.02
MAX_OUTPUTS = 1_000
Behaviour = NDArray[np.int16]
_AXES = ("horizontal", "vertical", "fire")


def _stick_position(meaning: str) -> tuple[int, int, int]:
    # Down is positive, like the rows of the screen, so that `vertical = thing_dy` chases the thing.
    return (
        ("RIGHT" in meaning) - ("LEFT" in meaning),
        ("DOWN" in meaning) - ("UP" in meaning),
        int("FIRE" in meaning),
    )


@dataclass(frozen=True)
class Joystick:
    """Outputs horizontal, vertical and fire, less any that the game lacks.

    An output within `DEAD_ZONE` of 0 leaves its axis alone. A position that the game lacks gives the nearest
    that it has.
    """

    meanings: tuple[str, ...]
    kind: Literal["joystick"] = "joystick"

    @cached_property
    def names(self) -> tuple[str, ...]:
        positions = [_stick_position(meaning) for meaning in self.meanings]
        return tuple(name for axis, name in enumerate(_AXES) if any(p[axis] for p in positions))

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

    def decode(self, outputs: Floats) -> Any:
        index = 0
        for value in outputs.tolist():
            index = 3 * index + 1 + (value > DEAD_ZONE) - (value < -DEAD_ZONE)
        return self.table[index]

    def behaviour(self, outputs: Floats) -> Behaviour:
        digits = 1 + (outputs > DEAD_ZONE).astype(np.intp) - (outputs < -DEAD_ZONE)
        index = digits @ 3 ** np.arange(len(self.names))[::-1]
        positions: Behaviour = self._positions[index]
        return positions

    @cached_property
    def _positions(self) -> Behaviour:
        live = [_AXES.index(name) for name in self.names]
        return np.array([_stick_position(self.meanings[a]) for a in self.table], np.int16)[:, live]


@dataclass(frozen=True)
class Choices:
    """One choice (Discrete) or an array of them. The largest output of each wins, and the first wins a tie.

    With `by_sign`, a choice between two has one output, and takes the second when that is above 0.
    """

    sizes: tuple[int, ...]
    starts: tuple[int, ...]
    shape: tuple[int, ...]
    dtype: str
    by_sign: bool
    meanings: tuple[str, ...] | None = None
    kind: Literal["choices"] = "choices"

    @cached_property
    def groups(self) -> list[slice]:
        """The outputs of each choice."""
        ends = np.cumsum([1 if self.by_sign and size == 2 else size for size in self.sizes]).tolist()
        return [slice(begin, end) for begin, end in zip([0, *ends], ends, strict=False)]

    @cached_property
    def names(self) -> tuple[str, ...]:
        names: list[str] = []
        for i, (size, start) in enumerate(zip(self.sizes, self.starts, strict=True)):
            stem = f"action{i}" if self.shape else "action"
            options = self.meanings or [f"{stem}_{start + k}".replace("-", "minus") for k in range(size)]
            names += options[1:] if self.by_sign and size == 2 else options
        return tuple(names)

    def decode(self, outputs: Floats) -> Any:
        values = outputs.tolist()
        picks = []
        for group, size, start in zip(self.groups, self.sizes, self.starts, strict=True):
            own = values[group]
            picks.append(start + (int(own[0] > 0) if len(own) < size else own.index(max(own))))
        return np.array(picks, self.dtype).reshape(self.shape) if self.shape else picks[0]

    def behaviour(self, outputs: Floats) -> Behaviour:
        picks = [
            outputs[:, group.start] > 0 if group.stop - group.start < size else outputs[:, group].argmax(1)
            for group, size in zip(self.groups, self.sizes, strict=True)
        ]
        return np.stack(picks, axis=1).astype(np.int16)


@dataclass(frozen=True)
class Continuous:
    """One output for each number of a Box. -1 and 1 are its bounds; without both bounds it is taken as is."""

    low: tuple[float, ...]
    high: tuple[float, ...]
    shape: tuple[int, ...]
    dtype: str
    kind: Literal["continuous"] = "continuous"

    @cached_property
    def names(self) -> tuple[str, ...]:
        return ("action",) if len(self.low) == 1 else tuple(f"action{i}" for i in range(len(self.low)))

    @cached_property
    def ranges(self) -> list[tuple[float, float, float, float]]:
        """For each output: the centre, the gain, and the finite limits of the action."""
        ranges = []
        for low, high in zip(self.low, self.high, strict=True):
            centre, gain = ((low + high) / 2, (high - low) / 2) if high - low < 1e9 else (0.0, 1.0)
            ranges.append((centre, gain, max(low, min(high, -1e9)), min(high, max(low, 1e9))))
        return ranges

    def decode(self, outputs: Floats) -> Any:
        action = [
            min(high, max(low, centre + gain * value))
            for value, (centre, gain, low, high) in zip(outputs.tolist(), self.ranges, strict=True)
        ]
        whole = not self.dtype.startswith("float")
        return np.array(np.rint(action) if whole else action, self.dtype).reshape(self.shape)

    def behaviour(self, outputs: Floats) -> Behaviour:
        centre, gain, low, high = np.array(self.ranges).T
        with np.errstate(all="ignore"):
            reached = (np.fmin(high, np.fmax(low, centre + gain * outputs)) - centre) / np.fmax(gain, 1e-9)
        levels: Behaviour = np.rint(2 * reached.clip(-1e3, 1e3)).astype(np.int16)
        return levels


Decoder = Joystick | Choices | Continuous


def choose_decoder(space: spaces.Space[Any], meanings: Sequence[str] | None, style: str) -> Decoder:
    """The decoder for an action space. `style` is "auto", "joystick" or "argmax"."""
    named = tuple(meanings) if meanings and isinstance(space, spaces.Discrete) and not space.start else None
    if named and style != "argmax" and _is_joystick(named):
        return Joystick(named)
    if style == "joystick":
        raise ValueError(
            f'actions="joystick" needs named joystick actions, as Atari has, and {space} has none. '
            'Use actions="auto".'
        )
    decoder = _plain_decoder(space, named, by_sign=style != "argmax")
    count = sum(decoder.sizes) if isinstance(decoder, Choices) else len(decoder.low)
    if count > MAX_OUTPUTS:
        raise ValueError(
            f"The action space needs {count:,} outputs and the limit is {MAX_OUTPUTS:,}. "
            "Offer fewer actions with gymnasium.wrappers.TransformAction."
        )
    return decoder


def _is_joystick(meanings: tuple[str, ...]) -> bool:
    known = {"".join(w) or "NOOP" for w in product(("", "UP", "DOWN"), ("", "LEFT", "RIGHT"), ("", "FIRE"))}
    return known.issuperset(meanings) and len(set(meanings)) > 1


def _plain_decoder(
    space: spaces.Space[Any], meanings: tuple[str, ...] | None, by_sign: bool
) -> Choices | Continuous:
    dtype = str(space.dtype)
    if isinstance(space, spaces.Discrete):
        return Choices((int(space.n),), (int(space.start),), (), dtype, by_sign, meanings)
    if isinstance(space, spaces.MultiDiscrete):
        sizes, starts = space.nvec.ravel().tolist(), space.start.ravel().tolist()
        return Choices(tuple(sizes), tuple(starts), space.shape, dtype, by_sign)
    if isinstance(space, spaces.MultiBinary):
        count = int(np.prod(space.shape))
        return Choices((2,) * count, (0,) * count, space.shape, dtype, by_sign)
    if isinstance(space, spaces.Box):
        low, high = (tuple(bound.ravel().astype(float).tolist()) for bound in (space.low, space.high))
        return Continuous(low, high, space.shape, dtype)
    raise ValueError(
        f"The action space {space} is not supported. Use Discrete, MultiDiscrete, MultiBinary or Box, "
        "for example through gymnasium.wrappers.TransformAction."
    )
