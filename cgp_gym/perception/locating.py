"""Locating things of known colours in a frame, and the table of what is measured of each.

These are plain functions, which numba compiles and whose source an exported module carries. They share a file
with the table because numba refreshes its disk cache only when a compiled function's own file changes.
"""

from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from cgp_gym.basics.arrays import Floats, Integers
from cgp_gym.basics.compiling import compiled
from cgp_gym.perception.interface import Frame
from cgp_gym.text.generating import generated

IGNORED = -1
PLAYER = 0
# What is kept of each thing from step to step: x, y and size.
FACTS = 3
# Whole blocks of pixels are compared with the background as machine words.
BLOCK = 8


class Measure(NamedTuple):
    """A formula of a thing's `x`, `y` and `size`, and of `player_x` and `player_y`.

    `weight` is how readily the search draws it, and `for_player` the same for the player's own. `axis` is 0
    or 1 if it is a length along x or y.
    """

    formula: str
    meaning: str
    weight: float
    for_player: float = 0.0
    axis: int | None = None


MEASURES = {
    "x": Measure("x", "x and y count from the screen's centre", 0.5, 2.0, axis=0),
    "y": Measure("y", "x and y count from the screen's centre", 0.5, 2.0, axis=1),
    "dx": Measure("x - player_x", "dx and dy count from the player", 3.0, axis=0),
    "dy": Measure("y - player_y", "dx and dy count from the player", 3.0, axis=1),
    "distance": Measure(
        "abs(x - player_x) + abs(y - player_y)", "distance is |dx| + |dy| from the player", 0.7
    ),
    "size": Measure("size", "size is 0 out of sight and about 1 in full view", 0.7, 0.5),
}
WIDTH = len(MEASURES)
measure = generated(
    "def measure(inputs, x, y, size, player_x, player_y):\n"
    + "".join(
        f"    inputs[{i}] = {one.formula}  # {name}\n" for i, (name, one) in enumerate(MEASURES.items())
    )
)


def padded(frame: Frame) -> Frame:
    """A frame as one writable row of bytes, with whole blocks in each line."""
    spare = -frame.shape[1] % BLOCK
    if spare or not frame.flags.writeable:
        frame = np.pad(frame, ((0, 0), (0, spare), (0, 0)))
    return frame.reshape(-1)


@register_jitable
def owner_of(patches: Integers, colour: int, y: int, x: int, other: int) -> tuple[int, int]:
    """The thing that a pixel belongs to, and the column up to which that holds for its colour."""
    for i in range(len(patches)):
        if (
            patches[i, 0] == colour
            and patches[i, 1] <= y < patches[i, 2]
            and patches[i, 3] <= x < patches[i, 4]
        ):
            return patches[i, 5], patches[i, 4]
    return other, 1 << 30


@register_jitable
def find_runs(frame: Frame, background: Frame, layout: Integers, patches: Integers, other: int) -> Integers:
    """Rows of (thing, row, first column, last column), in reading order."""
    mask, top, bottom, _, columns, channels = layout
    word_mask = np.uint64(mask) * np.uint64(0x0101010101010101)
    changed = np.flatnonzero(frame.view(np.uint64) & word_mask != background.view(np.uint64))
    runs = np.empty((BLOCK * len(changed), 4), np.int64)
    blocks, green, blue = -(-columns // BLOCK), channels // 3, channels - 1
    count, last_block, last_y, last_colour, thing, until = 0, -1, -1, -1, IGNORED, 0
    for word in changed:
        block = word // channels
        y = block // blocks
        if block == last_block or not top <= y < bottom:
            continue
        last_block, left = block, block % blocks * BLOCK
        for x in range(left, min(columns, left + BLOCK)):
            r = (y * blocks * BLOCK + x) * channels
            g, b = r + green, r + blue
            colour = (frame[r] & mask) << 16 | (frame[g] & mask) << 8 | frame[b] & mask
            if colour == (background[r] & mask) << 16 | (background[g] & mask) << 8 | background[b] & mask:
                continue
            if colour != last_colour or x >= until or y != last_y:
                last_colour, last_y = colour, y
                thing, until = owner_of(patches, colour, y, x, other)
            if thing == IGNORED:
                continue
            end = count - 1
            if count and runs[end, 3] == x - 1 and runs[end, 1] == y and runs[end, 0] == thing:
                runs[end, 3] = x
            else:
                runs[count, 0], runs[count, 1], runs[count, 2], runs[count, 3] = thing, y, x, x
                count += 1
    return runs[:count]


@register_jitable
def sum_pixels(runs: Integers, things: Integers, player_x: int, player_y: int) -> Integers:
    """For each thing: all its pixels, those that place it, and the sums of their columns and rows."""
    sums = np.zeros((len(things), 4), np.int64)
    closest = np.full((len(things), 3), 1 << 60, np.int64)
    for i in range(len(runs)):
        thing, y, x = runs[i, 0], runs[i, 1], min(max(player_x, runs[i, 2]), runs[i, 3])
        distance = (x - player_x) ** 2 + (y - player_y) ** 2
        if distance < closest[thing, 0]:
            closest[thing, 0], closest[thing, 1], closest[thing, 2] = distance, x, y
    for i in range(len(runs)):
        thing, y, left, right = runs[i, 0], runs[i, 1], runs[i, 2], runs[i, 3]
        sums[thing, 0] += right - left + 1
        # Of many objects, only the one closest to the player counts.
        reach, x = things[thing, 1], closest[thing, 1]
        if reach and abs(y - closest[thing, 2]) > reach:
            continue
        first, last = (max(left, x - reach), min(right, x + reach)) if reach else (left, right)
        length = max(last - first + 1, 0)
        sums[thing, 1] += length
        sums[thing, 2] += (first + last) * length // 2
        sums[thing, 3] += y * length
    return sums


@register_jitable
def place(facts: Floats, sums: Integers, full_size: int, half_width: float, half_height: float) -> None:
    if sums[1]:
        facts[0] = (sums[2] / sums[1] - half_width) / half_width
        facts[1] = (sums[3] / sums[1] - half_height) / half_width
    facts[2] = sums[0] / full_size


def locate(
    frame: Frame, background: Frame, layout: Integers, patches: Integers, things: Integers, values: Floats
) -> None:
    """Updates `values`: the measures of each thing and of the nearest, and after them all their facts."""
    if len(frame) != len(background):
        raise ValueError("The screen's size is not the one that the agent learned on.")
    count, half_height, half_width = len(things), layout[3] / 2, layout[4] / 2
    facts = values[WIDTH * (count + 1) :].reshape(count + 1, FACTS)
    runs, player = find_runs(frame, background, layout, patches, count - 1), facts[PLAYER]
    own = sum_pixels(runs[runs[:, 0] == PLAYER], things, 0, 0)
    place(player, own[PLAYER], things[PLAYER, 0], half_width, half_height)
    x, y = int(player[0] * half_width + half_width), int(player[1] * half_width + half_height)
    sums, least = sum_pixels(runs, things, x, y), np.inf
    facts[count, 2] = 0
    for thing in range(count):
        place(facts[thing], sums[thing], things[thing, 0], half_width, half_height)
        distance = abs(facts[thing, 0] - player[0]) + abs(facts[thing, 1] - player[1])
        if things[thing, 2] and sums[thing, 1] and distance < least:
            least = distance
            facts[count] = facts[thing]
    for thing in range(count + 1):
        one = facts[thing]
        measure(values[WIDTH * thing :], one[0], one[1], one[2], player[0], player[1])


locate_compiled = compiled(locate)
