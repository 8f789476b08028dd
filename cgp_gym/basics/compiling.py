"""Compiling with numba."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache

Definition = TypeVar("Definition", bound=Callable[..., Any])


def compiled(function: Definition, **options: Any) -> Definition:
    """Compiles at the first call, and keeps the result on disk for other processes where that is possible.

    Use it in place of numba's `cache=True`, which fails at import on a read-only file system.
    """
    dispatcher = numba.njit(**options)(function)
    # numba raises this when neither the package's folder nor the user's cache can be written.
    with suppress(RuntimeError):
        dispatcher._cache = _OptionalCache(function)  # type: ignore[no-untyped-call]
    return cast(Definition, dispatcher)


class _OptionalCache(FunctionCache):
    """A full disk, or another user's file, costs a compilation and not the run."""

    def load_overload(self, *arguments: Any) -> Any:
        with suppress(OSError):
            return super().load_overload(*arguments)  # type: ignore[no-untyped-call]

    def save_overload(self, *arguments: Any) -> None:
        with suppress(OSError):
            super().save_overload(*arguments)  # type: ignore[no-untyped-call]
