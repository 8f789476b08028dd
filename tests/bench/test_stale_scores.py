"""A stored result comes back only for the code and the environment that earned it."""

import importlib
import sys
from functools import partial

import gymnasium as gym
import pytest
from gymnasium.envs.classic_control import CartPoleEnv
from gymnasium.envs.registration import EnvSpec

from cgp_gym import Function, OnePlusLambda, ScalarProgram, make_env
from cgp_gym.bench import Experiment
from cgp_gym.bench.agents.trivial import ConstantPolicy
from cgp_gym.bench.plan import plan
from cgp_gym.bench.runner import run_jobs

SMALL = {"timesteps": 60, "seeds": 1, "episodes": 2, "curve_points": 1}


def run(out, agents, env="CartPole-v1", n_workers=1, **settings):
    return run_jobs(plan(Experiment(env, agents, **SMALL | settings)), out, n_workers=n_workers)


def constant(task, action):
    return ConstantPolicy(action)


def strategy(edit):
    class Own(OnePlusLambda):
        def standings(self, state):
            return super().standings(state)[: edit + 1]

    return Own()


def program(edit):
    return ScalarProgram(functions=["add", Function("own", lambda x: x + edit)])


@pytest.mark.parametrize(
    "agent",
    [
        lambda edit: lambda task: ConstantPolicy(edit),
        lambda edit: partial(constant, action=edit),
        lambda edit: {"base": "cgp", "strategy": strategy(edit)},
        lambda edit: {"base": "tourn", "program": program(edit)},
        lambda edit: {"base": lambda task: ConstantPolicy(0), "helper": lambda: edit},
        lambda edit: {"base": "cgp", "program": ScalarProgram(features=lambda seen: [seen[edit]])},
    ],
)
def test_an_edited_agent_is_refused_for_old_seeds_and_new(agent, tmp_path):
    first = run(tmp_path, {"mine": agent(0)}, timesteps=2_100)
    assert first[0].returns
    assert run(tmp_path, {"mine": agent(0)}, timesteps=2_100) == first
    for seeds in ([0], [1]):
        with pytest.raises(ValueError, match=r"'mine', which has been edited|base is functools"):
            run(tmp_path, {"mine": agent(1)}, timesteps=2_100, seeds=seeds)


def test_a_file_that_the_agent_loads_counts_and_one_that_it_keeps_does_not(tmp_path):
    weights, log = tmp_path / "weights.txt", tmp_path / "log.txt"

    def loading(task):
        log.write_text("trained")
        return ConstantPolicy(int(weights.read_text()) * bool(log.read_text()))

    weights.write_text("0")
    first = run(tmp_path / "out", {"mine": loading})
    log.write_text("read")
    assert run(tmp_path / "out", {"mine": loading}) == first
    weights.write_text("1")
    with pytest.raises(ValueError, match=r"weights\.txt, and that file has changed"):
        run(tmp_path / "out", {"mine": loading})


def late_bonus(bonus):
    class Late(CartPoleEnv):
        def step(self, action):
            seen, reward, *rest = super().step(action)
            return seen, reward + bonus * (seen[0] > 2), *rest

    return EnvSpec("Own-v0", Late, max_episode_steps=20)


def slippery(flag):
    return EnvSpec(
        "Own-v0", gym.spec("FrozenLake-v1").entry_point, max_episode_steps=9, kwargs={"is_slippery": flag}
    )


@pytest.mark.parametrize("spec", [late_bonus, slippery])
def test_another_environment_behind_the_same_id_is_refused(spec, tmp_path, monkeypatch):
    monkeypatch.setitem(gym.registry, "Own-v0", spec(0))
    first = run(tmp_path, ["random"], "Own-v0")
    monkeypatch.setitem(gym.registry, "Own-v0", spec(0))
    assert run(tmp_path, ["random"], "Own-v0") == first
    monkeypatch.setitem(gym.registry, "Own-v0", spec(1))
    for agents in (["random"], ["constant"]):
        with pytest.raises(ValueError, match="Own-v0, which has changed"):
            run(tmp_path, agents, "Own-v0")


def test_a_librarys_environment_that_plays_differently_is_refused(tmp_path, monkeypatch):
    run(tmp_path, ["random"], "Acrobot-v1", max_frames=5)
    monkeypatch.setattr("gymnasium.envs.classic_control.AcrobotEnv.dt", 0.1)
    with pytest.raises(ValueError, match="Acrobot-v1, which has changed"):
        run(tmp_path, ["random"], "Acrobot-v1", max_frames=5)
    [failure] = run(tmp_path / "worker", ["random"], "Acrobot-v1", n_workers=2, max_frames=5)
    assert "plays differently in a worker" in failure.error


def test_a_function_serves_as_an_environment(tmp_path):
    def short(steps=7):
        return make_env("CartPole-v1", max_frames=steps)

    [result] = run(tmp_path, ["cgp"], short)
    assert (result.spec.env_id, result.lengths, result.steps) == ("short", [7, 7], 60)
    with pytest.raises(ValueError, match="max_frames is 7 there and 8 here"):
        run(tmp_path, ["cgp"], {"short": partial(short, 8)})
    with pytest.raises(ValueError, match="noise would not reach"):
        run(tmp_path, ["cgp"], short, noise={"sticky": 0.1})
    shared = short()
    with pytest.raises(ValueError, match="same environment at each call"):
        run(tmp_path, ["cgp"], lambda: shared)
    with pytest.raises(ValueError, match="functions that make an environment"):
        run(tmp_path, ["cgp"], shared)


def test_a_worker_gets_the_code_as_this_process_has_it(tmp_path, monkeypatch):
    source = """
from cgp_gym.bench.agents.trivial import ConstantPolicy
from cgp_gym.bench import Trained
GAIN = 1
def agent(task): return Trained(ConstantPolicy(0), size=GAIN)
"""
    (tmp_path / "own_agents.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    module = importlib.import_module("own_agents")
    module.GAIN = 2
    monkeypatch.setitem(gym.registry, "Own-v0", late_bonus(1))
    [result] = run(tmp_path / "out", {"mine": module.agent}, "Own-v0", n_workers=2)
    del sys.modules["own_agents"]
    assert result.size == 2
