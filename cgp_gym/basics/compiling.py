"""Compiling with numba."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Definition = TypeVar("Definition", bound=Callable[..., Any])


def compiled(function: Definition, **options: Any) -> Definition:
    """Compiles at the first call, and keeps the result on disk for other processes."""
    return cast(Definition, numba.njit(cache=True, **options)(function))
