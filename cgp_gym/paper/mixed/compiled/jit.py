"""How the interpreter's functions are compiled."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

from cgp_gym.basics.compiling import compiled

Function = TypeVar("Function", bound=Callable[..., Any])

# Nothing here allocates, so reference counting is switched off: it would cost more than most nodes do.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_KERNEL_OPTIONS: dict[str, Any] = {**_OPTIONS, "no_cpython_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a function that only other compiled functions call."""
    return cast(Function, numba.njit(**_KERNEL_OPTIONS)(function))


def entry_point(function: Function) -> Function:
    """Compile a function that Python calls, and cache it on disk with all the kernels that it uses."""
    return compiled(function, **_OPTIONS)


def source_checksum() -> int:
    return zlib.crc32(b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))))
