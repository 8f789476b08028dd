"""An audit's file, which only the same audit may resume or add to."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from cgp_gym.basics.files import write_file
from cgp_gym.basics.folders import check_same_settings
from cgp_gym.evaluation.auditing.record import Audit


def resumed(wanted: Audit, path: Path) -> Audit:
    """The audit, with the returns that its file already holds."""
    saved = _earlier(wanted, path)
    return wanted if saved is None else replace(wanted, returns=saved.returns)


def save(result: Audit, path: Path) -> None:
    """Keeps the conditions that another call, with other levels, put in the file."""
    if (saved := _earlier(result, path)) is not None:
        others = [
            one for one in saved.conditions if one not in result.conditions and one.name in saved.returns
        ]
        result = replace(
            result, conditions=result.conditions + others, returns=saved.returns | result.returns
        )
    write_file(path, result.to_json() + "\n")


def _earlier(wanted: Audit, path: Path) -> Audit | None:
    if path.is_dir():
        raise ValueError(f"{path} is a folder. Name a file, such as {path / 'audit.json'}.")
    if not path.is_file():
        return None
    try:
        saved = TypeAdapter(Audit).validate_json(path.read_text(encoding="utf-8-sig"))
    except ValueError:
        raise ValueError(f"{path} is not an audit, and was not overwritten. Choose another file.") from None
    check_same_settings(path, _settings(saved), _settings(wanted), work="an audit")
    # A dry run has no fingerprint. One of version 0.1.0 is the first half of today's.
    if wanted.fingerprint and not (saved.fingerprint and wanted.fingerprint.startswith(saved.fingerprint)):
        raise ValueError(
            f"{path} holds an audit with other wrappers, or a policy that plays differently, and was not "
            "overwritten. Choose another file."
        )
    return saved


def _settings(audit: Audit) -> dict[str, Any]:
    return {"env": asdict(audit.env), "episodes": audit.episodes, "seed": audit.seed}
