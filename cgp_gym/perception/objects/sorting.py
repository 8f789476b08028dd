"""Sorting one frame's pieces into the player and objects of known kinds."""

import numpy as np
from numba.extending import register_jitable

from cgp_gym.basics.arrays import Floats, Integers
from cgp_gym.basics.compiling import compiled_with_folder
from cgp_gym.perception.objects.boxes import (
    BOTTOM,
    BOX_COLUMNS,
    KEY,
    LEFT,
    RANK,
    RIGHT,
    TOP,
    Boxes,
    Bytes,
    absorb,
    join,
)

SIZE_CLASSES = 8
# The side, in pixels, of the cells in which places are rated and routes are planned.
CELL = 4
FULL_RATING = 255 * 255


def find_objects(
    pieces: Boxes,
    looks: Bytes,
    places: Bytes,
    steered: Integers,
    families: Integers,
    kinds: Integers,
    memory: Floats,
) -> Boxes:
    """The objects that the pieces make up, each with its kind as its key.

    `steered` holds the width, height and kind of the sprite that follows the controls, and `memory` starts
    with its last place. `families` holds each colour's family and rank. The other pieces join if they are of
    one family, and are then of the kind `kinds[lowest rank, width class, height class]`, or ignored for -1.
    """
    objects = np.empty((len(pieces) + 1, BOX_COLUMNS), np.int32)
    count = int(take_player(pieces, looks, places, steered[0], steered[1], memory[0], memory[1], objects))
    objects[0, KEY] = steered[2]
    for i in range(len(pieces)):
        if pieces[i, KEY] >= 0:
            colour = pieces[i, KEY] if pieces[i, KEY] < len(families) else 0
            pieces[i, KEY], pieces[i, RANK] = families[colour, 0], families[colour, 1]
    for i in range(join(pieces, len(pieces))):
        wide, tall = pieces[i, RIGHT] - pieces[i, LEFT] + 1, pieces[i, BOTTOM] - pieces[i, TOP] + 1
        for column in range(BOX_COLUMNS):
            objects[count, column] = pieces[i, column]
        objects[count, KEY] = kinds[pieces[i, RANK], size_class(wide), size_class(tall)]
        count += int(objects[count, KEY] >= 0)
    return objects[:count]


@register_jitable
def size_class(length: int) -> int:
    found = 0
    for limit in (1, 2, 4, 6, 10, 16, 26):
        found += int(length > limit)
    return found


@register_jitable
def take_player(
    pieces: Boxes, looks: Bytes, places: Bytes, width: int, height: int, x: float, y: float, player: Boxes
) -> bool:
    """Joins the player's pieces in `player[0]` and gives them key -1. False means that it is out of sight.

    A piece is rated by its colour and size in `looks`, and by where it is in `places`. The player is where
    the ratings add up to most within a sprite of `width` by `height`. Its last place (`x`, `y`) counts extra.
    """
    found = np.empty((len(pieces), 4), np.int64)
    count = 0
    for i in range(len(pieces)):
        left, right, top, bottom = pieces[i, LEFT], pieces[i, RIGHT], pieces[i, TOP], pieces[i, BOTTOM]
        if pieces[i, KEY] < len(looks):
            across, down = (left + right) // 2, (top + bottom) // 2
            rating = np.int64(
                looks[pieces[i, KEY], size_class(right - left + 1), size_class(bottom - top + 1)]
            )
            rating *= np.int64(places[down // CELL, min(across // CELL, places.shape[1] - 1)])
            if rating > 0.02 * FULL_RATING:
                found[count, 0], found[count, 1], found[count, 2], found[count, 3] = i, rating, across, down
                count += 1
    best, most = -1, 0.12 * FULL_RATING
    for i in range(count):
        support = float(found[i, 1])
        for j in range(count):
            if abs(found[i, 2] - found[j, 2]) < width and abs(found[i, 3] - found[j, 3]) < height and i != j:
                support += 0.5 * min(found[i, 1], found[j, 1])
        if abs(found[i, 2] - x) <= width + 6 and abs(found[i, 3] - y) <= height + 6:
            support *= 2.5
        if support > most:
            best, most = i, support
    if best < 0:
        return False
    for column in range(BOX_COLUMNS):
        player[0, column] = pieces[found[best, 0], column]
    pieces[found[best, 0], KEY] = -1
    for j in range(count):
        i = found[j, 0]
        wide = max(pieces[i, RIGHT], player[0, RIGHT]) - min(pieces[i, LEFT], player[0, LEFT])
        tall = max(pieces[i, BOTTOM], player[0, BOTTOM]) - min(pieces[i, TOP], player[0, TOP])
        # A sprite that moves fast is smeared over more than its size when two frames are pooled.
        smear = 2 * found[j, 1] > found[best, 1]
        fits = wide < width + 4 + smear * (width // 2) and tall < height + 4 + smear * (height // 2)
        if j != best and fits and 5 * found[j, 1] > found[best, 1]:
            absorb(player, 0, pieces, i)
            pieces[i, KEY] = -1
    return True


take_player_compiled = compiled_with_folder(take_player)
find_objects_compiled = compiled_with_folder(find_objects)
