"""Environments on which a search would silently go wrong."""

from typing import Any

import gymnasium as gym

from cgp_gym.envs.contract import old_gym_error
from cgp_gym.envs.pace import skip_range
from cgp_gym.wrappers.stack import Env, class_names, doubled_stickiness, layers, sticky_layers


def single_env(given: Any) -> Env:
    """The Gymnasium environment that `given` is, or that it holds as its only member."""
    if isinstance(given, gym.Env):
        return given
    if not hasattr(given, "num_envs"):
        if hasattr(given, "step") and hasattr(given, "reset"):
            raise old_gym_error(f"{type(given).__name__} does not derive from gymnasium.Env")
        raise ValueError(
            "Expected a Gymnasium environment, an id such as 'ALE/Boxing-v5', or a function that makes an "
            f"environment; got {given!r}."
        )
    inner = given
    while inner is not None:
        if "VecNormalize" in class_names(inner):
            raise _running_normaliser(
                "VecNormalize",
                " To score a model that trained under it, pass it straight to evaluate.",
            )
        inner = vars(inner).get("venv")
    name = type(given).__name__
    if given.num_envs != 1:
        raise ValueError(
            f"{name} holds {given.num_envs} environments, but a program plays one. "
            "Pass a single environment, and use n_workers to play in parallel."
        )
    if "envs" not in vars(given):
        raise ValueError(
            f"The environment cannot be taken out of {name} without losing what that adds. Pass the "
            "Gymnasium environment itself, with Gymnasium wrappers (FrameStackObservation for VecFrameStack)."
        )
    return single_env(given.envs[0])


def check_stack(env: Env, uses_rewards: bool = True) -> None:
    """Raise if the wrappers make episodes depend on each other, or double a noise or a skip."""
    for layer in layers(env):
        name = type(layer).__name__
        normalises = isinstance(layer, gym.wrappers.NormalizeObservation) or (
            uses_rewards and isinstance(layer, gym.wrappers.NormalizeReward)
        )
        if normalises and layer.get_wrapper_attr("update_running_mean"):
            raise _running_normaliser(name)
        if getattr(layer, "allow_early_resets", True) is False:
            raise ValueError(
                f"Training cuts episodes short, which {name} forbids. Set allow_early_resets=True."
            )

    if len(sticky := sticky_layers(env)) > 1:
        raise doubled_stickiness(sticky)
    skipping = [type(layer).__name__ for layer in layers(env) if skip_range(layer)[1] > 1]
    if len(skipping) > 1:
        raise ValueError(
            f"Frame skip would be doubled: {' over '.join(skipping)}. Keep only one. An Atari game's own "
            "skip is turned off by make_env(id, frame_skip=1) or gym.make(id, frameskip=1)."
        )


def _running_normaliser(name: str, more: str = "") -> ValueError:
    return ValueError(
        f"{name} keeps running statistics, so a program's score would depend on earlier episodes. "
        f"Remove it, or scale by fixed numbers with TransformObservation or TransformReward.{more}"
    )
