"""Finding the newest frame in an image observation, whatever its layout."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from cgp_gym.perception.interface import Frame
from cgp_gym.text.module import Module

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

    def __post_init__(self) -> None:
        if not (re.fullmatch("s*(cyx|yxs*c?)", self.layout) and self.low < self.high and self.stride > 0):
            raise ValueError("the screen's layout is unknown")

    @cached_property
    def index(self) -> tuple[Any, ...]:
        step = slice(None, None, self.stride)
        picks = tuple({"s": -1, "c": slice(-3, None)}.get(axis, step) for axis in self.layout)
        return picks if "c" in self.layout else (*picks, None)

    def image(self, observation: Any) -> NDArray[Any]:
        """The newest frame, with its values as they are."""
        return newest_image(observation, self.index, "cy" in self.layout)

    def frame(self, observation: Any) -> Frame:
        return as_bytes(self.image(observation), self.low, self.high)

    def export(self, module: Module, observed: str) -> str:
        """An expression for `frame` of the expression `observed`."""
        image = f"{module.carry(newest_image)}({observed}, {self.index}, {'cy' in self.layout})"
        return f"{module.carry(as_bytes)}({image}, {float(self.low)!r}, {float(self.high)!r})"


def newest_image(observation: Any, index: tuple[Any, ...], colours_first: bool) -> NDArray[Any]:
    image: NDArray[Any] = np.asarray(observation)[index]
    return image.transpose(1, 2, 0) if colours_first else image


def as_bytes(image: NDArray[Any], low: float, high: float) -> Frame:
    if image.dtype != np.uint8 or (low, high) != (0, 255):
        image = np.rint((image.astype(np.float64) - low) * (255 / (high - low))).clip(0, 255)
    return np.ascontiguousarray(image, np.uint8)


def looks_like_pictures(images: NDArray[Any], surely: bool) -> bool:
    """Pictures have few levels and wide flat areas, and tables have neither. `surely` asks for both."""
    # Bytes are seldom anything else, so a busy picture passes too.
    least = 0.15 if images.dtype == np.uint8 else 0.5
    flat = min((np.diff(images, axis=axis) == 0).mean() for axis in (1, 2)) > least
    few_levels = len(np.unique(images)) <= 256
    return bool(flat and few_levels if surely else flat or few_levels)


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
