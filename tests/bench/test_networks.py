"""DQN and PPO get every space, the Zoo's settings, and the best of their networks."""

from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete, Text, Tuple
from stable_baselines3 import DQN, PPO

from cgp_gym import make_env
from cgp_gym.bench import Experiment
from cgp_gym.bench.agents.adapters import Adapted, AdaptedPolicy
from cgp_gym.bench.agents.controls import Controls
from cgp_gym.bench.agents.finals import winner
from cgp_gym.bench.agents.views import view_of
from cgp_gym.bench.plan import plan
from cgp_gym.bench.runner import run_jobs
from cgp_gym.evaluation.policies import Actor
from cgp_gym.rollout.episode import play

SCREEN = Box(0, 255, (40, 50, 3), np.uint8)
TINY = {"n_epochs": 1, "n_envs": 1, "n_steps": 4}


class Strict(gym.Env):
    def __init__(self, observations, actions):
        self.observation_space, self.action_space = observations, actions

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.observation_space.seed(seed)
        return self.observation_space.sample(), {}

    def step(self, action):
        assert self.action_space.contains(action), action
        return self.observation_space.sample(), 0.0, False, False, {}


def jobs(observations, actions, agents):
    def strict():
        return gym.wrappers.TimeLimit(Strict(observations, actions), 3)

    return plan(Experiment(strict, agents, timesteps=8, seeds=1, episodes=1, curve_points=1))


@pytest.mark.parametrize(
    ("observations", "actions"),
    [
        (Discrete(3, start=-1), Discrete(3, start=-1)),
        (MultiDiscrete([[2, 3]], start=[[5, -2]]), MultiDiscrete([[2], [3]], start=[[5], [-2]])),
        (Dict(a=Dict(b=Tuple([Discrete(2, start=4), MultiBinary([2, 2])]))), MultiBinary([2, 2])),
        (Dict({"a.b": Discrete(2), "keys": Box(0, 1, ())}), Box(-np.inf, np.inf, (2, 2), np.float64)),
        (Box(0, 255, (8, 8, 3), np.uint8), Box(-7, 90, (2,), np.int32)),
        (Tuple([SCREEN, Discrete(2)]), Discrete(2, start=7)),
        (Box(0, 1, (4, 40, 40)), Box(3, np.inf, ())),
    ],
)
def test_every_space_is_played_within_its_bounds(observations, actions, tmp_path):
    agents = {"ppo": TINY}
    if isinstance(actions, Discrete):
        agents["dqn"] = {"learning_starts": 4, "batch_size": 2, "train_freq": 4, "gradient_steps": 1}
    for result in run_jobs(jobs(observations, actions, agents), tmp_path, n_workers=1):
        assert not hasattr(result, "error"), result.trace


def test_other_spaces_are_refused_before_training():
    with pytest.raises(ValueError, match="cannot read the observation space Text"):
        jobs(Dict(words=Text(5)), Discrete(2), ["ppo"])
    with pytest.raises(ValueError, match="cannot act in the space Tuple"):
        jobs(Discrete(2), Tuple([Discrete(2)]), ["ppo"])


def test_a_network_reaches_every_action_and_tells_observations_apart():
    assert [Controls(Discrete(3, start=-1)).action(k) for k in range(3)] == [-1, 0, 1]
    mixed = Controls(Box(np.float32([100, -2]), np.float32([200, 2])))
    assert [mixed.action(end).tolist() for end in (mixed.space.low, [0, 0.5])] == [[100, -2], [150, 0.5]]
    view = view_of(Strict(Discrete(3, start=-1), None))
    assert np.array_equal([view.see(value, None) for value in (-1, 0, 1)], np.eye(3))


def settings(env_id, agent, timesteps, **given):
    return plan(Experiment(env_id, {agent: given}, timesteps=timesteps, seeds=1))[0].settings


def test_the_zoos_sets_serve_any_version_and_survive_a_users_policy_kwargs():
    tuned = settings("MountainCarContinuous-v0", "ppo", 20_000, policy_kwargs={"ortho_init": True})
    assert (tuned["n_steps"], tuned["gamma"], tuned["use_sde"]) == (8, 0.9999, True)
    assert tuned["policy_kwargs"] == {"log_std_init": -3.29, "ortho_init": True}
    assert settings("Hopper-v5", "ppo", 10**6)["learning_rate"] == 9.80828e-05
    own = settings("CartPole-v1", "dqn", 50_000, policy_kwargs={"activation_fn": "Tanh"})
    assert own["policy_kwargs"] == {"net_arch": [256, 256], "activation_fn": "Tanh"}


@pytest.mark.parametrize(
    ("episodes", "expected"), [(0, "last"), (1, "last"), (2, "lucky"), (4, "lucky"), (5, "steady")]
)
def test_the_finals_compare_only_what_all_have_played(episodes, expected):
    scores, left = {"last": [1, 1], "lucky": [9, 0], "steady": [5, 5]}, iter(range(episodes))

    def play(name, number):
        return None if next(left, None) is None else SimpleNamespace(score=scores[name][number])

    assert winner(list(scores), play) == expected


def test_a_network_that_falls_back_is_replaced_by_its_earlier_self_within_the_budget(tmp_path):
    seeds = []

    class Turning(gym.Env):
        """Action 1 pays, except that a late stretch of training teaches the opposite."""

        observation_space, action_space = Box(0, 1, (1,)), Discrete(2)

        def reset(self, *, seed=None, options=None):
            self.seed = seed
            return np.ones(1, np.float32), {}

        def step(self, action):
            seeds.append(self.seed)
            return np.ones(1, np.float32), float(action != (500 < len(seeds) <= 900)), True, False, {}

    fast = {"learning_rate": 0.05, "gamma": 0, "buffer_size": 50, "batch_size": 16, "train_freq": 10}
    fast |= {"gradient_steps": 2, "exploration_final_eps": 0.5, "policy_kwargs": {"net_arch": []}}
    planned = plan(Experiment(lambda: Turning(), {"dqn": fast}, timesteps=1_000, seeds=1, curve_points=1))
    seeds.clear()
    [result] = run_jobs(planned, tmp_path, n_workers=1)
    assert result.steps == sum(seed % 2 for seed in seeds) == 1_000
    assert (result.score, result.details["learning_steps"]) == (1, 900)
    assert result.details["chosen_after_steps"] < 600
    assert DQN.load(next(tmp_path.rglob("model.zip"))).predict(np.ones(1), deterministic=True)[0] == 1


@pytest.mark.parametrize("kind", [DQN, PPO])
def test_on_atari_a_network_that_never_serves_still_gets_its_game_started(kind):
    env = make_env("ALE/Breakout-v5", obs="ram", max_frames=4_000)
    assert settings("ALE/Breakout-v5", kind.__name__.lower(), 10**5)["explore_in_tests"]
    options = {"buffer_size": 1, "exploration_final_eps": 0.01} if kind is DQN else {}
    model = kind("MlpPolicy", Adapted(env), seed=0, **options)
    head = model.q_net.q_net[-1] if kind is DQN else model.policy.action_net
    head.bias.data[0] = 3
    lives = []
    for seed in (None, 0):
        play(env, Actor(AdaptedPolicy(model, env, seed)), 0, 1_000)
        lives.append(env.unwrapped.ale.lives())
    assert lives[0] == 5 > lives[1]
