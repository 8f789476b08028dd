"""Workers on a Ray cluster, as actors."""

import sys
import threading
import time
from contextlib import suppress
from typing import Any

import ray
from ray.exceptions import GetTimeoutError, RayActorError, RayError

from cgp_gym.rollout.ray_cluster import CONNECTION
from cgp_gym.rollout.worker import ONE_THREAD, Errand, Request, Worker, WorkerLostError

_POLL_SECONDS = 0.5
_NOT_YET = object()
_EXIT_SECONDS = 2.0
_STARVED_SECONDS = 15.0
# The baselines' networks are small, so several runs share a card.
_GPU_SHARE = 0.25


class RayActor(Worker):
    def __init__(self, driver_path: list[str]) -> None:
        super().__init__()
        # On a shared file system this finds the modules of the user's environment and agents.
        sys.path.extend(entry for entry in driver_path if entry not in sys.path)

    @ray.method(concurrency_group="control")
    def hear(self, number: int, steps: int) -> None:
        self.curtail(number, steps)


class RayPool:
    """Each actor reserves a CPU. Those that find none wait, and join when the cluster frees or adds one."""

    def __init__(self, n_workers: int) -> None:
        CONNECTION.join()
        self.size = max(1, int(ray.cluster_resources().get("CPU", 0))) if n_workers == -1 else n_workers
        self.running: set[RayWorker] = set()
        self._lock = threading.Lock()
        remote: Any = ray.remote
        self._actors = remote(concurrency_groups={"control": 1})(RayActor)
        has_room = ray.available_resources().get("CPU", 0) >= 1
        self._starved_at = time.monotonic() + _STARVED_SECONDS * has_room

    def launch(self, gpu: bool = False) -> "RayWorker":
        _check_connected()
        return RayWorker(self, _GPU_SHARE if gpu and ray.cluster_resources().get("GPU") else 0)

    def close(self) -> None:
        CONNECTION.leave()

    def new_actor(self, cpus: int, gpus: float = 0) -> Any:
        _check_connected()
        with self._lock:
            options = self._actors.options(num_cpus=cpus, num_gpus=gpus, runtime_env={"env_vars": ONE_THREAD})
            return options.remote(sys.path)

    def let_in_unreserved(self, worker: "RayWorker") -> bool:
        """With every CPU held by others, one worker goes without, so that a run never waits for ever."""
        with self._lock:
            if self.running or time.monotonic() < self._starved_at:
                return False
            self.running.add(worker)
            return True

    def remove(self, worker: "RayWorker") -> None:
        if worker in self.running:
            self._starved_at = time.monotonic() + _STARVED_SECONDS
            self.running.discard(worker)


class RayWorker:
    def __init__(self, pool: RayPool, gpus: float) -> None:
        self._pool = pool
        self._actor = pool.new_actor(cpus=1, gpus=gpus)
        self._killed = False

    def call(self, request: Request | Errand) -> Any:
        if self not in self._pool.running:
            self._await_place()
        answer = self._send(request)
        while (reply := self._poll(answer)) is _NOT_YET:
            pass
        return reply

    def curtail(self, number: int, steps: int) -> None:
        if ray.is_initialized():
            self._actor.hear.remote(number, steps)

    def kill(self) -> None:
        killed, self._killed = self._killed, True
        if not killed and ray.is_initialized():
            with suppress(RayError, ValueError):
                ray.kill(self._actor)

    def close(self) -> None:
        if not self._killed and ray.is_initialized():
            with suppress(RayError, ValueError):
                ray.get(self._actor.close.remote(), timeout=_EXIT_SECONDS)
        self.kill()
        self._pool.remove(self)

    def _await_place(self) -> None:
        answer = self._send(Request())
        while self._poll(answer) is _NOT_YET:
            if self._pool.let_in_unreserved(self):
                ray.kill(self._actor)
                self._actor = self._pool.new_actor(cpus=0)
                return
        self._pool.running.add(self)

    def _send(self, request: Request | Errand) -> Any:
        _check_connected()
        return self._actor.serve.remote(request)

    def _poll(self, answer: Any) -> Any:
        if self._killed:
            raise WorkerLostError("killed")
        _check_connected()
        try:
            return ray.get(answer, timeout=_POLL_SECONDS)
        except GetTimeoutError:
            return _NOT_YET
        except RayError as error:
            # An actor that fails to load says why in the last line.
            lines = str(error).strip().splitlines()
            failed_to_load = isinstance(error, RayActorError) and error.actor_init_failed
            raise WorkerLostError(lines[-1] if failed_to_load else " ".join(lines)[:500]) from None


def _check_connected() -> None:
    # A call to Ray after the user's `ray.shutdown()` would start a new cluster, with Ray's defaults.
    if not ray.is_initialized():
        raise RuntimeError("Ray was shut down under this agent. Call agent.close(), and learn again.")
