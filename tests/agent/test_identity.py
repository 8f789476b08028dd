"""A score belongs to the environment and the code that earned it."""

import math
import pickle
import sys
from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.classic_control import AcrobotEnv, CartPoleEnv
from stable_baselines3.common.monitor import Monitor

from cgp_gym import CGPAgent, Function, ScalarProgram, evaluate
from cgp_gym.resumable import train_resumably
from tests.agent.tasks import Ledger
from tests.rollout.games import loaded, saved

pytestmark = pytest.mark.filterwarnings("ignore::cgp_gym.BudgetWarning")


class Toll(gym.Wrapper):
    """CartPole, in which steps past the 40th pay `late`. Random play seldom gets there."""

    def __init__(self, late=1.0):
        super().__init__(gym.make("CartPole-v1", max_episode_steps=60))
        self.late = late

    def reset(self, **options):
        self.steps = 0
        return super().reset(**options)

    def step(self, action):
        observation, _, *rest = super().step(action)
        self.steps += 1
        return observation, self.late if self.steps > 40 else 1.0, *rest


def stop_at(step):
    return lambda local, _: local["self"].num_timesteps < step


def set_at(step, env, name, value):
    def callback(local, _):
        if local["self"].num_timesteps == step:
            setattr(env, name, value)

    return callback


@pytest.fixture(scope="module")
def trained():
    agent = CGPAgent(Toll(), seed=0).learn(5_000)
    assert agent.fitness > 55
    return saved(agent)


def test_a_late_change_is_noticed_however_it_arrives(trained):
    in_place, with_set_env = loaded(trained, env := Toll()), loaded(trained, Toll())
    env.late = 0.0
    with_set_env.set_env(Toll(0.0))
    results = [agent.learn(600) for agent in (in_place, with_set_env, loaded(trained, Toll(0.0)))]
    assert len({saved(agent) for agent in results}) == 1
    assert results[0].fitness <= 40


@pytest.mark.parametrize("budget", [{"total_timesteps": 90}, {"total_evaluations": 3}])
def test_unchanged_scores_are_kept_and_the_replay_is_counted(budget):
    env = Ledger(Toll())
    agent = CGPAgent(env, seed=0).learn(3_000)
    episodes = agent._run.champion.episodes
    agent.learn(**budget, reset_num_timesteps=False)
    assert agent._run.champion.episodes >= episodes > 3
    assert (env.steps, len(env.seeds)) == (agent.num_timesteps, agent.num_evaluations)


def test_a_budget_too_small_for_a_whole_replay_excuses_nothing(trained):
    agent = loaded(trained, Toll(0.0))
    for _ in range(4):
        agent.learn(100)
    assert agent.learn(600).fitness <= 40


def test_fitness_is_withheld_once_the_environment_is_known_to_differ():
    env = gym.make("CartPole-v1")
    agent = CGPAgent(env, seed=0).learn(2_000)
    evaluate(agent, env, episodes=2)
    before = agent.fitness
    env.unwrapped.force_mag = -10.0
    assert math.isnan(agent.fitness)
    env.unwrapped.force_mag = 10.0
    assert agent.fitness == before


def test_a_stopped_call_is_not_finished_on_another_environment():
    agent = CGPAgent(env := Toll(), seed=0).learn(6_000, stop_at(4_000))
    before, env.late = saved(agent), 0.0
    with pytest.raises(ValueError, match="no longer play as they did"):
        agent.learn()
    assert saved(agent) == before
    assert math.isnan(agent.fitness)
    env.late = 1.0
    assert saved(agent.learn()) == saved(CGPAgent(Toll(), seed=0).learn(6_000))


def seeing(sign):
    return ScalarProgram(features=lambda o: {"angle": sign * o[2], "spin": sign * o[3]})


@pytest.mark.parametrize("stop", [1_500, math.inf])
def test_a_folder_is_not_resumed_with_other_code(stop, tmp_path):
    def train(program):
        options = {"total_timesteps": 2_000, "seed": 0, "callback": stop_at(stop)}
        return train_resumably(Toll, tmp_path, program=program, **options)

    train(seeing(1))
    before = (tmp_path / "agent.zip").read_bytes()
    with pytest.raises(ValueError, match="your features or functions"):
        train(seeing(-1))
    assert (tmp_path / "agent.zip").read_bytes() == before
    assert train(seeing(1)).fitness > 40


def test_a_changed_node_function_is_noticed(tmp_path):
    def functions(sign):
        return ["add", Function("lean", lambda x: sign * x)]

    program = ScalarProgram(functions=functions(1))
    agent = CGPAgent.from_text("action_1 = lean(obs_2 + obs_3)", Toll(), program=program, seed=0)
    agent.learn(total_evaluations=3).save(tmp_path / "agent")
    assert "lean" in agent.explain()
    with pytest.raises(ValueError, match="no longer play"):
        CGPAgent.load(tmp_path / "agent", Toll(), functions=functions(-1)).learn()


class Unseeded(Toll):
    def step(self, action):
        observation, reward, *rest = super().step(action)
        return observation, reward + np.random.default_rng().normal(0, 1e-3), *rest


@pytest.mark.parametrize("stop", [3_000, math.inf])
def test_an_environment_that_never_repeats_is_scored_again(stop):
    agent = CGPAgent(env := Unseeded(), seed=0).learn(4_000, stop_at(stop))
    env.late = 0.0
    assert agent.learn().num_timesteps == 4_000
    assert agent.fitness < 41


