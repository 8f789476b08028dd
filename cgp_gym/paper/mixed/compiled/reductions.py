"""Functions that turn an array into a scalar.

No result may depend on how an array happens to be cut into classes, or a restored machine would differ from
the one that saved its memory. So every sum here is exact.
"""

import math

import numpy as np

from cgp_gym.paper.mixed.compiled.jit import kernel
from cgp_gym.paper.mixed.compiled.opcodes import Op
from cgp_gym.paper.mixed.compiled.store import GRID, SCALAR, Store, length_of, run_at


@kernel
def _total(store: Store, x: int) -> float:
    layout = store.slots[x]["layout"]
    total = 0.0
    for label in range(store.slots[layout]["classes"]):
        total += store.tables[x, label] * store.counts[layout, label]
    return total


@kernel
def mean_of(store: Store, x: int) -> float:
    return _total(store, x) / length_of(store, x)


@kernel
def position(length: int, where: float) -> int:
    index = int((where + 1.0) / 2.0 * length)
    return index if index < length else length - 1


@kernel
def _moment(store: Store, x: int, order: int, mean: float, extent: float) -> float:
    """A central moment, in units of `extent`. Each term is split in two parts that sum exactly."""
    layout = store.slots[x]["layout"]
    coarse_sum = fine_sum = 0.0
    for label in range(store.slots[layout]["classes"]):
        deviation = (store.tables[x, label] - mean) / extent
        term = GRID
        for _ in range(order):
            term *= deviation
        coarse = np.rint(term)
        coarse_sum += coarse * store.counts[layout, label]
        fine_sum += np.rint((term - coarse) * GRID) * store.counts[layout, label]
    return (coarse_sum + fine_sum / GRID) / GRID / length_of(store, x)


@kernel
def statistic(store: Store, op: int, x: int) -> float:
    table = store.tables[x]
    if store.slots[x]["rows"] == SCALAR:
        return 0.0 if op == Op.STD else float(table[0])
    if op == Op.TOTAL:
        return _total(store, x)
    mean = mean_of(store, x)
    if op == Op.MEAN:
        return mean

    low = high = float(table[0])
    for label in range(store.slots[store.slots[x]["layout"]]["classes"]):
        low = table[label] if table[label] < low else low
        high = table[label] if table[label] > high else high
    if op == Op.SMALLEST:
        return low
    if op == Op.LARGEST:
        return high
    if op == Op.SPREAD:
        return high - low - 1.0
    if low == high:
        return 0.0

    extent = high - low
    variance = _moment(store, x, 2, mean, extent)
    if op == Op.STD:
        length = length_of(store, x)
        return extent * math.sqrt(variance * length / (length - 1))
    if op == Op.SKEWNESS:
        return _moment(store, x, 3, mean, extent) / (variance * math.sqrt(variance))
    return _moment(store, x, 4, mean, extent) / (variance * variance) - 3.0


@kernel
def element(store: Store, op: int, x: int, y: int, p: float) -> float:
    layout, length = store.slots[x]["layout"], length_of(store, x)
    table, classes, runs = store.tables[x], store.classes[layout], store.slots[layout]["runs"]
    first, last = float(table[classes[0]]), float(table[classes[runs - 1]])
    if op == Op.FIRST or store.slots[x]["rows"] == SCALAR:
        return first
    if op == Op.LAST:
        return last
    if op == Op.MEAN_DIFFERENCE:
        return (last - first) / (length - 1) if length > 1 else 0.0
    index = position(length, mean_of(store, y) if op == Op.ELEMENT_AT_Y else p)
    return float(table[classes[run_at(store.ends[layout], runs, index)]])
