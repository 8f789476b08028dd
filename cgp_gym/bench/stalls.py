"""Noticing a policy that plays Atari to the episode cap without scoring."""

from typing import Any

import gymnasium as gym

from cgp_gym.wrappers.stack import Env

_IDLE_SHARE = 0.25


class StallCounter(gym.Wrapper[Any, Any, Any, Any]):
    """Counts the episodes that reach the cap with no reward in their last quarter."""

    def __init__(self, env: Env) -> None:
        super().__init__(env)
        self.stalled = self._steps = self._idle = 0

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, Any]:
        self._steps = self._idle = 0
        return self.env.reset(seed=seed, options=options)

    def step(self, action: Any) -> Any:
        _, reward, terminated, truncated, _ = result = self.env.step(action)
        self._steps += 1
        self._idle = 0 if reward else self._idle + 1
        self.stalled += bool(truncated and not terminated and self._idle >= _IDLE_SHARE * self._steps)
        return result
