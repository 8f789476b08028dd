"""Sticky actions (Machado et al., 2018)."""

from typing import Any

import gymnasium as gym
import numpy as np

from cgp_gym.basics.checks import share

from .execution import copy_of, execute
from .stack import Env, Step, doubled_stickiness, find_noop, sticky_layers
from .streams import BLOCK


class StickyActions(gym.Wrapper[Any, Any, Any, Any], gym.utils.RecordConstructorArgs):
    """With `probability`, the previously executed action runs in place of the requested one.

    This can chain. After a reset the previous action is NOOP; where there is none, the first action
    always goes through. The random stream is the one that ALE derives from the same seed, so over an
    Atari game without frame skip this plays ALE's own sticky episodes.

    Args:
        env: Any Gymnasium environment whose actions do not stick already. ALE's v5 ids do, so build
            them with `repeat_action_probability=0`, or use `make_env(id, noise=Noise(sticky=...))`.
        probability: From 0 to 1, for each step of `env`. Machado et al. use 0.25 for each frame.

    `info["executed_actions"]` holds the action that ran:

    >>> env = StickyActions(gym.make("CartPole-v1"), 1.0)
    >>> _ = env.reset(seed=0)
    >>> [env.step(action)[4]["executed_actions"] for action in (1, 0)]
    [(1,), (1,)]
    """

    def __init__(self, env: Env, probability: float) -> None:
        self.probability = share("probability", probability)
        gym.utils.RecordConstructorArgs.__init__(self, probability=self.probability)
        gym.Wrapper.__init__(self, env)
        if self.probability and (below := sticky_layers(env)):
            raise doubled_stickiness([f"StickyActions ({self.probability:g})", *below])
        self._noop = find_noop(env)
        self._previous: Any = self._noop
        self._twister = np.random.RandomState()
        self._sticks: list[bool] = []

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        start = self.env.reset(seed=seed, options=options)
        if seed is not None:
            self._twister.seed(int(np.random.SeedSequence(seed).generate_state(2)[1]))
            self._sticks = []
        self._previous = self._noop
        return start

    def step(self, action: Any) -> Step:
        if not self._sticks:
            self._sticks = self._draw_block()
        if not self._sticks.pop() or self._previous is None:
            # The caller may reuse an array for its next action.
            self._previous = action if type(action) is int else copy_of(action)
        return execute(self.env, self._previous)

    def _draw_block(self) -> list[bool]:
        # ALE draws for two players each frame, and holds the probability as a 32-bit float.
        draws = self._twister.randint(2**32, size=2 * BLOCK, dtype=np.uint32)[::2] / 2**32
        sticks: list[bool] = (draws < float(np.float32(self.probability)))[::-1].tolist()
        return sticks
