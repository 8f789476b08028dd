"""`run_study`, the Python call behind `cgp-gym study`."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cgp_gym.basics.printing import terminal
from cgp_gym.bench.comparison import Comparison, require_extra
from cgp_gym.bench.costs import time_left
from cgp_gym.bench.records import RunFailure, RunResult, RunSpec
from cgp_gym.bench.runner import run_jobs
from cgp_gym.bench.store import RunOutcome, finished_runs, stored_outcomes
from cgp_gym.bench.studies.designs import DeterminismDesign, SelectionDesign
from cgp_gym.rollout.backends import check_backend

if TYPE_CHECKING:
    from cgp_gym.bench.studies.layout import Report

Design = SelectionDesign | DeterminismDesign


@dataclass(frozen=True)
class Study:
    """What `run_study` returns.

    Attributes:
        out: The folder, which holds `report.html` and `scores.csv`.
        results, failures: The design's runs that finished, and those that raised. A dry run has neither.
        findings: The conclusions, a sentence each.
    """

    design: Design
    out: Path
    results: list[RunResult] = field(default_factory=list)
    failures: list[RunFailure] = field(default_factory=list)
    findings: list[str] = field(default_factory=list)


def run_study(
    design: Design,
    *,
    out: str | os.PathLike[str] | None = None,
    n_workers: int = -1,
    backend: str = "process",
    dry_run: bool = False,
    verbose: int = 1,
) -> Study:
    """Runs a study, and writes `report.html` and `scores.csv`. The same call again does what is unfinished.

    For example `run_study(SelectionDesign(games=["Asteroids"], evaluations=1_000, runs=5)).findings`.

    Args:
        design: A `SelectionDesign` or a `DeterminismDesign`.
        out: The study's folder, by default `results/selection` or `results/determinism`. Its files cover
            every run in it, also those of earlier calls.
        n_workers, backend, verbose: As in `compare`.
        dry_run: Only count the work.
    """
    if not isinstance(design, Design):
        raise ValueError(
            f"A study needs a SelectionDesign() or a DeterminismDesign(), but got {design!r:.80}."
        )
    check_backend(backend, n_workers)
    folder = Path(f"results/{design.name}" if out is None else out).expanduser().absolute()
    console = terminal(quiet=not verbose, markup=False, highlight=False)
    console.print(str(design), soft_wrap=True)
    design.outputs.check(folder)
    if dry_run:
        # Planning loads every game, which only a folder with runs in it calls for.
        if (folder / "runs").exists():
            console.print(_work_left(design, folder))
        return Study(design, folder)

    require_extra(neural=False)
    _check_one_design(design, folder)
    studies = []

    def publish(outcomes: list[RunOutcome]) -> None:
        own, whole = Comparison.of(folder, outcomes), Comparison.of(folder, stored_outcomes(folder, outcomes))
        wide = _widened(design, whole.runs)
        report = _report(wide, whole.results)
        design.outputs.write(folder, report.files(wide, whole.results, whole.failures))
        report = report if own == whole else _report(design, own.results)
        console.print(report.summary(own.failures, folder))
        studies.append(Study(design, folder, own.results, own.failures, report.findings))

    options: dict[str, Any] = {"n_workers": n_workers, "backend": backend, "progress_bar": bool(verbose)}
    run_jobs(design.jobs(), folder, outputs=design.outputs, publish=publish, **options)
    return studies[0]


def _report(design: Design, results: list[RunResult]) -> "Report":
    from cgp_gym.bench.studies import determinism, selection

    if isinstance(design, SelectionDesign):
        return selection.report(design, results)
    return determinism.report(design, results)


def _widened(design: Design, runs: list[RunSpec]) -> Design:
    """The design with the games, seeds and strategies of these runs too."""
    games = [*design.games, *(run.env_id for run in runs)]
    wider = replace(design, games=games, runs=max([design.runs, *(run.seed + 1 for run in runs)]))
    if isinstance(wider, SelectionDesign):
        return replace(wider, strategies=[*wider.strategies, *(run.agent for run in runs)])
    return wider


def _check_one_design(design: Design, folder: Path) -> None:
    """The report covers the whole folder, so the runs on other games must have this design's settings too."""
    saved = [one.spec for one in stored_outcomes(folder) if isinstance(one, RunResult)]
    if stray := [run for run in saved if run.agent not in design.agents or run.env.obs is None]:
        raise ValueError(f"{folder} holds {stray[0]}, which is no run of this study. Choose another folder.")
    if (wide := _widened(design, saved)) != design:
        finished_runs(wide.jobs(), folder)


def _work_left(design: Design, folder: Path) -> str:
    jobs = design.jobs()
    results = finished_runs(jobs, folder)
    done = {result.spec.path for result in results}
    left = [job for job in jobs if job.spec.path not in done]
    return f"{len(done)} done, {len(left)} to do. {time_left(left, results) if left else ''}"
