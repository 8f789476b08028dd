"""The evaluator interface, and the evaluator that plays in this process."""

from collections import deque
from collections.abc import Sequence
from typing import Protocol

from cgp_gym.envs import EnvSource
from cgp_gym.rollout.outcome import Outcome
from cgp_gym.rollout.trial import Rules, Trial, play_trial
from cgp_gym.wrappers.stack import Env


class Evaluator(Protocol):
    """Plays trials, and hands back their outcomes in the order of submission."""

    plays_copies: bool

    def submit(self, rules: Rules, trials: Sequence[Trial], budget: int | None) -> None:
        """Queues trials. None needs more than `budget` steps; the caller cuts each to what is really left."""

    def next_outcome(self, budget: int | None) -> Outcome:
        """Waits for the oldest trial, and raises what it raised. Steps past `budget` will be discarded."""

    def abandon(self) -> None:
        """Forgets all queued trials, without waiting for them."""

    def renew(self, source: EnvSource) -> None:
        """Plays the environment as it is now, from the next trial on."""

    def close(self) -> None: ...


class SerialEvaluator:
    """Plays a trial only when its outcome is due, so the environment takes no step beyond the budget."""

    plays_copies = False

    def __init__(self, env: Env) -> None:
        self._env = env
        self._queue: deque[tuple[Rules, Trial]] = deque()

    def submit(self, rules: Rules, trials: Sequence[Trial], budget: int | None) -> None:
        self._queue.extend((rules, trial) for trial in trials)

    def next_outcome(self, budget: int | None) -> Outcome:
        return play_trial(self._env, *self._queue.popleft(), budget)

    def abandon(self) -> None:
        self._queue.clear()

    def renew(self, source: EnvSource) -> None:
        self._env = source.env

    def close(self) -> None:
        self.abandon()
