"""Checks on the numbers, names and tables that users pass. Each error shows the rejected value."""

from collections.abc import Collection, Mapping
from difflib import get_close_matches
from numbers import Integral, Real
from typing import Any


def whole(name: str, value: Any, least: int, most: int | None = None) -> int:
    """The value as an int. Floats such as 1e6 pass, as they do in Stable-Baselines3."""
    is_whole = isinstance(value, Integral) or (isinstance(value, Real) and float(value).is_integer())
    if isinstance(value, bool) or not is_whole or value < least or (most is not None and value > most):
        wanted = f"of at least {least:,}" if most is None else f"from {least:,} to {most:,}"
        raise ValueError(f"{name} must be a whole number {wanted}, but got {value!r}.")
    return int(value)


def share(name: str, value: Any) -> float:
    """The value as a float from 0 to 1."""
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise ValueError(f"{name} must be a number from 0 to 1, such as 0.25, but got {value!r}.")
    return float(value)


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
    object.__setattr__(record, name, share(name, getattr(record, name)))


def check_name(name: object, known: Collection[str], kind: str, where: str = "") -> None:
    """Raises for an unknown name, with the nearest known one."""
    if isinstance(name, str) and name in known:
        return
    near = get_close_matches(str(name).lower().replace("-", "_"), known, n=1)
    choices = f"Choose from: {', '.join(known)}." if known else "It takes none."
    advice = f"Did you mean {near[0]!r}?" if near else choices
    raise ValueError(f"Unknown {kind} {name!r}{where and f' in {where}'}. {advice}")


def checked_table(table: object, known: Collection[str], where: str) -> dict[str, Any]:
    if not isinstance(table, Mapping):
        raise ValueError(f"{where} must be a table of keys and values, but got {table!r}.")
    for key in table:
        check_name(key, known, "key", where)
    return dict(table)
