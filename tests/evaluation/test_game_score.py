"""On Atari a score is the game's own, over a whole game, whatever the wrappers report."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.wrappers import AtariPreprocessing, RecordEpisodeStatistics, TimeLimit, TransformReward
from stable_baselines3.common.atari_wrappers import ClipRewardEnv, EpisodicLifeEnv
from stable_baselines3.common.env_util import make_atari_env
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import VecFrameStack

from cgp_gym import Noise, audit, evaluate, make_env


class Idle:
    def predict(self, observation, state, episode_start, deterministic):
        return 0, None


class OneLife(gym.Wrapper):
    """A home-made life-loss wrapper, which scales rewards too and knows the game's end by its own flag."""

    def __init__(self, env, flag):
        super().__init__(env)
        self.flag, self.over, self.lives = flag, True, 0

    def reset(self, **arguments):
        observation, *_, info = self.env.reset(**arguments) if self.over else self.env.step(0)
        self.over, self.lives = False, info["lives"]
        return observation, info

    def step(self, action):
        observation, reward, *ends, info = self.env.step(action)
        self.over = any(ends)
        ends[self.flag] |= self.env.ale.lives() < self.lives
        return observation, reward / 100, *ends, info


@pytest.fixture(scope="module")
def game():
    return make_env("ALE/MsPacman-v5", obs="ram", noise=Noise(sticky=0))


@pytest.fixture(scope="module")
def rewards(game):
    """Those of a whole game, played by hand."""
    game.reset(seed=0)
    rewards, over = [], False
    while not over:
        _, reward, over, _, info = game.step(0)
        rewards.append(reward)
    assert (max(rewards), info["lives"]) == (10, 0)
    return rewards


@pytest.mark.parametrize(
    "wrap",
    [
        lambda env: gym.wrappers.NormalizeReward(TransformReward(env, np.sign)),
        lambda env: Monitor(ClipRewardEnv(EpisodicLifeEnv(env))),
        lambda env: RecordEpisodeStatistics(OneLife(env, flag=0)),
        lambda env: OneLife(env, flag=1),
    ],
)
def test_wrappers_change_neither_the_score_nor_the_end(wrap, game, rewards):
    env = wrap(game)
    # It is left in the middle of a game, as training leaves it.
    env.reset(seed=1)
    env.step(3)
    stack = str(env)
    result = evaluate(Idle(), env, episodes=1)
    assert (result.returns, result.lengths) == ([sum(rewards)], [len(rewards)])
    assert str(env) == stack


def test_a_time_limit_still_ends_the_episode(game, rewards):
    result = evaluate(Idle(), TimeLimit(OneLife(game, flag=1), 400), episodes=2)
    assert (result.returns, result.lengths) == ([sum(rewards[:400])] * 2, [400] * 2)


def test_gymnasiums_preprocessing_plays_as_it_does_without_life_loss():
    def play(life_loss):
        env = AtariPreprocessing(make_env("ALE/MsPacman-v5", frame_skip=1), terminal_on_life_loss=life_loss)
        result = evaluate(Idle(), env, episodes=1)
        assert env.terminal_on_life_loss == life_loss
        return result.returns, result.lengths

    assert play(True) == play(False)


def test_sb3s_usual_atari_stack_scores_what_its_monitor_records():
    env = VecFrameStack(make_atari_env("MsPacmanNoFrameskip-v4"), 4)
    assert evaluate(Idle(), env, episodes=1).returns == env.env_method("get_episode_rewards")[0] != [0]


def test_an_audit_plays_whole_games_too():
    env = make_env("ALE/MsPacman-v5", obs="ram", max_frames=1_000)
    bare, wrapped = (
        audit(Idle(), env, wrap=wrap, episodes=1, levels=[0.1]).returns
        for wrap in (None, lambda env: OneLife(env, flag=0))
    )
    assert wrapped == bare


def test_outside_atari_evaluate_keeps_the_wrappers_rewards_and_an_audit_does_not():
    def doubled(env):
        return TransformReward(env, lambda reward: 2 * reward)

    result = evaluate(Idle(), doubled(gym.make("CartPole-v1")), episodes=1)
    assert result.returns == [2 * result.lengths[0]]
    assert audit(Idle(), "CartPole-v1", wrap=doubled, episodes=1).returns["none"] == result.lengths


def test_a_score_that_cannot_be_followed_is_refused(game):
    class Shortcut(gym.Wrapper):
        def step(self, action):
            return self.unwrapped.step(action)

    class Restarting(gym.Wrapper):
        def step(self, action):
            self.env.reset()
            return self.env.step(action)

    for wrapper, message in ((Shortcut, "reaches past"), (Restarting, "started a new game")):
        env = wrapper(game)
        with pytest.raises(ValueError, match=message):
            evaluate(Idle(), env)
        assert env.env is game
