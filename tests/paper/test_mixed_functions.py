"""Literal values for every function, in NumPy and in the compiled interpreter."""

import math

import numpy as np
import pytest

from cgp_gym.paper.mixed.definitions import settle
from cgp_gym.paper.mixed.functions import FUNCTIONS
from cgp_gym.paper.mixed.machine import MixedMachine
from cgp_gym.program.genome import Genome, Node

X = [[0.5, -0.25, 0.0], [1.0, -0.25, -0.5]]
Y = [[0.5, 0.5, -1.0], [0.25, -0.5, 0.0]]

# Function, x, y, p, and the function's value before the node multiplies it by p and clips it.
CASES = [
    ("add", X, Y, 1, [[0.5, 0.125, -0.5], [0.625, -0.375, -0.25]]),
    ("add", X, [0.5, 0.25], 1, [0.5, 0]),
    ("add", X, [[0.5, 0.25], [0, 0], [0.25, 0.5]], 1, [0.5, 0, 0, 0.5, 0, 0]),
    ("add", [0.5], [0.5, 1], 1, [0.5]),
    ("add", 0.5, [0.5, 1], 1, [0.5, 0.75]),
    ("distance", [-1, 0.5], 0.5, 1, [0.75, 0]),
    ("multiply", [-1, 0.5], [0.5, 0.5], -0.5, [-0.5, 0.25]),
    ("scale", 0.5, 0, -0.5, -0.25),
    ("reciprocal", [0.5, -0.125, 0], 0, 0.25, [2, -8, math.inf]),
    ("reciprocal", 0, 0, 0, 0),
    ("absolute", [-0.5, 0.25], 0, 1, [0.5, 0.25]),
    ("sqrt", -0.25, 0, 1, 0.5),
    ("power_p", -0.0625, 0, -0.5, 0.25),
    ("power", [-0.25, 0], [-0.5, 0], 1, [0.5, 1]),
    ("exp", [0, 1, -1], 0, 1, [0, 1, -0.3678794412]),
    ("sin", 1, 0, 1, 0.8414709848),
    ("cos", 1, 0, 1, 0.5403023059),
    ("hypot", [1, 0.125], [-1, 0.875], 1, [1, 0.625]),
    ("acos", [-1, 0.5], 0, 1, [1, 1 / 3]),
    ("asin", [-1, 0.5], 0, 1, [-1, 1 / 3]),
    ("atan", [-1, 0.5], 0, 1, [-1, 0.5903344706]),
    ("less", X, Y, 1, [[0, 1, 0], [0, 0, 1]]),
    ("greater", X, Y, 1, [[0, 0, 1], [1, 1, 0]]),
    ("std", [-0.5, 0, 0.5], 0, 1, 0.5),
    ("std", [0.5], 0, 1, 0),
    ("std", 0.5, 0, 1, 0),
    ("skewness", [0, 0, 0, 0, 1], 0, 0.5, 1.5),
    ("skewness", [0.1] * 6, 0, 1, 0),
    ("kurtosis", [0, 0, 0, 0, 1], 0, 1, 0.25),
    ("kurtosis", [0.1] * 6, 0, 1, 0),
    ("mean", X, 0, 1, 1 / 12),
    ("spread", X, 0, 1, 0.5),
    ("largest", X, 0, 1, 1),
    ("smallest", X, 0, 1, -0.5),
    ("nearest", [0.5, 0.75, -0.75], 0, 1, [0, 1, -1]),
    ("ceil", X, 0, 1, [[1, 0, 0], [1, 0, 0]]),
    ("floor", X, 0, 1, [[0, -1, 0], [1, -1, -1]]),
    ("maximum", [-1, 1], 0.5, 1, [0.5, 1]),
    ("minimum", [-1, 1], 0.5, 1, [-1, 0.5]),
    ("part_before", X, 0, -0.5, [0.5, -0.25]),
    ("part_after", X, 0, 0.5, [-0.25, -0.5]),
    ("part_after", X, 0, 1, [-0.5]),
    ("part_between", X, [1, 0], -0.5, [-0.25, 0, 1, -0.25]),
    ("element_at_y", X, [-1, 1], 1, 1),
    ("element_at_p", X, 0, -0.5, -0.25),
    ("flatten", X, 0, 1, [0.5, -0.25, 0, 1, -0.25, -0.5]),
    ("first", X, 0, 1, 0.5),
    ("last", X, 0, 1, -0.5),
    ("differences", X, 0, 1, [-0.75, 0.25, 1, -1.25, -0.25]),
    ("differences", [0.5, 0.5, 0.5, 1, 1], 0, 1, [0, 0, 0.5, 0]),
    ("differences", [0.5], 0, 1, 0),
    ("mean_difference", X, 0, 1, -0.2),
    ("mean_difference", [0.5], 0, 1, 0),
    ("shift", X, 0, 0.5, [[-0.5, 0.5, -0.25], [0, 1, -0.25]]),
    ("shift", X, 0, -0.5, X),
    ("shift", [0, 0.5, 1], 0, -1, [0.5, 1, 0]),
    ("reverse", X, 0, 1, [[-0.5, -0.25, 1], [0, -0.25, 0.5]]),
    ("append", 0.5, 1, 1, [0.5, 1]),
    ("append", [1, 0.5], X, 1, [1, 0.5, 0.5, -0.25, 0, 1]),
    ("prepend", [0, 0.5], 1, 1, [1, 0, 0.5]),
    ("fill", 0.5, 1, 1, 0.5),
    ("fill", 0.5, [0, 1], 1, [0.5, 0.5]),
    ("fill", [0, 1], 0.25, 1, [0.25, 0.25]),
    ("fill", [0, 1], X, 1, [[0.5] * 3] * 2),
    ("total", X, 0, 1, 0.5),
    ("transpose", X, 0, 1, [[0.5, 1], [-0.25, -0.25], [0, -0.5]]),
    ("transpose", [0, 1], 0, 1, [0, 1]),
    ("to_array", 0.5, 0, 1, [0.5]),
    ("to_array", X, 0, 1, X),
    ("pass_y", X, Y, 1, Y),
    ("pass_x", X, Y, 1, X),
    ("constant", X, Y, 0.5, 0.5),
    ("constant_like", [0, 1], 0, 0.5, [0.5, 0.5]),
    ("zeros_like", [0.5, 1], 0, 1, [0, 0]),
    ("ones_like", -0.5, 0, 1, 1),
]
KEEP_SCALARS = """skewness kurtosis mean spread largest smallest part_before part_after part_between
    element_at_y element_at_p flatten first last differences mean_difference shift reverse total transpose"""
