"""When nothing was learned, `learn` and `evaluate` name the cause. Otherwise they are silent."""

import warnings
from enum import IntEnum

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces

from cgp_gym import (
    BudgetWarning,
    CGPAgent,
    IdenticalEpisodesWarning,
    NothingLearnedWarning,
    evaluate,
    make_env,
)


class Actions(IntEnum):
    LEFT = 0
    RIGHT = 1
    UP = 2


class Cue(gym.Env):
    """Shows which of the first two actions is right, for 20 steps."""

    observation_space, action_space, actions = spaces.Box(-1, 1, (1,)), spaces.Discrete(3), Actions

    def __init__(self, right, wrong):
        self.rewards = wrong, right

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = 0
        return self.cue(), {}

    def cue(self):
        self.shown = self.np_random.choice([-1, 1], 1).astype(np.float32)
        return self.shown

    def step(self, action):
        reward = self.rewards[int(action == (self.shown[0] > 0))]
        self.steps += 1
        return self.cue(), reward, False, self.steps == 20, {}


@pytest.mark.parametrize(
    ("env", "course"),
    [
        (Cue(0.0, 0.0), "no reward"),
        (make_env("CliffWalking-v1", max_frames=50), "at every step until the time ran out"),
        (make_env("Taxi-v4", max_frames=30), "at every step until the time ran out"),
    ],
)
def test_a_reward_that_chance_does_not_find_is_named(env, course):
    with pytest.warns(NothingLearnedWarning, match=f"{course}.*reward for progress"):
        agent = CGPAgent(env, seed=0).learn(4_000)
    with pytest.warns(IdenticalEpisodesWarning, match=f"{course}.*noise would not"):
        evaluate(agent.rewritten("action = 0"), env, episodes=3)


@pytest.mark.parametrize("make", [gym.make, make_env])
def test_endless_episodes_get_a_limit_and_not_a_larger_budget(make):
    with pytest.warns(BudgetWarning, match="never end an episode.*TimeLimit") as caught:
        CGPAgent.from_text("action = 0", make("CliffWalking-v1"), seed=0).learn(2_000)
    assert "timesteps" not in str(caught[0].message)


@pytest.mark.parametrize("env", [Cue(1.0, 0.0), Cue(0.0, -1.0), Cue(-1.0, -2.0), "Blackjack-v1"])
def test_no_alarm_where_the_rewards_teach(env):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        CGPAgent(env, seed=0).learn(4_000 if isinstance(env, Cue) else 1_000)


def test_noise_is_advised_only_where_episodes_begin_alike():
    def cause(text, env):
        with pytest.warns(IdenticalEpisodesWarning) as caught:
            evaluate(CGPAgent.from_text(text, env), env, episodes=6)
        return str(caught[0].message)

    assert "add noise" in cause("action = 0 if obs == 36 else 2 if obs == 35 else 1", "CliffWalking-v1")
    assert "lacks no noise" in cause("action = 0", Cue(1.0, 1.0))


def test_an_enum_names_the_outputs():
    agent = CGPAgent.from_text("left = -obs\nright = obs\nup = 0", Cue(1.0, 0.0))
    assert evaluate(agent, Cue(1.0, 0.0), episodes=2).mean == 20


def test_text_in_an_observation_is_refused_by_name():
    space = spaces.Dict(cue=Cue.observation_space, mission=spaces.Text(5))
    env = gym.wrappers.TransformObservation(Cue(1.0, 0.0), lambda cue: {"cue": cue, "mission": "go"}, space)
    with pytest.raises(ValueError, match=r"'mission' holds a Text.*FilterObservation"):
        CGPAgent(env)
    assert CGPAgent(gym.wrappers.FilterObservation(env, ["cue"]), seed=0).learn(200).num_timesteps == 200
