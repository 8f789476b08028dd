"""Text goes back in. Python itself says what a typed formula means."""

import io
import math

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces

from cgp_gym import CGPAgent, Function, ScalarProgram, evaluate, make_env
from tests.agent.tasks import Catch, Cue, Ledger
from tests.text.cases import NUMBERS, actions_of, noise, random_agents, trained

BALANCE = "action_1 = obs_2 + 0.5 * obs_3"
OPEN = noise(spaces.Box(-3, 3, (2,), np.float64), spaces.Box(-np.inf, np.inf, (1,), np.float64))
XY = ScalarProgram(input_names=["x", "y"])


@pytest.mark.parametrize("case", NUMBERS)
def test_printing_and_parsing_keeps_the_actions(case):
    observations, agreements = trained(case)[1], []
    for agent in random_agents(case, 10):
        again = agent.rewritten(agent.explain())
        close = np.isclose(actions_of(again, observations), actions_of(agent, observations), 1e-3, 1e-3)
        agreements.append(close.all(axis=1).mean())
    # Rounding breaks a near tie now and then.
    assert min(agreements) >= 0.95
    assert np.mean(np.equal(agreements, 1)) >= 0.9


@pytest.mark.parametrize("env", ["CartPole-v1", "Pendulum-v1", "MountainCar-v0", "Blackjack-v1"])
def test_a_champion_typed_as_printed_scores_the_same(env):
    agent = CGPAgent(env, seed=0).learn(total_evaluations=100)
    typed = CGPAgent.from_text(agent.explain(), env)
    expected = evaluate(agent, env, episodes=3).returns
    assert evaluate(typed, env, episodes=3).returns == pytest.approx(expected, rel=1e-3)
    assert typed.rewritten(typed.explain()).explain() == typed.explain()


@pytest.mark.parametrize(
    "formula",
    [
        "2 * x - y / 3 + 0.0004",
        "x * y * 3 - (x - 2) * (y + 1)",
        "x if 0 <= y < 2 else -y",
        "1 if x >= 1 and not y <= 0 or x == y else x != 0",
        "(x > 0) - (2 < y) + (x > y)",
        "x and y or 7",
        "max(x, y, 0.5) + min(x, abs(y))",
        "x**2 - 3 * y**3 + abs(x) ** 0.5 + 2**x + (y + 5) ** -2",
        "x % 1.5 + y // 0.7 + int(1.5 * x)",
        "math.sin(x) * np.cos(y) + tanh(x) + exp(y) + log(4 + x) + sqrt(4 + y) + tan(x / 9)",
        "atan2(y, x) / pi + np.arctan(x) + hypot(x, y) + np.clip(x, -1, y) + np.sign(y)",
        "x / (y + 0.25) if abs(x - 1) < 1 else step % 3",
    ],
)
def test_a_typed_formula_means_what_it_does_in_python(formula):
    agent = CGPAgent.from_text(f"action = {formula}", OPEN, program=XY)
    points = [np.array([x, y], float) for x in (-2, 0, 0.3, 1, 2) for y in (-1.5, 0, 1, 2)]
    names = vars(math) | {"math": math, "np": np}
    expected = [
        float(eval(formula, names, {"x": x, "y": y, "step": t}))
        for t, (x, y) in enumerate(np.array(points).tolist())
    ]
    assert actions_of(agent, points)[:, 0] == pytest.approx(expected, rel=1e-12)
    assert actions_of(agent.rewritten(agent.explain()), points)[:, 0] == pytest.approx(expected, 1e-5, 1e-5)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("total = previous(total) + x\naction = total", [1, 3, 7]),
        ("action = previous(later)\nlater = x", [0, 1, 2]),
        ("a = previous(b)\nb = previous(x)\naction = a", [0, 0, 1]),
        ("action = x - previous(2 * x)", [1, 0, 0]),
        ("one = 1\naction = one - previous(one) + previous(action)", [1, 1, 1]),
        ("action = x\naction *= 2\naction += previous(action)", [2, 6, 14]),
        (
            "if x > 3:\n    action = 9\nelif x > 1:\n    k = 2\n    action = k * x\nelse:\n    action = -1",
            [-1, 4, 9],
        ),
    ],
)
def test_statements_and_memory(text, expected):
    agent, points = CGPAgent.from_text(text, OPEN, program=XY), np.array([[1.0, 0], [2, 0], [4, 0]])
    assert actions_of(agent, points)[:, 0].tolist() == expected
    assert actions_of(agent.rewritten(agent.explain()), points)[:, 0].tolist() == expected


