"""Whether a saved run is the one that is wanted now."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from cgp_gym.basics.folders import check_same_settings
from cgp_gym.bench.plan import Job
from cgp_gym.bench.provenance import checksum
from cgp_gym.bench.records import RunResult, RunSpec, as_data

# Version 0.1 recorded no difference between a default and a choice. These were its defaults for CGP.
_FIRST_DEFAULTS = {
    "strategy": {"pool": 16, "tournament": 8, "batch": None, "explore": 0.15, "repeats": 0.33, "final": 0.075}
    | {"screen": True, "stop_early": True, "leniency": 0.4, "pair": True, "crossover": 0, "niche": 0},
    "program": {"nodes": 40, "max_active": 20, "functions": None, "input_names": None, "features": None}
    | {"recurrency": 0.1, "node_mutation": 0.1, "output_mutation": 0.1},
}
_REMEDY = "Delete that folder to repeat the run, or choose another {}. Comparison.load opens it as it is."


def check_same_run(saved: RunSpec, job: Job, place: Path) -> None:
    """Raises unless the saved run has the job's settings, code and environment. Its seed may differ."""
    there, here = as_data(replace(saved, seed=job.spec.seed)), as_data(job.spec)
    if saved.is_first_format:
        there["settings"] = _with_todays_defaults(there["settings"], here["settings"], job.defaults)
    for name in ("agent_code", "env_code", "env_behaviour"):
        del there[name], here[name]
    # The budget comes first, as other settings are scaled by it.
    check_same_settings(place, there, {"evaluations": None, "timesteps": None} | here)
    if saved.agent_code != job.spec.agent_code:
        cause = "was recorded without its code" if saved.is_first_format else "has been edited since"
        raise ValueError(
            f"{place} holds a run of the agent {saved.agent!r}, which {cause}, so its score may not be that "
            f"of today's code. {_REMEDY.format('name or folder')}"
        )
    check_same_env(saved, job.spec, place)


def check_same_env(saved: RunSpec, wanted: RunSpec, place: Path) -> None:
    same_behaviour = saved.is_first_format or saved.env_behaviour == wanted.env_behaviour
    if saved.env_code != wanted.env_code or not same_behaviour:
        cause = "was recorded without its code" if saved.is_first_format else "has changed since"
        raise ValueError(
            f"{place} holds a run on the environment {saved.env_id}, which {cause}, so its score may not "
            f"hold for today's. {_REMEDY.format('folder')}"
        )


def check_same_inputs(result: RunResult, place: Path) -> None:
    for name, recorded in result.files_read.items():
        if checksum(Path(name)) not in (recorded, None):
            raise ValueError(
                f"{place} holds a run that read {name}, and that file has changed since. "
                + _REMEDY.format("name or folder")
            )


def _with_todays_defaults(
    old: Mapping[str, Any], wanted: Mapping[str, Any], defaults: Any, first: Any = _FIRST_DEFAULTS
) -> dict[str, Any]:
    """Settings of version 0.1, where one that was left alone then and now counts as the same."""
    merged = dict(old)
    for key in {*old, *wanted}:
        default = defaults.get(key) if isinstance(defaults, Mapping) else None
        if isinstance(old.get(key), Mapping) and isinstance(wanted.get(key), Mapping):
            merged[key] = _with_todays_defaults(old[key], wanted[key], default, first.get(key) or {})
        elif wanted.get(key) == default and (key not in old or (key in first and old[key] == first[key])):
            merged[key] = default
    return merged
