"""From pixels to boxes: runs that are not background, joined into pieces and then into objects.

A box is a row of whole numbers, so these functions give the same results compiled or not.
"""

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from cgp_gym.basics.compiling import compiled

Boxes = NDArray[np.int32]
Bytes = NDArray[np.uint8]
# A box's columns. Its edges are inclusive, and X_SUM counts half pixels. RANK is that of its most
# telling colour, and LINK is for `join` alone.
KEY, LEFT, RIGHT, TOP, BOTTOM, PIXELS, X_SUM, Y_SUM, RANK, LINK = range(10)
BOX_COLUMNS = 10
# Colours are told apart by their remainder after division by this prime.
COLOUR_CODES = 65_521
# Keys from here on stand for colours that fitting never saw.
KNOWN_KEYS = 256
# Whole blocks of pixels are compared with the background as machine words.
BLOCK = 8
# Pixels this near to each other belong together.
REACH = 2
# Whatever is wider or taller than this share of the screen is scenery.
LARGEST = 0.28
MOST_RUNS, MOST_PIECES = 4_000, 300


def whole_blocks(frame: Bytes) -> Bytes:
    """A writable frame whose rows are padded to whole blocks."""
    spare = -frame.shape[1] % BLOCK
    return np.pad(frame, ((0, 0), (0, spare), (0, 0))) if spare or not frame.flags.writeable else frame


def find_pieces(frame: Bytes, background: Bytes, mask: int, keys: NDArray[np.int16], hidden: Bytes) -> Boxes:
    """The patches of one colour in front of the scenery, from the top down."""
    if frame.shape != background.shape:
        raise ValueError("The screen's size is not the one that the agent learned on.")
    boxes = np.empty((MOST_RUNS, BOX_COLUMNS), np.int32)
    count = join(boxes, find_runs(frame, background, mask, keys, hidden, boxes))
    for i in range(count):
        width, height = boxes[i, RIGHT] - boxes[i, LEFT], boxes[i, BOTTOM] - boxes[i, TOP]
        if width > LARGEST * frame.shape[1] or height > LARGEST * frame.shape[0]:
            boxes[i, KEY] = -1
    count, least = compact(boxes, count), 1
    # A busy screen keeps its larger pieces, which bounds the time that all later steps take.
    while count > MOST_PIECES:
        least *= 2
        for i in range(count):
            if boxes[i, PIXELS] < least:
                boxes[i, KEY] = -1
        count = compact(boxes, count)
    return boxes[:count].copy()


@register_jitable
def find_runs(
    frame: Bytes, background: Bytes, mask: int, keys: NDArray[np.int16], hidden: Bytes, runs: Boxes
) -> int:
    """Fills `runs` with the stretches of one colour that differ from the background, and counts them.

    Both images have rows of whole blocks. `hidden[row, key]` marks the colours that are scenery in a row.
    """
    rows, columns, channels = frame.shape
    pixels, behind = frame.reshape(-1), background.reshape(-1)
    words, words_behind = pixels.view(np.uint64), behind.view(np.uint64)
    word_mask = np.uint64(mask) * np.uint64(0x0101010101010101)
    green, blue = channels // 3, channels - 1
    count = 0
    for y in range(rows):
        colour, key, start, end = -1, 0, 0, -1
        for block in range(0, columns, BLOCK):
            word = (y * columns + block) // BLOCK * channels
            a, b, c = np.uint64(word), np.uint64(word + green), np.uint64(word + blue)
            if not (
                (words[a] ^ words_behind[a] | words[b] ^ words_behind[b] | words[c] ^ words_behind[c])
                & word_mask
            ):
                continue
            # A wide run goes on a block at a time.
            if end == block - 1 and start <= block - BLOCK:
                back = np.uint64(channels)
                if (
                    words[a] == words[a - back]
                    and words[b] == words[b - back]
                    and words[c] == words[c - back]
                ):
                    end += BLOCK
                    continue
            for x in range(block, block + BLOCK):
                at = (y * columns + x) * channels
                a, b, c = np.uint64(at), np.uint64(at + green), np.uint64(at + blue)
                if not (pixels[a] ^ behind[a] | pixels[b] ^ behind[b] | pixels[c] ^ behind[c]) & mask:
                    continue
                here = np.int64(pixels[a]) << 16 | np.int64(pixels[b]) << 8 | np.int64(pixels[c])
                here &= mask * 0x010101
                if here != colour or x != end + 1:
                    if colour >= 0 and not hidden[y, key if key < KNOWN_KEYS else 0] and count < len(runs):
                        write_run(runs, count, key, y, start, end)
                        count += 1
                    colour, key, start = int(here), int(keys[np.uint64(here) % np.uint64(COLOUR_CODES)]), x
                end = x
        if colour >= 0 and not hidden[y, key if key < KNOWN_KEYS else 0] and count < len(runs):
            write_run(runs, count, key, y, start, end)
            count += 1
    return count


