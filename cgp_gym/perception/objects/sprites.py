"""Inputs from pixels: the player, and the objects of each kind around it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from cgp_gym.basics.arrays import Floats, Integers
from cgp_gym.perception.interface import Frame
from cgp_gym.perception.objects.boxes import (
    KNOWN_KEYS,
    Boxes,
    Bytes,
    colour_keys,
    find_pieces,
    find_pieces_compiled,
    whole_blocks,
)
from cgp_gym.perception.objects.cast import require
from cgp_gym.perception.objects.scene import Scene
from cgp_gym.perception.objects.sorting import CELL, SIZE_CLASSES, find_objects, find_objects_compiled
from cgp_gym.perception.screen import Screen
from cgp_gym.text.module import Module


@dataclass(frozen=True, eq=False)
class Sprites(Scene):
    """Objects are made of the pixels that differ from `background`, after `& mask`.

    A colour's key is its place in `palette`. `find_pieces` and `find_objects` say what the other tables hold.
    The entries of `kinds` are labels, and label 0 is what `looks` and `places` pick out.
    """

    kind: ClassVar[str] = "sprites"

    screen: Screen
    mask: int
    palette: Integers
    background: Bytes
    hidden: Bytes
    looks: Bytes
    places: Bytes
    player_size: tuple[int, int]
    families: Integers
    kinds: Integers

    def __post_init__(self) -> None:
        super().__post_init__()
        (rows, columns), colours, sizes = self.cast.shape, len(self.palette), (SIZE_CLASSES, SIZE_CLASSES)
        require(
            all(one.dtype == np.uint8 for one in (self.background, self.hidden, self.looks, self.places))
            and all(one.dtype == np.int64 for one in (self.palette, self.families, self.kinds))
            and 0 <= self.mask <= 0xFF
            and self.palette.ndim == 1
            and 0 < colours <= KNOWN_KEYS
            and self.background.shape in ((rows, columns, 1), (rows, columns, 3))
            and self.hidden.shape == (rows, KNOWN_KEYS)
            and self.looks.shape[1:] == sizes
            and self.places.shape == (rows // CELL + 1, columns // CELL + 1)
            and self.families.shape == (colours, 2)
            and 0 <= self.families.min() <= self.families.max() < colours
            and self.kinds.shape == (colours, *sizes)
            and -1 <= self.kinds.min() <= self.kinds.max() < len(self.labels)
        )

    @property
    def _sorting(self) -> dict[str, NDArray[Any]]:
        """What `find_objects` takes between the pieces and the memory."""
        things = np.array([*self.labels, -1], np.int64)
        return {
            "looks": self.looks,
            "places": self.places,
            "steered": np.array([*self.player_size, things[0]], np.int64),
            "families": self.families,
            "kinds": things[self.kinds],
        }

    def finder(self) -> Callable[[Any, Floats], Boxes]:
        frame_of, mask, keys = self.screen.frame, self.mask, colour_keys(self.palette)
        # Copies are writable whatever they came from, so one compilation serves.
        background, hidden = whole_blocks(self.background.copy()), self.hidden.copy()
        sorting = [one.copy() for one in self._sorting.values()]
        looks, places, steered, families, kinds = sorting

        def find(observed: Any, memory: Floats) -> Boxes:
            pieces = find_pieces_compiled(whole_blocks(frame_of(observed)), background, mask, keys, hidden)
            return find_objects_compiled(pieces, looks, places, steered, families, kinds, memory)

        return find

    def export_finder(self, module: Module, observed: str, memory: str) -> Sequence[str]:
        blocks, pieces = module.carry(whole_blocks), module.carry(find_pieces)
        objects, keys_of = module.carry(find_objects), module.carry(colour_keys)
        keys = f"self.{module.name('keys')}"
        module.init.append(f"{keys} = {keys_of}({module.array('palette', self.palette)})")
        background, hidden = (
            module.array("background", whole_blocks(self.background)),
            module.array("hidden", self.hidden),
        )
        sorting = ", ".join(module.array(*each) for each in self._sorting.items())
        frame, found = module.name("frame"), module.name("pieces")
        return [
            f"{frame} = {blocks}({self.screen.export(module, observed)})",
            f"{found} = {pieces}({frame}, {background}, {self.mask}, {keys}, {hidden})",
            f"{objects}({found}, {sorting}, {memory})",
        ]

    def picture(self, observed: Any) -> Frame:
        return self.screen.frame(observed)
