"""Every private attribute of ALE, Gymnasium and SB3 that we rely on, each with a test of its meaning."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from ale_py import Action
from ale_py.env import AtariEnv
from gymnasium.spaces import Space
from gymnasium.utils import EzPickle
from gymnasium.wrappers import TimeLimit

from cgp_gym.wrappers.stack import Env, known_setting

# The attributes in which an environment notes its arguments and its generator.
BOOKKEEPING = ("_ezpickle_args", "_ezpickle_kwargs", "_np_random", "_np_random_seed", "_saved_kwargs")
_SKIP_ATTRIBUTES = {
    "AtariEnv": "_frameskip",
    "AtariPreprocessing": "frame_skip",
    "MaxAndSkipEnv": "_skip",
    "MaxAndSkipObservation": "_skip",
    "RepeatAction": "num_repeats",
}


def constructor_keywords(env: EzPickle) -> dict[str, Any]:
    return env._ezpickle_kwargs


def atari_setup(env: AtariEnv) -> dict[str, Any]:
    """What the game now uses, under the names of the constructor's arguments."""
    return {
        "game": env._game,
        "mode": env._game_mode,
        "difficulty": env._game_difficulty,
        "obs_type": env._obs_type,
        "frameskip": env._frameskip,
    }


def atari_frame_skip(env: AtariEnv) -> int | tuple[int, int]:
    return env._frameskip


def atari_actions(env: AtariEnv) -> list[Action]:
    return env._action_set


def atari_observation(env: AtariEnv) -> Any:
    return env._get_obs()


def atari_info(env: AtariEnv) -> Any:
    return env._get_info()


def frame_skip(layer: Env) -> int | tuple[int, int]:
    """The inner steps that this one layer takes for each of its own."""
    return known_setting(layer, _SKIP_ATTRIBUTES) or 1


def time_limit(wrapper: TimeLimit[Any, Any]) -> int:
    return wrapper._max_episode_steps


def generator_if_any(env: Env) -> np.random.Generator | None:
    """The environment's generator. Reading `np_random` would make one."""
    return env.unwrapped._np_random


def swap_generators(spaces: Iterable[Space[Any]], generators: Iterable[Any]) -> list[Any]:
    """Gives each space its generator, and returns those that they had, which are None before any draw."""
    earlier = []
    for space, generator in zip(spaces, generators, strict=False):
        earlier.append(vars(space).get("_np_random"))
        space._np_random = generator
    return earlier
