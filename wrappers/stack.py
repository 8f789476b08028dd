"""What a stack of wrappers already does, read without stepping it."""

from collections.abc import Iterator, Mapping
from enum import Enum, EnumMeta
from typing import Any, SupportsFloat, TypeAlias

import gymnasium as gym

Env: TypeAlias = gym.Env[Any, Any]
Wrapper: TypeAlias = gym.Wrapper[Any, Any, Any, Any]
Step: TypeAlias = tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]

# Ours, Gymnasium's and SB3's, by class name so that none has to be imported.
_STICKY_ATTRIBUTES = {
    "StickyActions": "probability",
    "StickyAction": "repeat_action_probability",
    "StickyActionEnv": "action_repeat_probability",
}


def layers(env: Env) -> Iterator[Env]:
    """Yield each wrapper from the outside in, and last the environment itself."""
    while isinstance(env, gym.Wrapper):
        yield env
        env = env.env
    yield env


def class_names(layer: object) -> list[str]:
    """The names of the object's class and of its bases."""
    return [cls.__name__ for cls in type(layer).__mro__]


def known_setting(layer: Env, attributes: Mapping[str, str]) -> Any:
    """Read the attribute that `attributes` lists for this layer's class, if it lists one."""
    for name in class_names(layer):
        if name in attributes:
            return getattr(layer, attributes[name], None)
    return None


def sticky_layers(env: Env) -> list[str]:
    """Describe each layer that makes actions stick."""
    found = []
    for layer in layers(env):
        probability = known_setting(layer, _STICKY_ATTRIBUTES)
        if "AtariEnv" in class_names(layer):
            probability = layer.get_wrapper_attr("ale").getFloat("repeat_action_probability")
        if probability:
            found.append(f"{type(layer).__name__} ({probability:g})")
    return found


def doubled_stickiness(sources: list[str]) -> ValueError:
    """The error for a stack with more than one source of stickiness."""
    return ValueError(
        f"Sticky actions would be doubled: {' over '.join(sources)}. Keep only one. An Atari game's own "
        "stickiness is set by make_env(id, noise=Noise(sticky=p)), and turned off by "
        "gym.make(id, repeat_action_probability=0)."
    )


def action_meanings(env: Env) -> tuple[str, ...] | None:
    """The names of the actions that `env` takes, or None if it has none or a wrapper remaps them."""
    if not isinstance(env.action_space, gym.spaces.Discrete) or env.action_space.start != 0:
        return None
    for layer in layers(env):
        if layer.action_space != env.action_space:
            return None
        if hasattr(layer, "get_action_meanings"):
            meanings = tuple(layer.get_action_meanings())
            return meanings if len(meanings) == env.action_space.n else None
        if isinstance(actions := getattr(layer, "actions", None), EnumMeta):
            # In capitals, names such as LEFT would be taken for a joystick's.
            names = {action.value: action.name.lower() for action in list[Enum](actions)}
            numbers = range(env.action_space.n)
            return tuple(names[k] for k in numbers) if all(k in names for k in numbers) else None
        if isinstance(layer, gym.ActionWrapper):
            return None
    return None


def find_noop(env: Env) -> int | None:
    """The action named NOOP, which is not action 0 in every game."""
    meanings = action_meanings(env) or ()
    return meanings.index("NOOP") if "NOOP" in meanings else None
