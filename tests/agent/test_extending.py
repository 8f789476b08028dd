"""A user's own functions and strategies, through the public interface alone."""

import io
import math
from dataclasses import dataclass, field

import numpy as np
import pytest
import scipy.special

from cgp_gym import (
    DEFAULT_FUNCTIONS,
    CGPAgent,
    Function,
    ScalarProgram,
    Standing,
    Strategy,
    Tournament,
    Trial,
    evaluate,
    make_env,
)
from cgp_gym.program.genome import Genome, Node
from examples.own_strategy import HillClimber
from tests.agent.tasks import Ledger, signed_cue
from tests.search.synthetic import SPACE

GAIN = 1.5
POINTS = np.float32([[1, 0, 0], [0.5, -0.5, 0.3], [-1, 0, -2], [0, 1, 800]])


def squash(x):
    return math.tanh(GAIN * x)


def sinc(x):
    return math.sin(squash(x)) / x


def content(agent):
    agent.save(file := io.BytesIO())
    return file.getvalue()


def test_a_function_trains_on_workers_and_comes_back_from_a_file():
    functions = [Function("sinc", sinc), Function("ramp", "max(a - p, 0)", constant="level"), "constant"]
    program = ScalarProgram(functions=functions)
    with CGPAgent("Pendulum-v1", program=program, seed=0, n_workers=2) as agent:
        saved = content(agent.learn(3_000))
    assert saved == content(CGPAgent("Pendulum-v1", program=program, seed=0).learn(3_000))
    loaded = CGPAgent.load(io.BytesIO(saved), "Pendulum-v1", functions=[*DEFAULT_FUNCTIONS, *functions])
    assert (loaded.explain(), loaded.program) == (agent.explain(), program)
    assert loaded.learn(400).num_timesteps == 400
    with pytest.raises(ValueError, match=r"'sinc', 'ramp'.*functions=\[Function"):
        CGPAgent.load(io.BytesIO(saved))
    with pytest.raises(ValueError, match="arity"):
        CGPAgent.load(io.BytesIO(saved), functions=[Function("sinc", math.atan2), *functions[1:]])


@pytest.mark.parametrize(
    ("definition", "stands_alone"),
    [
        (sinc, True),
        (lambda x, gain=0.5: gain * math.exp(x), True),
        (math.erf, True),
        (np.arctan, True),
        (lambda x: scipy.special.expit(x), False),
    ],
)
def test_a_function_is_printed_drawn_and_exported(definition, stands_alone):
    program, module = ScalarProgram(functions=[Function("mine", definition)]), {}
    agent = CGPAgent.from_text("action = mine(obs_2) - previous(action)", "Pendulum-v1", program=program)
    assert "mine(obs_2)" in agent.explain()
    assert "mine(a)" in agent.to_dot()
    exec(agent.to_python(), module)
    policy = module["Policy"]() if stands_alone else module["Policy"](definition)
    # The first point and the last are outside some of the domains.
    for point in POINTS[[1, 2, 0, 3]]:
        assert policy.act(point) == agent.predict(point)[0]
    assert agent.predict(POINTS[1:3], state=None)[0][:, 0] == pytest.approx(
        [definition(0.3), definition(-2)], abs=1e-6
    )


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: Function("my function", sinc), "must be a word"),
        (lambda: Function("f", lambda a, b, c, d: a), "1 to 3 numbers"),
        (lambda: Function("f", "a * p"), "constant="),
        (lambda: Function("f", "a * x"), "uses 'x'"),
        (lambda: Function("f", "__import__(a)"), "uses '__import__'"),
        (lambda: Function("f", 3), "named parameters"),
        (lambda: Function("f", sinc, constant="big"), "'weight'"),
        (lambda: ScalarProgram(functions=[sinc]), r"Function\("),
        (lambda: ScalarProgram(functions=[Function("sin", sinc)]), "built in"),
        (lambda: CGPAgent("CartPole-v1", strategy=HillClimber), "an object"),
        (lambda: CGPAgent("CartPole-v1", program=ScalarProgram(action_names=["one"])), "2 actions"),
    ],
)
def test_mistakes_are_named(attempt, message):
    with pytest.raises(ValueError, match=message):
        attempt()


def test_a_strategy_gives_one_result_on_workers_and_across_a_resume():
    whole = CGPAgent("CartPole-v1", strategy=HillClimber(), seed=0).learn(4_000)
    with CGPAgent("CartPole-v1", strategy=HillClimber(), seed=0, n_workers=2) as agent:
        stopped = content(agent.learn(4_000, lambda *_: agent.num_timesteps < 1_000))
    assert content(
        CGPAgent.load(io.BytesIO(stopped), "CartPole-v1", strategy=HillClimber()).learn()
    ) == content(whole)
    with pytest.raises(ValueError, match=r"strategy=HillClimber"):
        CGPAgent.load(io.BytesIO(stopped))


