"""What each node function means, in plain NumPy.

Exported programs quote these definitions, so they may use only `np`, built-ins and each other. A function
names the operands that it reads: the connections `x` and `y`, and the node's parameter `p`.
"""

from typing import Any, TypeAlias

import numpy as np

# A NumPy scalar, vector or plane. NumPy's own types cannot follow a value whose rank changes at run time.
Value: TypeAlias = Any


def settle(value: Value) -> Value:
    """Clip to [-1, 1] and round to a multiple of 2**-32, which makes sums exact in any order."""
    value = np.clip(np.where(np.isnan(value), 0.0, value), -1.0, 1.0)
    return np.rint(value * 2**32) / 2**32 + 0.0  # adding zero turns -0.0 into 0.0


def cropped(x: Value, y: Value) -> Value:
    """Arrays of different shapes are flattened and cut to the shorter length."""
    if x.ndim == 0 or y.ndim == 0 or x.shape == y.shape:
        return x, y
    return x.ravel()[: y.size], y.ravel()[: x.size]


def position(x: Value, where: Value) -> int:
    """An index into flattened x: the first for -1, the last for 1."""
    return int(min((np.mean(where) + 1) / 2 * x.size, x.size - 1))


def add(x: Value, y: Value) -> Value:
    return np.add(*cropped(x, y)) / 2


def distance(x: Value, y: Value) -> Value:
    return abs(np.subtract(*cropped(x, y))) / 2


def multiply(x: Value, y: Value) -> Value:
    return np.multiply(*cropped(x, y))


def scale(x: Value, p: float) -> Value:
    return x * p


def reciprocal(x: Value) -> Value:
    return 1 / x


def absolute(x: Value) -> Value:
    return abs(x)


def sqrt(x: Value) -> Value:
    return np.sqrt(abs(x))


def power_p(x: Value, p: float) -> Value:
    return abs(x) ** (p + 1)


def power(x: Value, y: Value) -> Value:
    return np.power(*cropped(abs(x), abs(y)))


def exp(x: Value) -> Value:
    return np.expm1(x) / (np.e - 1)


def sin(x: Value) -> Value:
    return np.sin(x)


def cos(x: Value) -> Value:
    return np.cos(x)


def hypot(x: Value, y: Value) -> Value:
    return np.sqrt(np.add(*cropped(x * x, y * y)) / 2)


def acos(x: Value) -> Value:
    return np.arccos(x) / np.pi


def asin(x: Value) -> Value:
    return 2 * np.arcsin(x) / np.pi


def atan(x: Value) -> Value:
    return 4 * np.arctan(x) / np.pi


def less(x: Value, y: Value) -> Value:
    return np.less(*cropped(x, y)).astype(float)


def greater(x: Value, y: Value) -> Value:
    return np.greater(*cropped(x, y)).astype(float)


def std(x: Value) -> Value:
    return x.std(ddof=1) if x.size > 1 else 0.0


def skewness(x: Value) -> Value:
    deviation = x - x.mean()
    square = deviation * deviation
    return np.mean(square * deviation) / square.mean() ** 1.5 if x.ndim else x


def kurtosis(x: Value) -> Value:
    square = (x - x.mean()) ** 2
    return np.mean(square**2) / square.mean() ** 2 - 3 if x.ndim else x


def mean(x: Value) -> Value:
    return x.mean()


def spread(x: Value) -> Value:
    return x.max() - x.min() - 1 if x.ndim else x


def largest(x: Value) -> Value:
    return x.max()


def smallest(x: Value) -> Value:
    return x.min()


def nearest(x: Value) -> Value:
    return np.rint(x)


def ceil(x: Value) -> Value:
    return np.ceil(x)


def floor(x: Value) -> Value:
    return np.floor(x)


def maximum(x: Value, y: Value) -> Value:
    return np.maximum(*cropped(x, y))


def minimum(x: Value, y: Value) -> Value:
    return np.minimum(*cropped(x, y))


def part_before(x: Value, p: float) -> Value:
    return x.ravel()[: position(x, p) + 1] if x.ndim else x


def part_after(x: Value, p: float) -> Value:
    return x.ravel()[position(x, p) :] if x.ndim else x


def part_between(x: Value, y: Value, p: float) -> Value:
    start, end = sorted([position(x, y), position(x, p)])
    return x.ravel()[start : end + 1] if x.ndim else x


def element_at_y(x: Value, y: Value) -> Value:
    return x.flat[position(x, y)]


def element_at_p(x: Value, p: float) -> Value:
    return x.flat[position(x, p)]


def flatten(x: Value) -> Value:
    return x.ravel() if x.ndim else x


def first(x: Value) -> Value:
    return x.flat[0]


def last(x: Value) -> Value:
    return x.flat[x.size - 1]


def differences(x: Value) -> Value:
    if x.ndim == 0:
        return x
    return np.diff(x.ravel()) if x.size > 1 else 0.0


def mean_difference(x: Value) -> Value:
    return np.mean(differences(x))


def shift(x: Value, p: float) -> Value:
    return np.roll(x, int(np.ceil(p)))


def reverse(x: Value) -> Value:
    return np.flip(x)


def append(x: Value, y: Value, limit: int) -> Value:
    return np.append(x, y)[:limit]


def prepend(x: Value, y: Value, limit: int) -> Value:
    return np.append(y, x)[:limit]


def fill(x: Value, y: Value) -> Value:
    if x.ndim and not y.ndim:
        return np.full(x.shape, y)
    return np.full(y.shape, x.mean())


def total(x: Value) -> Value:
    return x.sum()


def transpose(x: Value) -> Value:
    return x.T


def to_array(x: Value) -> Value:
    return np.atleast_1d(x)


def pass_y(y: Value) -> Value:
    return y


def pass_x(x: Value) -> Value:
    return x


def constant(p: float) -> Value:
    return p


def constant_like(x: Value, p: float) -> Value:
    return np.full(x.shape, p)


def zeros_like(x: Value) -> Value:
    return np.zeros(x.shape)


def ones_like(x: Value) -> Value:
    return np.ones(x.shape)
