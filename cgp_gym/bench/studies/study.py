"""`run_study`, the Python call behind `cgp-gym study`."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from cgp_gym.basics.printing import terminal
from cgp_gym.bench.comparison import require_extra
from cgp_gym.bench.costs import time_left
from cgp_gym.bench.records import RunFailure, RunResult
from cgp_gym.bench.runner import finished_runs, run_jobs
from cgp_gym.bench.studies.designs import DeterminismDesign, SelectionDesign
from cgp_gym.rollout.backends import check_backend

Design = SelectionDesign | DeterminismDesign


@dataclass(frozen=True)
class Study:
    """What came of a design. `findings` are the report's conclusions, a sentence each."""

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

    Args:
        out: The study's folder. The default is `results/selection` or `results/determinism`.
        n_workers, backend, verbose: As in `compare`.
        dry_run: Only count the work.
    """
    if not isinstance(design, Design):
        raise ValueError(
            f"A study needs a SelectionDesign() or a DeterminismDesign(), but got {design!r:.80}."
        )
    check_backend(backend, n_workers)
    name = "selection" if isinstance(design, SelectionDesign) else "determinism"
    folder = Path(f"results/{name}" if out is None else out).expanduser().absolute()
    console = terminal(quiet=not verbose, markup=False, highlight=False)
    console.print(str(design), soft_wrap=True)
    if dry_run:
        # Planning loads every game, which only a folder with runs in it calls for.
        if (folder / "runs").exists():
            console.print(_work_left(design, folder))
        return Study(design, folder)

    require_extra(neural=False)
    outcomes = run_jobs(
        design.jobs(), folder, n_workers=n_workers, backend=backend, progress_bar=bool(verbose)
    )
    results = [one for one in outcomes if isinstance(one, RunResult)]
    failures = [one for one in outcomes if isinstance(one, RunFailure)]
    from cgp_gym.bench.studies import determinism, selection

    if isinstance(design, SelectionDesign):
        report = selection.report(design, results)
    else:
        report = determinism.report(design, results)
    console.print(report.publish(design, results, failures, folder))
    return Study(design, folder, results, failures, report.findings)


def _work_left(design: Design, folder: Path) -> str:
    jobs = design.jobs()
    results = finished_runs(jobs, folder)
    done = {result.spec.path for result in results}
    left = [job for job in jobs if job.spec.path not in done]
    return f"{len(done)} done, {len(left)} to do. {time_left(left, results) if left else ''}"
