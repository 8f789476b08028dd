"""`imitate` and `front`, as a user calls them."""

import io
import math
import runpy
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces

from cgp_gym import CGPAgent, ScalarProgram, evaluate
from tests.agent.tasks import Catch, Cue, Ledger, signed_cue

FIXTURES = Path(__file__).parents[1] / "fixtures"


def balance(observation):
    return int(observation @ [0.1, 0.3, 3, 1] > 0)


def short_cartpole():
    return gym.make("CartPole-v1", max_episode_steps=100)


def saved(agent):
    agent.save(file := io.BytesIO())
    return file.getvalue()


@pytest.fixture(scope="module")
def student():
    return CGPAgent(short_cartpole(), seed=0).imitate(balance, 4_000)


def test_a_student_matches_its_teacher_and_learns_on_from_its_file(student):
    assert student.fitness == evaluate(student, short_cartpole(), episodes=5).mean == 100
    loaded = CGPAgent.load(io.BytesIO(saved(student)), short_cartpole())
    assert (loaded.explain(), loaded.fitness) == (student.explain(), 100)
    assert (loaded.learn(1_500).fitness, loaded.lifetime_timesteps) == (100, 5_500)


@pytest.mark.parametrize("steps", [100, 1_001])
def test_every_step_is_counted_and_one_seed_gives_one_result(steps):
    env = Ledger(short_cartpole())
    agent = CGPAgent(env, seed=3).imitate(balance, steps)
    assert env.steps == agent.num_timesteps == agent.budget.spent == steps
    assert len(env.seeds) == agent.num_evaluations
    assert all(seed % 2 for seed in env.seeds)
    assert saved(agent) == saved(CGPAgent(Ledger(short_cartpole()), seed=3).imitate(balance, steps))


class Lottery(Cue):
    """Pays by chance, differently for each course of actions, and keeps each episode's return."""

    def __init__(self):
        super().__init__(spaces.Box(-1, 1, (2,)), lambda _, rng: np.float32(rng.uniform(-1, 1, 2)), length=5)
        self.episodes = []

    def reset(self, *, seed=None, options=None):
        self.episodes.append((seed, []))
        return super().reset(seed=seed)

    def step(self, action):
        self.episodes[-1][1].append(self.np_random.normal(size=2)[action])
        observation, _, *rest = super().step(action)
        return observation, self.episodes[-1][1][-1], *rest


def test_fitness_is_from_the_last_episodes_which_nothing_else_played():
    agent = CGPAgent(env := Lottery(), seed=0).imitate(lambda obs: int(obs[0] * obs[1] > 0.1), 1_500)
    whole = [(seed, sum(rewards)) for seed, rewards in env.episodes if len(rewards) == 5]
    last = whole[-agent._run.champion.episodes :]
    assert len(last) > 10
    assert agent.fitness == pytest.approx(np.mean([score for _, score in last]))
    assert all([seed for seed, _ in env.episodes].count(seed) == 1 for seed, _ in last)


@pytest.mark.parametrize(
    ("space", "act", "hear"),
    [
        (spaces.Discrete(3, start=-1), lambda side: 2 * side - 1, lambda action: (action + 1) / 2),
        (spaces.MultiDiscrete([3, 2]), lambda side: (2 * side, 1), lambda action: action[0] * action[1] / 2),
        (
            spaces.MultiBinary(2),
            lambda side: [side, 1 - side],
            lambda action: (action[0] - action[1] + 1) / 2,
        ),
        (spaces.Box(2, 4, (1, 2)), lambda side: [3 + 9 * side, 2.5], lambda a: round(a.sum() - 5.5, 1)),
    ],
)
def test_every_action_space(space, act, hear):
    seen = spaces.Dict(side=spaces.Discrete(2), noise=spaces.Box(0, 1, (1,)))
    env = Cue(seen, lambda side, rng: {"side": side, "noise": rng.random(1, np.float32)}, space, hear, 10)
    agent = CGPAgent(env, seed=0).imitate(lambda observation: act(observation["side"]), 1_200)
    assert evaluate(agent, env, episodes=2).mean == 10


def test_a_screen_and_a_joystick():
    env = Catch()

    def follow(_):
        return (env.ball > env.paddle + 2) + 2 * (env.ball < env.paddle - 2)

    agent = CGPAgent(env, seed=0).imitate(follow, 5_000)
    assert evaluate(agent, env, episodes=5).mean > 28


