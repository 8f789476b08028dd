import subprocess
import sys
import threading

import cloudpickle
import gymnasium as gym
import pytest
from gymnasium import wrappers
from gymnasium.envs.classic_control import CartPoleEnv

from cgp_gym.envs import EnvSource, Noise, make_env, new_game
from cgp_gym.wrappers import EpsilonRepeat


class Spy(gym.Wrapper):
    def __init__(self, env):
        super().__init__(env)
        self.calls = []

    def reset(self, **kwargs):
        self.calls.append("reset")
        return super().reset(**kwargs)

    def step(self, action):
        self.calls.append("step")
        return super().step(action)

    def close(self):
        self.calls.append("close")


class RebuiltFromArguments(CartPoleEnv, gym.utils.EzPickle):
    def __init__(self, gravity=9.8):
        super().__init__()
        gym.utils.EzPickle.__init__(self, gravity)
        self.gravity = gravity


def in_worker(source):
    return cloudpickle.loads(cloudpickle.dumps(source.factory()))()


def test_the_users_environment_is_kept_and_never_touched():
    env = Spy(gym.make("CartPole-v1"))
    source = EnvSource(env)
    source.factory()
    source.close()
    assert source.env is source.given is env
    assert env.calls == []
    assert (source.is_atari, source.shows_ram, source.action_meanings) == (False, False, None)
    assert (source.step_limit, source.frames_per_step, source.reward_threshold) == (500, 1, 475)


def test_closes_what_it_made_once():
    source = EnvSource(lambda: Spy(gym.make("CartPole-v1")))
    source.close()
    source.close()
    assert source.env.calls == ["close"]


@pytest.mark.parametrize("through_function", [False, True])
def test_a_bare_stock_game_is_rebuilt_with_the_same_episodes(through_function, episode):
    def build():
        return gym.make("ALE/Asteroids-v5", repeat_action_probability=0.1)

    source = EnvSource(build if through_function else build())
    expected = episode(source.given, 2)
    for env in (source.env, in_worker(source)):
        assert type(env).__name__ == "NoisyAtariEnv"
        assert episode(env, 2) == expected
    assert (source.is_atari, source.step_limit, source.frames_per_step) == (True, 27_000, 4)


def test_a_game_changed_after_construction_is_played_as_it_is_and_not_copied():
    env = gym.make("ALE/Pong-v5")
    env.unwrapped.ale.setFloat("repeat_action_probability", 0)
    source = EnvSource(env)
    assert source.env is env
    with pytest.raises(ValueError, match=r"repeat_action_probability\. Pass a function"):
        source.factory()


def test_names_and_memory_are_claimed_only_where_they_hold():
    game = make_env("ALE/Breakout-v5", obs="ram")

    def claims(env):
        source = EnvSource(env)
        return source.action_meanings, source.shows_ram

    names = ("NOOP", "FIRE", "RIGHT", "LEFT")
    assert claims(wrappers.ClipReward(game, 0, 1)) == (names, True)
    assert claims(wrappers.TransformAction(game, lambda action: 3 - action, None)) == (None, True)
    assert claims(wrappers.TransformObservation(game, lambda ram: ram[::-1], None)) == (names, False)
    assert claims(wrappers.FrameStackObservation(game, 2)) == (names, False)


def test_pace_follows_the_wrappers():
    game = make_env("ALE/Pong-v5", noise=Noise(epsilon_repeat=0.5), frame_skip=1, max_frames=1001)
    source = EnvSource(EpsilonRepeat(wrappers.MaxAndSkipObservation(game, 4), 0.5))
    assert (source.step_limit, source.frames_per_step) == (251, 9)
    assert EnvSource(wrappers.TimeLimit(game, 70)).step_limit == 70
    assert EnvSource(CartPoleEnv()).step_limit is None


def test_changed_rewards_void_the_threshold():
    assert EnvSource(wrappers.TransformReward(gym.make("CartPole-v1"), abs)).reward_threshold is None


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: wrappers.NormalizeObservation(gym.make("CartPole-v1")), "earlier episodes. Remove it"),
        (lambda: wrappers.NormalizeReward(gym.make("CartPole-v1")), "earlier episodes. Remove it"),
        (lambda: gym.make_vec("CartPole-v1", 2), "holds 2 environments.*n_workers"),
        (lambda: gym.make_vec("ALE/Pong-v5", 1), "cannot be taken out of AtariVectorEnv"),
        (lambda: wrappers.StickyAction(gym.make("ALE/Pong-v5"), 0.25), "Sticky actions would be doubled"),
        (lambda: wrappers.MaxAndSkipObservation(make_env("ALE/Pong-v5")), "doubled.*frame_skip=1"),
        (lambda: wrappers.RepeatAction(gym.make("Pong-v4"), 2), "Frame skip would be doubled"),
        (lambda: None, "Expected a Gymnasium environment"),
    ],
)
def test_refuses_what_would_spoil_a_search(build, message):
    with pytest.raises(ValueError, match=message):
        EnvSource(build())


def test_a_frozen_normaliser_and_autoreset_keep_episodes_apart(episode):
    normaliser = wrappers.NormalizeObservation(gym.make("CartPole-v1"))
    normaliser.update_running_mean = False
    env = EnvSource(wrappers.Autoreset(normaliser)).env
    assert episode(env, 0) == episode(env, 0)


def test_a_worker_gets_wrappers_and_changed_attributes(episode):
    env = wrappers.TransformReward(gym.make("CartPole-v1"), lambda reward: 3 * reward)
    env.unwrapped.gravity = 30
    assert episode(in_worker(EnvSource(env)), 0) == episode(env, 0)


def test_classes_from_a_script_reach_another_process():
    script = """
import sys, cloudpickle, gymnasium as gym
from cgp_gym.envs import EnvSource
class Bonus(gym.RewardWrapper):
    def reward(self, reward):
        return reward + 41
sys.stdout.buffer.write(cloudpickle.dumps(EnvSource(Bonus(gym.make("CartPole-v1"))).factory()))
"""
    env = cloudpickle.loads(subprocess.check_output([sys.executable, "-c", script]))()
    new_game(env, 0)
    assert env.step(0)[1] == 42


def test_what_cannot_be_pickled_needs_a_function():
    def build():
        env = CartPoleEnv()
        env.lock = threading.Lock()
        return env

    env = build()
    with pytest.raises(ValueError, match=r"cannot be pickled.*Pass a function"):
        EnvSource(env).factory()
    with pytest.raises(ValueError, match="inside the function"):
        EnvSource(lambda: env).factory()
    assert not in_worker(EnvSource(build)).lock.locked()


def test_a_change_that_a_copy_would_lose_is_carried():
    played = RebuiltFromArguments(gravity=5.0)
    played.reset(seed=0)
    assert in_worker(EnvSource(played)).gravity == 5
    played.gravity = 6.0
    fresh = RebuiltFromArguments()
    fresh.length = 2.0
    assert (in_worker(EnvSource(played)).gravity, in_worker(EnvSource(fresh)).length) == (6, 2)


def test_new_game_notices_a_seed_that_is_dropped():
    class Forgetful(gym.Wrapper):
        def reset(self, **kwargs):
            return self.env.reset()

    game = make_env("ALE/Pong-v5")
    new_game(game, 0)
    with pytest.raises(ValueError, match=r"did not reach the emulator.*Forgetful"):
        new_game(Forgetful(game), 0)
