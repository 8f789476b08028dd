"""The evaluator for several workers of any kind."""

import atexit
from collections.abc import Callable, Sequence
from multiprocessing.util import Finalize

import cloudpickle

from cgp_gym.envs import EnvSource
from cgp_gym.rollout.dispatcher import Dispatcher
from cgp_gym.rollout.failure import Failure
from cgp_gym.rollout.outcome import Outcome
from cgp_gym.rollout.trial import Rules, Trial
from cgp_gym.rollout.worker import WorkerPool
from cgp_gym.wrappers.stack import Env


class ParallelEvaluator:
    """Starts its workers in the background. They last until `close`, garbage collection or exit."""

    plays_copies = True

    def __init__(self, factory: Callable[[], Env], pool: WorkerPool) -> None:
        self._dispatcher = Dispatcher(cloudpickle.dumps(factory), pool)
        self._rules: tuple[Rules, bytes] | None = None
        # With a priority it runs before multiprocessing waits for its children. Through atexit it also runs
        # before Ray disconnects.
        self._finalize = Finalize(self, self._dispatcher.close, exitpriority=10)
        atexit.register(self._finalize)

    def submit(self, rules: Rules, trials: Sequence[Trial], budget: int | None) -> None:
        if self._rules is None or self._rules[0] is not rules:
            self._rules = rules, _pickled(rules)
        self._dispatcher.submit(self._rules[1], trials, budget)

    def next_outcome(self, budget: int | None) -> Outcome:
        assert self._rules is not None
        result = self._dispatcher.next_result(budget, self._rules[0].step_cap)
        if isinstance(result, Failure):
            result.throw()
        return result

    def abandon(self) -> None:
        self._dispatcher.abandon()

    def renew(self, source: EnvSource) -> None:
        self._dispatcher.factory = cloudpickle.dumps(source.factory())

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
