"""Running a list of jobs in a folder: skipping what is done, and outliving what fails."""

import platform
import sys
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any

from cgp_gym.basics.files import write_file
from cgp_gym.basics.folders import sole_use
from cgp_gym.basics.pickling import pickled_as_it_is
from cgp_gym.bench.bars import RunBars
from cgp_gym.bench.execution import execute
from cgp_gym.bench.memory import usable_memory
from cgp_gym.bench.outputs import Outputs
from cgp_gym.bench.plan import Job, replayed
from cgp_gym.bench.provenance import fingerprinted
from cgp_gym.bench.records import RunFailure, RunFolder, write_record
from cgp_gym.bench.store import RunOutcome, finished_runs, prepared_folder
from cgp_gym.envs import Registrations
from cgp_gym.rollout.backends import local_workers, open_pool
from cgp_gym.rollout.errands import Errands
from cgp_gym.rollout.worker import WorkerLostError

# About what torch and an emulator take, before any replay buffer.
_WORKER_BYTES = 2**30


def run_jobs(
    jobs: list[Job],
    out: Path,
    *,
    n_workers: int = -1,
    backend: str = "process",
    progress_bar: bool = False,
    outputs: Outputs | None = None,
    publish: Callable[[list[RunOutcome]], object] = lambda _: None,
) -> list[RunOutcome]:
    """One outcome for each job, in order. The same call again does only what is unfinished.

    Nothing runs if `outputs` could not be written. `publish` is called while the folder is still locked.
    """
    with sole_use(out):
        if outputs is not None:
            outputs.check(out)
        found: dict[Path, RunOutcome] = {result.spec.path: result for result in finished_runs(jobs, out)}
        if outputs is not None:
            outputs.claim(out)
        # Seed by seed, so that a stopped experiment has some runs of every agent.
        waiting = sorted((job for job in jobs if job.spec.path not in found), key=lambda job: job.spec.seed)
        if waiting:
            bars = RunBars(len(jobs), len(found), progress_bar)
            code = {id(part): part for job in jobs for part in job.code}
            with (
                fingerprinted(list(code.values())),
                closing(_workers(waiting, backend, n_workers)) as pool,
                bars,
            ):
                found |= {one.spec.path: one for one in _outcomes(deque(waiting), out, pool, bars)}
        outcomes = [found[job.spec.path] for job in jobs]
        publish(outcomes)
    return outcomes


class _ThisProcess:
    """Stands in for `Errands` when there is one worker."""

    size = 1

    def submit(self, function: Callable[[], Any], gpu: bool = False) -> Future[Any]:
        future: Future[Any] = Future()
        future.set_result(function())
        return future

    def close(self) -> None:
        """There is no worker to end."""


def _workers(jobs: list[Job], backend: str, n_workers: int) -> Errands | _ThisProcess:
    if (backend, n_workers) == ("process", 1):
        return _ThisProcess()
    for job in {(job.spec.env_id, job.spec.agent): job for job in jobs}.values():
        try:
            pickled_as_it_is(job)
        except Exception as error:
            raise ValueError(
                f"{job.spec.agent!r} on {job.spec.env_id} cannot be sent to workers ({error}). "
                "Create such objects inside the function that uses them, or use n_workers=1."
            ) from error
    if (backend, n_workers) == ("process", -1) and sys.platform != "win32":
        fitting = usable_memory() // (_WORKER_BYTES + max(job.buffer_bytes for job in jobs))
        n_workers = max(1, min(local_workers(-1), fitting))
    return Errands(open_pool(backend, n_workers))


def _outcomes(
    waiting: deque[Job], out: Path, pool: Errands | _ThisProcess, bars: RunBars
) -> Iterator[RunOutcome]:
    going: dict[Future[RunOutcome], tuple[Job, RunFolder]] = {}
    while waiting or going:
        while waiting and len(going) < pool.size:
            job = waiting.popleft()
            files, moved = prepared_folder(job, out)
            bars.begin(job.spec, files, moved)
            work = partial(execute, job, files)
            if isinstance(pool, Errands):
                work = partial(
                    _in_worker, Registrations([job.spec.env.id or ""]), platform.node(), job, files
                )
            going[pool.submit(work, gpu=job.learner.neural)] = job, files
        for future in wait(going, return_when=FIRST_COMPLETED).done:
            job, files = going.pop(future)
            outcome = _outcome(future, job)
            bars.end(outcome)
            if isinstance(outcome, RunFailure):
                write_file(files.error, f"{outcome.trace}\n{' '.join(outcome.error.split())}\n")
            else:
                if not files.result.exists():
                    # The worker's node does not share this disk.
                    write_record(files.result, outcome)
                # Windows refuses while the file is being read.
                with suppress(OSError):
                    files.progress.unlink()
            yield outcome


def _in_worker(register: Registrations, driver: str, job: Job, files: RunFolder) -> RunOutcome:
    # A worker has not seen the ids that the user's script registered.
    register()
    # Another machine may round differently.
    if platform.node() == driver and not str(job.spec.env_behaviour).startswith(replayed(job.make_env)):
        return RunFailure(
            job.spec,
            "The environment plays differently in a worker, which does not see what the script has changed "
            "in imported modules. Make that change in a function that makes it, or use n_workers=1.",
        )
    return execute(job, files)


def _outcome(future: Future[RunOutcome], job: Job) -> RunOutcome:
    error = future.exception()
    if error is None:
        return future.result()
    cause = f"Its worker was lost ({error})" if isinstance(error, WorkerLostError) else repr(error)
    advice = "It may have crashed or run out of memory; with one worker it runs in this process."
    return RunFailure(job.spec, f"{cause}. {advice}", str(error.__cause__ or ""))
