"""Frames of recorded play, kept as palette indices."""

import numpy as np
from numpy.typing import NDArray

from cgp_gym.basics.compiling import compiled
from cgp_gym.perception.objects.boxes import BLOCK, COLOUR_CODES, KNOWN_KEYS, Bytes

# More colours than this in one frame means smooth shading or resizing, so shades are merged.
_FLAT_COLOURS = 64


class Film:
    def __init__(self) -> None:
        self.mask = 0xFF
        self.frames: list[Bytes] = []
        self.columns, self.channels = 0, 3
        # The first entry counts the others. Its index is left for colours that find the palette full.
        self._palette = np.zeros(KNOWN_KEYS, np.int64)
        self._index_of = np.zeros(COLOUR_CODES, np.uint8)

    def add(self, frame: Bytes) -> None:
        if not self.frames:
            _, self.columns, self.channels = frame.shape
            packed = frame.astype(np.int64) @ 256 ** np.arange(self.channels)
            if len(np.unique(packed)) > _FLAT_COLOURS or min(frame.shape[:2]) < 100:
                self.mask = 0xE0
        self.frames.append(
            _index(np.require(frame, requirements="W"), self.mask, self._index_of, self._palette)
        )

    @property
    def palette(self) -> NDArray[np.int64]:
        """Each index's colour as 0xRRGGBB."""
        return np.concatenate([[0], self._palette[1 : self._palette[0] + 1]])


@compiled
def _index(frame: Bytes, mask: int, index_of: Bytes, palette: NDArray[np.int64]) -> Bytes:
    rows, columns, channels = frame.shape
    indices = np.zeros((rows, columns + -columns % BLOCK), np.uint8)
    last, index = -1, 0
    for y in range(rows):
        for x in range(columns):
            red, green, blue = frame[y, x, 0], frame[y, x, channels // 3], frame[y, x, channels - 1]
            colour = (red & mask) << 16 | (green & mask) << 8 | blue & mask
            if colour != last:
                code = colour % COLOUR_CODES
                if index_of[code] == 0 and palette[0] < len(palette) - 1:
                    palette[0] += 1
                    palette[palette[0]], index_of[code] = colour, palette[0]
                last, index = colour, index_of[code]
            indices[y, x] = index
    return indices
