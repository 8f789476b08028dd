"""Noticing changes to an Atari game that were made after its construction."""

import math
from collections.abc import Hashable

from ale_py.env import AtariEnv

from cgp_gym.envs.private import atari_actions, atari_setup, constructor_keywords

# The emulator's settings that no argument reaches, as a new one has them.
_STOCK = {
    "frame_skip": 1,
    "color_averaging": 0,
    "truncate_on_loss_of_life": 0,
    "max_num_frames": 0,
    "reward_min": -(2**31),
    "reward_max": 2**31 - 1,
    "paddle_min": -1,
    "paddle_max": -1,
}


def atari_alterations(env: AtariEnv) -> dict[str, Hashable]:
    """The settings and methods of `env` and its emulator that no longer agree with its arguments."""
    arguments, ale = constructor_keywords(env), env.ale
    full_set = arguments.get("full_action_space") or env.continuous
    sticky, cap = "repeat_action_probability", "max_num_frames_per_episode"
    now_and_then = {
        **{name: (value, arguments.get(name, value)) for name, value in atari_setup(env).items()},
        **{name: (ale.getInt(name), value) for name, value in _STOCK.items()},
        cap: (ale.getInt(cap), arguments.get(cap) or 0),
        "action set": (
            tuple(atari_actions(env)),
            tuple(ale.getLegalActionSet() if full_set else ale.getMinimalActionSet()),
        ),
    }
    changed: dict[str, Hashable] = {name: now for name, (now, then) in now_and_then.items() if now != then}
    if not math.isclose(ale.getFloat(sticky), arguments.get(sticky, ale.getFloat(sticky)), abs_tol=1e-6):
        changed[sticky] = ale.getFloat(sticky)
    return changed | {name: id(vars(env)[name]) for name in replaced_methods(env)}


def replaced_methods(layer: object) -> list[str]:
    return [
        name
        for name, value in vars(layer).items()
        if callable(value) and callable(getattr(type(layer), name, 0))
    ]
