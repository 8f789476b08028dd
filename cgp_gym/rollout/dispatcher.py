"""Keeping several workers busy with the backlog's trials.

A thread attends each worker, so episodes go on while the driver breeds or logs. The main thread only takes
a plain lock and uses `SimpleQueue`s, which Ctrl-C cannot leave half changed.
"""

import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue

from cgp_gym.rollout.backlog import Backlog, Ticket
from cgp_gym.rollout.failure import Failure
from cgp_gym.rollout.outcome import Outcome
from cgp_gym.rollout.trial import Trial
from cgp_gym.rollout.worker import Request, WorkerHandle, WorkerLostError, WorkerPool

_MAX_FAILED_STARTS = 5
_POLL_SECONDS = 0.1
# How long a worker may take to leave an episode that nobody wants, before it is killed.
_GRACE_SECONDS = 2.0


class Dispatcher:
    """All that the threads share. They never refer to the evaluator, which can therefore be collected."""

    def __init__(self, factory: bytes, pool: WorkerPool) -> None:
        self.factory, self.pool = factory, pool
        self.lock, self.backlog = threading.RLock(), Backlog()
        self.news: SimpleQueue[None] = SimpleQueue()
        self.closed = False
        self.failure: Failure | None = None
        self.ready: set[WorkerThread] = set()
        self._work: SimpleQueue[None] = SimpleQueue()
        self._abandoned = False
        self._stale: dict[WorkerThread, tuple[list[Ticket], float]] = {}
        self._threads = [WorkerThread(self) for _ in range(pool.size)]

    def submit(self, rules: bytes, trials: Sequence[Trial], budget: int | None) -> None:
        if self._abandoned:
            # What kept a worker from starting in the last call may have been put right.
            with self.lock:
                self._abandoned, self.failure = False, None
                self._threads = [WorkerThread(self) if one.gave_up else one for one in self._threads]
        with self.lock:
            self.backlog.add(rules, trials, budget)
        self.wake()

    def next_result(self, budget: int | None, step_cap: int) -> Outcome | Failure:
        told: WorkerThread | None = None
        while self.failure is None:
            with self.lock:
                ticket, result = self.backlog.oldest, self.backlog.claim(budget)
                if result is not None:
                    return result
                if self.backlog.has_waiting:
                    self.wake()
            if budget is not None and budget < min(step_cap, ticket.limit or 0) and told is None:
                told = next((one for one in self._threads if ticket in one.tickets), None)
                if told is not None:
                    told.curtail(ticket.number, budget)
            self._kill_stuck()
            with suppress(Empty):
                self.news.get(timeout=_POLL_SECONDS)
        return self.failure

    def abandon(self) -> None:
        deadline = time.monotonic() + _GRACE_SECONDS
        with self.lock:
            self.backlog.clear()
            self._abandoned = True
            self._stale = {one: (one.tickets, deadline) for one in self._threads if one.tickets}
        for thread in self._stale:
            thread.curtail(self.backlog.numbered, 0)

    def close(self) -> None:
        with self.lock:
            self.closed = True
        self.abandon()
        for thread in self._threads:
            self._work.put(None)
            if thread not in self.ready:
                thread.kill()
        others = [one for one in self._threads if one is not threading.current_thread()]
        for _ in range(2):
            deadline = time.monotonic() + _GRACE_SECONDS
            for thread in others:
                thread.join(max(0.0, deadline - time.monotonic()))
            for thread in self._threads:
                thread.kill()
        self.pool.close()

    def wake(self) -> None:
        if self._work.empty():
            self._work.put(None)

    def assign(self, thread: "WorkerThread") -> list[Ticket]:
        """Waits for tickets. There are none once the dispatcher is closed."""
        while True:
            with self.lock:
                if self.closed:
                    return []
                thread.tickets = self.backlog.take(len(self.ready))
                if thread.tickets:
                    if self.backlog.has_waiting:
                        self.wake()
                    return thread.tickets
            self._work.get()

    def _kill_stuck(self) -> None:
        for thread, (tickets, deadline) in list(self._stale.items()):
            with self.lock:
                if thread.tickets is tickets:
                    if time.monotonic() < deadline:
                        continue
                    thread.kill()
            del self._stale[thread]


class WorkerThread(threading.Thread):
    """Keeps one worker alive and busy."""

    def __init__(self, dispatcher: Dispatcher) -> None:
        super().__init__(name="cgp_gym worker", daemon=True)
        self.tickets: list[Ticket] = []
        self.gave_up = False
        self._dispatcher = dispatcher
        self._worker: WorkerHandle | None = None
        self.start()

    def curtail(self, number: int, steps: int) -> None:
        if worker := self._worker:
            worker.curtail(number, steps)

    def kill(self) -> None:
        if worker := self._worker:
            worker.kill()

    def run(self) -> None:
        dispatcher = self._dispatcher
        try:
            failure = self._attend()
        except Exception as error:
            failure = Failure.of(error)
        with dispatcher.lock:
            self.gave_up, dispatcher.failure = True, dispatcher.failure or failure
        dispatcher.news.put(None)

    def _attend(self) -> Failure | None:
        """Replaces the worker whenever it dies, until the dispatcher closes or no worker can start."""
        dispatcher, failed_starts = self._dispatcher, 0
        while not dispatcher.closed:
            self._worker = worker = dispatcher.pool.launch()
            try:
                if dispatcher.closed:
                    worker.kill()
                    break
                factory = dispatcher.factory
                if isinstance(reply := worker.call(Request(factory=factory)), Failure):
                    return reply
                failed_starts = 0
                dispatcher.ready.add(self)
                self._feed(worker, factory)
            except WorkerLostError as death:
                failed_starts += self not in dispatcher.ready
                if failed_starts == _MAX_FAILED_STARTS:
                    advice = 'Use n_workers=1 and backend="process" to debug the environment in this process.'
                    return Failure.of(RuntimeError(f"Workers keep dying as they start ({death}). {advice}"))
            finally:
                dispatcher.ready.discard(self)
                worker.close()
                self._worker = None
        return None

    def _feed(self, worker: WorkerHandle, factory: bytes) -> None:
        dispatcher, rules = self._dispatcher, None
        while tickets := dispatcher.assign(self):
            orders = tuple(ticket.order for ticket in tickets)
            request = Request(
                orders,
                factory=None if dispatcher.factory == factory else dispatcher.factory,
                rules=None if tickets[0].rules is rules else tickets[0].rules,
            )
            begun = False
            try:
                if tickets[0].deaths:
                    # Workers that died idle, as a whole node's do, must not count against this episode.
                    worker.call(Request())
                begun = True
                reply = worker.call(request)
            except Exception as death:
                with dispatcher.lock:
                    self.tickets = []
                    if begun and isinstance(death, WorkerLostError):
                        dispatcher.backlog.blame(tickets, str(death))
                    else:
                        dispatcher.backlog.put_back(tickets)
                dispatcher.news.put(None)
                raise
            if isinstance(reply, Failure):
                rules, factory = None, b""
            else:
                rules, factory = tickets[0].rules, request.factory or factory
            with dispatcher.lock:
                self.tickets = []
                dispatcher.backlog.finish(tickets, reply)
            dispatcher.news.put(None)
