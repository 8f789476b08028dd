"""What earned a score, besides its settings: the user's code, the files that it read, and the libraries."""

import base64
import hashlib
import platform
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from importlib.metadata import distribution, version
from os import O_RDWR, O_WRONLY, PathLike, fsdecode
from pathlib import Path
from typing import Any

from cgp_gym.basics.fingerprints import code_fingerprint, is_installed
from cgp_gym.version import __version__

# From a fingerprint as a run left it, to what it was before.
_BEFORE_RUNS: dict[str | None, str | None] = {}
_WATCHES: list[list[tuple[Any, int]]] = []
_SYSTEM_FOLDERS = ("dev", "etc", "proc", "sys", "usr")


@contextmanager
def fingerprinted(values: Sequence[object]) -> Iterator[list[str | None]]:
    """The fingerprints of users' code that is about to run.

    Code may keep state, such as a count of its calls. What it changes in itself inside the block is no edit,
    and leaves its fingerprint as it was.
    """
    before = [_BEFORE_RUNS.get(found, found) for found in map(code_fingerprint, values)]
    try:
        yield before
    finally:
        for value, old in zip(values, before, strict=True):
            if old is not None:
                _BEFORE_RUNS[code_fingerprint(value)] = old


@contextmanager
def noting_inputs(out: Path) -> Iterator[dict[str, str]]:
    """Once the block ends, the checksum of each file of the user's that it read, and did not write."""
    _listen_for_opened_files()
    opened: list[tuple[Any, int]] = []
    inputs: dict[str, str] = {}
    _WATCHES.append(opened)
    try:
        yield inputs
    finally:
        _WATCHES.pop()
    written = {name for name, flags in opened if flags & (O_WRONLY | O_RDWR)}
    for name in {name for name, _ in opened} - written:
        path = Path(name).resolve()
        is_code = path.suffix in (".py", ".pyc") or "__pycache__" in path.parts or ".cache" in path.parts
        is_ours = any(path.is_relative_to(out / folder) for folder in ("runs", "tensorboard"))
        if not (is_code or is_ours or path.parts[1] in _SYSTEM_FOLDERS or is_installed(name)):
            inputs |= {str(path): found} if (found := checksum(path)) else {}


def checksum(path: Path) -> str | None:
    """None if there is no such file."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    return None


@cache
def _listen_for_opened_files() -> None:
    def hear(event: str, arguments: tuple[Any, ...]) -> None:
        if _WATCHES and event == "open" and isinstance(arguments[0], str | bytes | PathLike):
            _WATCHES[-1].append((str(Path(fsdecode(arguments[0])).absolute()), arguments[2]))

    sys.addaudithook(hear)


def versions() -> dict[str, str]:
    names = ["ale-py", "gymnasium", "numpy", "numba"]
    if "stable_baselines3" in sys.modules:
        names += ["stable-baselines3", "torch"]
    if "neat" in sys.modules:
        names.append("neat-python")
    if "cmaes" in sys.modules:
        names.append("cmaes")
    own = {"cgp_gym": __version__, "python": platform.python_version(), "machine": platform.machine()}
    return own | {name: version(name) for name in names} | {"emulator": _emulator()}


@cache
def _emulator() -> str:
    """Whether the loaded emulator is the file that pip took from an index's wheel, and its checksum."""
    path, package = Path(str(sys.modules["ale_py._ale_py"].__file__)), distribution("ale-py")
    found = checksum(path) or ""
    listed = {file.hash.value for file in package.files or () if file.hash}
    intact = base64.urlsafe_b64encode(bytes.fromhex(found)).decode().rstrip("=") in listed
    # Pip leaves this file when it installs from a folder, a local wheel or a URL.
    from_index = package.read_text("direct_url.json") is None
    return f"{'unmodified wheel' if intact and from_index else 'own build'} {found[:12]}"
