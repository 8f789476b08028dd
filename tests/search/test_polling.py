"""Actions of several choices, each of which earns its own part of the reward."""

import io

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces

from cgp_gym import CGPAgent, ScalarProgram, evaluate
from cgp_gym.search.advantages import advantages


class Dials(gym.Env):
    """Each choice should name the band that one reading is in. Only the share that do is paid, `late`."""

    def __init__(self, count, borders, late=0, steps=40):
        self.borders, self.late, self.steps = borders, late, steps
        self.observation_space = spaces.Box(-1, 1, (count,))
        sizes = [len(borders) + 1] * count
        self.action_space = spaces.MultiDiscrete(sizes, start=[-1] * count)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.rows = list(self.np_random.uniform(-1, 1, (self.steps + 1, *self.observation_space.shape)))
        self.owed = [0.0] * self.late
        return self.rows[-1].astype(np.float32), {}

    def step(self, action):
        self.owed.append(np.mean(action + 1 == np.digitize(self.rows.pop()[::-1], self.borders)))
        paid = self.owed.pop(0) / (self.steps - self.late)
        return self.rows[-1].astype(np.float32), paid, len(self.rows) == 1, False, {}


def test_advantages_find_each_choices_own_terms_and_no_others():
    rng = np.random.default_rng(0)
    inputs, picks = rng.normal(size=(6_000, 4)), rng.integers((2, 3, 2), size=(6_000, 3))
    gains = picks[:, 0] * (inputs[:, 2] - 0.5) + (picks[:, 1] == 2) * 3 * inputs[:, 0] + 5 * inputs[:, 1]
    first, second, third = next(advantages(inputs, picks, (2, 3, 2), gains, 4))
    assert first[:, 1] - first[:, 0] == pytest.approx([0, 0, 1, 0, -0.5], abs=0.06)
    assert second[:, 2] - second[:, 0] == pytest.approx([3, 0, 0, 0, 0], abs=0.2)
    assert (np.count_nonzero(first[:, 1]), np.count_nonzero(second), np.count_nonzero(third)) == (2, 3, 0)


@pytest.mark.parametrize(
    ("task", "least"),
    [
        ({"count": 12, "borders": [0]}, 0.99),
        ({"count": 6, "borders": [0.4]}, 0.95),
        ({"count": 4, "borders": [-0.3, 0.3]}, 0.9),
        ({"count": 4, "borders": [0], "late": 2}, 0.95),
        ({"count": 4, "borders": [0], "steps": 1}, 0.99),
    ],
)
def test_many_choices_are_learned_in_a_few_thousand_steps(task, least):
    agent = CGPAgent(Dials(**task), seed=0).learn(12_000 if task.get("steps") != 1 else 2_000)
    assert evaluate(agent, Dials(**task), episodes=50).mean > least


def test_it_keeps_to_the_limit_on_nodes():
    agent = CGPAgent(Dials(6, [0.4]), program=ScalarProgram(max_active=4), seed=0).learn(3_000)
    assert max(len(member.genome.nodes) for member in agent._run.search.pool) <= 4


def test_one_result_on_two_workers_and_across_a_stop_in_mid_poll():
    whole, file = CGPAgent(Dials(3, [0.4]), seed=1).learn(4_000), io.BytesIO()
    stopped = CGPAgent(Dials(3, [0.4]), seed=1)
    stopped.learn(4_000, lambda *_: stopped.num_timesteps < 500).save(file)
    assert len(stopped._run.search.poll.steps)
    with CGPAgent.load(file, Dials(3, [0.4]), n_workers=2) as resumed:
        assert (resumed.learn().explain(), resumed.fitness) == (whole.explain(), whole.fitness)
