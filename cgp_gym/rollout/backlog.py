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
class Ticket:
    """A queued trial with its pickled rules. `limit` is the budget with which it was last handed out."""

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
        self._unclaimed: deque[Ticket] = deque()
        self._waiting: deque[Ticket] = deque()
        self._results: dict[Ticket, Outcome | Failure] = {}
        self._steps_left: int | None = None
        self._forecast = Forecast()

    @property
    def oldest(self) -> Ticket:
        return self._unclaimed[0]

    def add(self, rules: bytes, trials: Sequence[Trial], budget: int | None) -> None:
        tickets = [Ticket(self.numbered + count, trial, rules) for count, trial in enumerate(trials, 1)]
        self.numbered += len(tickets)
        self._steps_left = budget
        self._unclaimed.extend(tickets)
        # Long episodes go first, so that no worker is left alone with one at the batch's end. Near the
        # budget's end that would begin with episodes that are then discarded.
        expected = {ticket: self._forecast.steps(ticket.trial) for ticket in tickets}
        if budget is None or 2 * sum(expected.values()) < budget:
            tickets.sort(key=lambda ticket: -expected[ticket])
        self._waiting.extend(tickets)

    def take(self, workers: int) -> list[Ticket]:
        """A fair share of the waiting tickets. One that may have killed a worker goes alone."""
        size = min(self._forecast.chunk_size(), math.ceil(len(self._waiting) / workers))
        tickets: list[Ticket] = []
        for _ in range(size):
            first, ticket = tickets[0] if tickets else None, self._waiting[0]
            if first and (first.deaths or ticket.deaths or ticket.rules is not first.rules):
                break
            ticket.limit = self._limit(ticket)
            tickets.append(self._waiting.popleft())
        return tickets

    def finish(self, tickets: list[Ticket], reply: Reply | Failure) -> None:
        results = reply.results if isinstance(reply, Reply) else [reply] * len(tickets)
        for ticket, result in zip(tickets, results, strict=True):
            if ticket.number > self._forgotten:
                self._results[ticket] = result
                if isinstance(reply, Reply) and isinstance(result, Outcome):
                    self._forecast.add(ticket.trial, result.steps, reply.seconds / len(tickets))

    def put_back(self, tickets: list[Ticket]) -> None:
        self._waiting.extendleft(ticket for ticket in reversed(tickets) if ticket.number > self._forgotten)

    def blame(self, tickets: list[Ticket], death: str) -> None:
        """A worker died with these tickets. They are played again, unless that keeps happening."""
        for ticket in reversed(tickets):
            ticket.deaths += 1
            if ticket.deaths < MAX_DEATHS:
                self.put_back([ticket])
                continue
            error = RuntimeError(
                f"A worker died {ticket.deaths} times while playing the episode with seed "
                f"{ticket.trial.seed} ({death}). The environment may crash, or run out of memory. "
                'Use n_workers=1 and backend="process" to debug it in this process.'
            )
            self.finish([ticket], Failure.of(error, ticket.limit or 0))

    def claim(self, budget: int | None) -> Outcome | Failure | None:
        """The oldest ticket's result, if it is there."""
        ticket, self._steps_left = self.oldest, budget
        result = self._results.pop(ticket, None)
        if result is None:
            return None
        if isinstance(result, Failure) and budget and budget <= result.steps and ticket.limit != budget:
            # One process would have stopped short of this error.
            self.put_back([ticket])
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

    def _limit(self, ticket: Ticket) -> int | None:
        """The most steps that can be left when this ticket's turn comes."""
        if self._steps_left is None:
            return None
        earlier = (result for other, result in self._results.items() if other.number < ticket.number)
        return max(1, self._steps_left - sum(one.steps for one in earlier if isinstance(one, Outcome)))
