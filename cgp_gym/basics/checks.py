"""Checks on the numbers that users pass, each with an error that shows the rejected value."""

from numbers import Integral, Real
from typing import Any


def whole(name: str, value: Any, least: int, most: int | None = None) -> int:
    """The value as an int. Floats such as 1e6 pass, as they do in Stable-Baselines3."""
    is_whole = isinstance(value, Integral) or (isinstance(value, Real) and float(value).is_integer())
    if isinstance(value, bool) or not is_whole or value < least or (most is not None and value > most):
        wanted = f"of at least {least:,}" if most is None else f"from {least:,} to {most:,}"
        raise ValueError(f"{name} must be a whole number {wanted}, but got {value!r}.")
    return int(value)


def set_whole(record: object, name: str, least: int, most: int | None = None) -> None:
    """Checks a field of a frozen record, and stores it as a plain int."""
    object.__setattr__(record, name, whole(name, getattr(record, name), least, most))


def set_flag(record: object, name: str) -> None:
    """Checks that a field of a frozen record is true or false, and stores it as a plain bool."""
    value = getattr(record, name)
    if value not in (True, False):
        raise ValueError(f"{name} must be True or False, but got {value!r}.")
    object.__setattr__(record, name, bool(value))


def set_share(record: object, name: str) -> None:
    """Checks that a field of a frozen record is from 0 to 1, and stores it as a plain float."""
    value = getattr(record, name)
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise ValueError(f"{name} must be a number from 0 to 1, but got {value!r}.")
    object.__setattr__(record, name, float(value))
