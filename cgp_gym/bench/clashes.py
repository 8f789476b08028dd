"""Refusing a folder whose run has other settings than the one that is to go there."""

from collections.abc import Iterator
from typing import Any

from cgp_gym.bench.records import RunFolder, RunSpec, as_data


def check_same_run(saved: RunSpec, wanted: RunSpec, files: RunFolder) -> None:
    if differences := list(_differences(as_data(saved), as_data(wanted))):
        raise ValueError(
            f"{files.path} holds a run with other settings, and was not overwritten: "
            f"{'; '.join(differences[:4])}. Repeat its settings to resume, or choose another folder."
        )


def _differences(saved: dict[str, Any], wanted: dict[str, Any]) -> Iterator[str]:
    # The budget comes first, as other settings are scaled by it.
    for key in sorted(saved | wanted, key=lambda key: (key != "evaluations", key != "timesteps")):
        old, new = saved.get(key), wanted.get(key)
        if isinstance(old, dict) and isinstance(new, dict):
            yield from _differences(old, new)
        elif old != new:
            yield f"{key} is {old} there and {new} here"
