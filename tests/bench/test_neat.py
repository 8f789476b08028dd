import random

import gymnasium as gym
import neat
import pytest
from gymnasium.envs.classic_control import CartPoleEnv
from gymnasium.envs.registration import EnvSpec

from cgp_gym.bench import Experiment
from cgp_gym.bench.agents.networks import BoundedReproduction
from cgp_gym.bench.plan import plan
from cgp_gym.bench.progress import read_progress
from cgp_gym.bench.records import RunFolder
from cgp_gym.bench.runner import run_jobs

NEAT = {"neat": {"population": 10}}
SMALL = {"seeds": 1, "episodes": 2, "curve_points": 3, "curve_episodes": 1, "max_frames": 50}


def run(out, agents, env_id="CartPole-v1", **settings):
    return run_jobs(plan(Experiment([env_id], agents, **SMALL | settings)), out, n_workers=1)


@pytest.fixture
def watched(monkeypatch):
    """A CartPole that logs its training steps, and is interrupted at the step `stop`."""

    class Watched(CartPoleEnv):
        steps, stop = [], None

        def step(self, action):
            # The lowest seeds are those of the replay that identifies an environment.
            if self.np_random_seed % 2 and self.np_random_seed > 1_000:
                self.steps.append((self.np_random_seed, int(action)))
                if len(self.steps) == self.stop:
                    raise KeyboardInterrupt
            return super().step(action)

    monkeypatch.setitem(gym.registry, "Watched-v0", EnvSpec("Watched-v0", Watched))
    return Watched


def test_neat_plays_the_warm_up_of_cgp_and_pays_for_it(tmp_path, watched):
    outside = random.getstate()
    (result,) = run(tmp_path, NEAT, "Watched-v0", timesteps=1_000)
    assert len(watched.steps) == result.steps == 1_000
    assert random.getstate() == outside
    run(tmp_path, ["cgp"], "Watched-v0", timesteps=1_000)
    assert watched.steps[:200] == watched.steps[1_000:1_200]


def test_neat_learns_and_resumes_to_the_same_result(tmp_path, watched):
    watched.stop = 2_000
    with pytest.raises(KeyboardInterrupt):
        run(tmp_path / "stopped", NEAT, "Watched-v0", timesteps=3_000)
    (resumed,) = run(tmp_path / "stopped", NEAT, "Watched-v0", timesteps=3_000)
    assert len(watched.steps) < 3_800
    (whole,) = run(tmp_path / "whole", NEAT, "Watched-v0", timesteps=3_000)
    assert (resumed.program, resumed.details) == (whole.program, whole.details)
    assert [(p.steps, p.score) for p in resumed.curve] == [(p.steps, p.score) for p in whole.curve]
    assert whole.score == 50


def test_a_budget_in_evaluations_is_kept_or_refused(tmp_path):
    for result in run(tmp_path, {"tourn": {}, **NEAT}, evaluations=66):
        assert result.details["evaluations"] == 66
        assert [point.episodes // 22 for point in result.curve] == [1, 2, 3]
    with pytest.raises(ValueError, match="evaluations is 66 there and 70 here"):
        run(tmp_path, NEAT, evaluations=70)
    with pytest.raises(ValueError, match="Give timesteps instead"):
        run(tmp_path, ["constant"], evaluations=66)
    with pytest.raises(ValueError, match="Give one budget"):
        run(tmp_path, NEAT, evaluations=66, timesteps=100)


def test_many_small_species_do_not_overfill_the_population():
    crowded = [1.0] + [0.0] * 20, [30] + [1] * 20, 50, 1
    assert sum(neat.DefaultReproduction.compute_spawn(*crowded)) > 51
    assert BoundedReproduction.compute_spawn(*crowded) == [30] + [1] * 20


def test_a_slow_warm_up_does_not_cost_a_resumed_run_its_curve(tmp_path, watched, monkeypatch):
    # As on Atari, progress is due to be saved before the warm-up has been played again.
    monkeypatch.setattr("cgp_gym.bench.task._PROGRESS_SECONDS", 0)
    watched.stop = 1_300
    with pytest.raises(KeyboardInterrupt):
        run(tmp_path, NEAT, "Watched-v0", timesteps=1_500, max_frames=10)
    before = read_progress(RunFolder(tmp_path, "Watched-v0/neat_seed0"))
    (resumed,) = run(tmp_path, NEAT, "Watched-v0", timesteps=1_500, max_frames=10)
    assert len(before.curve) == 2
    assert tuple(resumed.curve[:-1]) == before.curve
    assert resumed.seconds > before.seconds


def test_a_linear_policy_learns_and_resumes_to_the_same_result(tmp_path, watched):
    watched.stop = 2_000
    with pytest.raises(KeyboardInterrupt):
        run(tmp_path / "stopped", ["linear"], "Watched-v0", timesteps=4_000)
    (resumed,) = run(tmp_path / "stopped", ["linear"], "Watched-v0", timesteps=4_000)
    (whole,) = run(tmp_path / "whole", ["linear"], "Watched-v0", timesteps=4_000)
    assert (resumed.details, resumed.steps, resumed.size) == (whole.details, 4_000, 5)
    assert resumed.returns == whole.returns
    assert min(whole.returns) > 40
