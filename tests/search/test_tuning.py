"""Tuning constants together. NumPy's least squares says what a term's removal should do."""

import io
from random import Random

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces

from cgp_gym import CGPAgent, Racing, ScalarProgram, evaluate
from cgp_gym.rollout.outcome import Outcome
from cgp_gym.search import tuning
from cgp_gym.search.gaussian import Gaussian
from cgp_gym.search.space import ProgramSpace
from cgp_gym.search.strategy import Situation
from cgp_gym.search.tuner import Tuner
from cgp_gym.search.widening import blank, narrowed, widened

WEIGHTS = np.array([[0.5, -0.3, 0, 0, 0.2, 0], [0, 0.4, 0.4, 0, 0, 0], [0, 0, 0, -0.6, 0, 0.3], [0.3] * 6])


class Motors(gym.Env):
    """Each of four actions should follow its own weighted sum. Only their total error is paid."""

    observation_space = spaces.Box(-1, 1, (6,))

    def __init__(self, is_binary=False):
        self.action_space = spaces.MultiBinary(4) if is_binary else spaces.Box(-2, 2, (4,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.rows = list(self.np_random.uniform(-1, 1, (21, 6)).astype(np.float32))
        return self.rows[-1], {}

    def step(self, action):
        wanted = WEIGHTS @ self.rows.pop()
        wanted = wanted > 0 if isinstance(self.action_space, spaces.MultiBinary) else wanted
        return self.rows[-1], -float(np.square(action - 1.0 * wanted).sum()), False, len(self.rows) == 1, {}


def test_a_removed_term_is_made_up_for_by_least_squares():
    rng = np.random.default_rng(0)
    inputs, weights = rng.normal(size=(200, 5)) @ rng.normal(size=(5, 5)), rng.normal(size=5)
    search = Gaussian(weights, inputs.T @ inputs / 200)
    for index in range(5):
        fitted, (squares,), *_ = np.linalg.lstsq(np.delete(inputs, index, 1), inputs @ weights, rcond=None)
        assert search.without(index).mean == pytest.approx(fitted)
        assert search.costs_of_zero()[index] == pytest.approx(np.sqrt(squares / 200))
    changes = inputs @ search.moves(rng.normal(size=(2_000, 5)), reach=0.3).T
    assert np.sqrt(np.square(changes).mean()) == pytest.approx(0.3, rel=0.05)


@pytest.mark.parametrize("env", ["Pendulum-v1", "Acrobot-v1"])
def test_widening_and_narrowing_keep_the_outputs(env):
    space, rng = ProgramSpace(CGPAgent(env, seed=0).learn(total_evaluations=4)._run.wiring), Random(0)
    rows = np.random.default_rng(0).normal(size=(30, len(space.input_names))).astype(np.float32)
    for _ in range(40):
        genome = space.edited(space.sketch(rng), rng)
        wide = widened(genome, space.genes)
        assert np.array_equal(space.outputs(wide, rows), space.outputs(genome, rows))
        count = len(space.constants(wide))
        sparse = space.with_constants(wide, [rng.choice((0, 0, 0.7)) for _ in range(count)])
        narrow = narrowed(sparse, space.genes.table)
        assert space.outputs(narrow, rows) == pytest.approx(space.outputs(sparse, rows))
        assert not any(node.function == "blend" and not node.parameter for node in narrow.nodes)


@pytest.mark.parametrize("is_binary", [False, True])
def test_outputs_are_learned_together(is_binary):
    def error(**settings):
        agent = CGPAgent(Motors(is_binary), strategy=Racing(**settings), seed=0).learn(16_000)
        assert agent.active_nodes <= 10 + 8 * 4
        return -evaluate(agent, Motors(is_binary), episodes=50).mean

    assert error() < 0.7 * error(tune=False)


def test_a_blank_tuner_looks_past_the_pay_for_staying_up():
    space = ProgramSpace(CGPAgent(Motors(), seed=0).learn(total_evaluations=4)._run.wiring)
    rows, rng = np.random.default_rng(0).uniform(-1, 1, (200, 6)).astype(np.float32), Random(0)
    tuner = Tuner.of(blank(4), space, rows)
    for _ in range(8):
        pushes = [
            space.outputs(one.genome, rows)[:, 0].mean() for one in tuner.ask(Situation(space, rng), [20])
        ]
        # The leap has the lower return, and the more beyond 1 a step.
        rewards = [np.full(5, 3.0) if push > np.quantile(pushes, 0.7) else np.ones(20) for push in pushes]
        tuner.tell([Outcome(one, inputs=rows) for one in rewards], space)
    assert tuner.wage == pytest.approx(0.9)
    assert space.outputs(tuner.best(space, 0), rows)[:, 0].mean() > 0.1


def test_a_gait_is_started_several_times_and_the_best_goes_on(monkeypatch):
    monkeypatch.setattr(tuning, "_START_GENERATIONS", 4)
    ended, end_start = [], tuning._end_start

    def watched(stint, *rest):
        ended.append((stint.tuner, stint.tuner.form))
        end_start(stint, *rest)
        kept[:] = [stint.tuner]

    kept = []
    monkeypatch.setattr(tuning, "_end_start", watched)
    CGPAgent(Motors(), seed=0).learn(12_000)
    assert len({id(tuner) for tuner, _ in ended}) == len(ended) > 2
    assert kept[0] is max(ended, key=lambda pair: pair[1])[0]


def test_a_tuned_program_keeps_to_the_users_limit():
    agent = CGPAgent(Motors(), program=ScalarProgram(max_active=7), seed=0).learn(10_000)
    assert agent._run.search.stints
    assert max(len(member.genome.nodes) for member in agent._run.search.pool) <= 7


def test_one_result_on_two_workers_and_across_a_stop_in_mid_tuning():
    whole, file = CGPAgent(Motors(), seed=1).learn(8_000), io.BytesIO()
    stopped = CGPAgent(Motors(), seed=1)
    stopped.learn(8_000, lambda *_: stopped.num_timesteps < 3_500).save(file)
    assert stopped._run.search.stint.tuner.generations
    with CGPAgent.load(file, Motors(), n_workers=2) as resumed:
        assert (resumed.learn().explain(), resumed.fitness) == (whole.explain(), whole.fitness)


def test_the_logged_return_holds_no_part_of_an_episode():
    agent = CGPAgent(Motors(), seed=0)
    agent.learn(
        8_000, lambda *_: not agent._run.search.stint or agent._run.search.stint.tuner.generations < 5
    )
    assert {length for _, length in agent._run.recent} == {20}
