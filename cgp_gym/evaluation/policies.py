"""Playing anything that has Stable-Baselines3's `predict`, or an exported program's `act`."""

from typing import Any, Protocol

import numpy as np
from gymnasium.spaces import Space

from cgp_gym.envs.spaces import SpaceRecord


class Policy(Protocol):
    """Anything with Stable-Baselines3's `predict`."""

    def predict(
        self, observation: Any, state: Any, episode_start: Any, deterministic: bool
    ) -> tuple[Any, Any]: ...


class ActingPolicy(Protocol):
    """Anything with the two methods of the `Policy` that `agent.to_python()` defines."""

    def reset(self) -> None: ...

    def act(self, observation: Any) -> Any: ...


def as_policy(given: Any) -> Policy:
    """Either kind of policy, as one with `predict`."""
    if isinstance(given, type):
        raise ValueError(f"The policy is the class {given.__name__}. Pass an instance: {given.__name__}().")
    if callable(getattr(given, "predict", None)):
        policy: Policy = given
        return policy
    if callable(getattr(given, "reset", None)) and callable(getattr(given, "act", None)):
        return _PredictByActing(given)
    raise ValueError(
        "The first argument must be a policy with a predict method, or with reset() and act(observation), "
        f"but got {given!r:.80}."
    )


class _PredictByActing:
    def __init__(self, policy: ActingPolicy) -> None:
        self._policy = policy
        self.action_space = getattr(policy, "action_space", None)

    def predict(self, observation: Any, state: Any, episode_start: Any, deterministic: bool) -> Any:
        if np.any(episode_start):
            self._policy.reset()
        return self._policy.act(observation), None


class Relay:
    """A policy in front of another. `model_behind` finds that one."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy

    def predict(self, observation: Any, state: Any, episode_start: Any, deterministic: bool) -> Any:
        return self._policy.predict(
            observation, state=state, episode_start=episode_start, deterministic=deterministic
        )


def model_behind(policy: Policy) -> Any:
    while isinstance(policy, Relay):
        policy = policy._policy
    return policy


class Actor:
    """Plays a policy through one episode, handing its state back to it."""

    def __init__(self, policy: Policy) -> None:
        self._policy, self._state = policy, None
        self.actions: list[Any] = []

    def __call__(self, observation: Any) -> Any:
        start = np.array([not self.actions])
        action, self._state = self._policy.predict(
            observation, state=self._state, episode_start=start, deterministic=True
        )
        self.actions.append(np.array(action))
        # SB3 gives a discrete action as an array without axes, which some environments cannot hash.
        return action[()] if isinstance(action, np.ndarray) else action


def check_actions(policy: Policy, offered: Space[Any]) -> None:
    """A larger action set takes every action without complaint, and may give each another meaning."""
    own = getattr(model_behind(policy), "action_space", None)
    if isinstance(own, Space) and not SpaceRecord.of(own).matches(SpaceRecord.of(offered)):
        raise ValueError(
            f"The policy's action space is {own} and the environment's is {offered}, so its actions may mean "
            "something else here. Build the environment as it was for training."
        )
