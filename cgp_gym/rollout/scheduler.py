"""The evaluator for several workers of any kind.

A thread attends each worker, so episodes go on while the driver breeds or logs. The main thread only takes
a plain lock and uses `SimpleQueue`s, which Ctrl-C cannot leave half changed.
"""

import atexit
import threading
import time
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing.util import Finalize
from queue import Empty, SimpleQueue
from typing import Protocol

import cloudpickle

from cgp_gym.rollout.backlog import Backlog, Job
from cgp_gym.rollout.failure import Failure
from cgp_gym.rollout.outcome import Outcome
from cgp_gym.rollout.trial import Rules, Trial
from cgp_gym.rollout.worker import Request, WorkerHandle, WorkerLostError
from cgp_gym.wrappers.stack import Env

_MAX_FAILED_STARTS = 5
_POLL_SECONDS = 0.1
# How long a worker may take to leave an episode that nobody wants, before it is killed.
_GRACE_SECONDS = 2.0


class Pool(Protocol):
    """Where workers come from."""

    size: int

    def launch(self) -> WorkerHandle: ...

    def close(self) -> None: ...


class ParallelEvaluator:
    """Starts its workers in the background. They last until `close`, garbage collection or exit."""

    def __init__(self, factory: Callable[[], Env], pool: Pool) -> None:
        self._crew = _Crew(cloudpickle.dumps(factory), pool)
        self._rules: tuple[Rules, bytes] | None = None
        # With a priority it runs before multiprocessing waits for its children. Through atexit it also runs
        # before Ray disconnects.
        self._finalize = Finalize(self, self._crew.close, exitpriority=10)
        atexit.register(self._finalize)

    def submit(self, rules: Rules, trials: Sequence[Trial], budget: int | None) -> None:
        if self._rules is None or self._rules[0] is not rules:
            self._rules = rules, _pickled(rules)
        self._crew.submit(self._rules[1], trials, budget)

    def next_outcome(self, budget: int | None) -> Outcome:
        assert self._rules is not None
        result = self._crew.next_result(budget, self._rules[0].step_cap)
        if isinstance(result, Failure):
            result.throw()
        return result

    def abandon(self) -> None:
        self._crew.abandon()

    def renew(self, factory: Callable[[], Callable[[], Env]]) -> None:
        try:
            self._crew.factory = cloudpickle.dumps(factory())
        except ValueError as error:
            warnings.warn(f"The workers keep the environment as it was. {error}", stacklevel=3)

    def close(self) -> None:
        self._finalize()
        atexit.unregister(self._finalize)


def _pickled(rules: Rules) -> bytes:
    try:
        pickled: bytes = cloudpickle.dumps(rules)
    except Exception as error:
        raise ValueError(
            f"The feature function cannot be sent to workers ({error}). "
            "Create such objects inside the function, or use n_workers=1."
        ) from error
    return pickled


