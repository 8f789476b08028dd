"""The one place that builds an environment for any agent."""

from dataclasses import fields, replace
from typing import Any, get_args

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec

from cgp_gym.basics.checks import whole
from cgp_gym.envs.atari import ObsType
from cgp_gym.envs.ids import find_spec, is_atari
from cgp_gym.envs.noise import Noise, add_noise
from cgp_gym.wrappers.stack import Env

ATARI_ENTRY_POINT = "cgp_gym.envs.atari:NoisyAtariEnv"
_ATARI_KWARGS = ("mode", "difficulty", "full_action_space", "render_mode", "max_episode_steps")
_OWN_SPELLINGS = {
    "repeat_action_probability": "noise=Noise(sticky=...)",
    "frameskip": "frame_skip=...",
    "obs_type": "obs=...",
    "max_num_frames_per_episode": "max_frames=...",
}
# ALE keeps the cap in a C int.
_LARGEST_FRAME_CAP = 2**31 - 1


def make_env(
    env_id: str,
    *,
    noise: Noise | None = None,
    obs: str = "rgb",
    frame_skip: int | tuple[int, int] = 4,
    max_pool: bool = True,
    max_frames: int | None = 108_000,
    **gym_kwargs: Any,
) -> Env:
    """Build an Atari game or any other Gymnasium environment, with noise.

    On Atari, rewards are the raw score and an episode is a whole game. With `max_pool=False` a v5 id
    plays the same episodes as it does through `gym.make`.

    Args:
        env_id: A Gymnasium id, such as "ALE/Boxing-v5" or "CartPole-v1".
        noise: Acts on each emulator frame on Atari, and on each step elsewhere.
        obs: Atari only: "rgb", "grayscale" or "ram".
        frame_skip: Atari only: frames per step, or a range (low, high) with high excluded.
        max_pool: Atari only: show the maximum of a step's last two frames, as some sprites flicker.
        max_frames: Truncate episodes here. Outside Atari it counts steps, and an id's lower limit stands.
        **gym_kwargs: Passed to `gym.make`, such as `render_mode` or `full_action_space`.
    """
    spec = find_spec(env_id)
    if noise is None:
        noise = Noise()
    if not isinstance(noise, Noise):
        raise ValueError(f"noise must be a Noise, such as Noise(sticky=0.25); got {noise!r}.")
    if obs not in get_args(ObsType):
        raise ValueError(f"obs must be 'rgb', 'grayscale' or 'ram'; got {obs!r}.")
    frame_skip = _checked_frame_skip(frame_skip)
    if max_frames is not None:
        max_frames = whole("max_frames", max_frames, 1)
    spec = replace(spec, disable_env_checker=True)
    if not is_atari(spec):
        return add_noise(_make_capped(spec, max_frames, gym_kwargs), noise)

    _check_atari_kwargs(gym_kwargs)
    own_sticky = spec.kwargs.get("repeat_action_probability", 0.25)
    return gym.make(
        replace(spec, entry_point=ATARI_ENTRY_POINT, vector_entry_point=None, order_enforce=False),
        obs_type=obs,
        frameskip=frame_skip,
        max_pool=bool(max_pool),
        max_num_frames_per_episode=max_frames and min(max_frames, _LARGEST_FRAME_CAP),
        repeat_action_probability=own_sticky if noise.sticky is None else noise.sticky,
        noop_max=noise.noop_max,
        epsilon_repeat=noise.epsilon_repeat,
        epsilon_greedy=noise.epsilon_greedy,
        **gym_kwargs,
    )


def _make_capped(spec: EnvSpec, max_steps: int | None, gym_kwargs: dict[str, Any]) -> Env:
    own_limit = gym_kwargs.get("max_episode_steps") or spec.max_episode_steps
    # To gym.make, -1 means no limit.
    limits = [limit for limit in (own_limit, max_steps) if limit is not None and limit != -1]
    return gym.make(spec, **{**gym_kwargs, "max_episode_steps": min(limits, default=-1)})


def _checked_frame_skip(frame_skip: object) -> int | tuple[int, int]:
    if isinstance(frame_skip, tuple | list) and len(frame_skip) == 2:
        low = whole("frame_skip's low end", frame_skip[0], 1)
        return low, whole("frame_skip's high end", frame_skip[1], low + 1)
    return whole("frame_skip", frame_skip, 1)


def _check_atari_kwargs(gym_kwargs: dict[str, Any]) -> None:
    for name in gym_kwargs:
        if name in _OWN_SPELLINGS:
            raise ValueError(f"make_env sets {name} itself. Pass {_OWN_SPELLINGS[name]} instead.")
        if name in (field.name for field in fields(Noise)):
            raise ValueError(f"{name} is a kind of noise. Pass noise=Noise({name}=...) instead.")
        if name not in (*_ATARI_KWARGS, "disable_env_checker"):
            raise ValueError(
                f"make_env does not take {name!r} for an Atari game. Besides its own arguments it takes "
                f"{', '.join(_ATARI_KWARGS)}; for anything else use gym.make."
            )
