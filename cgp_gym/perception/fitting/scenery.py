"""Telling the scenery of a film from what is in front of it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cgp_gym.basics.compiling import compiled
from cgp_gym.perception.fitting.film import Film
from cgp_gym.perception.objects.boxes import KNOWN_KEYS, LARGEST, Bytes

_SAMPLES = 300
# A colour that fills this much of a row is scenery there.
_ROW_SHARE = 0.3
_ALWAYS = 0.985
_ITEM_SHARE = 0.006


@dataclass(frozen=True)
class Scenery:
    # Palette indices, without anything small that comes and goes.
    background: Bytes
    # Whether a colour is scenery, by row and palette index.
    hidden: Bytes
    # The share of frames that show this background, and not another place.
    constancy: float


def find_scenery(film: Film) -> Scenery:
    frames = film.frames[:: max(1, len(film.frames) // _SAMPLES)]
    rows, width = frames[0].shape
    shares = np.zeros((rows, width, len(film.palette)), np.float32)
    for frame in frames:
        _count(frame, shares)
    shares /= len(frames)
    usual = shares.argmax(axis=2).astype(np.uint8)
    steadiness = shares.max(axis=2)

    region, sizes = _regions(usual)
    widest, tallest = LARGEST * film.columns, LARGEST * rows
    large = (sizes[:, 0] > widest) | (sizes[:, 1] > tallest)
    steady = np.bincount(region.ravel(), steadiness.ravel()) / sizes[:, 2]
    # A sprite that merely lingers is no scenery, and nor are the rest of a kind of which some were taken.
    # What hides them only while it passes over does not count, so each is held against its surroundings.
    ground = _fill(usual, ~large[region])
    bared = np.take_along_axis(shares, ground[..., None].astype(np.intp), axis=2)[..., 0] * (ground != usual)
    bare = np.bincount(region.ravel(), bared.ravel()) / sizes[:, 2]
    loose = ~large & ((bare > 1 - _ALWAYS) | (steady < 0.7))
    colour = np.zeros(len(sizes), np.int64)
    colour[region] = usual
    _, alike = np.unique(np.c_[colour, sizes], axis=0, return_inverse=True)
    taken = (np.bincount(alike, loose & (bare > 0.1)) >= 3)[alike]
    # Nor is a lone item in a colour of its own, which play may not have reached yet.
    loose |= taken | ~large & (np.bincount(colour, sizes[:, 2])[colour] < _ITEM_SHARE * usual.size)
    background, items = _fill(usual, loose[region]), np.nonzero(taken[region])

    hidden = np.zeros((rows, KNOWN_KEYS), np.uint8)
    hidden[:, : shares.shape[2]] = shares[:, : film.columns].mean(axis=1) >= _ROW_SHARE
    # Scenery that shifts or is redrawn shows in large patches where the background has none.
    pixels, sightings = np.zeros((2, 2, rows, KNOWN_KEYS))
    for frame in frames[::5]:
        (region, sizes), found = _regions(frame), np.zeros_like(pixels)
        _count_patches(frame, background, region, (sizes[:, 0] > widest) | (sizes[:, 1] > tallest), found)
        pixels += found
        sightings += found > 0
    small, wide = pixels
    mostly = (wide > 3 * small) & (wide.sum(axis=0) > 3 * small.sum(axis=0)) | (wide > 20 * small + 20)
    # A sprite that is often in a row must not be lost to scenery of its colour that passes now and then.
    # Items may have the colour of the walls, and not all of them have been taken yet.
    hidden[:, np.unique(usual[items])] = 0
    hidden |= mostly & (2 * sightings[1] + 3 > sightings[0])
    hidden[:, 0] = 0
    hidden[items[0], usual[items]] = 0
    constancy = np.mean([(frame != background).mean() < 0.08 for frame in frames])
    return Scenery(background, hidden, float(constancy))


@compiled
def _count(frame: Bytes, counts: NDArray[np.float32]) -> None:
    for y in range(frame.shape[0]):
        for x in range(frame.shape[1]):
            counts[y, x, frame[y, x]] += 1


@compiled
def _count_patches(
    frame: Bytes,
    background: Bytes,
    region: NDArray[np.int32],
    large: NDArray[np.bool_],
    counts: NDArray[np.float64],
) -> None:
    for y in range(frame.shape[0]):
        for x in range(frame.shape[1]):
            if frame[y, x] != background[y, x]:
                counts[int(large[region[y, x]]), y, frame[y, x]] += 1


@compiled
def _regions(image: Bytes) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
    """Each pixel's connected region of one colour, and each region's width, height and pixels."""
    rows, columns = image.shape
    region = np.full((rows, columns), -1, np.int32)
    sizes, stack = np.empty((image.size, 3), np.int64), np.empty((image.size, 2), np.int64)
    count = 0
    for top in range(rows):
        for first in range(columns):
            if region[top, first] >= 0:
                continue
            left, right, bottom, pixels, waiting = first, first, top, 0, 1
            stack[0, 0], stack[0, 1], region[top, first] = top, first, count
            while waiting:
                waiting -= 1
                y, x = stack[waiting, 0], stack[waiting, 1]
                left, right, bottom, pixels = min(left, x), max(right, x), max(bottom, y), pixels + 1
                for v, u in ((y - 1, x), (y + 1, x), (y, x - 1), (y, x + 1)):
                    if 0 <= v < rows and 0 <= u < columns and region[v, u] < 0 and image[v, u] == image[y, x]:
                        stack[waiting, 0], stack[waiting, 1], region[v, u] = v, u, count
                        waiting += 1
            sizes[count, 0], sizes[count, 1], sizes[count, 2] = right - left + 1, bottom - top + 1, pixels
            count += 1
    return region, sizes[:count]


def _fill(image: Bytes, holes: NDArray[np.bool_]) -> Bytes:
    """Paints each hole in the colour of the nearest pixel in its row that is no hole."""
    columns = np.arange(image.shape[1])
    far = 2 * len(columns)
    left = np.maximum.accumulate(np.where(holes, -far, columns), axis=1)
    right = np.minimum.accumulate(np.where(holes, far, columns)[:, ::-1], axis=1)[:, ::-1]
    source = np.where(columns - left <= right - columns, left, right)
    return np.take_along_axis(image, np.where(holes.all(axis=1, keepdims=True), columns, source), axis=1)
