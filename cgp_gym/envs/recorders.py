"""Wrappers that only watch, and keeping copies of an environment off the files that it writes."""

import builtins
import io
import os
import secrets
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch
from weakref import WeakSet

from gymnasium.wrappers import OrderEnforcing, PassiveEnvChecker, RecordEpisodeStatistics, RecordVideo

from cgp_gym.wrappers.stack import Env, layers

_PROTECTED: WeakSet[io.IOBase] = WeakSet()


def only_watches(wrapper: object) -> bool:
    """Whether a wrapper is one of the stock ones that leave the episodes as they are."""
    kind = type(wrapper)
    is_monitor = (kind.__module__, kind.__name__) == ("stable_baselines3.common.monitor", "Monitor")
    return is_monitor or kind in (OrderEnforcing, PassiveEnvChecker, RecordEpisodeStatistics, RecordVideo)


def files_in_use(env: Env) -> frozenset[str]:
    """The files that the layers, or objects of theirs, hold open for writing."""
    return _paths(_handles(env))


def protect_files(env: Env) -> None:
    """Adds its files to `protected_files`, for as long as they are open."""
    _PROTECTED.update(_handles(env))


def protected_files() -> frozenset[str]:
    return _paths(_PROTECTED)


def _handles(env: Env) -> list[io.IOBase]:
    held = [value for layer in layers(env) for value in vars(layer).values()]
    held += [inner for value in held for inner in getattr(value, "__dict__", {}).values()]
    return [one for one in held if isinstance(one, io.IOBase)]


def _paths(handles: Iterable[io.IOBase]) -> frozenset[str]:
    names = (getattr(file, "name", None) for file in handles if not file.closed and file.writable())
    return frozenset(os.path.realpath(name) for name in names if isinstance(name, str | os.PathLike))


@contextmanager
def diverted(files: Collection[str], *, keep: bool) -> Iterator[None]:
    """Meanwhile, code that would overwrite one of `files` gets a new file beside it, or none that is kept.

    A constructor empties its file as it opens it, so there is no later moment at which to step in.
    """
    real_open = io.open

    def open_elsewhere(file: Any, mode: str = "r", *more: Any, **options: Any) -> Any:
        if "w" in mode and isinstance(file, str | os.PathLike) and os.path.realpath(file) in files:
            file = Path(file).with_name(f"{_copy_name()}.{Path(file).name}") if keep else os.devnull
        return real_open(file, mode, *more, **options)

    if not files:
        yield
        return
    with patch.object(builtins, "open", open_elsewhere), patch.object(io, "open", open_elsewhere):
        yield


def name_videos_apart(env: Env) -> None:
    for layer in layers(env):
        if isinstance(layer, RecordVideo):
            layer.name_prefix += f"-{_copy_name()}"


@contextmanager
def unrecorded(env: Env) -> Iterator[None]:
    """Keeps episodes that are only checks out of `Monitor`'s files."""
    writers = [(vars(layer), vars(layer).get("results_writer")) for layer in layers(env)]
    writers = [(held, writer) for held, writer in writers if writer is not None]
    for held, _ in writers:
        held["results_writer"] = None
    try:
        yield
    finally:
        for held, writer in writers:
            held["results_writer"] = writer


def _copy_name() -> str:
    # Process ids repeat between a cluster's machines, and a worker may build several copies.
    return f"copy-{secrets.token_hex(4)}"
