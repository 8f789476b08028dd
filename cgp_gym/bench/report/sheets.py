"""Tidy CSV files: a row for each run, and a row for each point of a curve."""

import csv
import io
from collections.abc import Sequence
from dataclasses import asdict
from statistics import pstdev
from typing import Any

from cgp_gym.bench.records import RunFailure, RunResult, RunSpec

_RUN = ("env", "agent", "seed")
_MEASURES = ("score", "score_std", "episodes", "steps", "frames", "seconds", "seconds_per_action")
_MODEL = ("size", "size_unit", "observes", "device")
_ENV = (
    "sticky",
    "noop_max",
    "epsilon_repeat",
    "epsilon_greedy",
    "obs",
    "frame_skip",
    "max_pool",
    "max_frames",
)
_FORMULA_STARTS = ("=", "+", "-", "@")


def results_sheet(outcomes: Sequence[RunResult | RunFailure]) -> str:
    columns = (
        *_RUN,
        "status",
        *_MEASURES,
        *_MODEL,
        "timesteps",
        "evaluations",
        *_ENV,
        "eval_seed",
        "error",
        "stalled",
    )
    return sheet(columns, [_settings(one.spec) | _measures(one) for one in outcomes])


def curves_sheet(results: Sequence[RunResult]) -> str:
    rows = [
        _settings(result.spec) | asdict(point) | {"frames": round(point.steps * result.spec.frames_per_step)}
        for result in results
        for point in result.curve
    ]
    return sheet((*_RUN, "steps", "frames", "seconds", "score"), rows)


def _settings(spec: RunSpec) -> dict[str, Any]:
    run = {"env": spec.env_id, "agent": spec.agent, "seed": spec.seed}
    run |= {"evaluations": spec.evaluations} if spec.evaluations else {"timesteps": spec.timesteps}
    return vars(spec.env) | vars(spec.env.noise) | run | {"eval_seed": spec.scoring.eval_seed}


def _measures(outcome: RunResult | RunFailure) -> dict[str, Any]:
    if isinstance(outcome, RunFailure):
        return {"status": "failed", "error": outcome.error}
    return vars(outcome) | {
        "status": "done",
        "score": outcome.score,
        "score_std": pstdev(outcome.returns),
        "episodes": len(outcome.returns),
        "frames": round(outcome.steps * outcome.spec.frames_per_step),
    }


def sheet(columns: Sequence[str], rows: list[dict[str, Any]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(
        [columns, *([_as_text(row.get(column)) for column in columns] for row in rows)]
    )
    return text.getvalue()


def _as_text(cell: Any) -> Any:
    """Keeps a spreadsheet from running a name as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_STARTS) else cell
