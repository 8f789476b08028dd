"""Functions that move elements, and so need a new layout.

Each writes the new runs' ends, with their values as keys, and returns the number of runs.
"""

import numpy as np

from cgp_gym.paper.mixed.compiled.jit import kernel
from cgp_gym.paper.mixed.compiled.opcodes import Op
from cgp_gym.paper.mixed.compiled.reductions import mean_of, position
from cgp_gym.paper.mixed.compiled.screen import list_edges
from cgp_gym.paper.mixed.compiled.store import FLAT, GRID, Store, classify, length_of, run_at, settle


@kernel
def rearrange(store: Store, op: int, out: int, x: int, y: int, p: float) -> None:
    if op == Op.PREPEND:
        x, y = y, x
    length, rows = length_of(store, x), store.slots[x]["rows"]
    if op == Op.TRANSPOSE:
        runs, rows = _transpose(store, out, x), length // rows
    elif op == Op.REVERSE:
        runs = _reverse(store, out, x)
    elif op == Op.DIFFERENCES:
        runs, rows = _differences(store, out, x), FLAT
    elif op == Op.SHIFT:
        cut = length - 1 if p > 0 else 1
        runs = _extend(store, out, _extend(store, out, 0, x, cut, length), x, 0, cut)
    elif op >= Op.APPEND:
        taken = min(length_of(store, y), store.keys.size - length)
        runs, rows = _extend(store, out, _extend(store, out, 0, x, 0, length), y, 0, taken), FLAT
    else:
        bound = -1.0 if op == Op.PART_BEFORE else 1.0 if op == Op.PART_AFTER else mean_of(store, y)
        a, b = position(length, bound), position(length, p)
        runs, rows = _extend(store, out, 0, x, min(a, b), max(a, b) + 1), FLAT

    store.slots[out]["layout"], store.slots[out]["rows"] = out, rows
    for label in range(classify(store, out, runs, runs)):
        store.tables[out, label] = settle(p * (store.keys[label] / GRID))


@kernel
def remember(store: Store, memory: int, x: int) -> None:
    """Copy a value for the next step, joining equal classes, which a loop would otherwise keep splitting."""
    layout = memory + 1 if store.slots[memory]["layout"] == memory else memory
    runs = _extend(store, layout, 0, x, 0, length_of(store, x))
    store.slots[memory]["layout"], store.slots[memory]["rows"] = layout, store.slots[x]["rows"]
    for label in range(classify(store, layout, runs, store.slots[store.slots[x]["layout"]]["classes"])):
        store.tables[memory, label] = store.keys[label] / GRID


@kernel
def _extend(store: Store, out: int, runs: int, x: int, start: int, stop: int) -> int:
    """Add x[start:stop] after the runs that are already written."""
    if start == stop:
        return runs
    layout = store.slots[x]["layout"]
    first = run_at(store.ends[layout], store.slots[layout]["runs"], start)
    added = run_at(store.ends[layout], store.slots[layout]["runs"], stop - 1) + 1 - first
    offset = (np.int64(store.ends[out, runs - 1]) if runs else 0) - start
    table, ends, classes = store.tables[x], store.ends[layout, first:], store.classes[layout, first:]
    new_ends, keys = store.ends[out, runs:], store.keys[runs:]
    for run in range(added):
        new_ends[run], keys[run] = ends[run] + offset, table[classes[run]] * GRID
    new_ends[added - 1] = stop + offset
    return runs + added


@kernel
def _reverse(store: Store, out: int, x: int) -> int:
    layout, length = store.slots[x]["layout"], length_of(store, x)
    runs = int(store.slots[layout]["runs"])
    start = 0
    for run in range(runs):
        store.ends[out, runs - 1 - run] = length - start
        store.keys[runs - 1 - run] = store.tables[x, store.classes[layout, run]] * GRID
        start = store.ends[layout, run]
    return runs


@kernel
def _differences(store: Store, out: int, x: int) -> int:
    """Zeros within each run, and one step between neighbouring runs."""
    layout = store.slots[x]["layout"]
    table, ends, classes = store.tables[x], store.ends[layout], store.classes[layout]
    new_ends, keys = store.ends[out], store.keys
    runs, start, previous = 0, 0, 0.0
    for run in range(store.slots[layout]["runs"]):
        value, end = table[classes[run]], int(ends[run])
        new_ends[np.uint32(runs)], keys[np.uint32(runs)] = start, (value - previous) * GRID
        runs += run > 0
        new_ends[np.uint32(runs)], keys[np.uint32(runs)] = end - 1, 0
        runs += end - start > 1
        start, previous = end, value
    return runs


@kernel
def _transpose(store: Store, out: int, x: int) -> int:
    """A new run ends wherever an element differs from the one below it. Sort those places by column."""
    layout, rows, length = store.slots[x]["layout"], store.slots[x]["rows"], length_of(store, x)
    columns = length // rows
    # The new layout's classes and counts are free until it is classified.
    labels, places, column_starts = store.classes[out], store.counts[out], store.buckets
    start = np.uint32(0)
    for run in range(store.slots[layout]["runs"]):
        label, end = store.classes[layout, run], store.ends[layout, run]
        for i in range(np.uint64(start), np.uint64(end)):
            labels[i] = label
        start = end

    edges, below = store.edges, labels[columns:]
    for i in range(length - columns):
        edges[i] = labels[i] != below[i]
    for i in range(length - columns, edges.size):
        edges[i] = i < length
    runs = list_edges(edges, places)

    for column in range(columns + 1):
        column_starts[column] = 0
    for run in range(runs):
        column_starts[places[run] % np.uint32(columns) + 1] += 1
    for column in range(columns):
        column_starts[column + 1] += column_starts[column]
    for run in range(runs):
        row, column = places[run] // np.uint32(columns), places[run] % np.uint32(columns)
        rank = column_starts[column]
        column_starts[column] += 1
        store.ends[out, rank] = np.int64(column) * rows + np.int64(row) + 1
        store.keys[rank] = store.tables[x, labels[places[run]]] * GRID
    return runs
