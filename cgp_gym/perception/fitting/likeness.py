"""Learning what the player looks like, and where its lookalikes keep."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cgp_gym.basics.arrays import Floats, Integers
from cgp_gym.perception.fitting.grouping import looks_of
from cgp_gym.perception.fitting.sightings import Sightings
from cgp_gym.perception.objects.boxes import (
    BOTTOM,
    BOX_COLUMNS,
    KEY,
    LEFT,
    PIXELS,
    X_SUM,
    Y_SUM,
    Boxes,
    Bytes,
)
from cgp_gym.perception.objects.sorting import CELL, SIZE_CLASSES, take_player_compiled


class Likeness(NamedTuple):
    """What `take_player` needs to know."""

    looks: Bytes
    places: Bytes
    width: int
    height: int


def learn_likeness(seen: Sightings, seeds: Integers, shape: tuple[int, int], colours: int) -> Likeness:
    """Generalises from some sightings of a part of the player, and then twice from its own findings."""
    path = _bounds(seen, seeds)
    look = looks_of(seen, seen.key)
    cells = shape[0] // CELL + 1, shape[1] // CELL + 1
    edges = seen.boxes[:, LEFT : BOTTOM + 1]
    across, down = ((edges[:, ::2] + edges[:, 1::2]) // 2 // CELL).T
    place = down * cells[1] + across
    rests = (edges == edges[seen.earlier]).all(axis=1) & (seen.earlier != np.arange(len(edges)))
    likeness = Likeness(np.zeros((0, SIZE_CLASSES, SIZE_CLASSES), np.uint8), np.zeros(cells, np.uint8), 1, 1)
    for reach in (3, 2, 1) if len(seeds) else ():
        near = path[seen.frame]
        known = np.isfinite(near[:, 0])
        gaps = np.maximum(edges[:, ::2] - near[:, 1::2], near[:, ::2] - edges[:, 1::2])
        inside = np.maximum(*gaps.T) <= reach
        # What stays behind when the player moves is no part of it, however long they stood together.
        moves = np.diff(path, axis=0, prepend=np.nan)
        left_behind = rests & ((moves[:, ::2] * moves[:, 1::2]).max(axis=1) > 0)[seen.frame]
        inside &= (np.bincount(seen.track, left_behind) < np.maximum(3, 0.1 * np.bincount(seen.track)))[
            seen.track
        ]
        places = np.ones(cells[0] * cells[1])
        for _ in range(2):
            # Lookalikes that keep to their own places, such as a count of lives, do not spoil a look.
            hits = _blur(np.bincount(look, inside, colours * SIZE_CLASSES**2))
            misses = _blur(np.bincount(look, np.where(known, ~inside, 0.1) * places[place] ** 0.5, len(hits)))
            looks = hits / (hits + 2 * misses + 0.005 * seen.frames)
            weight = np.sqrt(looks[look])
            right = np.bincount(place, inside * weight, len(places))
            wrong = np.bincount(place, (known & ~inside) * weight, len(places))
            places = (3 * right + 8) / (3 * right + 8 + wrong)
        if not looks.any():
            break
        looks /= looks[look].max()
        extent = _bounds(seen, np.flatnonzero(inside & (looks[look] > 0.4)))
        extent = extent[np.isfinite(extent[:, 0])]
        if not len(extent):
            break
        width, height = np.quantile(extent[:, 1::2] - extent[:, ::2] + 1, 0.7, axis=0).astype(int).tolist()
        likeness = Likeness(
            _bytes(np.minimum(looks, 1)).reshape(colours, SIZE_CLASSES, SIZE_CLASSES),
            _bytes(places.reshape(cells) * _range(extent, cells)),
            width,
            height,
        )
        path = follow(seen, likeness)[0][:, LEFT : BOTTOM + 1].astype(np.float64)
        path[path[:, 0] < 0] = np.nan
    return likeness


def _bounds(seen: Sightings, chosen: Integers) -> Floats:
    """The edges of the chosen boxes of each frame, taken together."""
    bounds = np.full((4, seen.frames), np.nan)
    for edge, extreme in enumerate((np.fmin, np.fmax, np.fmin, np.fmax)):
        extreme.at(bounds[edge], seen.frame[chosen], seen.boxes[chosen, LEFT + edge].astype(np.float64))
    return bounds.T


def _range(extent: Floats, cells: tuple[int, int]) -> Floats:
    """1 where the player has been, less beyond, and far less along an axis that it never travels."""
    shares = []
    for first, last, count in ((*extent.T[2:], cells[0]), (*extent.T[:2], cells[1])):
        at = np.arange(count)
        visited = (at >= np.quantile(first, 0.02) // CELL - 1) & (at <= np.quantile(last, 0.98) // CELL + 1)
        travels = np.ptp(np.quantile(first + last, [0.05, 0.95])) > 2 * CELL
        shares.append(np.where(visited, 1, 0.5 if travels else 0.15))
    return np.outer(*shares)


def _blur(counts: NDArray[Any]) -> Floats:
    """Lets sizes borrow from their neighbours, as a sprite changes its shape."""
    steps = np.arange(SIZE_CLASSES)
    kernel = 0.08 ** np.abs(steps[:, None] - steps)
    blurred: Floats = kernel @ counts.reshape(-1, SIZE_CLASSES, SIZE_CLASSES) @ kernel
    return blurred.ravel()


def _bytes(shares: Floats) -> Bytes:
    return np.rint(255 * shares).astype(np.uint8)


def follow(seen: Sightings, likeness: Likeness) -> tuple[Boxes, NDArray[np.bool_]]:
    """The player's box in each frame, which is all -1 where it is out of sight, and which pieces it took."""
    boxes, path = seen.boxes.copy(), np.full((seen.frames, BOX_COLUMNS), -1, np.int32)
    x, y = 0.0, 0.0
    for pieces, box in zip(np.split(boxes, seen.starts[1:-1]), path[:, None], strict=True):
        if take_player_compiled(pieces, *likeness, x, y, box):
            x, y = box[0, X_SUM] / (2 * box[0, PIXELS]), box[0, Y_SUM] / box[0, PIXELS]
    return path, boxes[:, KEY] < 0
