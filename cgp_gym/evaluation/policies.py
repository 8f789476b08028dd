"""Playing anything that has Stable-Baselines3's `predict`."""

import warnings
from collections import Counter
from typing import Any, Protocol

import numpy as np
from gymnasium import ObservationWrapper
from gymnasium.spaces import Space

from cgp_gym.envs.spaces import SpaceRecord
from cgp_gym.wrappers.stack import Env, layers


class Policy(Protocol):
    """Anything with Stable-Baselines3's `predict`."""

    def predict(
        self, observation: Any, state: Any, episode_start: Any, deterministic: bool
    ) -> tuple[Any, Any]: ...


class Relay:
    """A policy in front of another, which still shows what `fitted` asks of that one."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self.action_space = getattr(policy, "action_space", None)
        self.get_vec_normalize_env = getattr(policy, "get_vec_normalize_env", None)

    def predict(self, observation: Any, state: Any, episode_start: Any, deterministic: bool) -> Any:
        return self._policy.predict(
            observation, state=state, episode_start=episode_start, deterministic=deterministic
        )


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


def fitted(policy: Policy, env: Env) -> Policy:
    """The policy as it must play this environment for its score to be its own."""
    _check_actions(getattr(policy, "action_space", None), env.action_space)
    find = getattr(policy, "get_vec_normalize_env", None)
    normaliser = find() if find else None
    if normaliser is None or not normaliser.norm_obs:
        return policy
    if added := _added_since_training(env, normaliser):
        warnings.warn(
            f"The model trained under VecNormalize, and {added[0]} is taken to do that scaling. If it does "
            "not, add TransformObservation(env, vec_normalize.normalize_obs, None), below any frame stack.",
            stacklevel=3,
        )
        return policy
    return _Normalised(policy, normaliser)


def _added_since_training(env: Env, normaliser: Any) -> list[str]:
    """The observation wrappers that the normaliser never had below it."""
    now = Counter(type(layer).__name__ for layer in layers(env) if isinstance(layer, ObservationWrapper))
    if not now or getattr(normaliser.unwrapped, "closed", False):
        return list(now)
    # The environment may live in another process, and its text names every layer.
    [stack] = normaliser.env_method("__str__", indices=0)
    return list(now - Counter(stack.split("<")))


class _Normalised(Relay):
    def __init__(self, policy: Policy, normaliser: Any) -> None:
        super().__init__(policy)
        self._normaliser = normaliser

    def predict(self, observation: Any, state: Any, episode_start: Any, deterministic: bool) -> Any:
        scaled = self._normaliser.normalize_obs(observation)
        return super().predict(scaled, state, episode_start, deterministic)


def _check_actions(own: object, offered: Space[Any]) -> None:
    """A larger action set takes every action without complaint, and may give each another meaning."""
    if isinstance(own, Space) and not SpaceRecord.of(own).matches(SpaceRecord.of(offered)):
        raise ValueError(
            f"The policy's action space is {own} and the environment's is {offered}, so its actions may mean "
            "something else here. Build the environment as it was for training."
        )
