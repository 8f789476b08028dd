"""Long, separate pieces of work, such as whole runs, on the same workers that play episodes."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from cgp_gym.basics.pickling import pickled_as_it_is
from cgp_gym.rollout.failure import Failure
from cgp_gym.rollout.worker import Errand, WorkerHandle, WorkerPool


class Errands:
    """Calls functions on a pool's workers. A worker that dies fails its own errand, and no other."""

    def __init__(self, pool: WorkerPool) -> None:
        self.size, self._pool, self._closed = pool.size, pool, False
        self._threads = ThreadPoolExecutor(pool.size, "cgp_gym errand")
        # Whether each worker holds a part of a GPU.
        self._idle: list[tuple[WorkerHandle, bool]] = []
        self._busy: set[WorkerHandle] = set()

    def submit(self, function: Callable[[], Any], gpu: bool = False) -> Future[Any]:
        """The future raises what the function raised, or `WorkerLostError`."""
        return self._threads.submit(self._run, Errand(pickled_as_it_is(function)), gpu)

    def close(self) -> None:
        """Ends the workers, and with them any errand that is still going."""
        self._closed = True
        try:
            for worker in list(self._busy):
                worker.kill()
            self._threads.shutdown(cancel_futures=True)
            for worker, _ in self._idle:
                worker.close()
        finally:
            self._pool.close()

    def _run(self, errand: Errand, gpu: bool) -> Any:
        worker = self._worker(gpu)
        self._busy.add(worker)
        try:
            if self._closed:
                worker.kill()
            result = worker.call(errand)
        except BaseException:
            worker.close()
            raise
        finally:
            self._busy.discard(worker)
        self._idle.append((worker, gpu))
        if isinstance(result, Failure):
            result.throw()
        return result

    def _worker(self, gpu: bool) -> WorkerHandle:
        try:
            worker, has_gpu = self._idle.pop()
        except IndexError:
            return self._pool.launch(gpu)
        if has_gpu == gpu:
            return worker
        worker.close()
        return self._pool.launch(gpu)
