import gc
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from stable_baselines3 import DQN
from stable_baselines3.common.atari_wrappers import AtariWrapper, StickyActionEnv
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.monitor import Monitor, get_monitor_files
from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack, VecMonitor, VecNormalize

from cgp_gym.envs import EnvSource, Noise, behaviour, make_env, new_game


def carts(count=1):
    return DummyVecEnv([lambda: gym.make("CartPole-v1")] * count)


def test_a_dqn_learns_and_plays_under_every_noise():
    env = Monitor(make_env("ALE/Pong-v5", obs="ram", noise=Noise(0.25, 30, 0.1, 0.1), max_frames=200))
    model = DQN("MlpPolicy", env, buffer_size=200, learning_starts=50, seed=0, device="cpu").learn(150)
    assert len(model.ep_info_buffer) == 3
    _, lengths = evaluate_policy(model, env, n_eval_episodes=2, return_episode_rewards=True)
    assert all(30 < length < 50 for length in lengths)


def test_takes_the_only_member_of_a_dummy_vec_env():
    vector = carts()
    source = EnvSource(vector)
    assert source.given is vector
    assert source.env is vector.envs[0]


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: carts(2), "holds 2 environments"),
        (lambda: VecMonitor(VecNormalize(carts())), "VecNormalize keeps running statistics"),
        (lambda: VecFrameStack(carts(), 2), "out of VecFrameStack.*FrameStackObservation"),
        (lambda: AtariWrapper(gym.make("ALE/Pong-v5")), "Frame skip would be doubled"),
        (lambda: StickyActionEnv(make_env("ALE/Pong-v5"), 0.25), "Sticky actions would be doubled"),
        (lambda: Monitor(gym.make("CartPole-v1"), allow_early_resets=False), "allow_early_resets=True"),
    ],
)
def test_refuses_what_would_spoil_a_search(build, message):
    with pytest.raises(ValueError, match=message):
        EnvSource(build())


@pytest.mark.parametrize("through_function", [False, True])
def test_copies_of_a_monitor_write_files_of_their_own(through_function, tmp_path, episode):
    def build():
        return Monitor(gym.make("CartPole-v1"), str(tmp_path / "run"))

    source = EnvSource(build if through_function else build())
    lengths = [len(episode(source.env, 0)) - 1]
    for seed in (1, 2):
        with source.factory()() as copy:
            lengths.append(len(episode(copy, seed)) - 1)
        del copy
        gc.collect()
    behaviour(source.env)
    source.env.close()
    tables = [Path(name).read_text().splitlines() for name in get_monitor_files(tmp_path)]
    assert [(table[0][:2], table[1], len(table)) for table in tables] == [("#{", "r,l,t", 3)] * 3
    assert sorted(int(table[2].split(",")[1]) for table in tables) == sorted(lengths)


def test_a_new_game_starts_after_a_lost_life():
    env = EnvSource(AtariWrapper(gym.make("BreakoutNoFrameskip-v4"))).env
    first = new_game(env, 3)
    while not env.step(1)[2]:
        pass
    env.reset(seed=3)
    assert env.unwrapped.ale.lives() == 4
    assert np.array_equal(new_game(env, 3), first)
    assert env.unwrapped.ale.lives() == 5
