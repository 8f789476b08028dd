"""Random NOOP starts."""

from typing import Any

import gymnasium as gym

from cgp_gym.basics.checks import whole

from .execution import copy_of
from .stack import Env, Step, find_noop
from .streams import own_generator


class NoopStarts(gym.Wrapper[Any, Any, Any, Any], gym.utils.RecordConstructorArgs):
    """Each reset plays from `noop_min` to `noop_max` NOOPs, and reports how many as `info["noops"]`.

    Reward earned meanwhile is added to the first step, so the return is still the game's score. If the
    episode ends during the NOOPs, the first step reports that end and plays nothing.

    Args:
        env: Any Gymnasium environment.
        noop_max, noop_min: The most and the fewest steps of `env`. The reset's seed picks a number between.
        noop_action: The action that does nothing. An Atari game names its own, and others need it given.

    >>> env = NoopStarts(gym.make("MountainCar-v0"), 3, noop_min=3, noop_action=1)
    >>> env.reset(seed=0)[1]["noops"], env.step(2)[1]
    (3, -4.0)
    """

    def __init__(self, env: Env, noop_max: int, noop_min: int = 0, noop_action: Any = None) -> None:
        self.noop_min = whole("noop_min", noop_min, 0)
        self.noop_max = whole("noop_max", noop_max, self.noop_min)
        gym.utils.RecordConstructorArgs.__init__(
            self, noop_max=self.noop_max, noop_min=self.noop_min, noop_action=noop_action
        )
        gym.Wrapper.__init__(self, env)
        self.noop_action = find_noop(env) if noop_action is None else copy_of(noop_action)
        if self.noop_action is None:
            raise ValueError(
                "NOOP starts need an action that does nothing, and this environment names no NOOP. "
                "Say which it is: NoopStarts(env, noop_max, noop_action=...)."
            )
        if not env.action_space.contains(self.noop_action):
            raise ValueError(f"noop_action must be in {env.action_space}; got {noop_action!r}.")
        self._generator = own_generator("NoopStarts", env, None)
        self._owed_reward = 0.0
        self._early_end: Step | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        observation, reset_info = self.env.reset(seed=seed, options=options)
        if seed is not None:
            self._generator = own_generator("NoopStarts", self.env, seed)
        self._owed_reward, self._early_end = 0.0, None
        wanted = self._generator.integers(self.noop_min, self.noop_max, endpoint=True)
        played = 0
        info: dict[str, Any] = {}
        while played < wanted and self._early_end is None:
            observation, reward, terminated, truncated, info = self.env.step(copy_of(self.noop_action))
            played += 1
            self._owed_reward += float(reward)
            if terminated or truncated:
                self._early_end = observation, 0.0, terminated, truncated, {**info, "executed_actions": ()}
        reset_info = {**reset_info, **info, "noops": played}
        reset_info.pop("executed_actions", None)
        return observation, reset_info

    def step(self, action: Any) -> Step:
        step = self._early_end or self.env.step(action)
        self._early_end = None
        if self._owed_reward:
            step = (step[0], float(step[1]) + self._owed_reward, *step[2:])
            self._owed_reward = 0.0
        return step
