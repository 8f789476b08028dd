"""Saved agents: a zip of versioned JSON and NumPy arrays, with no pickle, written atomically."""

import io
import json
import os
import warnings
import zipfile
from collections.abc import Container
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import IO, Any

import numpy as np
from pydantic import ValidationError

from cgp_gym.basics.files import write_file
from cgp_gym.basics.folders import free_name
from cgp_gym.program.kind import MissingCodeError
from cgp_gym.training.migration import migrated
from cgp_gym.training.run import Run
from cgp_gym.training.schema import OwnCode, record_of, run_of
from cgp_gym.version import __version__

FORMAT = "cgp_gym"
FORMAT_VERSION = 3
MAX_BYTES = 128 * 2**20
_RECORD = "agent.json"
Place = str | os.PathLike[str] | IO[bytes]
# What tells one saved file from another: its members' checksums.
Stamp = tuple[int, ...]


def save_path(path: str | os.PathLike[str]) -> Path:
    """As in Stable-Baselines3, `.zip` is added to a path without a suffix."""
    path = Path(path).expanduser()
    return path if path.suffix else Path(f"{path}.zip")


def save_run(run: Run, place: Place) -> Stamp:
    content = _packed(run)
    if isinstance(place, str | os.PathLike):
        write_file(save_path(place), content)
    else:
        place.write(content)
    return _stamp(zipfile.ZipFile(io.BytesIO(content)))


def _stamp(archive: zipfile.ZipFile) -> Stamp:
    return tuple(member.CRC for member in archive.infolist())


def set_aside(checkpoint: str | os.PathLike[str], own: Container[Stamp]) -> None:
    """Renames what another run left at this path, so that a job that is started again destroys nothing."""
    path = save_path(checkpoint)
    if path.is_file():
        with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
            if _stamp(archive) in own:
                return
        kept = path.rename(free_name(path))
        warnings.warn(
            f"{path} held an earlier run, which is now {kept.name}. To finish a run instead of starting "
            "again, use CGPAgent.load(path, env).learn(checkpoint=path).",
            stacklevel=5,
        )


def load_run(place: Place, code: OwnCode) -> tuple[Run, Stamp]:
    source: Path | IO[bytes]
    if isinstance(place, str | os.PathLike):
        given = Path(place).expanduser()
        source = given if given.is_file() else Path(f"{given}.zip")
        if not source.is_file():
            hint = f"Did you mean {given / 'agent.zip'}?" if given.is_dir() else "Check the path."
            raise FileNotFoundError(f"There is no saved agent at {given}. {hint}")
    else:
        source = place
    try:
        with zipfile.ZipFile(source) as archive:
            return _unpacked(archive, code), _stamp(archive)
    except (MissingCodeError, PermissionError):
        raise
    except _RefusedError as refusal:
        raise ValueError(f"{source} {refusal}") from None
    except ValidationError as error:
        first = error.errors()[0]
        cause = f"{'.'.join(map(str, first['loc'][1:]))}: {first['msg']}"
    # Damage can take any turn in the libraries that unpack a file.
    except Exception as error:
        cause = str(error)
    raise ValueError(
        f"{source} is truncated, damaged or not a saved agent ({cause:.200}). Copy it again, or use another."
    )


class _RefusedError(Exception):
    """A file that is whole, but not one to open."""


def _packed(run: Run) -> bytes:
    members: dict[str, bytes] = {}

    def store(array: Any) -> dict[str, str]:
        name, buffer = f"arrays/{len(members)}.npy", io.BytesIO()
        np.save(buffer, array, allow_pickle=False)
        members[name] = buffer.getvalue()
        return {"$array": name}

    record = {
        "format": FORMAT,
        "version": FORMAT_VERSION,
        "written_by": _versions(),
        "run": record_of(run),
    }
    members[_RECORD] = json.dumps(record, default=store).encode()
    if sum(map(len, members.values())) > MAX_BYTES:
        raise ValueError(
            f"The run's state is over {MAX_BYTES >> 20} MB. Use a smaller population or fewer inputs."
        )
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, data in members.items():
            # A bare ZipInfo has a fixed date, so equal runs give equal files.
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return content.getvalue()


@cache
def _versions() -> dict[str, str]:
    return {"cgp_gym": __version__} | {
        name: version(name) for name in ("ale-py", "gymnasium", "numpy", "numba")
    }


def _unpacked(archive: zipfile.ZipFile, code: OwnCode) -> Run:
    if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
        raise _RefusedError(
            f"is too large: no saved agent unpacks to over {MAX_BYTES >> 20} MB. Check the path."
        )
    header = json.loads(archive.read(_RECORD)) if _RECORD in archive.namelist() else None
    if not isinstance(header, dict) or header.get("format") != FORMAT:
        raise _RefusedError(
            "is not a cgp_gym agent. If it is a Stable-Baselines3 model, use its class, as in DQN.load."
        )
    if header["version"] > FORMAT_VERSION:
        raise _RefusedError(
            f"has format version {header['version']}, which is newer than this cgp_gym {__version__} reads "
            f"({FORMAT_VERSION}). Upgrade cgp_gym."
        )

    @cache
    def array(name: str) -> Any:
        return np.load(io.BytesIO(archive.read(name)), allow_pickle=False)

    record = json.loads(
        archive.read(_RECORD), object_hook=lambda d: array(d["$array"]) if "$array" in d else d
    )
    return run_of(migrated(record["run"]) if header["version"] < FORMAT_VERSION else record["run"], code)
