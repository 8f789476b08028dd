"""What a worker does, whether it is a local process or a Ray actor."""

import pickle
import time
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import gymnasium as gym

from cgp_gym.envs.streams import globals_set_aside
from cgp_gym.rollout.failure import Failure
from cgp_gym.rollout.outcome import Outcome
from cgp_gym.rollout.trial import Rules, Trial, play_trial

# Libraries read these as they load, so they are set before a worker starts.
ONE_THREAD = dict.fromkeys(
    (
        "BLIS_NUM_THREADS",
        "MKL_NUM_THREADS",
        "NUMBA_NUM_THREADS",
        "NUMEXPR_NUM_THREADS",
        "OMP_NUM_THREADS",
        "OPENBLAS_NUM_THREADS",
        "OPENCV_FOR_THREADS_NUM",
        "VECLIB_MAXIMUM_THREADS",
    ),
    "1",
)


class Order(NamedTuple):
    number: int
    trial: Trial
    budget: int | None


@dataclass(frozen=True)
class Request:
    """Episodes to play. The pickled `factory` and `rules` come only when the worker lacks them."""

    orders: tuple[Order, ...] = ()
    factory: bytes | None = None
    rules: bytes | None = None


@dataclass(frozen=True)
class Errand:
    """Any other work, such as a whole run: a pickled function without arguments."""

    function: bytes


@dataclass(frozen=True)
class Reply:
    results: list[Outcome | Failure]
    seconds: float


class WorkerLostError(Exception):
    """The worker has died. The text says how."""


class WorkerHandle(Protocol):
    """The driver's end of one worker. One thread uses `call` and `close`; any may use the others."""

    def call(self, request: Request | Errand) -> Any:
        """Waits for `Worker.serve`, or raises `WorkerLostError`."""

    def curtail(self, number: int, steps: int) -> None:
        """Passes on to `Worker.curtail`, without waiting."""

    def kill(self) -> None: ...

    def close(self) -> None:
        """Lets the worker close its environment, and ends it."""


class WorkerPool(Protocol):
    """Where workers come from: this machine, or a Ray cluster. Its user keeps at most `size` of them."""

    size: int

    def launch(self, gpu: bool = False) -> WorkerHandle:
        """With `gpu`, a cluster that has cards reserves a part of one."""

    def close(self) -> None: ...


class Worker:
    """Builds its environment and plays in it. Only `curtail` may be called from another thread."""

    def __init__(self) -> None:
        self._env: _CurtailedEnv | None = None
        self._rules: Rules | None = None

    def serve(self, request: Request | Errand) -> Any:
        """A `Reply` to a request, what an errand's function returned, or a `Failure`."""
        try:
            if isinstance(request, Errand):
                return pickle.loads(request.function)()
            if request.factory is not None:
                # An earlier copy is not closed, as it may share what the user's environment holds.
                self._env = _CurtailedEnv(pickle.loads(request.factory)())
            if request.rules is not None:
                self._rules = pickle.loads(request.rules)
        except BaseException as error:
            return Failure.of(error)
        started = time.perf_counter()
        with globals_set_aside():
            results = [self._play(order) for order in request.orders]
        return Reply(results, time.perf_counter() - started)

    def curtail(self, number: int, steps: int) -> None:
        """Ends orders up to `number` once they are past `steps`, since the driver discards the rest."""
        if (env := self._env) is not None and number >= env.curtailed[0]:
            env.curtailed = number, steps

    def close(self) -> None:
        # ALE reports a leak if an emulator is still referred to at exit.
        env, self._env = self._env, None
        if env is not None:
            env.close()

    def _play(self, order: Order) -> Outcome | Failure:
        env, rules = self._env, self._rules
        assert env is not None
        assert rules is not None
        env.number, env.steps = order.number, 0
        try:
            return play_trial(env, rules, order.trial, order.budget)
        except BaseException as error:
            return Failure.of(error, env.steps)


class _CurtailedEnv(gym.Wrapper[Any, Any, Any, Any]):
    """Counts an order's steps, and truncates its episode when it has been curtailed."""

    def __init__(self, env: gym.Env[Any, Any]) -> None:
        super().__init__(env)
        self.number, self.steps, self.curtailed = 0, 0, (-1, 0)

    def step(self, action: Any) -> Any:
        result = self.env.step(action)
        self.steps += 1
        number, steps = self.curtailed
        if self.number <= number and self.steps > steps:
            return *result[:3], True, result[4]
        return result
