"""Functions that work element by element, and so once per class."""

import math

import numpy as np

from cgp_gym.paper.mixed.compiled.jit import kernel
from cgp_gym.paper.mixed.compiled.opcodes import Op
from cgp_gym.paper.mixed.compiled.store import FLAT, SCALAR, Store, classify, length_of, settle


@kernel
def _of_one(op: int, x: float, p: float) -> float:
    if op == Op.SCALE:
        return x * p
    if op == Op.RECIPROCAL:
        return 1.0 / x
    if op == Op.ABSOLUTE:
        return abs(x)
    if op == Op.SQRT:
        return math.sqrt(abs(x))
    if op == Op.POWER_P:
        return math.pow(abs(x), p + 1.0)
    if op == Op.EXP:
        return math.expm1(x) / (math.e - 1.0)
    if op == Op.SIN:
        return math.sin(x)
    if op == Op.COS:
        return math.cos(x)
    if op == Op.ACOS:
        return math.acos(x) / math.pi
    if op == Op.ASIN:
        return 2.0 * math.asin(x) / math.pi
    if op == Op.ATAN:
        return 4.0 * math.atan(x) / math.pi
    if op == Op.NEAREST:
        return float(np.rint(x))
    if op == Op.CEIL:
        return float(np.ceil(x))
    if op == Op.FLOOR:
        return float(np.floor(x))
    return x


@kernel
def _of_two(op: int, x: float, y: float) -> float:
    if op == Op.ADD:
        return (x + y) / 2.0
    if op == Op.DISTANCE:
        return abs(x - y) / 2.0
    if op == Op.MULTIPLY:
        return x * y
    if op == Op.POWER:
        return math.pow(abs(x), abs(y))
    if op == Op.HYPOT:
        return math.sqrt((x * x + y * y) / 2.0)
    if op == Op.LESS:
        return 1.0 if x < y else 0.0
    if op == Op.GREATER:
        return 1.0 if x > y else 0.0
    if op == Op.MAXIMUM:
        return x if x > y else y
    return x if x < y else y


@kernel
def map_one(store: Store, op: int, out: int, x: int, p: float) -> None:
    layout, rows = store.slots[x]["layout"], store.slots[x]["rows"]
    if (op == Op.FLATTEN and rows != SCALAR) or (op == Op.TO_ARRAY and rows == SCALAR):
        rows = FLAT
    store.slots[out]["layout"], store.slots[out]["rows"] = layout, rows
    for label in range(store.slots[layout]["classes"]):
        store.tables[out, label] = settle(p * _of_one(op, store.tables[x, label], p))


@kernel
def map_two(store: Store, op: int, out: int, x: int, y: int, p: float) -> None:
    x_layout, x_rows, x_length = store.slots[x]["layout"], store.slots[x]["rows"], length_of(store, x)
    y_layout, y_rows, y_length = store.slots[y]["layout"], store.slots[y]["rows"], length_of(store, y)
    if x_rows == SCALAR:
        rows, length = y_rows, y_length
    elif y_rows == SCALAR or (x_rows == y_rows and x_length == y_length):
        rows, length = x_rows, x_length
    else:
        rows, length = FLAT, x_length if x_length < y_length else y_length

    x_varies, y_varies = store.slots[x_layout]["classes"] > 1, store.slots[y_layout]["classes"] > 1
    if x_length == length and (x_layout == y_layout or not y_varies):
        layout = x_layout
    elif y_length == length and not x_varies:
        layout = y_layout
    else:
        layout = out
        _overlay(store, out, x_layout, y_layout, length)

    store.slots[out]["layout"], store.slots[out]["rows"] = layout, rows
    for label in range(store.slots[layout]["classes"]):
        if layout == out:
            x_label, y_label = store.keys[label] >> 32, store.keys[label] & 0xFFFFFFFF
        else:
            x_label, y_label = label * x_varies, label * y_varies
        store.tables[out, label] = settle(p * _of_two(op, store.tables[x, x_label], store.tables[y, y_label]))


@kernel
def _overlay(store: Store, out: int, a: int, b: int, length: int) -> None:
    """Make a layout with a class for each pair of classes that coincide in layouts a and b."""
    a_ends, a_classes, b_ends, b_classes = store.ends[a], store.classes[a], store.ends[b], store.classes[b]
    ends, keys = store.ends[out], store.keys
    i = j = np.uint64(0)
    runs = end = 0
    while end < length:
        a_end, b_end = a_ends[i], b_ends[j]
        end = a_end if a_end < b_end else b_end
        ends[np.uint32(runs)] = end
        keys[np.uint32(runs)] = np.int64(a_classes[i]) << 32 | np.int64(b_classes[j])
        runs += 1
        i += np.uint64(a_end <= b_end)
        j += np.uint64(b_end <= a_end)
    ends[runs - 1] = length
    classify(store, out, runs, store.slots[a]["classes"] * store.slots[b]["classes"])
