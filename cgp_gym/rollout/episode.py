"""The one episode loop, for learning and for testing."""

from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np

from cgp_gym.basics.arrays import Floats
from cgp_gym.envs import new_game
from cgp_gym.envs.contract import check_observation, explain_old_api
from cgp_gym.envs.probing import checksum
from cgp_gym.envs.streams import episode_streams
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
    """Plays a new game until it ends, the referee stops it, or it reaches the cap or the budget.

    `seed` also fixes the global random streams and the spaces' `sample()`, for this episode only.
    """
    rewards: list[Any] = []
    lives: list[int] = []
    ending: Ending | None = None
    step, shape, glance = env.step, env.observation_space.shape or None, 1
    with episode_streams(env, int(seed)):
        try:
            observation = new_game(env, seed)
            check_observation(env, observation, 0)
            sightings = [checksum(observation)]
            for count in range(1, min(step_cap, budget or step_cap) + 1):
                observation, reward, terminated, truncated, info = step(act(observation))
                rewards.append(reward)
                if count_lives:
                    lives.append(info.get("lives", 0))
                if due := count == glance:
                    glance *= 2
                    sightings.append(checksum(observation))
                if terminated or truncated:
                    ending = "finished"
                    break
                # Only an array can be checked cheaply enough for every step.
                if due if shape is None else getattr(observation, "shape", None) != shape:
                    check_observation(env, observation, count)
                if (
                    referee is not None
                    and count == referee.due
                    and (ending := referee(rewards, lives, observation))
                ):
                    break
        except (ValueError, TypeError, AssertionError, gym.error.Error) as error:
            if not rewards:
                explain_old_api(env, error)
            raise
    return Outcome(
        _checked(rewards, seed),
        ending or ("capped" if len(rewards) == step_cap else "cut"),
        start=sightings[0],
        lives=np.array(lives, np.int64) if count_lives else None,
        sightings=(*sightings, checksum(observation)),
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
