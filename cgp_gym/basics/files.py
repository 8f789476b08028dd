"""Writing a file so that it is either whole or as it was, and never in place of other work."""

import errno
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PathLike = str | os.PathLike[str]


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """A path to write to, which takes the place of `path` in one step if the block succeeds."""
    path = Path(path).expanduser()
    if path.is_dir():
        raise OSError(errno.EISDIR, "A folder has that name", str(path))
    if path.exists() and not path.is_file():
        # A pipe or a device, such as /dev/stdout, holds nothing to lose and must stay what it is.
        yield path
        return
    # A rename would pass over the file's own protection.
    if path.exists() and not os.access(path, os.W_OK):
        raise OSError(errno.EACCES, "The file is read-only", str(path))
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    # Libraries pick the format by the suffix. A process id would not be unique on a shared disk.
    partial = target.with_name(f".{target.stem:.40}.{secrets.token_hex(6)}.partial{path.suffix}")
    try:
        yield partial
        with partial.open("ab") as file:
            os.fsync(file.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def write_file(path: PathLike, content: bytes | str) -> None:
    """Text is written as UTF-8."""
    try:
        with replacing(path) as partial:
            partial.write_bytes(content.encode() if isinstance(content, str) else content)
    except OSError as error:
        cause = error.strerror or error
        advice = "Any earlier file is unchanged; choose another place"
        raise OSError(error.errno, f"Could not save: {cause}. {advice}", str(path)) from None


def same_file(first: PathLike, second: PathLike) -> bool:
    """Whether two names lead to one file, through any link. The file need not exist yet."""
    one, other = Path(first).expanduser(), Path(second).expanduser()
    return one.samefile(other) if one.exists() and other.exists() else one.resolve() == other.resolve()


def first_bytes(path: PathLike, count: int) -> bytes:
    """How the file begins. It is empty where writing would replace nothing."""
    path = Path(path).expanduser()
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(count)