def test_a_subclass_never_comes_back_as_its_parent(tmp_path):
    class Mine(Tournament):
        pass

    CGPAgent("CartPole-v1", strategy=Mine(elites=2), seed=0).learn(600).save(path := tmp_path / "agent.zip")
    assert type(CGPAgent.load(path, strategy=Mine(elites=2)).strategy) is Mine
    for other in (None, Tournament(elites=2), Mine()):
        with pytest.raises(ValueError, match=r"Mine\(offspring=12, elites=2"):
            CGPAgent.load(path, strategy=other)
    assert CGPAgent("CartPole-v1", start_from=path).lifetime_timesteps == 600


@dataclass
class Notes:
    scores: dict[Genome, list[float]] = field(default_factory=dict)
    weights: np.ndarray = field(default_factory=lambda: np.arange(3.0))
    seen: set[tuple[int, int]] = field(default_factory=set)


class Recording(Strategy):
    def __init__(self):
        self.outcomes = []

    def start(self, programs):
        return Notes()

    def ask(self, state, situation):
        return [Trial(situation.space.sketch(situation.rng), len(self.outcomes), record=True)]

    def tell(self, state, results, space):
        [(trial, outcome)] = results
        self.outcomes.append((outcome, space.outputs(trial.genome, outcome.inputs)))
        state.scores.setdefault(trial.genome, []).append(outcome.score)
        state.seen.add((trial.seed, outcome.steps))

    def standings(self, state):
        return [Standing(genome, scores[0], 1) for genome, scores in state.scores.items()]


def test_a_strategy_can_see_the_whole_course_of_an_episode():
    class Witness(Ledger):
        def reset(self, **arguments):
            self.course = []
            courses.append(self.course)
            return super().reset(**arguments)

        def step(self, action):
            step = super().step(action)
            self.course.append((action, step[1], step[4]["lives"]))
            return step

    courses, strategy = [], Recording()
    env = Witness(make_env("ALE/Breakout-v5", obs="ram", max_frames=600))
    agent = CGPAgent(env, strategy=strategy, seed=0).learn(total_evaluations=6)
    for (outcome, outputs), course in zip(strategy.outcomes, courses[1:], strict=True):
        assert list(zip(outcome.actions, outcome.rewards, outcome.lives, strict=True)) == course
        assert outcome.inputs.shape == (len(outputs), 128)
    assert {seed % 2 for seed in env.seeds} == {1}
    state = CGPAgent.load(io.BytesIO(content(agent)), strategy=Recording())._run.search
    assert (state.scores, state.seen) == (agent._run.search.scores, agent._run.search.seen)


@pytest.mark.parametrize("state", [{"notes": Notes()}, {"rng": np.random.default_rng(0)}, object()])
def test_a_state_that_could_not_come_back_is_refused_before_learning(state):
    class Odd(HillClimber):
        def start(self, programs):
            return state

    with pytest.raises(ValueError, match="state of Odd cannot be saved"):
        CGPAgent("CartPole-v1", strategy=Odd())


def test_a_strategy_that_asks_for_nothing_is_named():
    class Idle(HillClimber):
        def ask(self, state, situation):
            return []

    with pytest.raises(ValueError, match=r"Idle\.ask gave no trials"):
        CGPAgent(signed_cue(), strategy=Idle()).learn(1_000)


def test_constants_are_a_vector_at_full_precision():
    nodes = (Node("scale", (-1, -1, -1), 2.0), Node("abs", (0, -1, -1), 0.0), Node("wave", (-1, -1, -1), 3.0))
    genome = Genome((*nodes, Node("blend", (1, 2, -1), 0.5)), (3,))
    assert SPACE.constants(genome).tolist() == [2, 3, 0.5]
    tuned = SPACE.with_constants(genome, [0.0004, 4.2, math.pi])
    assert SPACE.constants(tuned).tolist() == [0.0004, 4, math.pi]
    assert SPACE.outputs(tuned, np.float32([[-1, 0, 0]]))[0, 0] == 0.0004 + math.pi
    with pytest.raises(ValueError, match="3 finite constants"):
        SPACE.with_constants(genome, [1, 2])


def test_a_typed_function_of_the_user_is_needed_to_start_from():
    program = ScalarProgram(functions=["blend", Function("sinc", sinc)])
    agent = CGPAgent.from_text("action = sinc(obs_2)", "Pendulum-v1", program=program)
    assert evaluate(CGPAgent("Pendulum-v1", start_from=agent), "Pendulum-v1", episodes=1) == evaluate(
        agent, "Pendulum-v1", episodes=1
    )
    with pytest.raises(ValueError, match="'sinc'"):
        CGPAgent("Pendulum-v1", program=ScalarProgram(), start_from=agent)
