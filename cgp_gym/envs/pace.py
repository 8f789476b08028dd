"""How many frames a step takes, and how many steps an episode can."""

import math

from ale_py.env import AtariEnv
from gymnasium.wrappers import TimeLimit

from cgp_gym.envs.atari import NoisyAtariEnv
from cgp_gym.envs.private import frame_skip, time_limit
from cgp_gym.wrappers import EpsilonGreedy, EpsilonRepeat
from cgp_gym.wrappers.stack import Env, layers


def skip_range(layer: Env) -> tuple[int, int]:
    """The fewest and the most inner steps that this layer's frame skip takes for one of its own."""
    skip = frame_skip(layer)
    return (skip[0], skip[1] - 1) if isinstance(skip, tuple) else (skip, skip)


def frames_per_step(env: Env) -> float:
    """The expected number of emulator frames, or of innermost steps, in one step of `env`."""
    frames = 1.0
    for layer in layers(env):
        frames *= sum(skip_range(layer)) / 2
        if isinstance(layer, NoisyAtariEnv):
            frames *= 1 + layer.noise.epsilon_repeat
        elif isinstance(layer, EpsilonRepeat) or (
            isinstance(layer, EpsilonGreedy) and layer.mode == "insert"
        ):
            frames *= 1 + layer.epsilon
    return frames


def step_limit(env: Env) -> int | None:
    """An upper bound on the steps in an episode, if any layer declares one."""
    limit = None
    for layer in reversed(list(layers(env))):
        if isinstance(layer, AtariEnv):
            limit = layer.ale.getInt("max_num_frames_per_episode") or None
        elif isinstance(layer, TimeLimit):
            limit = min(limit or time_limit(layer), time_limit(layer))
        if limit is not None:
            limit = math.ceil(limit / skip_range(layer)[0])
    return limit
