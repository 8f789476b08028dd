"""Test scores: any policy, on seeded episodes that learning never plays."""

import warnings
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from gymnasium.spaces import Space

from cgp_gym.checks import whole
from cgp_gym.envs import EnvLike, EnvSettings, EnvSource
from cgp_gym.rollout.episode import DEFAULT_STEP_CAP, play
from cgp_gym.seeds import test_seeds
from cgp_gym.spaces import SpaceRecord


class Policy(Protocol):
    """Anything with Stable-Baselines3's `predict`."""

    def predict(
        self, observation: Any, state: Any, episode_start: Any, deterministic: bool
    ) -> tuple[Any, Any]: ...


class IdenticalEpisodesWarning(UserWarning):
    """Every test episode was the same, so together they show no more than one does."""


@dataclass(frozen=True)
class Evaluation:
    """The result of `evaluate`. `identical` says that all episodes had the same actions and rewards."""

    returns: list[float]
    lengths: list[int]
    seeds: list[int]
    identical: bool
    env: EnvSettings

    @property
    def mean(self) -> float:
        return float(np.mean(self.returns))

    @property
    def std(self) -> float:
        """The standard deviation of the returns, divided by n as in SB3's `evaluate_policy`."""
        return float(np.std(self.returns))

    def __str__(self) -> str:
        if len(self.returns) == 1:
            return f"{self.mean:.1f} over 1 episode"
        note = " (all identical, so they count as one)" if self.identical else ""
        return f"{self.mean:.1f} ± {self.std:.1f} over {len(self.returns)} episodes{note}"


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


def evaluate(policy: Policy, env: EnvLike, *, episodes: int = 20, seed: int = 0) -> Evaluation:
    """Plays whole episodes with `deterministic=True`. One seed gives every policy the same episodes."""
    seeds = test_seeds(whole("seed", seed, 0), whole("episodes", episodes, 1, 1_000_000))
    if not callable(getattr(policy, "predict", None)):
        raise ValueError(f"evaluate needs a policy with a predict method first, but got {policy!r:.80}.")
    source = EnvSource(env)
    returns, lengths, courses, capped = [], [], set(), False
    try:
        _check_actions(getattr(policy, "action_space", None), source.env.action_space)
        for episode_seed in seeds:
            actor = Actor(policy)
            outcome = play(source.env, actor, episode_seed, source.step_limit or DEFAULT_STEP_CAP)
            returns.append(outcome.score)
            lengths.append(outcome.steps)
            courses.add(hash((outcome.rewards.tobytes(), np.array(actor.actions).tobytes())))
            capped |= outcome.ending == "capped"
    finally:
        source.close()
    if capped:
        warn_of_cap()
    identical = len(seeds) > 1 and len(courses) == 1
    if identical:
        warnings.warn(
            f"All {len(seeds)} episodes were identical, so they show no more than one does. If the "
            "environment is deterministic, add noise, as in make_env(id, noise=Noise(sticky=0.25)).",
            IdenticalEpisodesWarning,
            stacklevel=2,
        )
    return Evaluation(returns, lengths, seeds, identical, source.settings)


def _check_actions(own: object, offered: Space[Any]) -> None:
    """A larger action set takes every action without complaint, and may give each another meaning."""
    if isinstance(own, Space) and not SpaceRecord.of(own).matches(SpaceRecord.of(offered)):
        raise ValueError(
            f"The policy's action space is {own} and the environment's is {offered}, so its actions may mean "
            "something else here. Build the environment as it was for training."
        )


def warn_of_cap() -> None:
    warnings.warn(
        f"The environment declares no limit, and an episode was stopped at {DEFAULT_STEP_CAP:,} steps. "
        "Set the limit that you want with gymnasium.wrappers.TimeLimit.",
        stacklevel=3,
    )
