import os

import gymnasium as gym
import pytest
from gymnasium.envs.classic_control import CartPoleEnv
from gymnasium.envs.registration import EnvSpec

from cgp_gym import CGPAgent, evaluate
from cgp_gym.bench import Experiment, RunFailure, RunResult, Trained
from cgp_gym.bench.agents.trivial import ConstantPolicy
from cgp_gym.bench.execution import execute
from cgp_gym.bench.plan import plan
from cgp_gym.bench.records import RunFolder
from cgp_gym.bench.runner import run_jobs

SMALL = {
    "timesteps": 600,
    "seeds": 1,
    "episodes": 2,
    "curve_points": 4,
    "curve_episodes": 1,
    "max_frames": 30,
}


def run(out, agents, env_id="CartPole-v1", n_workers=1, backend="process", **settings):
    jobs = plan(Experiment([env_id], agents, **SMALL | settings))
    return run_jobs(jobs, out, n_workers=n_workers, backend=backend)


def course(result):
    return result.returns, result.program, [(point.steps, point.score) for point in result.curve]


def test_finished_runs_are_kept_and_failed_ones_are_tried_again(tmp_path):
    calls = []

    def flaky(task):
        calls.append(task.seed)
        if len(calls) == 1:
            raise RuntimeError("no luck")
        return ConstantPolicy(0)

    failed, done = run(tmp_path, {"flaky": flaky}, seeds=2)
    assert failed.error == "RuntimeError: no luck"
    assert "in flaky" in next(tmp_path.rglob("error.txt")).read_text()
    again = run(tmp_path, {"flaky": flaky}, seeds=3)
    assert calls == [0, 1, 0, 2]
    assert again[1] == done
    assert not list(tmp_path.rglob("error.txt"))


def test_other_settings_never_overwrite_a_result(tmp_path):
    run(tmp_path, ["random"])
    with pytest.raises(ValueError, match=r"sticky is 0\.0 there and 0\.5 here"):
        run(tmp_path, ["random"], noise={"sticky": 0.5})
    next(tmp_path.rglob("result.json")).write_text("{")
    with pytest.raises(ValueError, match=r"damaged.*Delete"):
        run(tmp_path, ["random"])


def test_cgp_resumes_in_mid_run_to_the_same_result(tmp_path, monkeypatch):
    steps = []

    class Interrupted(CartPoleEnv):
        def step(self, action):
            # The lowest seeds are those of the replay that identifies an environment.
            if self.np_random_seed > 1_000:
                steps.append(action)
                if len(steps) == 450:
                    raise KeyboardInterrupt
            return super().step(action)

    monkeypatch.setitem(gym.registry, "Interrupted-v0", EnvSpec("Interrupted-v0", Interrupted))
    with pytest.raises(KeyboardInterrupt):
        run(tmp_path / "stopped", ["cgp"], "Interrupted-v0")
    (resumed,) = run(tmp_path / "stopped", ["cgp"], "Interrupted-v0")
    after_resuming = len(steps)
    (whole,) = run(tmp_path / "whole", ["cgp"], "Interrupted-v0")
    assert course(resumed) == course(whole)
    assert after_resuming - 450 < len(steps) - after_resuming - 150

    saved = CGPAgent.load(next((tmp_path / "whole").rglob("agent.zip")))
    assert evaluate(saved, saved.env_settings.make(), episodes=2).returns == whole.returns


def test_an_agent_that_overspends_is_marked(tmp_path):
    def greedy(task):
        env = task.make_env()
        for _ in range(task.timesteps + 2):
            env.reset()
            env.step(0)
        return ConstantPolicy(0)

    (result,) = run(tmp_path, {"greedy": greedy}, timesteps=5)
    assert "Over budget: it took 7 steps, and was given 5." in result.notes


@pytest.mark.parametrize("backend", ["process", "ray"])
def test_workers_give_the_same_result_and_a_death_loses_one_run(backend, tmp_path, monkeypatch):
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    agents = {"crash": lambda task: os._exit(1), "constant": {}}
    lost, done = run(tmp_path / "workers", agents, n_workers=2, backend=backend)
    assert isinstance(lost, RunFailure)
    assert "worker was lost" in lost.error
    assert isinstance(done, RunResult)
    assert course(done) == course(run(tmp_path / "here", ["constant"])[0])


def test_a_node_with_its_own_disk_never_resumes_another_run_s_checkpoint(tmp_path):
    def on_node(timesteps):
        (job,) = plan(Experiment(["CartPole-v1"], ["cgp"], **SMALL | {"timesteps": timesteps}))
        return execute(job, RunFolder(tmp_path, job.spec.path))

    assert on_node(100).steps == 100
    assert "holds a run with different settings" in on_node(200).error
    assert on_node(100).steps == 100


def test_whatever_an_agent_says_of_itself_can_be_read_back(tmp_path):
    agents = {"mine": lambda task: Trained(ConstantPolicy(0), observes=None, device=0, details=None)}
    (first,) = run(tmp_path, agents)
    assert (first.observes, first.device, first.details) == ("not stated", "0", {})
    assert run(tmp_path, agents) == [first]


def test_a_policy_for_other_actions_gets_no_score(tmp_path):
    policy = ConstantPolicy(0)
    policy.action_space = gym.spaces.Discrete(1)
    (failure,) = run(tmp_path, {"mine": lambda task: policy})
    assert "action space is Discrete(1)" in failure.error
