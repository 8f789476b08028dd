"""Fitting on recorded steps, held against the interpreter and against known formulas."""

from random import Random

import numpy as np
import pytest
from gymnasium import spaces

from cgp_gym import Function, ScalarProgram
from cgp_gym.imitation.fitting import Fit, Problem
from cgp_gym.imitation.lessons import Lesson, Sample, sample_of
from cgp_gym.imitation.shelf import Shelf
from cgp_gym.perception.numbers import Numbers
from cgp_gym.perception.senses import Senses
from cgp_gym.program.functions import FUNCTIONS
from cgp_gym.program.genome import Genome, Node
from cgp_gym.program.wiring import Wiring

ROWS = np.random.default_rng(0).uniform(-1, 1, (400, 3)).astype(np.float32)
BOX = spaces.Box(-np.inf, np.inf, (1,))
OWN = [Function("cube", lambda x: x**3), Function("ramp", "max(a - p, 0)", constant="level")]


def problem_of(actions, space=BOX, meanings=None, **settings):
    program = ScalarProgram(**settings)
    senses = Senses((Numbers((), ("x", "y", "z"), np.zeros(3), np.ones(3), np.ones(3)),))
    wiring = Wiring(program, senses, program.decoder(space, meanings))
    before = np.vstack([np.zeros((1, 3), np.float32), ROWS[:-1]])
    steps = np.arange(len(ROWS), dtype=np.float32)
    return Problem(wiring, Sample(ROWS.T, before.T, steps, np.reshape(actions, (len(ROWS), -1))))


def test_every_function_gives_what_the_interpreter_gives():
    problem = problem_of(ROWS[:, 0], functions=[*FUNCTIONS, *OWN])
    assert set(FUNCTIONS) - set(problem.functions) == {"smooth", "hold"}
    for name, function in problem.functions.items():
        genome = Genome((Node(name, (-1, -2, -3), 0.3 if function.is_tunable else 3.0),), (0,))
        with np.errstate(all="ignore"):
            found = Fit(problem, genome, np.zeros(0)).column(0)
        np.testing.assert_allclose(found, problem.wiring.replay(genome, ROWS)[:, 0], 1e-4, 1e-5, err_msg=name)


@pytest.mark.parametrize(
    ("space", "meanings"),
    [
        (spaces.Box(-1, 1, (2,)), None),
        (spaces.MultiBinary(2), None),
        (spaces.Discrete(3), ["NOOP", "UP", "LEFT"]),
    ],
)
def test_slopes_match_finite_differences(space, meanings):
    space.seed(0)
    problem = problem_of([space.sample() for _ in ROWS], space, meanings)
    nodes = (
        Node("blend", (-1, -2, -1), 0.4),
        Node("multiply", (0, -3, -1), 0),
        Node("shift", (1, -1, -1), 0.2),
    )
    fit = Fit(problem, Genome(nodes, (0, 2)), problem.loss.first_sharpness)
    for slope, step in zip(fit.jacobian[:2, -1].mean(axis=1), 0.01 * np.eye(2), strict=True):
        up, down = (Fit(problem, fit.moved(sign * step), fit.sharpness).loss for sign in (1, -1))
        assert slope == pytest.approx((up - down) / 0.02, abs=0.002)


X, Y, Z = ROWS.T


@pytest.mark.parametrize(
    ("wanted", "functions"),
    [
        (0.7 * X - 1.9 * Y * Z + 0.2, None),
        (np.where(Z > 0.3, 2 * X, -Y), None),
        (np.minimum(X - 2 * Y, 0.5), None),
        (X + 3 * np.diff(Y, prepend=0), None),
        (0.7 * X - 1.9 * Y + 0.2, ["add", "multiply", "constant"]),
        (X - 2 * Y**3, ["blend", OWN[0]]),
    ],
)
def test_a_known_formula_is_found_with_the_given_functions(wanted, functions):
    problem, shelf = problem_of(wanted, functions=functions, max_active=8), Shelf(8, Random(0))
    with np.errstate(all="ignore"):
        shelf.study(problem, 70)
    genome = shelf.front()[-1].genome
    assert np.abs(problem.wiring.replay(genome, ROWS)[:, 0] - wanted).mean() < 0.03
    assert {node.function for node in genome.nodes} <= set(problem.wiring.kind.function_names)
    assert len(genome.nodes) <= 8


def test_a_sample_keeps_each_step_with_its_action_and_the_step_before():
    lessons = [
        Lesson(k, np.float32(100 * k + np.arange(30))[:, None], np.arange(30.0)[:, None]) for k in (0, 1)
    ]
    inputs, before, steps, actions = sample_of(lessons, 1, Random(0))
    assert (inputs[0] % 100 == steps).all()
    assert (actions[:, 0] == steps).all()
    assert (inputs[0] - before[0] == (steps > 0)).all()