CASES += [(name, 0.25, Y, 0.5, 0.25) for name in KEEP_SCALARS.split()]


def in_numpy(name, x, y, p):
    operands = {"x": settle(np.array(x)), "y": settle(np.array(y)), "p": p, "limit": 6}
    function = FUNCTIONS[name]
    with np.errstate(all="ignore"):
        return settle(p * function.definition(*(operands[each] for each in function.operands)))


def record(value):
    value = settle(np.array(value))
    header = [len(value) if value.ndim == 2 else 0, value.size if value.ndim else 0]
    return np.concatenate([header, value.ravel(), np.zeros(6 - value.size)])


def compiled(name, x, y, p):
    """Operands go in through the machine's memory, and the result comes out through it."""
    watch = Node("append", (1, -1, -1), 1.0)
    plane = Node("pass_x", (-1, -1, -1), 1.0)
    nodes = (watch, Node(name, (3, 4, -1), p), Node("append", (3, 4, -1), 1.0), plane, plane)
    machine = MixedMachine(Genome(nodes, (0, 2)), (2, 3))
    operands = np.concatenate([record(x), record(y)])
    result_size = machine.memory().size - operands.size
    machine.restore(np.concatenate([np.zeros(result_size), operands]))
    machine.step(np.zeros((2, 3, 3), np.uint8))
    rows, length, *elements = machine.memory()[:result_size]
    if length == 0:
        return np.array(elements[0])
    return np.reshape(elements[: int(length)], (int(rows), -1) if rows else -1)


@pytest.mark.parametrize("evaluate", [in_numpy, compiled])
@pytest.mark.parametrize(("name", "x", "y", "p", "value"), CASES)
def test_literal_values(evaluate, name, x, y, p, value):
    expected = np.clip(p * np.array(value, dtype=float), -1, 1)
    np.testing.assert_allclose(evaluate(name, x, y, p), expected, rtol=0, atol=1e-9, strict=True)


def test_all_54_functions_have_literal_values():
    assert len(FUNCTIONS) == 54
    assert {name for name, *_ in CASES} == set(FUNCTIONS)


def test_arity_counts_connections_up_to_the_last_one_read():
    names = ["constant", "scale", "add", "pass_y", "part_between"]
    assert [FUNCTIONS[name].arity for name in names] == [0, 1, 2, 2, 2]


@pytest.mark.parametrize("function", FUNCTIONS.values(), ids=FUNCTIONS)
def test_templates_show_exactly_the_operands_read(function):
    shown = function.text.format(x="@x", y="@y", p="@p")
    assert {name for name in "xyp" if f"@{name}" in shown} == set(function.operands) - {"limit"}