def test_scores_without_a_witness_are_earned_again(trained):
    for budget in (None, 600):
        agent = loaded(trained, Toll(0.0))
        agent._run.testimony = replace(agent._run.testimony, witnesses=())
        assert agent.learn(budget).fitness <= 40


@pytest.mark.parametrize("strategy", ["racing", "reimpl"])
def test_scores_do_not_outlive_a_callbacks_change(strategy):
    env = Ledger(Toll())
    agent = CGPAgent(env, strategy=strategy, seed=0).learn(6_000, set_at(4_000, env.env, "late", 0.0))
    assert agent.fitness <= 40
    assert (env.steps, len(env.seeds)) == (6_000, agent.num_evaluations)


SCALE = 1.0


class Scaled(gym.RewardWrapper):
    scale = 1.0

    def reward(self, reward):
        return reward * SCALE * self.scale


@pytest.mark.parametrize("name", ["scale", "SCALE"])
def test_scores_do_not_outlive_a_callbacks_change_to_shared_numbers(name, monkeypatch):
    owner = Scaled if name == "scale" else sys.modules[__name__]

    def shrink(local, _):
        if local["self"].num_timesteps == 1_500:
            monkeypatch.setattr(owner, name, 0.01)

    assert CGPAgent(Scaled(Toll()), strategy="reimpl", seed=0).learn(2_500, shrink).fitness < 1


def test_a_change_at_every_step_leaves_the_search_working():
    env = Toll()
    agent = CGPAgent(env, seed=0).learn(6_000, lambda *_: setattr(env, "late", env.late + 1e-6))
    assert evaluate(agent, env, episodes=5).mean > 55


def test_a_curriculum_is_recorded_and_can_be_resumed_from_its_start():
    env = gym.make("CartPole-v1")
    steer = set_at(500, env.unwrapped, "gravity", 20.0)
    agent = CGPAgent(env, seed=0).learn(3_000, [steer, stop_at(1_500)])
    assert agent.env_settings.make().unwrapped.gravity == 20
    resumed = loaded(saved(agent), "CartPole-v1").learn()
    assert (resumed.num_timesteps, resumed.env_settings.attributes) == (3_000, {})


@pytest.mark.parametrize("through_function", [False, True])
def test_workers_follow_a_callback(through_function):
    def learned(n_workers):
        with CGPAgent(Toll if through_function else Toll(), seed=0, n_workers=n_workers) as agent:
            env = agent._source.original
            steer = [set_at(1_000, env.unwrapped, "gravity", 30.0), set_at(2_000, env, "late", 0.0)]
            return saved(agent.learn(3_000, [*steer, set_at(2_500, env.unwrapped, "gravity", 9.8)]))

    assert learned(2) == learned(1)


def test_workers_that_lack_a_change_are_refused(monkeypatch):
    monkeypatch.setattr(AcrobotEnv, "LINK_MASS_2", 3.0)
    with CGPAgent("Acrobot-v1", seed=0, n_workers=2) as agent:
        with pytest.raises(ValueError, match="copies play other episodes"):
            agent.learn(50_000)
        assert math.isnan(agent.fitness)
        assert agent.num_timesteps <= 1_000


def test_workers_know_a_scripts_id_and_share_no_monitor_file(tmp_path, monkeypatch):
    spec = replace(gym.spec("CartPole-v1"), id="ShortPole-v0", max_episode_steps=20)
    monkeypatch.setitem(gym.registry, spec.id, spec)
    endings = []
    with CGPAgent(lambda: Monitor(gym.make("ShortPole-v0"), str(tmp_path)), seed=0, n_workers=2) as agent:
        agent.learn(
            None, lambda local, _: endings.append(local["infos"][0].get("ending")), total_evaluations=60
        )
    rows = [line for path in tmp_path.glob("*monitor.csv") for line in path.read_text().splitlines()[2:]]
    assert len(rows) == endings.count("finished") > 40


def test_testing_with_the_same_function_keeps_the_training_rows(tmp_path):
    def build():
        return Monitor(gym.make("CartPole-v1"), str(tmp_path))

    agent = CGPAgent(build, seed=0).learn(500)
    rows = (tmp_path / "monitor.csv").read_text()
    evaluate(agent, build, episodes=2)
    assert (tmp_path / "monitor.csv").read_text() == rows


def test_no_copy_is_played_behind_the_budgets_back(monkeypatch):
    class Counted(CartPoleEnv):
        steps = 0

        def reset(self, *, seed=None, options=None):
            self.begun_with = seed
            return super().reset(seed=seed)

        def step(self, action):
            Counted.steps += 1
            return super().step(action)

    monkeypatch.setitem(gym.registry, "Counted-v0", gym.envs.registration.EnvSpec("Counted-v0", Counted))
    assert CGPAgent(gym.make("Counted-v0"), seed=0).learn(300).learn(200).fitness > 0
    assert Counted.steps == 500


def test_a_pickled_agent_keeps_its_environments_id():
    agent = CGPAgent(gym.make("LunarLander-v3", max_episode_steps=20), seed=0).learn(400)
    assert pickle.loads(pickle.dumps(agent)).fitness == agent.fitness
