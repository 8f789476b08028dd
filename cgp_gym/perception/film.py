"""Warm-up frames, kept as palette indices, and the pixels in them that are not background."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cgp_gym.basics.compiling import compiled
from cgp_gym.perception.interface import Frame

_PALETTE_SIZE = 255
_MAX_RUNS = 2_000_000
# More colours than this in one frame means smooth shading or resizing, so shades are merged.
_FLAT_COLOURS = 40
# A colour that fills this much of a row is scenery there.
_SCENERY_SHARE = 0.4
_FIXED_SHARE = 0.95
# A frame that differs this much from the background is a flash, and tells nothing of the sprites.
_FLASH_SHARE = 0.4


@dataclass(frozen=True)
class Runs:
    """Horizontal runs of one colour that are not background, as parallel arrays."""

    frame: NDArray[np.int32]
    colour: NDArray[np.int32]
    y: NDArray[np.int32]
    x: NDArray[np.int32]
    length: NDArray[np.int32]

    def __getitem__(self, keep: NDArray[np.bool_]) -> "Runs":
        return Runs(self.frame[keep], self.colour[keep], self.y[keep], self.x[keep], self.length[keep])


class Film:
    def __init__(self) -> None:
        self.mask = 0xFF
        self.frames: list[NDArray[np.uint8]] = []
        self.channels = 3
        # Index 0 is left for colours that come after the palette is full.
        self._palette = np.zeros(_PALETTE_SIZE + 1, np.int64)
        self._index_of = np.zeros(1 << 24, np.uint8)

    def add(self, frame: Frame) -> None:
        if not self.frames:
            self.channels = frame.shape[2]
            packed = frame.astype(np.int64) @ 256 ** np.arange(self.channels)
            if len(np.unique(packed)) > _FLAT_COLOURS or min(frame.shape[:2]) < 100:
                self.mask = 0xE0
        self.frames.append(
            _index(np.require(frame, requirements="W"), self.mask, self._index_of, self._palette)
        )

    def colour(self, index: int) -> int:
        """A palette entry as 0xRRGGBB."""
        return int(self._palette[index])

    def split(self) -> tuple[Frame, Runs]:
        """The background, and the runs in front of it in reading order. The frames are let go."""
        counts = np.zeros((int(self._palette[0]) + 1, *self.frames[0].shape), np.float32)
        for frame in self.frames:
            _count(frame, counts)
        counts /= len(self.frames)
        scenery = counts.mean(axis=2, keepdims=True) >= _SCENERY_SHARE
        # A sprite that merely lingers must not become background.
        counts[~(scenery | (counts >= _FIXED_SHARE))] *= 1e-4
        indices = counts.argmax(axis=0).astype(np.uint8)
        buffer = np.empty((indices.size, 4), np.int16)
        found = []
        most = _MAX_RUNS // len(self.frames)
        for frame in self.frames:
            runs = buffer[: _runs(frame, indices, buffer)]
            if runs[:, 3].sum() >= _FLASH_SHARE * indices.size:
                runs = runs[:0]
            # A busy screen keeps every other row or fewer, to bound the memory that the analysis takes.
            found.append(runs[runs[:, 1] % (1 + len(runs) // most) == 0])
        self.frames = []
        frame_of = np.repeat(np.arange(len(found), dtype=np.int32), [len(runs) for runs in found])
        shifts = np.array([16, 8, 0][: self.channels])
        background = (self._palette[indices][..., None] >> shifts).astype(np.uint8) & np.uint8(self.mask)
        return background, Runs(frame_of, *np.concatenate(found).T.astype(np.int32))

    @property
    def indices(self) -> range:
        return range(1, int(self._palette[0]) + 1)


@compiled
def _index(
    frame: Frame, mask: int, index_of: NDArray[np.uint8], palette: NDArray[np.int64]
) -> NDArray[np.uint8]:
    """`palette[0]` counts the entries."""
    rows, columns, channels = frame.shape
    indices = np.empty((rows, columns), np.uint8)
    for y in range(rows):
        for x in range(columns):
            red, green, blue = frame[y, x, 0], frame[y, x, channels // 3], frame[y, x, channels - 1]
            colour = (red & mask) << 16 | (green & mask) << 8 | blue & mask
            if index_of[colour] == 0 and palette[0] < _PALETTE_SIZE:
                palette[0] += 1
                palette[palette[0]] = colour
                index_of[colour] = palette[0]
            indices[y, x] = index_of[colour]
    return indices


@compiled
def _count(frame: NDArray[np.uint8], counts: NDArray[np.float32]) -> None:
    for y in range(frame.shape[0]):
        for x in range(frame.shape[1]):
            counts[frame[y, x], y, x] += 1


@compiled
def _runs(frame: NDArray[np.uint8], background: NDArray[np.uint8], runs: NDArray[np.int16]) -> int:
    count = 0
    for y in range(frame.shape[0]):
        previous = 0
        for x in range(frame.shape[1]):
            colour = frame[y, x]
            if colour == background[y, x] or colour == 0:
                colour = 0
            elif colour == previous:
                runs[count - 1, 3] += 1
            else:
                runs[count, 0], runs[count, 1], runs[count, 2], runs[count, 3] = colour, y, x, 1
                count += 1
            previous = colour
    return count
