"""Inputs from pixels by colour, which agents saved by version 0.1 read. New agents get `Sprites`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cgp_gym.basics.arrays import Floats
from cgp_gym.perception.interface import Frame, Input, Mark, Path, Perception, Reader
from cgp_gym.perception.locating import FACTS, IGNORED, MEASURES, PLAYER, locate, locate_compiled, padded
from cgp_gym.perception.screen import Screen
from cgp_gym.text.module import Module

_THING_MEANINGS = {
    "player": "player is the sprite that follows the controls",
    "other": "other is whatever moves and has no name",
    "nearest": "nearest is the roaming thing closest to the player",
}


class Patch(NamedTuple):
    """Pixels of one colour within a rectangle belong to one thing. The far edges are outside."""

    colour: int
    top: int
    bottom: int
    left: int
    right: int
    thing: int


class Thing(NamedTuple):
    name: str
    # About the most pixels that it has, which is a size of 1.
    pixels: int
    # 0 places it at the centre of all its pixels. Where it is many objects, only pixels this near to the
    # one closest to the player count.
    reach: int
    weight: float
    # Whether it can be `nearest`: it moves about, and is neither the player nor the player's shot.
    roams: bool


@dataclass(frozen=True, eq=False)
class Things(Perception):
    """Things are the pixels of rows `top` to `bottom` that differ from `background`, after `& mask`.

    The first thing is the player, which stays at the centre if none was found. The last takes all colours
    that no patch has. After them come the inputs of `nearest`, a copy of the closest in sight that roams.
    Positions count from the centre in half screen widths. A thing out of sight keeps its last position.
    """

    kind: ClassVar[str] = "things"

    path: Path
    screen: Screen
    mask: int
    background: NDArray[np.uint8]
    top: int
    bottom: int
    patches: tuple[Patch, ...]
    things: tuple[Thing, ...]
    # The outputs that move the player along x and along y, or -1.
    steering: tuple[int, int]

    def __post_init__(self) -> None:
        background = self.background
        if not (
            background.dtype == np.uint8
            and background.ndim == 3
            and background.shape[2] in (1, 3)
            and background.size > 0
            and 0 <= self.top <= self.bottom <= len(background)
            and len(self.things) >= 2
            and all(thing.pixels > 0 for thing in self.things)
            and all(IGNORED <= patch.thing < len(self.things) for patch in self.patches)
        ):
            raise ValueError("the description of the screen does not fit together")

    @cached_property
    def inputs(self) -> list[Input]:
        # It stands for all that roam, and so matters more the more of them there are.
        nearest = 0.5 * sum(thing.weight for thing in self.things if thing.roams)
        everything = [(thing.name, thing.weight) for thing in self.things] + [("nearest", nearest)]
        return [
            Input(
                f"{thing}_{name}",
                weight * (measure.for_player if index == PLAYER else measure.weight),
                -1 if measure.axis is None else self.steering[measure.axis],
                thing,
                name,
            )
            for index, (thing, weight) in enumerate(everything)
            for name, measure in MEASURES.items()
        ]

    @property
    def memory(self) -> int:
        return FACTS * (len(self.things) + 1)

    @cached_property
    def _arguments(self) -> dict[str, NDArray[Any]]:
        """What `locate` takes between the frame and the values."""
        rows, columns, channels = self.background.shape
        return {
            "background": padded(self.background),
            "layout": np.array([self.mask, self.top, self.bottom, rows, columns, channels], np.int64),
            "patches": np.array(self.patches, np.int64).reshape(-1, len(Patch._fields)),
            "things": np.array([(one.pixels, one.reach, one.roams) for one in self.things], np.int64),
        }

    def reader(self) -> Reader:
        frame_of, (background, layout, patches, things) = self.screen.frame, self._arguments.values()
        return lambda observed, values: locate_compiled(
            padded(frame_of(observed)), background, layout, patches, things, values
        )

    def export(self, module: Module, observed: str, read: Sequence[int]) -> list[str]:
        frame = f"{module.carry(padded)}({self.screen.export(module, observed)})"
        function = module.carry(locate)
        arguments = ", ".join(module.array(*each) for each in self._arguments.items())
        seen = f"self.{module.name('seen')}"
        module.reset.append(f"{seen} = np.zeros({len(self.inputs) + self.memory})")
        module.act += [f"frame = {frame}", f"{function}(frame, {arguments}, {seen})"]
        return [f"float({seen}[{index}])" for index in read]

    def notes(self, read: Sequence[int]) -> Iterator[str]:
        things = list(dict.fromkeys(str(self.inputs[index].thing) for index in read))
        notes = [_THING_MEANINGS[name] for name in things if name in _THING_MEANINGS]
        if coloured := [name for name in things if name not in _THING_MEANINGS]:
            kind = "is a sprite" if len(coloured) == 1 else "are sprites"
            notes.append(f"{', '.join(coloured)} {kind}, by colour")
        yield f"Things: {'; '.join(notes)}."
        used = [one for name, one in MEASURES.items() if any(self.inputs[i].measure == name for i in read)]
        notes = list(dict.fromkeys(measure.meaning for measure in used))
        if any(measure.axis is not None for measure in used):
            notes.append("right and down are positive")
        if any(measure.formula != "size" for measure in used):
            notes.append("a length of 1 is half the screen's width")
        yield f"Units: {'; '.join(notes)}."

    def picture(self, observed: Any) -> Frame:
        return self.screen.frame(observed)

    def marks(self, values: Floats, read: Sequence[int]) -> list[Mark]:
        rows, columns, _ = self.background.shape
        facts = values[len(self.inputs) :].reshape(-1, FACTS)
        places = [((x + 1) * columns / 2, (y * columns + rows) / 2) for x, y, _ in facts.tolist()]
        relative = {
            i // len(MEASURES) for i in read if "player" in MEASURES[str(self.inputs[i].measure)].formula
        }
        shown = {index // len(MEASURES) for index in read} | ({PLAYER} if relative else set())
        return [
            Mark(
                str(self.inputs[thing * len(MEASURES)].thing),
                places[thing],
                bool(facts[thing, 2]),
                places[PLAYER] if thing in relative else None,
            )
            for thing in sorted(shown)
        ]
