"""The reports and CSV files at the top of an experiment's folder, which never replace a user's own."""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from cgp_gym.basics.files import write_file
from cgp_gym.basics.folders import free_name
from cgp_gym.bench.provenance import checksum

_LEDGER = ".written.json"
_HEAD_BYTES = 1_000


@dataclass(frozen=True)
class Outputs:
    """What one kind of experiment writes. `heads` has each file's name, and text that is near its start."""

    kind: str
    heads: dict[str, str]

    def check(self, out: Path) -> None:
        """Raises if the folder is another kind of experiment's, or a file that is not ours is in the way."""
        if (kind := _ledger(out).get("kind", self.kind)) != self.kind:
            raise ValueError(f"{out} holds a {kind}. Choose another folder for this {self.kind}.")
        for name, head in self.heads.items():
            path = out / name
            if path.exists() and (not path.is_file() or head.encode() not in path.read_bytes()[:_HEAD_BYTES]):
                raise ValueError(
                    f"{path} was not written by a {self.kind}, or has been changed since, and will not be "
                    "overwritten. Move it, or choose another folder. Any finished runs are kept."
                )

    def claim(self, out: Path) -> None:
        self.check(out)
        _note(out, "kind", self.kind)

    def write(self, out: Path, contents: dict[str, str]) -> None:
        """A file of our kind that is not as we last wrote it is kept, as `NAME.old1.EXT`."""
        self.claim(out)
        for name, content in contents.items():
            path = out / name
            unknown = checksum(path) not in (None, _ledger(out).get(name))
            if unknown and path.read_bytes() != content.encode():
                path.rename(free_name(path))
            write_file(path, content)
            _note(out, name, checksum(path))


def _ledger(out: Path) -> dict[str, str | None]:
    # Without it no file is known to be ours, which loses nothing.
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads((out / _LEDGER).read_bytes()))
    return {}


def _note(out: Path, key: str, value: str | None) -> None:
    write_file(out / _LEDGER, json.dumps(_ledger(out) | {key: value}) + "\n")
