"""A short, fixed stretch of random play, which shows how an environment behaves and what playing changes."""

import copy
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from cgp_gym.envs.recorders import unrecorded
from cgp_gym.envs.resets import new_game
from cgp_gym.envs.streams import episode_streams
from cgp_gym.wrappers.stack import Env

# Odd, as all seeds are that `evaluate` never plays.
PROBE_SEED = 1


def checksum(value: Any, start: int = 0) -> int:
    """Of the numbers and text in an observation. Other objects do not count, as they may show an address."""
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        return zlib.crc32(value.tobytes(), start)
    if isinstance(value, Mapping):
        value = [value[key] for key in sorted(value, key=str)]
    if isinstance(value, tuple | list):
        for member in value:
            start = checksum(member, start)
        return start
    return checksum(np.asarray(value), start) if np.isscalar(value) else start


def behaviour(env: Env, steps: int = 200) -> str:
    """A checksum of `steps` random steps. It is equal for equal environments on one kind of machine."""
    actions, total, seed = copy.deepcopy(env.action_space), 0, PROBE_SEED
    actions.seed(seed)
    with unrecorded(env):
        while steps:
            with episode_streams(env, seed):
                total, ended = checksum(new_game(env, seed), total), False
                while steps and not ended:
                    observation, reward, terminated, truncated, _ = env.step(actions.sample())
                    ended, steps = bool(terminated or truncated), steps - 1
                    total = checksum((observation, np.asarray(reward, float), ended), total)
            seed += 2
    return f"{total:08x}"
