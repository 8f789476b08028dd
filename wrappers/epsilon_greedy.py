"""ε-greedy noise (Hausknecht and Stone, 2015)."""

from copy import deepcopy
from typing import Any, Literal

import gymnasium as gym

from cgp_gym.basics.checks import share

from .execution import execute, follow_with
from .stack import Env, Step
from .streams import Coin, own_generator


class EpsilonGreedy(gym.Wrapper[Any, Any, Any, Any], gym.utils.RecordConstructorArgs):
    """With probability `epsilon`, a uniformly random action replaces the requested one.

    Args:
        env: Any Gymnasium environment.
        epsilon: From 0 to 1, for each step. The reset's seed fixes the draws and the random actions.
        mode: With "insert" the random action follows the requested one instead, and their rewards add up.

    `info["executed_actions"]` holds the one or two actions that ran:

    >>> env = EpsilonGreedy(gym.make("CartPole-v1"), 1.0, mode="insert")
    >>> _ = env.reset(seed=0)
    >>> len(env.step(1)[4]["executed_actions"])
    2
    """

    def __init__(self, env: Env, epsilon: float, mode: Literal["overwrite", "insert"] = "overwrite") -> None:
        if mode not in ("overwrite", "insert"):
            raise ValueError(f"mode must be 'overwrite' or 'insert'; got {mode!r}.")
        self.epsilon = share("epsilon", epsilon)
        self.mode = mode
        gym.utils.RecordConstructorArgs.__init__(self, epsilon=self.epsilon, mode=mode)
        gym.Wrapper.__init__(self, env)
        # Sampling from the environment's own space would disturb an agent that explores with it.
        self._random_actions = deepcopy(env.action_space)
        self._seed_stream(None)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        start = self.env.reset(seed=seed, options=options)
        if seed is not None:
            self._seed_stream(seed)
        return start

    def step(self, action: Any) -> Step:
        if not self._coin.flip():
            return execute(self.env, action)
        random_action = self._random_actions.sample()
        if self.mode == "overwrite":
            return execute(self.env, random_action)
        return follow_with(execute(self.env, action), self.env, random_action)

    def _seed_stream(self, seed: int | None) -> None:
        generator = own_generator("EpsilonGreedy", self.env, seed)
        self._random_actions.seed(int(generator.integers(2**63)))
        self._coin = Coin(self.epsilon, generator)
