"""Where whole runs are executed: here, or in local processes that can die one at a time."""

import os
import signal
import sys
import threading
import time
from concurrent.futures import Future
from typing import Any, Protocol

from loky import ProcessPoolExecutor, cpu_count

from cgp_gym.bench.execution import execute
from cgp_gym.bench.memory import usable_memory
from cgp_gym.bench.plan import Job
from cgp_gym.bench.records import RunFailure, RunFolder, RunResult
from cgp_gym.rollout.worker import ONE_THREAD

Pending = Future[RunResult | RunFailure]
# About what torch and an emulator take, before any replay buffer.
_WORKER_BYTES = 2**30


class Pool(Protocol):
    """The caller keeps at most `size` runs going."""

    size: int

    def submit(self, job: Job, files: RunFolder) -> Pending: ...

    def close(self) -> None:
        """Ends the workers, and with them any run that is still going."""


def open_pool(jobs: list[Job], backend: str, n_workers: int) -> Pool:
    if backend == "ray":
        from cgp_gym.bench.ray_pool import RayPool

        return RayPool(n_workers)
    if n_workers == 1:
        return ThisProcess()
    return Processes(min(cpu_count(), _fitting_in_memory(jobs)) if n_workers == -1 else n_workers)


def _fitting_in_memory(jobs: list[Job]) -> int:
    if sys.platform == "win32":
        return len(jobs)
    return max(1, usable_memory() // (_WORKER_BYTES + max(job.buffer_bytes for job in jobs)))


class ThisProcess:
    size = 1

    def submit(self, job: Job, files: RunFolder) -> Pending:
        future: Pending = Future()
        future.set_result(execute(job, files))
        return future

    def close(self) -> None:
        """There is no worker to end."""


class Processes:
    """An executor for each worker, because one death breaks all of an executor's runs."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._latest: dict[Any, Pending] = {}

    def submit(self, job: Job, files: RunFolder) -> Pending:
        executor = next((one for one, future in self._latest.items() if future.done()), None)
        if executor is not None and self._latest.pop(executor).exception() is not None:
            executor.shutdown()
            executor = None
        if executor is None:
            executor = ProcessPoolExecutor(1, initializer=_obey, initargs=(os.getpid(),), env=ONE_THREAD)
        self._latest[executor] = executor.submit(execute, job, files)
        return self._latest[executor]

    def close(self) -> None:
        for executor, future in self._latest.items():
            executor.shutdown(kill_workers=not future.done())


def _obey(driver: int) -> None:
    """Leaves Ctrl-C to the driver, and ends this process when the driver is gone."""

    def watch() -> None:
        while sys.platform == "win32" or os.getppid() == driver:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
