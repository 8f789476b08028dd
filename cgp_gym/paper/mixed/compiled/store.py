"""Where values live. An array is a layout and a table, and is never spelled out element by element.

A layout cuts the flattened array into runs and gives each run a class. The table holds one number per
class. On the screen a class is a colour, so a function of the planes needs only a new, tiny table, and
borrows the screen's layout. Each slot owns one table and has room for one layout.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cgp_gym.paper.mixed.compiled.jit import kernel

PLANES = 3
# The planes take the first slots, and share the first layout.
SCREEN_LAYOUT = 0
# What a value has in place of a number of rows when it is not a plane.
SCALAR = -1
FLAT = 0
# Every value is a multiple of 1 / GRID.
GRID = 2.0**32

_FEWEST_BUCKET_BITS = 10
_GOLDEN_RATIO_HASH = np.uint64(0x9E3779B97F4A7C15)

SLOT = np.dtype([(field, np.int64) for field in ("layout", "rows", "length", "runs", "classes")])


class Store(NamedTuple):
    # Per slot: its value's layout and rows, and the sizes of the layout that the slot itself holds.
    slots: NDArray[np.void]
    tables: NDArray[np.float64]
    # Per layout: where each run ends, each run's class, and the number of elements in each class.
    ends: NDArray[np.uint32]
    classes: NDArray[np.uint32]
    counts: NDArray[np.uint32]
    # Scratch space.
    keys: NDArray[np.int64]
    buckets: NDArray[np.uint32]
    edges: NDArray[np.uint8]


def allocate(slots: int, size: int) -> Store:
    """Room for the worst case, a class per element. Pages that are never touched cost no memory."""
    return Store(
        slots=np.zeros(slots, SLOT),
        tables=np.empty((slots, size)),
        ends=np.empty((slots, size), np.uint32),
        classes=np.empty((slots, size), np.uint32),
        counts=np.empty((slots, size), np.uint32),
        keys=np.empty(size, np.int64),
        buckets=np.empty(max(4 * size, 1 << _FEWEST_BUCKET_BITS), np.uint32),
        edges=np.zeros(-(-size // 64) * 64, np.uint8),
    )


def load(store: Store, slot: int, elements: NDArray[np.float64], rows: int) -> None:
    """Put flattened elements into a slot, with a class for each run."""
    starts = np.flatnonzero(np.append(True, elements[1:] != elements[:-1]))
    ends = np.append(starts[1:], elements.size)
    runs = starts.size
    store.slots[slot] = slot, rows, elements.size, runs, runs
    store.tables[slot, :runs] = elements[starts]
    store.ends[slot, :runs] = ends
    store.classes[slot, :runs] = np.arange(runs)
    store.counts[slot, :runs] = ends - starts


def unpack(store: Store, slot: int) -> tuple[NDArray[np.float64], int]:
    """A slot's flattened elements, and its rows."""
    layout = store.slots["layout"][slot]
    runs = store.slots["runs"][layout]
    lengths = np.diff(store.ends[layout, :runs], prepend=0)
    return np.repeat(store.tables[slot, store.classes[layout, :runs]], lengths), int(
        store.slots["rows"][slot]
    )


@kernel
def settle(value: float) -> float:
    if value != value:
        return 0.0
    clipped = 1.0 if value > 1.0 else -1.0 if value < -1.0 else value
    return float(np.rint(clipped * GRID)) / GRID + 0.0


@kernel
def length_of(store: Store, slot: int) -> int:
    return int(store.slots[store.slots[slot]["layout"]]["length"])


@kernel
def run_at(ends: NDArray[np.uint32], runs: int, index: int) -> int:
    """The run that holds an element."""
    low, high = 0, runs - 1
    while low < high:
        middle = (low + high) >> 1
        if ends[middle] > index:
            high = middle
        else:
            low = middle + 1
    return low


@kernel
def set_uniform(store: Store, slot: int, value: float, rows: int, length: int) -> None:
    header = store.slots[slot]
    header["layout"], header["rows"], header["length"] = slot, rows, length
    header["runs"] = header["classes"] = 1
    store.tables[slot, 0] = value
    store.ends[slot, 0] = store.counts[slot, 0] = length
    store.classes[slot, 0] = 0


@kernel
def classify(store: Store, layout: int, runs: int, most_keys: int) -> int:
    """Finish a layout whose `ends` are written and whose runs are labelled in `store.keys`.

    Runs with equal keys share a class, and neighbours among them merge. Returns the number of classes, and
    leaves each class's key at its index in `store.keys`.
    """
    ends, classes, counts = store.ends[layout], store.classes[layout], store.counts[layout]
    keys, buckets = store.keys, store.buckets
    bits = _FEWEST_BUCKET_BITS
    while 1 << bits < 2 * most_keys and 1 << bits < 2 * runs:
        bits += 1
    for index in range(1 << bits):
        buckets[index] = 0
    mask, unused_bits = np.uint64((1 << bits) - 1), np.uint64(64 - bits)

    found, kept, start, previous = 0, 0, np.uint32(0), ~keys[0]
    for run in range(runs):
        key, end = keys[run], ends[run]
        bucket = np.uint64(key) * _GOLDEN_RATIO_HASH >> unused_bits
        # A bucket holds its class plus one, or zero while it is empty.
        while buckets[bucket] and keys[np.uint32(buckets[bucket] - 1)] != key:
            bucket = (bucket + np.uint64(1)) & mask
        if not buckets[bucket]:
            keys[found], counts[found] = key, 0
            found += 1
            buckets[bucket] = found
        label = np.uint32(buckets[bucket] - 1)
        counts[label] += end - start
        kept += key != previous
        ends[np.uint32(kept - 1)], classes[np.uint32(kept - 1)] = end, label
        start, previous = end, key

    header = store.slots[layout]
    header["length"], header["runs"], header["classes"] = start, kept, found
    return found
