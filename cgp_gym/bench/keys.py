"""Checking tables of settings, with errors that name the key and the nearest right one."""

from collections.abc import Collection, Mapping
from difflib import get_close_matches
from typing import Any

from pydantic import TypeAdapter, ValidationError


def check_name(name: object, known: Collection[str], kind: str, where: str = "") -> None:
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


def typed_table(table: object, types: Mapping[str, Any], where: str) -> dict[str, Any]:
    """The table with each value converted to its key's type, so that 1e5 can be a count."""
    typed = {}
    for key, value in checked_table(table, types, where).items():
        try:
            typed[key] = TypeAdapter(types[key]).validate_python(value)
        except ValidationError as error:
            raise ValueError(f"{key} in {where} cannot be {value!r}. {error.errors()[0]['msg']}.") from None
        # Pydantic would read it as 1 or 0.
        if isinstance(value, bool) and not isinstance(typed[key], bool):
            raise ValueError(f"{key} in {where} cannot be {value!r}. Give a number.")
    return typed
