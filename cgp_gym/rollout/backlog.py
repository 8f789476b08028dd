"""The trials in play: which a worker should take next, and what has come back. The caller holds the lock."""

import math
from collections import OrderedDict, deque
from collections.abc import Sequence
from dataclasses import dataclass

from cgp_gym.program.genome import Genome
from cgp_gym.rollout.failure import Failure
from cgp_gym.rollout.outcome import Outcome
from cgp_gym.rollout.trial import Trial
from cgp_gym.rollout.worker import Order, Reply

MAX_DEATHS = 3
# Long against a message's round trip, and short against a batch of Atari episodes.
_CHUNK_SECONDS = 0.02
_REMEMBERED_PROGRAMS = 256


@dataclass(eq=False)
class Job:
    """A trial with its pickled rules. `limit` is the budget with which it was last handed out."""

    number: int
    trial: Trial
    rules: bytes
    limit: int | None = None
    deaths: int = 0

    @property
    def order(self) -> Order:
        return Order(self.number, self.trial, self.limit)


class Forecast:
    """Guesses what episodes will cost. It steers only who plays what, and never a result."""

    def __init__(self) -> None:
        self._seconds: float | None = None
        self._steps = 0.0
        self._lengths: OrderedDict[Genome, int] = OrderedDict()

    def steps(self, trial: Trial) -> float:
        return self._lengths.get(trial.genome, self._steps)

    def chunk_size(self) -> int:
        return max(1, int(_CHUNK_SECONDS / self._seconds)) if self._seconds else 1

    def add(self, trial: Trial, steps: int, seconds: float) -> None:
        self._seconds = seconds if self._seconds is None else 0.8 * self._seconds + 0.2 * seconds
        self._steps = 0.9 * self._steps + 0.1 * steps if self._steps else steps
        self._lengths[trial.genome] = steps
        if len(self._lengths) > _REMEMBERED_PROGRAMS:
            self._lengths.popitem(last=False)


class Backlog:
    def __init__(self) -> None:
        self.numbered = 0
        self._forgotten = 0
        self._unclaimed: deque[Job] = deque()
        self._waiting: deque[Job] = deque()
        self._results: dict[Job, Outcome | Failure] = {}
        self._steps_left: int | None = None
        self._forecast = Forecast()

    @property
    def oldest(self) -> Job:
        return self._unclaimed[0]

    def add(self, rules: bytes, trials: Sequence[Trial], budget: int | None) -> None:
        jobs = [Job(self.numbered + count, trial, rules) for count, trial in enumerate(trials, 1)]
        self.numbered += len(jobs)
        self._steps_left = budget
        self._unclaimed.extend(jobs)
        # Long episodes go first, so that no worker is left alone with one at the batch's end. Near the
        # budget's end that would begin with episodes that are then discarded.
        expected = {job: self._forecast.steps(job.trial) for job in jobs}
        if budget is None or 2 * sum(expected.values()) < budget:
            jobs.sort(key=lambda job: -expected[job])
        self._waiting.extend(jobs)

    def take(self, workers: int) -> list[Job]:
        """A fair share of the waiting jobs. One that may have killed a worker goes alone."""
        size = min(self._forecast.chunk_size(), math.ceil(len(self._waiting) / workers))
        jobs: list[Job] = []
        for _ in range(size):
            first, job = jobs[0] if jobs else None, self._waiting[0]
            if first and (first.deaths or job.deaths or job.rules is not first.rules):
                break
            job.limit = self._limit(job)
            jobs.append(self._waiting.popleft())
        return jobs

    def finish(self, jobs: list[Job], reply: Reply | Failure) -> None:
        results = reply.results if isinstance(reply, Reply) else [reply] * len(jobs)
        for job, result in zip(jobs, results, strict=True):
            if job.number > self._forgotten:
                self._results[job] = result
                if isinstance(reply, Reply) and isinstance(result, Outcome):
                    self._forecast.add(job.trial, result.steps, reply.seconds / len(jobs))

    def put_back(self, jobs: list[Job]) -> None:
        self._waiting.extendleft(job for job in reversed(jobs) if job.number > self._forgotten)

    def blame(self, jobs: list[Job], death: str) -> None:
        """A worker died with these jobs. They are played again, unless that keeps happening."""
        for job in reversed(jobs):
            job.deaths += 1
            if job.deaths < MAX_DEATHS:
                self.put_back([job])
                continue
            error = RuntimeError(
                f"A worker died {job.deaths} times while playing the episode with seed {job.trial.seed} "
                f"({death}). The environment may crash, or run out of memory. Use n_workers=1 and "
                'backend="process" to debug it in this process.'
            )
            self.finish([job], Failure.of(error, job.limit or 0))

    def claim(self, budget: int | None) -> Outcome | Failure | None:
        """The oldest job's result, if it is there."""
        job, self._steps_left = self.oldest, budget
        result = self._results.pop(job, None)
        if result is None:
            return None
        if isinstance(result, Failure) and budget and budget <= result.steps and job.limit != budget:
            # One process would have stopped short of this error.
            self.put_back([job])
            return None
        self._unclaimed.popleft()
        if budget is not None and isinstance(result, Outcome):
            self._steps_left = budget - result.steps
        return result

    def clear(self) -> None:
        self._forgotten = self.numbered
        self._unclaimed.clear()
        self._waiting.clear()
        self._results.clear()

    @property
    def has_waiting(self) -> bool:
        return bool(self._waiting)

    def _limit(self, job: Job) -> int | None:
        """The most steps that can be left when this job's turn comes."""
        if self._steps_left is None:
            return None
        earlier = (result for other, result in self._results.items() if other.number < job.number)
        return max(1, self._steps_left - sum(one.steps for one in earlier if isinstance(one, Outcome)))
