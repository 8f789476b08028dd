"""Checking a table's values by their types. This is not in `checks`, which the wrappers import."""

from collections.abc import Mapping
from typing import Any

from pydantic import TypeAdapter, ValidationError

from cgp_gym.basics.checks import checked_table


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
