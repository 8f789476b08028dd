"""Each private attribute that we read still means what we take it to mean."""

import gymnasium as gym
import numpy as np
import pytest
from ale_py import Action
from gymnasium import wrappers
from stable_baselines3.common.atari_wrappers import MaxAndSkipEnv

from cgp_gym.envs import private


@pytest.fixture(scope="module")
def game():
    return gym.make("ALE/Pong-v5", mode=1, difficulty=2, obs_type="ram", frameskip=3).unwrapped


def test_a_games_arguments_and_setup(game):
    given = {"game": "pong", "mode": 1, "difficulty": 2, "obs_type": "ram", "frameskip": 3}
    assert private.atari_setup(game) == given
    assert given.items() <= private.constructor_keywords(game).items()


def test_a_games_actions(game):
    assert private.atari_actions(game) == [Action.__members__[name] for name in game.get_action_meanings()]


def test_a_games_observation_info_and_skip(game):
    start = game.reset()[1]["episode_frame_number"]
    observation, *_, info = game.step(0)
    assert np.array_equal(private.atari_observation(game), observation)
    assert private.atari_info(game) == info
    assert private.atari_frame_skip(game) == private.frame_skip(game) == info["episode_frame_number"] - start


@pytest.mark.parametrize("skipper", [MaxAndSkipEnv, wrappers.MaxAndSkipObservation, wrappers.RepeatAction])
def test_a_wrappers_skip(skipper):
    env = skipper(gym.make("CartPole-v1"), 3)
    env.reset(seed=0)
    assert private.frame_skip(env) == env.step(0)[1] == 3


def test_the_time_limit():
    assert private.time_limit(gym.make("CartPole-v1", max_episode_steps=7)) == 7


def test_an_environments_generator():
    env = gym.make("CartPole-v1")
    assert private.generator_if_any(env) is None
    env.reset(seed=0)
    assert private.generator_if_any(env) is env.np_random


def test_a_spaces_generator():
    space, generator = gym.spaces.Discrete(10**9), np.random.default_rng(5)
    assert private.swap_generators([space], [generator]) == [None]
    assert space.sample() == np.random.default_rng(5).integers(10**9)
    assert private.swap_generators([space], [None]) == [generator]


def test_the_bookkeeping_attributes(game):
    env = gym.make("CartPole-v1")
    env.reset(seed=0)
    assert set(private.BOOKKEEPING) <= {*vars(game), *vars(env), *vars(env.unwrapped)}
