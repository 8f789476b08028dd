"""ε-repeat (Hausknecht and Stone, 2015)."""

from typing import Any

import gymnasium as gym

from cgp_gym.basics.checks import share

from .execution import execute, follow_with
from .stack import Env, Step
from .streams import Coin, own_generator


class EpsilonRepeat(gym.Wrapper[Any, Any, Any, Any], gym.utils.RecordConstructorArgs):
    """With probability `epsilon`, the requested action runs for one extra step.

    The two rewards add up. It never chains, and never steps past the end of an episode.

    Args:
        env: Any Gymnasium environment.
        epsilon: From 0 to 1, for each step. The reset's seed fixes the draws.

    `info["executed_actions"]` holds the one or two actions that ran:

    >>> env = EpsilonRepeat(gym.make("CartPole-v1"), 1.0)
    >>> _ = env.reset(seed=0)
    >>> _, reward, _, _, info = env.step(1)
    >>> reward, info["executed_actions"]
    (2.0, (1, 1))
    """

    def __init__(self, env: Env, epsilon: float) -> None:
        self.epsilon = share("epsilon", epsilon)
        gym.utils.RecordConstructorArgs.__init__(self, epsilon=self.epsilon)
        gym.Wrapper.__init__(self, env)
        self._seed_stream(None)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        start = self.env.reset(seed=seed, options=options)
        if seed is not None:
            self._seed_stream(seed)
        return start

    def step(self, action: Any) -> Step:
        step = execute(self.env, action)
        return follow_with(step, self.env, action) if self._coin.flip() else step

    def _seed_stream(self, seed: int | None) -> None:
        self._coin = Coin(self.epsilon, own_generator("EpsilonRepeat", self.env, seed))
