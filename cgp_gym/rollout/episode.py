"""The one episode loop, for learning and for testing."""

import zlib
from collections.abc import Callable
from typing import Any

import numpy as np

from cgp_gym.basics.arrays import Floats
from cgp_gym.envs import new_game
from cgp_gym.rollout.outcome import Ending, Outcome, as_numbers
from cgp_gym.rollout.referee import Referee
from cgp_gym.wrappers.stack import Env

# The limit for an environment that declares none: half an hour of Atari play.
DEFAULT_STEP_CAP = 27_000


def play(
    env: Env,
    act: Callable[[Any], Any],
    seed: int,
    step_cap: int,
    budget: int | None = None,
    referee: Referee | None = None,
    count_lives: bool = False,
) -> Outcome:
    """Plays a new game until it ends, the referee stops it, or it reaches the cap or the budget."""
    observation = new_game(env, seed)
    start = zlib.crc32(
        observation.tobytes() if isinstance(observation, np.ndarray) else repr(observation).encode()
    )
    rewards: list[Any] = []
    lives: list[int] = []
    ending: Ending | None = None
    step = env.step
    for count in range(1, min(step_cap, budget or step_cap) + 1):
        observation, reward, terminated, truncated, info = step(act(observation))
        rewards.append(reward)
        if count_lives:
            lives.append(info.get("lives", 0))
        if terminated or truncated:
            ending = "finished"
            break
        if referee is not None and count == referee.due and (ending := referee(rewards, observation)):
            break
    return Outcome(
        _checked(rewards, seed),
        ending or ("capped" if len(rewards) == step_cap else "cut"),
        start=start,
        lives=np.array(lives, np.int64) if count_lives else None,
    )


def _checked(rewards: list[Any], seed: int) -> Floats:
    values = as_numbers(rewards)
    if not np.isfinite(values).all():
        step = int(np.argmin(np.isfinite(values)))
        raise ValueError(
            f"The environment returned a reward of {'NaN' if np.isnan(values[step]) else values[step]} at "
            f"step {step + 1} of the episode with seed {seed}. Rewards must be finite: fix its step(), or "
            "map them with gymnasium.wrappers.TransformReward."
        )
    return values
