"""What a command's output may replace: an earlier file of its kind, and never its input or a saved agent."""

from itertools import combinations
from pathlib import Path

from cgp_gym.basics.files import first_bytes, same_file

_ZIP = b"PK\x03\x04"
_EXPORTED_MODULE = b'"""A policy evolved by cgp_gym'


def check_outputs(agent: Path, **outputs: Path | None) -> None:
    """Raises before any work is done. Each keyword is a flag's name."""
    named = {flag: path for flag, path in outputs.items() if path is not None}
    for (flag, path), (other_flag, other) in combinations(named.items(), 2):
        if same_file(path, other):
            raise ValueError(f"--{flag} and --{other_flag} both name {path}. Give each its own file.")
    for flag, path in named.items():
        start = first_bytes(path, len(_EXPORTED_MODULE))
        if same_file(path, agent if agent.expanduser().is_file() else f"{agent}.zip"):
            raise refusal(flag, path, "is the agent that this command reads")
        if flag != "save" and start.startswith(_ZIP):
            raise refusal(flag, path, "is a saved agent or another archive")
        if flag == "python" and start not in (b"", _EXPORTED_MODULE):
            raise refusal(flag, path, "is not an exported program")


def refusal(flag: str, path: Path, reason: str) -> ValueError:
    return ValueError(f"{path} {reason}, and was not overwritten. Give --{flag} another file.")
