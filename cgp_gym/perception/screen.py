"""Finding the newest frame in an image observation, whatever its layout."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

Frame = NDArray[np.uint8]
MIN_SIDE = 20
MAX_PIXELS = 65_536


@dataclass(frozen=True)
class Screen:
    """How to turn an observation into bytes of shape (rows, columns, 1 or 3).

    `layout` has a letter for each axis: `s` for a stack of frames, then `y`, `x` and `c`. Values from `low`
    to `high` become 0 to 255, and every `stride`-th pixel is kept.
    """

    layout: str
    low: float = 0.0
    high: float = 255.0
    stride: int = 1

    @cached_property
    def index(self) -> tuple[Any, ...]:
        step = slice(None, None, self.stride)
        picks = tuple({"s": -1, "c": slice(-3, None)}.get(axis, step) for axis in self.layout)
        return picks if "c" in self.layout else (*picks, None)

    def frame(self, observation: Any) -> Frame:
        image = np.asarray(observation)[self.index]
        if "cy" in self.layout:
            image = image.transpose(1, 2, 0)
        if image.dtype != np.uint8 or (self.low, self.high) != (0, 255):
            image = np.rint((image.astype(np.float64) - self.low) * (255 / (self.high - self.low)))
            image = image.clip(0, 255)
        return np.ascontiguousarray(image, np.uint8)


def find_screen(space: spaces.Space[Any]) -> Screen | None:
    """The screen of a space of images or of stacked images. None for any other space."""
    if not isinstance(space, spaces.Box):
        return None
    shape = space.shape
    rows = next((i for i in range(len(shape) - 1) if min(shape[i : i + 2]) >= MIN_SIDE), None)
    if rows is None:
        return None
    low, high = float(space.low.min()), float(space.high.max())
    if not 0 < high - low < 1e6:
        return None
    before, after = shape[:rows], shape[rows + 2 :]
    # Three leading planes with nothing behind could be a stack or colours. As colours none is lost.
    colours_first = not after and before[-1:] == (3,)
    layout = "s" * (len(before) - 1) + "cyx" if colours_first else "s" * len(before) + "yx"
    # Of more than three trailing planes the last three serve as colours, whether they are RGBA or a stack.
    layout += "".join("c" if size >= 3 and i == len(after) - 1 else "s" for i, size in enumerate(after))
    stride = int(np.ceil(np.sqrt(shape[rows] * shape[rows + 1] / MAX_PIXELS)))
    return Screen(layout, low, high, stride)
