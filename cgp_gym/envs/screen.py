"""The emulator's screen in colour, for less than ALE's own conversion costs."""

import numpy as np
from ale_py import ALEInterface
from numpy.typing import NDArray

from cgp_gym.basics.compiling import compiled

Bytes = NDArray[np.uint8]


class Screen:
    """Gives what `getScreenRGB` or `getScreenGrayscale` would, by repainting only the pixels that changed.

    ALE does not publish its palette, so each colour is learnt from a full grab when it first appears.
    """

    def __init__(self, ale: ALEInterface, *, grayscale: bool) -> None:
        self._ale = ale
        self._grab = ale.getScreenGrayscale if grayscale else ale.getScreenRGB
        self._image = self._grab()
        self._indices = ale.getScreen()
        self._painted = self._indices.copy()
        self._pixels = self._image.reshape(self._indices.size, -1)
        self._palette = np.zeros((256, self._pixels.shape[1]), np.uint8)
        self._known = np.zeros(256, np.bool_)
        self._words = self._indices.reshape(-1).view(np.uint64), self._painted.reshape(-1).view(np.uint64)
        self._learn_colours()

    def current(self) -> Bytes:
        """The present frame, in a buffer that the next call overwrites."""
        self._ale.getScreen(self._indices)
        if not _repaint(*self._words, self._palette, self._known, self._pixels):
            self._learn_colours()
        return self._image

    def _learn_colours(self) -> None:
        self._grab(self._image)
        self._painted[:] = self._indices
        self._palette[self._indices.ravel()] = self._pixels
        self._known[self._indices.ravel()] = True


@compiled
def _repaint(
    words: NDArray[np.uint64],
    painted: NDArray[np.uint64],
    palette: Bytes,
    known: NDArray[np.bool_],
    pixels: Bytes,
) -> bool:
    """Bring `pixels` up to date, comparing eight indices at a time. False means an unknown colour."""
    indices = words.view(np.uint8)
    for word in range(words.size):
        if words[word] == painted[word]:
            continue
        painted[word] = words[word]
        for pixel in range(8 * word, 8 * word + 8):
            index = indices[pixel]
            if not known[index]:
                return False
            pixels[pixel, 0] = palette[index, 0]
            if pixels.shape[1] == 3:
                pixels[pixel, 1] = palette[index, 1]
                pixels[pixel, 2] = palette[index, 2]
    return True
