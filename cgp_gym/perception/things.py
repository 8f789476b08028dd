"""Inputs from pixels: where the player is, and where each moving thing is from there.

All sums are whole numbers, so plain NumPy reproduces these inputs bit for bit.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cgp_gym.basics.arrays import Floats
from cgp_gym.basics.compiling import compiled
from cgp_gym.perception.part import Hint, Path, Reader
from cgp_gym.perception.screen import Frame, Screen

IGNORED = -1
PLAYER = 0
# Each thing's inputs, and how readily the search draws them.
FIELDS = {"x": 0.5, "y": 0.5, "dx": 3.0, "dy": 3.0, "distance": 0.7, "size": 0.7}
_WIDTH = len(FIELDS)
_BLOCK = 8


class Patch(NamedTuple):
    """Pixels of one colour within a rectangle belong to one thing. The far edges are outside."""

    colour: int
    top: int
    bottom: int
    left: int
    right: int
    thing: int


class Thing(NamedTuple):
    name: str
    # About the most pixels that it has, which is a size of 1.
    pixels: int
    # 0 places it at the centre of all its pixels. Where it is many objects, only pixels this near to the
    # one closest to the player count.
    reach: int
    weight: float
    # Whether it can be `nearest`: it moves about, and is neither the player nor the player's shot.
    roams: bool


@dataclass(frozen=True, eq=False)
class Things:
    """Things are the pixels of rows `top` to `bottom` that differ from `background`, after `& mask`.

    The first thing is the player, which stays at the centre if none was found. The last takes all colours
    that no patch has. After them come the inputs of `nearest`, a copy of the closest in sight that roams.
    Positions count from the centre in half screen widths. A thing out of sight keeps its last position.
    """

    path: Path
    screen: Screen
    mask: int
    background: NDArray[np.uint8]
    top: int
    bottom: int
    patches: tuple[Patch, ...]
    things: tuple[Thing, ...]
    # The outputs that move the player along x and along y, or -1.
    steering: tuple[int, int]
    kind: Literal["things"] = "things"

    @cached_property
    def hints(self) -> list[Hint]:
        hints = []
        # It stands for all that roam, and so matters more the more of them there are.
        nearest = 0.5 * sum(thing.weight for thing in self.things if thing.roams)
        everything = [(thing.name, thing.weight) for thing in self.things] + [("nearest", nearest)]
        for index, (name, weight) in enumerate(everything):
            for field, share in FIELDS.items():
                if index == PLAYER:
                    share = {"x": 2.0, "y": 2.0, "size": 0.5}.get(field, 0.0)
                output = {"x": self.steering[0], "y": self.steering[1]}.get(field[-1], -1)
                hints.append(Hint(f"{name}_{field}", weight * share, output, index))
        return hints

    def reader(self) -> Reader:
        rows, columns, channels = self.background.shape
        # Whole blocks of pixels are compared with the background as machine words.
        background = np.pad(self.background, ((0, 0), (0, -columns % _BLOCK), (0, 0)))
        padded = background.copy()
        patches = np.array(self.patches, np.int64).reshape(-1, len(Patch._fields))
        things = np.array([(thing.pixels, thing.reach, thing.roams) for thing in self.things], np.int64)
        runs = np.empty((rows * columns, 4), np.int32)
        settings = np.array([self.mask, self.top, self.bottom, columns, channels], np.int64)
        flat_background = background.reshape(-1)

        def read(observation: Any, inputs: Floats) -> None:
            frame = self.screen.frame(observation)
            if frame.shape != padded.shape or not frame.flags.writeable:
                padded[:, :columns] = frame
                frame = padded
            _read(frame.reshape(-1), flat_background, settings, patches, things, runs, inputs)

        return read


@compiled
def _owner(patches: NDArray[np.int64], colour: int, y: int, x: int, other: int) -> tuple[int, int]:
    """The thing that a pixel belongs to, and the column up to which that holds for its colour."""
    for i in range(len(patches)):
        if (
            patches[i, 0] == colour
            and patches[i, 1] <= y < patches[i, 2]
            and patches[i, 3] <= x < patches[i, 4]
        ):
            return patches[i, 5], patches[i, 4]
    return other, 1 << 30


@compiled
def _find_runs(
    frame: Frame,
    background: Frame,
    settings: NDArray[np.int64],
    patches: NDArray[np.int64],
    other: int,
    runs: NDArray[np.int32],
) -> int:
    """Fills `runs` with (thing, row, first column, last column) in reading order, and counts them."""
    mask, top, bottom, columns, channels = settings[0], settings[1], settings[2], settings[3], settings[4]
    words, background_words = frame.view(np.uint64), background.view(np.uint64)
    word_mask = np.uint64(mask) * np.uint64(0x0101010101010101)
    blocks = -(-columns // _BLOCK)
    green, blue = channels // 3, channels - 1
    count = 0
    for y in range(top, bottom):
        last_colour, thing, until = -1, IGNORED, 0
        for block in range(blocks):
            first = (y * blocks + block) * channels
            differs = np.uint64(0)
            for word in (np.uint64(first), np.uint64(first + green), np.uint64(first + blue)):
                differs |= (words[word] & word_mask) ^ background_words[word]
            if not differs:
                continue
            for x in range(block * _BLOCK, min(columns, (block + 1) * _BLOCK)):
                at = (y * blocks * _BLOCK + x) * channels
                r, g, b = np.uint64(at), np.uint64(at + green), np.uint64(at + blue)
                colour = (frame[r] & mask) << 16 | (frame[g] & mask) << 8 | frame[b] & mask
                if colour == np.int64(background[r]) << 16 | np.int64(background[g]) << 8 | background[b]:
                    continue
                if colour != last_colour or x >= until:
                    last_colour = colour
                    thing, until = _owner(patches, colour, y, x, other)
                if thing == IGNORED:
                    continue
                end = count - 1
                if count and runs[end, 3] == x - 1 and runs[end, 1] == y and runs[end, 0] == thing:
                    runs[end, 3] = x
                else:
                    runs[count, 0], runs[count, 1], runs[count, 2], runs[count, 3] = thing, y, x, x
                    count += 1
    return count


@compiled
def _read(
    frame: Frame,
    background: Frame,
    settings: NDArray[np.int64],
    patches: NDArray[np.int64],
    things: NDArray[np.int64],
    runs: NDArray[np.int32],
    inputs: Floats,
) -> None:
    count = _find_runs(frame, background, settings, patches, len(things) - 1, runs)
    half_width = settings[3] / 2
    half_height = len(frame) // (-(-settings[3] // _BLOCK) * _BLOCK * settings[4]) / 2
    table = np.zeros((7, len(things)), np.int64)
    seen, pixels, x_sum, y_sum, closest, closest_x, closest_y = table
    closest[:] = 1 << 60

    for i in range(count):
        thing, y, left, right = runs[i, 0], runs[i, 1], runs[i, 2], runs[i, 3]
        length = right - left + 1
        seen[thing] += length
        if things[thing, 1] == 0:
            pixels[thing] += length
            x_sum[thing] += (left + right) * length // 2
            y_sum[thing] += y * length
    if pixels[PLAYER]:
        inputs[0] = (x_sum[PLAYER] / pixels[PLAYER] - half_width) / half_width
        inputs[1] = (y_sum[PLAYER] / pixels[PLAYER] - half_height) / half_width
    player_x, player_y = int(inputs[0] * half_width + half_width), int(inputs[1] * half_width + half_height)

    for i in range(count):
        thing, y = runs[i, 0], runs[i, 1]
        if things[thing, 1]:
            x = min(max(player_x, runs[i, 2]), runs[i, 3])
            distance = (x - player_x) ** 2 + (y - player_y) ** 2
            if distance < closest[thing]:
                closest[thing], closest_x[thing], closest_y[thing] = distance, x, y
    for i in range(count):
        thing, y = runs[i, 0], runs[i, 1]
        reach = things[thing, 1]
        if reach and abs(y - closest_y[thing]) <= reach:
            left, right = max(runs[i, 2], closest_x[thing] - reach), min(runs[i, 3], closest_x[thing] + reach)
            length = max(right - left + 1, 0)
            pixels[thing] += length
            x_sum[thing] += (left + right) * length // 2
            y_sum[thing] += y * length

    nearest = -1
    for thing in range(len(things)):
        at = thing * _WIDTH
        if pixels[thing]:
            inputs[at] = (x_sum[thing] / pixels[thing] - half_width) / half_width
            inputs[at + 1] = (y_sum[thing] / pixels[thing] - half_height) / half_width
        _relate(inputs, at, seen[thing] / things[thing, 0])
        if things[thing, 2] and pixels[thing] and (nearest < 0 or inputs[at + 4] < inputs[nearest + 4]):
            nearest = at
    at = len(things) * _WIDTH
    if nearest >= 0:
        inputs[at], inputs[at + 1] = inputs[nearest], inputs[nearest + 1]
    _relate(inputs, at, inputs[nearest + 5] if nearest >= 0 else 0.0)


@compiled
def _relate(inputs: Floats, at: int, size: float) -> None:
    dx, dy = inputs[at] - inputs[0], inputs[at + 1] - inputs[1]
    inputs[at + 2], inputs[at + 3], inputs[at + 4], inputs[at + 5] = dx, dy, abs(dx) + abs(dy), size
