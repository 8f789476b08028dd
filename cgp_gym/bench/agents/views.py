"""What a network sees of the shared environment. Training and testing use the same `View.see`."""

from typing import Any, SupportsFloat

import gymnasium as gym
import numpy as np
from ale_py.env import AtariEnv
from gymnasium.spaces import Box, Dict, Space, Tuple, flatten, flatten_space

from cgp_gym.wrappers.stack import Env

_SIDE, _STACK = 84, 4
_SMALLEST_SCREEN = 36


class View:
    """The observation as it is."""

    def __init__(self, env: Env) -> None:
        self.space: Space[Any] = env.observation_space
        self.description = shown_by(env)
        self.network = "MultiInputPolicy" if isinstance(self.space, Dict) else "MlpPolicy"

    def see(self, observation: Any, last_sight: Any) -> Any:
        """`last_sight` is what this returned a step ago, or None at an episode's start."""
        return observation


class FlatView(View):
    """For tuples, which Stable-Baselines3 does not take."""

    def __init__(self, env: Env) -> None:
        super().__init__(env)
        self._nested, self.space = self.space, flatten_space(self.space)
        self.description += ", flattened"

    def see(self, observation: Any, last_sight: Any) -> Any:
        return flatten(self._nested, observation)


class RamView(View):
    def __init__(self, env: Env) -> None:
        super().__init__(env)
        self.space = Box(0, 1, self.space.shape, np.float32)
        self.description += ", scaled to the unit range"

    def see(self, observation: Any, last_sight: Any) -> Any:
        return observation.astype(np.float32) / 255


class ScreenView(View):
    def __init__(self, env: Env) -> None:
        super().__init__(env)
        self.space, self.network = Box(0, 255, (_STACK, _SIDE, _SIDE), np.uint8), "CnnPolicy"
        self.description += f", as the last {_STACK} grey frames at {_SIDE}×{_SIDE}"

    def see(self, observation: Any, last_sight: Any) -> Any:
        import cv2

        grey = cv2.cvtColor(observation, cv2.COLOR_RGB2GRAY) if observation.ndim == 3 else observation
        sight = np.zeros((_STACK, _SIDE, _SIDE), np.uint8)
        if last_sight is not None:
            sight[:-1] = last_sight[1:]
        sight[-1] = cv2.resize(grey, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
        return sight


class Viewed(gym.Wrapper[Any, Any, Any, Any]):
    """Shows a view and, on Atari, each reward's sign. It takes no step and no random draw of its own."""

    def __init__(self, env: Env) -> None:
        super().__init__(env)
        self._view, self._clips = view_of(env), isinstance(env.unwrapped, AtariEnv)
        self._sight: Any = None
        self.observation_space = self._view.space

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, Any]:
        observation, info = self.env.reset(seed=seed, options=options)
        self._sight = self._view.see(observation, None)
        return self._sight, info

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, Any]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        self._sight = self._view.see(observation, self._sight)
        return self._sight, np.sign(float(reward)) if self._clips else reward, terminated, truncated, info


class ViewingPolicy:
    """Lets a model that trained on `Viewed` play one bare environment. The state is its last sight."""

    def __init__(self, model: Any, view: View) -> None:
        self._model, self._view = model, view

    def predict(
        self, observation: Any, state: Any = None, episode_start: Any = None, deterministic: bool = True
    ) -> tuple[Any, Any]:
        sight = self._view.see(observation, None if np.any(episode_start) else state)
        normaliser = self._model.get_vec_normalize_env()
        scaled = sight if normaliser is None else normaliser.normalize_obs(sight)
        return self._model.predict(scaled, deterministic=deterministic)[0], sight


def view_of(env: Env) -> View:
    if _shows_screen(env):
        return ScreenView(env)
    if isinstance(env.observation_space, Tuple):
        return FlatView(env)
    return RamView(env) if isinstance(env.unwrapped, AtariEnv) else View(env)


def shown_by(env: Env) -> str:
    space = env.observation_space
    if not isinstance(space, Box):
        return f"the observation, {space}"
    if _shows_screen(env):
        return f"the {space.shape[0]}×{space.shape[1]} {'RGB' if len(space.shape) == 3 else 'grey'} screen"
    if isinstance(env.unwrapped, AtariEnv):
        return "the console's RAM"
    return f"the observation's {space.low.size} numbers"


def _shows_screen(env: Env) -> bool:
    space = env.observation_space
    if not isinstance(space, Box) or space.dtype != np.uint8 or len(space.shape) < 2:
        return False
    return min(space.shape[:2]) >= _SMALLEST_SCREEN and space.shape[2:] in ((), (3,))
