"""Sending an environment to worker processes whole, or not at all."""

import pickle
from collections.abc import Callable
from functools import partial

import cloudpickle
from gymnasium.utils import EzPickle

from cgp_gym.envs.alterations import lost_in_copy
from cgp_gym.wrappers.stack import Env, class_names, layers


def copier(env: Env) -> Callable[[], Env]:
    """A function that builds a copy of `env` in any process."""
    for layer in layers(env):
        if "RecordVideo" in class_names(layer) or getattr(layer, "results_writer", None) is not None:
            raise _needs_function(
                f"{type(layer).__name__} writes files, and each copy needs a path of its own, "
                "such as one with os.getpid() in it"
            )
    try:
        payload = cloudpickle.dumps(env)
        copy = _unpickle(payload)
    except Exception as error:  # A user's __getstate__ can raise anything.
        raise _needs_function(f"it cannot be pickled ({error})") from error
    try:
        for layer, twin in zip(layers(env), layers(copy), strict=False):
            if isinstance(layer, EzPickle) and (lost := lost_in_copy(layer, twin)):
                raise _needs_function(
                    f"a copy of {type(layer).__name__} is built from its constructor's arguments, "
                    f"and would lose the later change to {', '.join(lost)}"
                )
    finally:
        # Only a constructor can have opened something. A plain copy may share what its original holds.
        if isinstance(copy.unwrapped, EzPickle):
            copy.unwrapped.close()
    return partial(_unpickle, payload)


def check_function_travels(function: Callable[[], object]) -> None:
    try:
        cloudpickle.dumps(function)
    except Exception as error:
        raise ValueError(
            f"The function that makes the environment cannot be sent to workers ({error}). "
            "Create such objects inside the function, or use n_workers=1."
        ) from error


def _unpickle(payload: bytes) -> Env:
    env: Env = pickle.loads(payload)
    return env


def _needs_function(cause: str) -> ValueError:
    return ValueError(
        f"The environment cannot be sent to workers: {cause}. Pass a function that makes the environment, "
        "as in CGPAgent(lambda: MyWrapper(gym.make(...)), n_workers=2), or use n_workers=1."
    )
