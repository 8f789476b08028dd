"""The mathematics that formulas may call. None raises: where Python would, each gives what C gives.

The interpreter compiles these definitions, and an exported module carries them.
"""

import math
from collections.abc import Callable


def sin(x: float) -> float:
    return math.sin(x) if math.isfinite(x) else math.nan


def cos(x: float) -> float:
    return math.cos(x) if math.isfinite(x) else math.nan


def tanh(x: float) -> float:
    return math.tanh(x)


def atan2(y: float, x: float) -> float:
    return math.atan2(y, x)


def sqrt(x: float) -> float:
    return math.sqrt(x) if x >= 0 else math.nan


def exp(x: float) -> float:
    return math.inf if x > 709.782712893384 else math.exp(x)


def log(x: float) -> float:
    return math.log(x) if x > 0 else -math.inf if x == 0 else math.nan


def floor(x: float) -> float:
    return x // 1.0 if math.isfinite(x) else x


PRIMITIVES: dict[str, Callable[..., float]] = {
    function.__name__: function for function in (sin, cos, tanh, atan2, sqrt, exp, log, floor)
}
