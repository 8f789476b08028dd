"""What all resumable work shares: one process to a folder, and no resuming under other settings."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

_MOST_SHOWN = 4


@contextmanager
def sole_use(folder: Path) -> Iterator[None]:
    """Makes the folder, and keeps other processes from working in it meanwhile."""
    if folder.is_file():
        raise ValueError(f"{folder} is a file. Name a folder.")
    folder.mkdir(parents=True, exist_ok=True)
    lock = folder / ".lock"
    # Taking a lock may empty or delete its file.
    if lock.is_symlink() or (lock.exists() and lock.stat().st_size):
        raise ValueError(f"{lock} belongs to another program. Move it, or choose another folder.")
    try:
        held = FileLock(lock, timeout=2).acquire()
    except Timeout:
        raise ValueError(
            f"Another process is training in {folder}. Wait for it, or choose another folder."
        ) from None
    with held:
        yield


def differences(saved: Mapping[str, Any], wanted: Mapping[str, Any]) -> Iterator[str]:
    """A phrase for each setting that differs, in nested tables too."""
    for key in {**wanted, **saved}:
        old, new = saved.get(key), wanted.get(key)
        if isinstance(old, Mapping) and isinstance(new, Mapping):
            yield from differences(old, new)
        elif old != new:
            yield f"{key} is {old} there and {new} here"


def check_same_settings(
    place: Path, saved: Mapping[str, Any], wanted: Mapping[str, Any], work: str = "a run"
) -> None:
    """Refuses to go on with the work that is saved in `place`, unless its settings are the wanted ones."""
    if found := list(differences(saved, wanted)):
        raise ValueError(
            f"{place} holds {work} with different settings, and was not overwritten: "
            f"{'; '.join(found[:_MOST_SHOWN])}. Repeat its settings to resume it, or choose another place."
        )


def free_name(path: Path) -> Path:
    """The first of `NAME.old1.EXT`, `NAME.old2.EXT` and so on that does not exist."""
    names = (path.with_name(f"{path.stem}.old{number}{path.suffix}") for number in count(1))
    return next(name for name in names if not (name.exists() or name.is_symlink()))
