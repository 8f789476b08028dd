"""Steps that record which actions really ran."""

from copy import deepcopy
from typing import Any

import numpy as np

from .stack import Env, Step


def copy_of(action: Any) -> Any:
    """The action, safe from whoever changes the original in place, however deeply it is nested."""
    if isinstance(action, (int, np.integer)):
        return action
    return action.copy() if type(action) is np.ndarray and not action.dtype.hasobject else deepcopy(action)


def execute(env: Env, action: Any) -> Step:
    """Step once. A report from a wrapper further in is nearer the truth, so it stands.

    The environment and the report each get their own copy, so `action` can be played again.
    """
    sent = action
    # This runs on every Atari frame, where a call would be felt.
    if type(action) is not int:
        sent, action = copy_of(action), copy_of(action)
    observation, reward, terminated, truncated, info = env.step(sent)
    return observation, reward, terminated, truncated, {"executed_actions": (action,), **info}


def follow_with(first: Step, env: Env, action: Any) -> Step:
    """Extend the step `first` by one more, unless it ended the episode."""
    _, first_reward, terminated, truncated, first_info = first
    if terminated or truncated:
        return first
    observation, reward, terminated, truncated, info = execute(env, action)
    info["executed_actions"] = first_info["executed_actions"] + info["executed_actions"]
    return observation, float(first_reward) + float(reward), terminated, truncated, info
