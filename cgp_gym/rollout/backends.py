"""Choosing where work is done. A backend's libraries load only when it is used."""

from importlib.util import find_spec
from numbers import Integral

from cgp_gym.envs import EnvSource
from cgp_gym.rollout.evaluator import Evaluator, SerialEvaluator
from cgp_gym.rollout.worker import WorkerPool


def check_backend(backend: str, n_workers: int) -> None:
    """Raises for settings that cannot work, before anything is started."""
    if backend not in ("process", "ray"):
        raise ValueError(f'backend must be "process" or "ray", but got {backend!r}.')
    is_whole = isinstance(n_workers, Integral) and not isinstance(n_workers, bool)
    if not is_whole or (n_workers < 1 and n_workers != -1):
        raise ValueError(
            f"n_workers must be a whole number of at least 1, or -1 for all cores, but got {n_workers!r}."
        )
    if backend == "ray" and find_spec("ray") is None:
        raise ImportError('backend="ray" needs Ray. Install the extra: pip install "cgp_gym[ray]".')


def open_pool(backend: str, n_workers: int) -> WorkerPool:
    """The one source of workers, for episodes and for whole runs. -1 workers is one for each core."""
    if backend == "ray":
        from cgp_gym.rollout.ray_actors import RayPool

        return RayPool(int(n_workers))

    from cgp_gym.rollout.processes import ProcessPool

    return ProcessPool(local_workers(n_workers))


def local_workers(n_workers: int) -> int:
    if n_workers != -1:
        return int(n_workers)

    from loky import cpu_count

    return int(cpu_count())


def make_evaluator(source: EnvSource, backend: str, n_workers: int) -> Evaluator:
    if backend == "process" and local_workers(n_workers) == 1:
        return SerialEvaluator(source.env)

    from cgp_gym.rollout.scheduler import ParallelEvaluator

    return ParallelEvaluator(source.factory(), open_pool(backend, n_workers))
