"""Compiling with numba."""

import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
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


def compiled_with_folder(function: Definition) -> Definition:
    """For a function that calls others in its folder. numba alone notices only changes to its own file."""
    sources = sorted(Path(function.__code__.co_filename).parent.glob("*.py"))
    dispatcher: Any = compiled(function)
    dispatcher._cache.version = zlib.crc32(b"".join(source.read_bytes() for source in sources))
    return cast(Definition, dispatcher)


class _OptionalCache(FunctionCache):
    """A full disk, or another user's file, costs a compilation and not the run."""

    version = 0

    def _index_key(self, *arguments: Any) -> Any:
        return (*super()._index_key(*arguments), self.version)  # type: ignore[no-untyped-call]

    def load_overload(self, *arguments: Any) -> Any:
        with suppress(OSError):
            return super().load_overload(*arguments)  # type: ignore[no-untyped-call]

    def save_overload(self, *arguments: Any) -> None:
        with suppress(OSError):
            super().save_overload(*arguments)  # type: ignore[no-untyped-call]
