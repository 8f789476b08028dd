"""Any kind of teacher, as a function that is shown an episode's observations and gives valid actions."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any

import numpy as np
from gymnasium import spaces

from cgp_gym.evaluation.policies import Actor, Policy, as_policy, check_actions
from cgp_gym.evaluation.vec_wrappers import Viewing, wrappers_to_redo
from cgp_gym.wrappers.stack import Env


class Teacher:
    def __init__(self, given: Any, env: Env) -> None:
        is_policy = isinstance(given, type) or hasattr(given, "predict") or hasattr(given, "act")
        if not is_policy and not callable(given):
            raise ValueError(
                "The teacher must have a predict method, or reset() and act(observation), or be a function "
                f"from an observation to an action, but got {given!r:.80}."
            )
        policy = as_policy(given) if is_policy else _Calling(given)
        check_actions(policy, env.action_space)
        self._policy: Policy = Viewing(policy, wrappers_to_redo(policy, env, []))
        self._space = env.action_space

    def for_episode(self) -> Callable[[Any], Any]:
        actor = Actor(self._policy)
        # A teacher may scale the observation in place, and it may be the environment's own state.
        return lambda observation: self._checked(actor(deepcopy(observation)))

    def _checked(self, action: Any) -> Any:
        """An action past a Box's bounds is clipped, as Stable-Baselines3 does."""
        space = self._space
        try:
            numbers = np.asarray(action, float).reshape(space.shape or ())
        except (TypeError, ValueError):
            numbers = np.array(np.nan)
        if isinstance(space, spaces.Box) and np.isfinite(numbers).all():
            return numbers.clip(space.low, space.high).astype(space.dtype)
        whole = np.nan_to_num(numbers).clip(-1e9, 1e9).astype(np.int64).astype(space.dtype)
        if (whole == numbers).all() and whole in space:
            return whole if space.shape else int(whole)
        raise ValueError(
            f"The teacher gave {action!r:.80}, which is no action of {space}. A function must return the "
            "action alone, and predict a pair of the action and a state."
        )


class _Calling:
    def __init__(self, function: Callable[[Any], Any]) -> None:
        self._function = function

    def predict(self, observation: Any, state: Any, episode_start: Any, deterministic: bool) -> Any:
        action = self._function(observation)
        # What is no array of numbers gets its error later.
        return np.array(action, object) if isinstance(action, tuple) else action, None
