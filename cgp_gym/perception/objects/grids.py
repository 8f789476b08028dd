"""Inputs from a grid of 0s and 1s that has a channel for each kind of object."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from cgp_gym.basics.arrays import Floats, Integers
from cgp_gym.basics.compiling import compiled_with_folder
from cgp_gym.perception.interface import Frame
from cgp_gym.perception.objects.boxes import BOX_COLUMNS, Boxes, write_run
from cgp_gym.perception.objects.scene import Scene
from cgp_gym.text.module import Module

_SHADES = np.array(
    [0x4C72B0, 0xDD8452, 0x55A868, 0xC44E52, 0x8172B3, 0x937860, 0xDA8BC3, 0x8C8C8C, 0xCCB974, 0x64B5CD]
)


def cells_of(observed: Any, channels_first: bool) -> NDArray[np.bool_]:
    """Which cells are set, as (rows, columns, channels)."""
    grid = np.asarray(observed) != 0
    return np.ascontiguousarray(grid.transpose(1, 2, 0) if channels_first else grid)


def find_cells(cells: NDArray[np.bool_], rows: int, columns: int, keys: Integers) -> Boxes:
    """A box for each cell that is set, from the top down, with its channel's key."""
    if cells.shape != (rows, columns, len(keys)):
        raise ValueError("The grid's size is not the one that the agent learned on.")
    boxes = np.zeros((cells.size, BOX_COLUMNS), np.int32)
    count = 0
    for y in range(rows):
        for x in range(columns):
            for channel in range(len(keys)):
                if cells[y, x, channel]:
                    write_run(boxes, count, keys[channel], y, x, x)
                    count += 1
    return boxes[:count].copy()


find_cells_compiled = compiled_with_folder(find_cells)


@dataclass(frozen=True, eq=False)
class Grid(Scene):
    """Each cell that is set is an object, and its channel is its label."""

    kind: ClassVar[str] = "grid"
    zoom: ClassVar[int] = 16

    channels_first: bool

    def finder(self) -> Callable[[Any, Floats], Boxes]:
        (rows, columns), keys = self.cast.shape, np.array(self.labels, np.int64)
        return lambda observed, _: find_cells_compiled(
            cells_of(observed, self.channels_first), rows, columns, keys
        )

    def export_finder(self, module: Module, observed: str, memory: str) -> Sequence[str]:
        cells = f"{module.carry(cells_of)}({observed}, {self.channels_first})"
        rows, columns = self.cast.shape
        return [f"{module.carry(find_cells)}({cells}, {rows}, {columns}, {list(self.labels)})"]

    def picture(self, observed: Any) -> Frame:
        cells = cells_of(observed, self.channels_first)
        shades = _SHADES[cells.argmax(axis=2) % len(_SHADES)] * cells.any(axis=2)
        picture: Frame = (shades[..., None] >> np.array([16, 8, 0])).astype(np.uint8)
        return picture.repeat(self.zoom, axis=0).repeat(self.zoom, axis=1)
