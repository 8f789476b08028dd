"""Turning source that the library wrote from its own tables into a function."""

from collections.abc import Callable
from typing import Any

from numba.extending import register_jitable

from cgp_gym.text.primitives import PRIMITIVES

for _primitive in PRIMITIVES.values():
    register_jitable(_primitive)


def generated(source: str) -> Callable[..., Any]:
    """The one function that `source` defines. Python and numba can call it, and an export can quote it."""
    defined: dict[str, Any] = {}
    exec(source, {"__name__": __name__, **PRIMITIVES}, defined)
    [function] = defined.values()
    function.source = source
    jitable: Callable[..., Any] = register_jitable(function)
    return jitable