@pytest.mark.parametrize(
    "text",
    [
        f"\ufeff{BALANCE}\r\n\r\n",
        f"\n    # A note.\n    {BALANCE}  # it's fine\n",
        "action_1 = (obs[2]\n\t+ obs[3] / 2);",
        "action = 1 if obs_2 + .5*obs_3 > 0 else 0",
        "'action_1' = \"obs_2\" + 5e-1 * obs_3",
    ],
)
def test_text_as_people_type_it(text):
    points = np.random.default_rng(0).normal(size=(50, 4))
    actions = CGPAgent.from_text(text, "CartPole-v1").predict(points)[0]
    assert actions.tolist() == (points[:, 2] + 0.5 * points[:, 3] > 0).tolist()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a = 1\naction_1 = ob_2", r"Line 2.*'ob_2'.*Did you mean 'obs_2'"),
        ("action_1 = obs[4]", r"Line 1.*'obs_4'"),
        ("acton_1 = obs_2", r"Line 1.*Did you mean 'action_1'"),
        ("action_1 = sine(obs_2)", r"Line 1.*Did you mean 'sin'"),
        ("action_1 = previous(actio_1)", r"Line 1.*Did you mean 'action_1'"),
        ("action_1 = min(obs_2)", "takes 2"),
        ("action_1 = obs_2 ^ 2", r"\*\*"),
        ("action_1 = 0,5 * obs_2", "decimals with a point"),
        ("\n\naction_1 = obs_2 − 1", "Line 3"),
        ("action_1 = (obs_2", "Line 1"),
        ("obs_2 = 1\naction_1 = obs_2", "is an input"),
        ("if obs_2 > 0:\n  action_1 = 1", "Add an else"),
        ("action_1 = 1e999", "too large"),
        ("# Nothing.", "does not set action_1"),
        ("import os", "Line 1"),
        ("action = obs_2 + 0.5 * obs_3", "whole number.*outputs themselves: action_1"),
        ("action = 2 if obs_2 > 0 else 0", "2 is no action. They are 0 to 1"),
        ("left = -1\naction = left", "-1 is no action"),
        ("action_1 = obs_2\naction = 1", "Line 2.*no effect beside action_1"),
        ("if obs_2 > 0:\n  action = 1", "Add an else"),
        ("total += obs_2\naction_1 = total", r"previous\(total\)"),
        ("action_1 = velocity", "inputs are obs_0, obs_1, obs_2, obs_3"),
        ("action_1 = [x for x in ()]", "cannot be part"),
        ("action_1 = open('touched', 'w')", "no function 'open'"),
        ("action_1 = obs_2.__class__", "cannot be part"),
        pytest.param("#" * 100_001, "100,000", id="long"),
        pytest.param("action_1 = " + "-" * 150 + "obs_2", "deeper", id="deep"),
        pytest.param("action_1 = " + "-" * 50_000 + "obs_2", "deeper", id="very deep"),
        pytest.param("action_1 = " + "(" * 5_000 + "obs_2" + ")" * 5_000, "nested", id="brackets"),
        pytest.param("action_1 = " + "+".join(["obs_2"] * 10_000), "deeper", id="sum"),
        pytest.param("a = obs_2\n" + "a = sin(a)\n" * 1_001 + "action_1 = a", "1,000 nodes", id="nodes"),
    ],
)
def test_mistakes_name_their_line_and_the_remedy(text, message):
    with pytest.raises(ValueError, match=message):
        CGPAgent.from_text(text, "CartPole-v1")


@pytest.mark.parametrize(
    "formula",
    [
        "2 if x > 0 else 0",
        "0 if x < -1 else 1 if y > 0 else 2",
        "(x > 0) + (y > 0)",
        "int(2 * x)",
        "step % 3",
    ],
)
def test_an_action_by_its_number_is_that_number_within_the_range(formula):
    env = noise(spaces.Box(-3, 3, (2,), np.float64), spaces.Discrete(3))
    agent, points = (
        CGPAgent.from_text(f"action = {formula}", env, program=XY),
        np.random.default_rng(0).normal(size=(40, 2)),
    )
    expected = [eval(formula, {"x": x, "y": y, "step": t}) for t, (x, y) in enumerate(points.tolist())]
    for one in (agent, agent.rewritten(agent.explain())):
        assert actions_of(one, points).ravel().tolist() == np.clip(expected, 0, 2).tolist()