class _Crew:
    """All that the threads share. They never refer to the evaluator, which can therefore be collected."""

    def __init__(self, factory: bytes, pool: Pool) -> None:
        self.factory, self.pool = factory, pool
        self.lock, self.backlog = threading.RLock(), Backlog()
        self.news: SimpleQueue[None] = SimpleQueue()
        self.closed = False
        self.failure: Failure | None = None
        self.ready: set[_Attendant] = set()
        self._work: SimpleQueue[None] = SimpleQueue()
        self._abandoned = False
        self._stale: dict[_Attendant, tuple[list[Job], float]] = {}
        self._attendants = [_Attendant(self) for _ in range(pool.size)]

    def submit(self, rules: bytes, trials: Sequence[Trial], budget: int | None) -> None:
        if self._abandoned:
            # What kept a worker from starting in the last call may have been put right.
            with self.lock:
                self._abandoned, self.failure = False, None
                self._attendants = [_Attendant(self) if one.gave_up else one for one in self._attendants]
        with self.lock:
            self.backlog.add(rules, trials, budget)
        self.wake()

    def next_result(self, budget: int | None, step_cap: int) -> Outcome | Failure:
        told: _Attendant | None = None
        while self.failure is None:
            with self.lock:
                job, result = self.backlog.oldest, self.backlog.claim(budget)
                if result is not None:
                    return result
                if self.backlog.has_waiting:
                    self.wake()
            if budget is not None and budget < min(step_cap, job.limit or 0) and told is None:
                told = next((one for one in self._attendants if job in one.jobs), None)
                if told is not None:
                    told.curtail(job.number, budget)
            self._kill_stuck()
            with suppress(Empty):
                self.news.get(timeout=_POLL_SECONDS)
        return self.failure

    def abandon(self) -> None:
        deadline = time.monotonic() + _GRACE_SECONDS
        with self.lock:
            self.backlog.clear()
            self._abandoned = True
            self._stale = {one: (one.jobs, deadline) for one in self._attendants if one.jobs}
        for attendant in self._stale:
            attendant.curtail(self.backlog.numbered, 0)

    def close(self) -> None:
        with self.lock:
            self.closed = True
        self.abandon()
        for attendant in self._attendants:
            self._work.put(None)
            if attendant not in self.ready:
                attendant.kill()
        others = [one for one in self._attendants if one is not threading.current_thread()]
        for _ in range(2):
            deadline = time.monotonic() + _GRACE_SECONDS
            for attendant in others:
                attendant.join(max(0.0, deadline - time.monotonic()))
            for attendant in self._attendants:
                attendant.kill()
        self.pool.close()

    def wake(self) -> None:
        if self._work.empty():
            self._work.put(None)

    def assign(self, attendant: "_Attendant") -> list[Job]:
        """Waits for jobs. There are none once the crew is closed."""
        while True:
            with self.lock:
                if self.closed:
                    return []
                attendant.jobs = self.backlog.take(len(self.ready))
                if attendant.jobs:
                    if self.backlog.has_waiting:
                        self.wake()
                    return attendant.jobs
            self._work.get()

    def _kill_stuck(self) -> None:
        for attendant, (jobs, deadline) in list(self._stale.items()):
            with self.lock:
                if attendant.jobs is jobs:
                    if time.monotonic() < deadline:
                        continue
                    attendant.kill()
            del self._stale[attendant]


class _Attendant(threading.Thread):
    """Keeps one worker alive and busy."""

    def __init__(self, crew: _Crew) -> None:
        super().__init__(name="cgp_gym worker", daemon=True)
        self.jobs: list[Job] = []
        self.gave_up = False
        self._crew = crew
        self._worker: WorkerHandle | None = None
        self.start()

    def curtail(self, number: int, steps: int) -> None:
        if worker := self._worker:
            worker.curtail(number, steps)

    def kill(self) -> None:
        if worker := self._worker:
            worker.kill()

    def run(self) -> None:
        crew = self._crew
        try:
            failure = self._attend()
        except Exception as error:
            failure = Failure.of(error)
        with crew.lock:
            self.gave_up, crew.failure = True, crew.failure or failure
        crew.news.put(None)

    def _attend(self) -> Failure | None:
        """Replaces the worker whenever it dies, until the crew closes or no worker can start."""
        crew, failed_starts = self._crew, 0
        while not crew.closed:
            self._worker = worker = crew.pool.launch()
            try:
                if crew.closed:
                    worker.kill()
                    break
                factory = crew.factory
                if isinstance(reply := worker.call(Request(factory=factory)), Failure):
                    return reply
                failed_starts = 0
                crew.ready.add(self)
                self._feed(worker, factory)
            except WorkerLostError as death:
                failed_starts += self not in crew.ready
                if failed_starts == _MAX_FAILED_STARTS:
                    advice = 'Use n_workers=1 and backend="process" to debug the environment in this process.'
                    return Failure.of(RuntimeError(f"Workers keep dying as they start ({death}). {advice}"))
            finally:
                crew.ready.discard(self)
                worker.close()
                self._worker = None
        return None

    def _feed(self, worker: WorkerHandle, factory: bytes) -> None:
        crew, rules = self._crew, None
        while jobs := crew.assign(self):
            orders = tuple(job.order for job in jobs)
            request = Request(
                orders,
                factory=None if crew.factory == factory else crew.factory,
                rules=None if jobs[0].rules is rules else jobs[0].rules,
            )
            begun = False
            try:
                if jobs[0].deaths:
                    # Workers that died idle, as a whole node's do, must not count against this episode.
                    worker.call(Request())
                begun = True
                reply = worker.call(request)
            except Exception as death:
                with crew.lock:
                    self.jobs = []
                    if begun and isinstance(death, WorkerLostError):
                        crew.backlog.blame(jobs, str(death))
                    else:
                        crew.backlog.put_back(jobs)
                crew.news.put(None)
                raise
            if isinstance(reply, Failure):
                rules, factory = None, b""
            else:
                rules, factory = jobs[0].rules, request.factory or factory
            with crew.lock:
                self.jobs = []
                crew.backlog.finish(jobs, reply)
            crew.news.put(None)