def test_teachers_with_memory_are_reset_and_followed(tmp_path):
    blind = gym.wrappers.TransformObservation(short_cartpole(), lambda obs: obs[::2], spaces.Box(-9, 9, (2,)))
    teacher = CGPAgent.from_text("action_1 = obs_1 + 20 * (obs_1 - previous(obs_1))", blind)
    (tmp_path / "policy.py").write_text(teacher.to_python(), encoding="utf-8")
    exported = runpy.run_path(str(tmp_path / "policy.py"))["Policy"]()
    first, second = (CGPAgent(blind, seed=0).imitate(one, 3_000) for one in (teacher, exported))
    assert first.explain() == second.explain()
    assert evaluate(first, blind, episodes=3).mean == 100


def test_a_model_sees_through_its_vec_normalize():
    from stable_baselines3 import PPO
    from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

    scaling = VecNormalize(DummyVecEnv([signed_cue]))
    scaling.obs_rms.mean[:] = 100
    model, seen = PPO("MlpPolicy", scaling, device="cpu"), []
    model.predict = lambda observation, **_: (seen.append(observation) or 0, None)
    CGPAgent(signed_cue(), seed=0).imitate(model, 200)
    assert np.unique(seen).tolist() == [-10]


def test_a_program_that_the_agent_had_stays_if_it_is_better():
    agent = CGPAgent.from_text("action_1 = obs_1", signed_cue(), seed=0).learn(200)
    text = agent.explain()
    agent.imitate(lambda observation: 0, 1_500)
    assert (agent.explain(), agent.fitness) == (text, 20)
    assert (agent.num_timesteps, agent.lifetime_timesteps) == (1_500, 1_700)


@pytest.mark.parametrize(
    ("teacher", "steps", "message"),
    [
        ("ppo.zip", 500, "must have a predict method"),
        (lambda obs: 2, 500, "gave 2, which is no action"),
        (lambda obs: 0.5, 500, "no action"),
        (lambda obs: None, 500, "no action"),
        (lambda obs: (np.array([1]), None), 500, "the action alone"),
        (CGPAgent("Acrobot-v1"), 500, "action space"),
        (balance, 10, "at the very least"),
        (balance, 0.5, "total_timesteps"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(student, teacher, steps, message):
    before = saved(student)
    with pytest.raises(ValueError, match=message):
        student.imitate(teacher, steps)
    assert saved(student) == before


def test_wilson2018_is_refused():
    with pytest.raises(ValueError, match='program="auto"'):
        CGPAgent(Catch(), program="wilson2018").imitate(lambda screen: 0, 1_000)


@pytest.mark.parametrize("strategy", ["racing", "tourn"])
def test_the_front_is_counted_saved_and_leaves_the_agent_alone(strategy):
    agent = CGPAgent(env := Ledger(short_cartpole()), strategy=strategy, seed=0).learn(3_000)
    before, steps = saved(agent), env.steps
    front = agent.front(episodes=2)
    sizes = [one.active_nodes for one in front]
    assert sizes == sorted(set(sizes))
    assert agent.active_nodes in sizes
    assert {one.num_timesteps for one in front} == {3_000 + env.steps - steps}
    assert all(seed % 2 for seed in env.seeds)
    assert saved(agent) == before
    assert len({len(one.genome.nodes) for one in agent._run.sizes}) > 2
    again = CGPAgent.load(io.BytesIO(before)).front(short_cartpole(), episodes=2)
    assert [(one.explain(), one.fitness) for one in again] == [(one.explain(), one.fitness) for one in front]


def test_the_front_is_not_flattered_where_all_is_luck():
    agents = [CGPAgent(Lottery(), seed=seed).learn(500) for seed in range(8)]
    scores = [agent.front(episodes=3)[-1].fitness for agent in agents]
    # Each is a mean of 3 returns with a variance of 5.
    assert abs(np.mean(scores)) < 2 * math.sqrt(5 / 3 / len(scores))


def test_cuts_fill_in_the_front_of_a_typed_program():
    text = "action_1 = obs_1 + 0.01 * abs(obs_0) * obs_0"
    front = CGPAgent.from_text(text, signed_cue(), program=ScalarProgram()).front(episodes=2)
    assert (front[0].active_nodes, front[0].fitness) == (0, 20)
    assert front[-1].front(signed_cue(length=7), episodes=1)[0].fitness == 7


@pytest.mark.parametrize("name", ["format1-vector-finished", "format2-wilson2018-finished"])
def test_old_files_have_a_front(name):
    agent = CGPAgent.load(FIXTURES / f"{name}.zip")
    with pytest.raises(ValueError, match="max_steps=5 is too few"):
        agent.front(max_steps=5)
    assert all(math.isfinite(one.fitness) for one in agent.front(episodes=1))
