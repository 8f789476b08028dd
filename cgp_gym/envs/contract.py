"""Clear errors for environments that break Gymnasium's interface."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from cgp_gym.wrappers.stack import Env, layers

_RESET = "def reset(self, *, seed=None, options=None), which returns (observation, info)"
_STEP = "step(action), which returns (observation, reward, terminated, truncated, info)"


def old_gym_error(fault: str, wanted: str = f"{_RESET}, and {_STEP}") -> ValueError:
    return ValueError(
        f"{fault}, as in the old Gym. Gymnasium needs {wanted}. Change it, or convert the environment with "
        "Shimmy's GymV21CompatibilityV0."
    )


def first_observation(env: Env, result: Any) -> Any:
    """The observation in what `env.reset` returned."""
    if not isinstance(result, tuple | list) or len(result) != 2 or not isinstance(result[1], Mapping | None):
        raise old_gym_error(f"{type(env.unwrapped).__name__}'s reset returns no info", _RESET)
    return result[0]


def explain_old_api(env: Env, error: Exception) -> None:
    """Raises a clearer error if this one came of the old interface, which wrappers report in many ways."""
    signs = ("unpack", "argument 'seed'", "argument 'options'", "`env.reset()`", "`env.step", "step result")
    if not any(sign in str(error) for sign in signs):
        return
    for layer in reversed(list(layers(env))):
        name = type(layer).__name__
        try:
            result = layer.reset(seed=1, options=None)
        except TypeError as refusal:
            if "unexpected keyword argument" in str(refusal):
                raise old_gym_error(f"{name}'s reset does not take seed and options", _RESET) from error
            return
        first_observation(layer, result)
        step = layer.step(layer.action_space.sample())
        if isinstance(step, tuple | list) and len(step) != 5:
            raise old_gym_error(f"{name}'s step returns {len(step)} values", _STEP) from error


def check_observation(env: Env, observation: Any, step: int) -> None:
    """Refuses a wrong shape or structure. Values past the bounds, or of another type, work everywhere."""
    if fault := _misfit(env.observation_space, observation, "observation"):
        source = f"step {step}" if step else "reset"
        raise ValueError(
            f"What the environment's {source} returned does not fit its observation_space: {fault}. "
            "Correct the one or the other."
        )


def _misfit(space: spaces.Space[Any], value: Any, name: str) -> str | None:
    if isinstance(space, spaces.Box | spaces.Discrete | spaces.MultiDiscrete | spaces.MultiBinary):
        try:
            array = np.asarray(value)
        except ValueError:
            array = np.empty(0, object)
        if array.dtype.kind not in "biuf":
            return f"{name} is {value!r:.60}, and the space holds numbers"
        if array.shape != space.shape:
            return f"{name} has the shape {array.shape}, and the space has {space.shape}"
        return None
    if isinstance(space, spaces.Dict):
        if not isinstance(value, Mapping) or not all(key in value for key in space):
            return f"{name} is {value!r:.60}, and the space is a Dict with the keys {list(space)}"
        members: Any = space.items()
    elif isinstance(space, spaces.Tuple):
        if not isinstance(value, tuple | list | np.ndarray) or len(value) != len(space):
            return f"{name} is {value!r:.60}, and the space is a Tuple of {len(space)}"
        members = enumerate(space)
    else:
        return None
    return next(filter(None, (_misfit(one, value[key], f"{name}[{key!r}]") for key, one in members)), None)