def test_a_function_given_as_a_formula_can_be_called():
    ramp = Function("ramp", "max(a - p, 0)", constant="level")
    program = ScalarProgram(input_names=["x", "y"], functions=["add", ramp])
    agent = CGPAgent.from_text("action = ramp(x, 0.5)", OPEN, program=program)
    assert actions_of(agent, np.array([[0.0, 0], [2, 0]]))[:, 0].tolist() == [0, 1.5]


def test_the_text_says_what_an_undefined_value_does():
    agent = CGPAgent.from_text("action = sqrt(obs_1)", "Pendulum-v1")
    assert agent.predict(np.float32([1, -1, 0]))[0] == -2
    assert "as an action it is the lowest" in " ".join(agent.explain().replace("#", "").split())


def test_thresholds_cells_and_actions_have_the_environments_own_names_and_units():
    def show(side, rng):
        return np.float32([[rng.normal(), 0], [rng.uniform(5_000_000, 5_000_090) + 100 * side, 0]])

    env = Cue(spaces.Box(-np.inf, np.inf, (2, 2)), show)
    agent = CGPAgent(env, program=ScalarProgram(action_names=["wait", "order"]), seed=0).learn(3_000)
    namespace = {"obs_0_0": 0.0, "obs_0_1": 0.0, "obs_1_1": 0.0}
    for stock, orders in ((5_000_050, False), (5_000_140, True)):
        exec(agent.explain(), namespace, scope := {"obs_1_0": stock})
        assert (scope["order"] > 0) == orders
    assert "# Action: order if order is above 0, otherwise wait." in agent.explain()


def test_a_typed_program_costs_no_step_and_saves_and_learns_on():
    env, file = Ledger(gym.make("CartPole-v1")), io.BytesIO()
    agent = CGPAgent.from_text(BALANCE, env, seed=0)
    assert (agent.explain().splitlines()[0], agent.active_nodes, env.steps) == (BALANCE, 1, 0)
    agent.save(file)
    loaded = CGPAgent.load(file, "CartPole-v1").learn(3_000)
    assert loaded.explain() == agent.learn(3_000).explain()
    assert env.steps == agent.lifetime_timesteps == 3_000


@pytest.mark.parametrize("budget", [1, 700, 2_500])
def test_learning_does_not_end_on_a_worse_program(budget):
    text = "action = -10 * obs_1 - 2 * obs_2 if obs_0 > 0.8 else 2 * sign(obs_2)"
    start = evaluate(CGPAgent.from_text(text, "Pendulum-v1"), "Pendulum-v1", episodes=4).mean
    for seed in range(4):
        agent = CGPAgent.from_text(text, "Pendulum-v1", seed=seed).learn(budget)
        assert evaluate(agent, "Pendulum-v1", episodes=4).mean > start - 100


def test_a_poor_typed_program_is_improved():
    agent = CGPAgent.from_text("action_1 = obs_2", "CartPole-v1", seed=0).learn(10_000)
    assert evaluate(agent, "CartPole-v1", episodes=3).mean > 300


def test_rewriting_keeps_what_is_seen_on_a_screen_and_leaves_the_agent_alone():
    agent = CGPAgent(Catch(), seed=0).learn(2_000)
    before, chaser = agent.explain(), agent.rewritten("horizontal = nearest_dx")
    assert evaluate(chaser, Catch(), episodes=3).mean > 28
    assert (agent.explain(), chaser.num_timesteps) == (before, 2_000)
    assert math.isnan(chaser.fitness)


def test_text_for_a_screen_counts_the_play_that_names_its_things():
    env = Ledger(Catch())
    agent = CGPAgent.from_text("horizontal = nearest_dx", env, seed=0)
    assert agent.lifetime_timesteps == env.steps > 0
    assert evaluate(agent, Catch(), episodes=3).mean > 28


def test_text_reads_features_by_name():
    program = ScalarProgram(features=lambda o: {"lean": o[2] + 0.5 * o[3]})
    agent = CGPAgent.from_text("action_1 = lean", "CartPole-v1", program=program, seed=0).learn(1_500)
    assert evaluate(agent, "CartPole-v1", episodes=2).mean > 400


def test_the_papers_programs_are_refused():
    with pytest.raises(ValueError, match="cannot be read back"):
        CGPAgent.from_text("NOOP = 1", make_env("ALE/Pong-v5"), program="wilson2018")