@register_jitable
def write_run(runs: Boxes, i: int, key: int, y: int, left: int, right: int) -> None:
    length = right - left + 1
    runs[i, KEY], runs[i, LEFT], runs[i, RIGHT], runs[i, TOP], runs[i, BOTTOM] = key, left, right, y, y
    runs[i, PIXELS], runs[i, X_SUM], runs[i, Y_SUM], runs[i, RANK] = (
        length,
        (left + right) * length,
        y * length,
        0,
    )


@register_jitable
def join(boxes: Boxes, count: int) -> int:
    """Merges boxes of one key that come within reach, drops those of key -1, and counts the rest.

    The boxes are in order of their tops, before and after.
    """
    # For each key, a chain of the boxes that are still near enough to grow.
    newest = np.full(2 * KNOWN_KEYS, -1, np.int32)
    for i in range(count):
        key = boxes[i, KEY]
        if key < 0:
            continue
        top, home, before, j = boxes[i, TOP], i, -1, newest[key]
        while j >= 0:
            following = boxes[j, LINK]
            if boxes[j, BOTTOM] + REACH < top:
                if before < 0:
                    newest[key] = following
                else:
                    boxes[before, LINK] = following
            else:
                if boxes[j, LEFT] <= boxes[i, RIGHT] + REACH and boxes[i, LEFT] <= boxes[j, RIGHT] + REACH:
                    absorb(boxes, j, boxes, home)
                    # An empty box that lies above all others leaves its chain at the next visit.
                    boxes[home, KEY], boxes[home, BOTTOM] = -1, -1 - REACH
                    home = j
                before = j
            j = following
        if home == i:
            boxes[i, LINK], newest[key] = newest[key], i
    return compact(boxes, count)


@register_jitable
def compact(boxes: Boxes, count: int) -> int:
    kept = 0
    for i in range(count):
        if boxes[i, KEY] >= 0:
            for column in range(BOX_COLUMNS):
                boxes[kept, column] = boxes[i, column]
            kept += 1
    return kept


@register_jitable
def absorb(wholes: Boxes, whole: int, parts: Boxes, part: int) -> None:
    wholes[whole, LEFT] = min(wholes[whole, LEFT], parts[part, LEFT])
    wholes[whole, RIGHT] = max(wholes[whole, RIGHT], parts[part, RIGHT])
    wholes[whole, TOP] = min(wholes[whole, TOP], parts[part, TOP])
    wholes[whole, BOTTOM] = max(wholes[whole, BOTTOM], parts[part, BOTTOM])
    wholes[whole, RANK] = min(wholes[whole, RANK], parts[part, RANK])
    wholes[whole, PIXELS] += parts[part, PIXELS]
    wholes[whole, X_SUM] += parts[part, X_SUM]
    wholes[whole, Y_SUM] += parts[part, Y_SUM]


def colour_keys(palette: NDArray[np.int64]) -> NDArray[np.int16]:
    """The key for each colour code: its place in the palette, whose first entry is unused, or a spare key."""
    keys = (KNOWN_KEYS + np.arange(COLOUR_CODES) % KNOWN_KEYS).astype(np.int16)
    for key in range(len(palette) - 1, 0, -1):
        keys[palette[key] % COLOUR_CODES] = key
    return keys


join_compiled = compiled(join)
find_pieces_compiled = compiled(find_pieces)
