"""Reads a frame into three planes that share one layout, with a class for each colour."""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from cgp_gym.paper.mixed.compiled.jit import kernel
from cgp_gym.paper.mixed.compiled.store import PLANES, SCREEN_LAYOUT, Store, classify, settle

# Multiplying by this moves the low bit of each of a word's bytes into its top byte.
_GATHER_BITS = np.uint64(0x0102040810204080)


@kernel
def list_edges(edges: NDArray[np.uint8], positions: NDArray[np.uint32]) -> int:
    """Write where `edges` is 1 rather than 0, and return how often. It looks at 64 elements at a time."""
    words = edges.view(np.uint64)
    found = 0
    for block in range(words.size >> 3):
        bits = np.uint64(0)
        for word in range(8):
            bits |= (words[8 * block + word] * _GATHER_BITS >> np.uint64(56)) << np.uint64(8 * word)
        while bits:
            lowest: int = trailing_zeros(bits)  # type: ignore[call-arg]
            positions[np.uint32(found)] = 64 * block + np.int64(lowest)
            found += 1
            bits &= bits - np.uint64(1)
    return found


@kernel
def read_screen(store: Store, pixels: NDArray[np.uint8], rows: int) -> None:
    edges, ends, keys = store.edges, store.ends[SCREEN_LAYOUT], store.keys
    size = keys.size
    for i in range(size - 1):
        red = pixels[3 * i] != pixels[3 * i + 3]
        green = pixels[3 * i + 1] != pixels[3 * i + 4]
        blue = pixels[3 * i + 2] != pixels[3 * i + 5]
        edges[i] = red | green | blue
    edges[size - 1] = 1

    runs = list_edges(edges, ends)
    for run in range(runs):
        at = 3 * np.int64(ends[run])
        keys[run] = np.int64(pixels[at]) | np.int64(pixels[at + 1]) << 8 | np.int64(pixels[at + 2]) << 16
        ends[run] += 1
    colours = classify(store, SCREEN_LAYOUT, runs, runs)

    for plane in range(PLANES):
        store.slots[plane]["layout"], store.slots[plane]["rows"] = SCREEN_LAYOUT, rows
        for colour in range(colours):
            store.tables[plane, colour] = settle((keys[colour] >> 8 * plane & 255) / 255)
