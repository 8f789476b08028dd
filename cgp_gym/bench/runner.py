"""Running a list of jobs in a folder: skipping what is done, and outliving what fails."""

import shutil
from collections import deque
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, wait
from contextlib import closing, contextmanager
from pathlib import Path

import cloudpickle
from filelock import FileLock, Timeout

from cgp_gym.bench.clashes import check_same_run
from cgp_gym.bench.plan import Job
from cgp_gym.bench.pools import Pending, Pool, open_pool
from cgp_gym.bench.progress import RunBars
from cgp_gym.bench.records import (
    RunFailure,
    RunFolder,
    RunResult,
    RunSpec,
    as_data,
    read_record,
    write_record,
)


def run_jobs(
    jobs: list[Job], out: Path, *, n_workers: int = -1, backend: str = "process", progress_bar: bool = False
) -> list[RunResult | RunFailure]:
    """One outcome for each job, in order. The same call again does only what is unfinished."""
    with _sole_use(out):
        earlier = finished_runs(jobs, out)
        outcomes: dict[Path, RunResult | RunFailure] = {result.spec.path: result for result in earlier}
        # Seed by seed, so that a stopped experiment has some runs of every agent.
        waiting = sorted(
            (job for job in jobs if job.spec.path not in outcomes), key=lambda job: job.spec.seed
        )
        if waiting:
            if (backend, n_workers) != ("process", 1):
                _check_jobs_travel(waiting)
            bars = RunBars(len(jobs), len(earlier), progress_bar)
            with closing(open_pool(waiting, backend, n_workers)) as pool, bars:
                outcomes |= {one.spec.path: one for one in _outcomes(deque(waiting), out, pool, bars)}
    return [outcomes[job.spec.path] for job in jobs]


def finished_runs(jobs: list[Job], out: Path) -> list[RunResult]:
    """The results that the folder holds. Raises if one of these runs is there with other settings."""
    results = []
    for job in jobs:
        files = RunFolder(out, job.spec.path)
        result = read_record(files.result, RunResult)
        saved = result.spec if result else read_record(files.spec, RunSpec)
        # Changing a setting is how a failed run is mended.
        protected = result is not None or not files.error.exists()
        if saved and protected:
            check_same_run(saved, job.spec, files)
        if result:
            results.append(result)
    return results


def _outcomes(waiting: deque[Job], out: Path, pool: Pool, bars: RunBars) -> Iterator[RunResult | RunFailure]:
    going: dict[Pending, tuple[Job, RunFolder]] = {}
    while waiting or going:
        while waiting and len(going) < pool.size:
            job = waiting.popleft()
            files = _prepared_folder(job, out)
            bars.begin(job.spec, files)
            going[pool.submit(job, files)] = job, files
        for future in wait(going, return_when=FIRST_COMPLETED).done:
            job, files = going.pop(future)
            outcome = _outcome(future, job)
            if isinstance(outcome, RunFailure):
                files.error.write_text(outcome.trace, encoding="utf-8")
            elif not files.result.exists():
                # The worker's node does not share this disk.
                write_record(files.result, outcome)
            bars.end(outcome)
            yield outcome


def _prepared_folder(job: Job, out: Path) -> RunFolder:
    files = RunFolder(out, job.spec.path)
    saved = read_record(files.spec, RunSpec)
    if saved is not None and as_data(saved) != as_data(job.spec):
        shutil.rmtree(files.path)
    files.error.unlink(missing_ok=True)
    write_record(files.spec, job.spec)
    return files


def _outcome(future: Pending, job: Job) -> RunResult | RunFailure:
    error = future.exception()
    if error is None:
        return future.result()
    advice = "It may have crashed or run out of memory; with one worker it runs in this process."
    return RunFailure(job.spec, f"Its worker was lost ({type(error).__name__}). {advice}", str(error))


def _check_jobs_travel(jobs: list[Job]) -> None:
    for job in jobs:
        try:
            cloudpickle.dumps(job)
        except Exception as error:
            raise ValueError(
                f"Agent {job.spec.agent!r} cannot be sent to workers ({error}). "
                "Create such objects inside its function, or use n_workers=1."
            ) from error


@contextmanager
def _sole_use(out: Path) -> Iterator[None]:
    out.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(out / ".lock", timeout=1).acquire()
    except Timeout:
        raise ValueError(
            f"Another experiment is running in {out}. Wait for it, or choose another folder."
        ) from None
    with held:
        yield
