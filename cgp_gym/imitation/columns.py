"""Node functions over whole columns of recorded steps, with their slopes. Both follow from the formula."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from cgp_gym.program.functions import OPERANDS, Function
from cgp_gym.program.genome import MAX_ARITY
from cgp_gym.text.expression import Expression, Op, op, parts, present_symbols
from cgp_gym.text.tidy import tidy

# An array whose last axis is the steps, or one number for all of them.
Column: TypeAlias = Any
# A column for each of OPERANDS.
Operands = Sequence[Column]
CONSTANT, LAST = OPERANDS.index("p"), OPERANDS.index("last")

# fmt: off
_UFUNCS: Mapping[str, Callable[..., Column]] = {
    "+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "%": np.mod, "neg": np.negative,
    "<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal, "==": np.equal,
    "!=": np.not_equal, "and": np.logical_and, "or": np.logical_or, "if": np.where, "abs": np.abs,
    "min": np.minimum, "max": np.maximum, "sin": np.sin, "cos": np.cos, "tanh": np.tanh, "atan2": np.arctan2,
    "sqrt": np.sqrt, "exp": np.exp, "log": np.log, "floor": np.floor,
}
# fmt: on
# A slope is taken across this share of the first connection's spread, so that a jump has one too.
_BAND = 0.1


class ColumnFunction:
    """A node function that takes and gives columns.

    Attributes:
        is_slow: Whether it has to call Python for each step.
        is_linear: Whether a weighted sum of its connections does the same.
        is_gate: Whether its constant is a threshold at which it jumps.
        reads_last: Whether it needs its first connection's previous value, which only inputs have recorded.
        has_memory: Whether it needs that, or the step.
        is_tunable: Whether it has a constant that can move by small steps.
    """

    def __init__(self, function: Function) -> None:
        formula = function.formula
        operations = [part for part in parts(formula) if isinstance(part, Op)]
        names, symbols = {one.name for one in operations}, present_symbols(formula)
        self.name, self.arity, self.constant = function.name, function.arity, function.constant
        self.is_slow = callable(function.definition) or not all(map(_has_ufunc, operations))
        self.reads_last = "last" in symbols
        self.has_memory = self.reads_last or "t" in symbols
        self.is_tunable = self.constant not in ("none", "period", "time")
        self.is_gate = "if" in names and self.constant in ("level", "width")
        self._call: Callable[[Operands], Column] = _slow(function) if self.is_slow else _compiled(formula)
        self._slopes: list[Callable[[Operands], Column]] = []
        self.is_linear = False
        if not self.is_slow and names <= {"+", "-", "*", "neg"}:
            slopes = [tidy(_derivative(formula, symbol)) for symbol in OPERANDS[: CONSTANT + 1]]
            self._slopes = list(map(_compiled, slopes))
            steady = all(set(present_symbols(slope)) <= {"p"} for slope in slopes[:MAX_ARITY])
            self.is_linear = steady and not self.has_memory

    def __call__(self, operands: Operands) -> Column:
        return np.asarray(self._call(operands), np.float32)

    def slope(self, operands: Operands, index: int) -> Column:
        """Of its value by one of its connections or its constant, at each step."""
        if self._slopes:
            return self._slopes[index](operands)
        is_in_units = index < CONSTANT or self.constant in ("level", "width")
        band = _BAND * float(np.std(operands[0]) or 1.0) if is_in_units else _BAND
        up, down = list(operands), list(operands)
        up[index], down[index] = operands[index] + band, operands[index] - band
        slope = (self(up) - self(down)) / (2 * band)
        return slope if np.isfinite(slope.sum()) else np.where(np.isfinite(slope), slope, 0)


def _has_ufunc(operation: Op) -> bool:
    return operation.name in _UFUNCS and (operation.name == "if" or len(operation.operands) <= 2)


def _slow(function: Function) -> Callable[[Operands], Column]:
    call = np.vectorize(function.kernel, [float])
    return lambda operands: call(*operands)


def _compiled(expression: Expression) -> Callable[[Operands], Column]:
    if isinstance(expression, float):
        number = np.float32(expression)
        return lambda _: number
    if isinstance(expression, str):
        index = OPERANDS.index(expression)
        return lambda operands: operands[index]
    ufunc, inner = _UFUNCS[expression.name], list(map(_compiled, expression.operands))
    return lambda operands: ufunc(*[one(operands) for one in inner])


def _derivative(polynomial: Expression, symbol: str) -> Expression:
    if not isinstance(polynomial, Op):
        return float(polynomial == symbol)
    slopes = [_derivative(one, symbol) for one in polynomial.operands]
    if polynomial.name != "*":
        return op(polynomial.name, *slopes)
    left, right = polynomial.operands
    return op("+", _product(slopes[0], right), _product(slopes[1], left))


def _product(slope: Expression, factor: Expression) -> Expression:
    return 0.0 if tidy(slope) == 0.0 else op("*", slope, factor)
