"""A network on the shared environment: as it trains, and as it is tested."""

from typing import Any, SupportsFloat

import gymnasium as gym
import numpy as np
from ale_py.env import AtariEnv

from cgp_gym.bench.agents.controls import Controls
from cgp_gym.bench.agents.views import view_of
from cgp_gym.wrappers.stack import Env


class Adapted(gym.Wrapper[Any, Any, Any, Any]):
    """Shows a view and, on Atari, each reward's sign. It takes no step and no random draw of its own."""

    def __init__(self, env: Env) -> None:
        super().__init__(env)
        self._view, self._controls = view_of(env), Controls(env.action_space)
        self._clips = isinstance(env.unwrapped, AtariEnv)
        self._sight: Any = None
        self.observation_space, self.action_space = self._view.space, self._controls.space

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, Any]:
        observation, info = self.env.reset(seed=seed, options=options)
        self._sight = self._view.see(observation, None)
        return self._sight, info

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, Any]:
        observation, reward, terminated, truncated, info = self.env.step(self._controls.action(action))
        self._sight = self._view.see(observation, self._sight)
        return self._sight, np.sign(float(reward)) if self._clips else reward, terminated, truncated, info


class AdaptedPolicy:
    """Lets a model that trained on `Adapted` play one bare environment. The state is its last sight.

    With a `seed` it plays as RL Zoo tests on Atari: DQN at its final ε, and PPO by drawing from its policy.
    Those draws come from a generator of its own, so that a test changes nothing in training.
    """

    def __init__(self, model: Any, env: Env, seed: int | None = None) -> None:
        self._model, self._view, self._controls = model, view_of(env), Controls(env.action_space)
        self._rng = None if seed is None else np.random.default_rng(seed)

    def predict(
        self, observation: Any, state: Any = None, episode_start: Any = None, deterministic: bool = True
    ) -> tuple[Any, Any]:
        sight = self._view.see(observation, None if np.any(episode_start) else state)
        normaliser = self._model.get_vec_normalize_env()
        scaled = sight if normaliser is None else normaliser.normalize_obs(sight)
        return self._controls.action(self._choice(scaled)), sight

    def _choice(self, sight: Any) -> Any:
        model, rng = self._model, self._rng
        if rng is not None and not hasattr(model, "exploration_final_eps"):
            policy = model.policy
            chances = policy.get_distribution(policy.obs_to_tensor(sight)[0]).distribution.probs[0].tolist()
            return rng.choice(len(chances), p=np.divide(chances, sum(chances)))
        if rng is not None and rng.random() < model.exploration_final_eps:
            return rng.integers(model.action_space.n)
        return model.predict(sight, deterministic=True)[0]
