"""What a command's output may replace: an earlier output, and never its input or any other file."""

from itertools import combinations
from pathlib import Path

from cgp_gym.basics.files import first_bytes, same_file

_ZIP = b"PK\x03\x04"
EXPORTED_MODULE = b'"""A policy evolved by cgp_gym'
_PICTURE_FLAGS = ("graph", "front", "video", "out")
_MADE_HERE = b"Made by cgp_gym"
# What ends a picture that a command wrote: a comment, or else an MP4's empty box, which other readers skip.
_SIGNATURES = {".svg": b"<!-- %b -->\n", ".dot": b"\n// %b\n", ".pdf": b"%% %b\n"}
_BOX = (8 + len(_MADE_HERE)).to_bytes(4) + b"free%b"


def check_outputs(agent: Path | None, **outputs: Path | None) -> None:
    """Raises before any work is done. Each keyword is a flag's name."""
    named = {flag: path for flag, path in outputs.items() if path is not None}
    for (flag, path), (other_flag, other) in combinations(named.items(), 2):
        if same_file(path, other):
            raise ValueError(f"--{flag} and --{other_flag} both name {path}. Give each its own file.")
    for flag, path in named.items():
        start = first_bytes(path, len(EXPORTED_MODULE))
        if agent and same_file(path, agent if agent.expanduser().is_file() else f"{agent}.zip"):
            raise refusal(flag, path, "is the agent that this command reads")
        if flag != "save" and start.startswith(_ZIP):
            raise refusal(flag, path, "is a saved agent or another archive")
        if flag == "python" and start not in (b"", EXPORTED_MODULE):
            raise refusal(flag, path, "is not an exported program")
        if flag in _PICTURE_FLAGS and start and not path.expanduser().read_bytes().endswith(_signature(path)):
            raise refusal(flag, path, "was not made by this command")


def sign(path: Path) -> None:
    """Marks a picture or video as one that a later command may replace."""
    with path.expanduser().open("ab") as file:
        file.write(_signature(path))


def _signature(path: Path) -> bytes:
    return _SIGNATURES.get(path.suffix.lower(), _BOX) % _MADE_HERE


def refusal(flag: str, path: Path, reason: str) -> ValueError:
    return ValueError(f"{path} {reason}, and was not overwritten. Give --{flag} another file.")
