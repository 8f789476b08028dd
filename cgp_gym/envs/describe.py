"""Reading the settings off a live environment."""

import json
from dataclasses import replace
from typing import Any

import gymnasium as gym
from ale_py.env import AtariEnv
from gymnasium.wrappers import TimeLimit

from cgp_gym.envs.alterations import atari_alterations, replaced_methods
from cgp_gym.envs.atari import NoisyAtariEnv
from cgp_gym.envs.ids import id_of_game, is_atari
from cgp_gym.envs.noise import Noise
from cgp_gym.envs.private import atari_setup, constructor_keywords, time_limit
from cgp_gym.envs.recorders import only_watches
from cgp_gym.envs.settings import CHANGED, EnvSettings
from cgp_gym.wrappers import EpsilonGreedy, EpsilonRepeat, NoopStarts, StickyActions
from cgp_gym.wrappers.stack import Env, find_noop, layers


def describe(env: Env) -> EnvSettings:
    """The settings from which `make_env` would build `env`, and the names of what it could not build."""
    base, *around = reversed(list(layers(env)))
    wrappers: list[Any] = [wrapper for wrapper in around if not only_watches(wrapper)]
    limits = []
    while wrappers and type(wrappers[0]) is TimeLimit:
        limits.append(time_limit(wrappers.pop(0)))
    limit = min(limits, default=None)

    if isinstance(base, AtariEnv):
        settings = _describe_atari(base, limit)
    else:
        noise, wrappers = _split_off_noise(wrappers)
        settings = replace(_describe_other(base, limit), noise=noise)
    names = [type(wrapper).__name__ for wrapper in wrappers]
    names += [CHANGED + name for wrapper in around for name in replaced_methods(wrapper)]
    return replace(settings, custom_parts=(*settings.custom_parts, *names))


def _describe_atari(base: AtariEnv, step_limit: int | None) -> EnvSettings:
    arguments, setup = constructor_keywords(base), atari_setup(base)
    ours = base if isinstance(base, NoisyAtariEnv) else None
    custom = [CHANGED + name for name in atari_alterations(base)]
    custom += [f"{name}=True" for name in ("continuous", "sound_obs") if arguments.get(name)]
    if type(base) not in (AtariEnv, NoisyAtariEnv):
        custom.append(type(base).__name__)

    env_id = base.spec.id if base.spec else None
    own = gym.registry.get(env_id or "")
    if own is None or not is_atari(own) or own.kwargs.get("game") != setup["game"]:
        env_id = id_of_game(setup["game"])
    defaults = gym.registry[env_id].kwargs if env_id else {}
    chosen = {"mode": setup["mode"], "difficulty": setup["difficulty"]}
    gym_kwargs: dict[str, Any] = {
        name: value if value is None else int(value)
        for name, value in chosen.items()
        if value != defaults.get(name)
    }
    if (full := bool(arguments.get("full_action_space"))) != defaults.get("full_action_space", False):
        gym_kwargs["full_action_space"] = full
    if step_limit is not None:
        gym_kwargs["max_episode_steps"] = step_limit

    sticky = arguments.get("repeat_action_probability", base.ale.getFloat("repeat_action_probability"))
    return EnvSettings(
        id=env_id,
        noise=ours.noise if ours else Noise(sticky=sticky),
        obs=setup["obs_type"],
        frame_skip=setup["frameskip"],
        max_pool=ours.max_pool if ours else False,
        max_frames=base.ale.getInt("max_num_frames_per_episode") or None,
        gym_kwargs=gym_kwargs,
        custom_parts=tuple(custom),
    )


def _describe_other(base: Env, step_limit: int | None) -> EnvSettings:
    own = gym.registry.get(base.spec.id) if base.spec else None
    if base.spec is None or own is None:
        return EnvSettings(id=None, max_frames=step_limit, custom_parts=(type(base).__name__,))

    gym_kwargs, custom = {}, []
    for name, value in base.spec.kwargs.items():
        if name == "render_mode" or (name in own.kwargs and repr(own.kwargs[name]) == repr(value)):
            continue
        if _survives_json(value):
            gym_kwargs[name] = json.loads(json.dumps(value))
        else:
            custom.append(f"the argument {name}")
    if own.max_episode_steps is not None and (step_limit is None or step_limit > own.max_episode_steps):
        gym_kwargs["max_episode_steps"] = step_limit or -1
    return EnvSettings(id=own.id, max_frames=step_limit, gym_kwargs=gym_kwargs, custom_parts=tuple(custom))


def _survives_json(value: object) -> bool:
    try:
        return bool(json.loads(json.dumps(value, allow_nan=False)) == value)
    except (TypeError, ValueError):
        return False


def _split_off_noise(wrappers: list[Any]) -> tuple[Noise, list[Any]]:
    """Fold the innermost wrappers into a `Noise`, as far as they stand the way `make_env` puts them."""
    rest = list(wrappers)

    def next_is(cls: type) -> bool:
        return bool(rest) and type(rest[0]) is cls

    noise = Noise(sticky=rest.pop(0).probability if next_is(StickyActions) else 0)
    if next_is(NoopStarts) and rest[0].noop_min == 0:
        noop = find_noop(rest[0])
        if noop is not None and noop == rest[0].noop_action:
            noise = replace(noise, noop_max=rest.pop(0).noop_max)
    if next_is(EpsilonRepeat):
        noise = replace(noise, epsilon_repeat=rest.pop(0).epsilon)
    if next_is(EpsilonGreedy) and rest[0].mode == "overwrite":
        noise = replace(noise, epsilon_greedy=rest.pop(0).epsilon)
    return noise, rest
