"""Any ordinary environment learns, and its agent survives a save."""

import io
import re

import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.wrappers import (
    FlattenObservation,
    FrameStackObservation,
    GrayscaleObservation,
    ResizeObservation,
    TransformObservation,
)

from cgp_gym import CGPAgent, ScalarProgram, evaluate
from tests.agent.tasks import Catch, Cue, signed_cue

UNBOUNDED = spaces.Box(-np.inf, np.inf, (2,), np.float64)
OBSERVATIONS = {
    "huge": (UNBOUNDED, lambda side, rng: np.array([rng.normal() * 1e9, 5e6 + 100 * side + rng.normal()])),
    "tiny": (UNBOUNDED, lambda side, rng: np.array([rng.normal(), (side - 0.5) * 1e-9])),
    "with nan": (UNBOUNDED, lambda side, rng: np.array([rng.choice([np.nan, np.inf, 1]), side - 0.5])),
    "discrete": (spaces.Discrete(4, start=-1), lambda side, rng: 1 if side else int(rng.choice([-1, 0, 2]))),
    "multi-discrete": (spaces.MultiDiscrete([5, 2]), lambda side, rng: np.array([rng.integers(5), side])),
    "multi-binary": (spaces.MultiBinary(3), lambda side, rng: np.int8([rng.integers(2), 1 - side, 0])),
    "tuple": (
        spaces.Tuple([spaces.Discrete(3), spaces.Box(0, 9, (1,))]),
        lambda side, rng: (int(rng.integers(3)), np.float32([2 + 5 * side])),
    ),
    "dict": (
        spaces.Dict(noise=spaces.Box(0, 1, (2,)), inner=spaces.Dict(side=spaces.Discrete(2))),
        lambda side, rng: {"noise": rng.random(2, np.float32), "inner": {"side": side}},
    ),
}
ACTIONS = {
    "discrete from 5": (spaces.Discrete(3, start=5), {5: 0, 6: None, 7: 1}.get),
    "box": (spaces.Box(np.float32([10, -1]), np.float32([20, 1])), lambda a: a[0] > 15),
    "unbounded box": (spaces.Box(-np.inf, np.inf, (1,)), lambda a: a[0] > 0),
    "integer box": (spaces.Box(0, 4, (1,), np.int32), lambda a: a[0] > 2),
    "multi-discrete": (spaces.MultiDiscrete([3, 2], start=[1, -1]), lambda a: a[1] + 1),
    "multi-binary": (spaces.MultiBinary([2, 2]), lambda a: a[1, 0]),
}
SCREENS = {
    "rgb": lambda env: env,
    "grey": GrayscaleObservation,
    "resized": lambda env: ResizeObservation(GrayscaleObservation(env), (42, 42)),
    "stacked": lambda env: FrameStackObservation(GrayscaleObservation(env), 4),
    "channels first, as floats": lambda env: TransformObservation(
        env, lambda o: np.float32(o.transpose(2, 0, 1) / 255), spaces.Box(0, 1, (3, 64, 64))
    ),
    "small, as floats": lambda env: TransformObservation(
        env, lambda o: np.float32(o.mean(axis=2) / 255), spaces.Box(0, 1, (64, 64))
    ),
    "with alpha": lambda env: TransformObservation(
        env, lambda o: np.pad(o, ((0, 0), (0, 0), (0, 1))), spaces.Box(0, 255, (64, 64, 4), np.uint8)
    ),
    "in a dict": lambda env: TransformObservation(
        env, lambda o: {"n": 0, "screen": o}, spaces.Dict(n=spaces.Discrete(2), screen=env.observation_space)
    ),
}


def score_after_reload(env, steps):
    file = io.BytesIO()
    CGPAgent(env, seed=0).learn(steps).save(file)
    agent = CGPAgent.load(file)
    assert (agent.observation_space, agent.action_space) == (env.observation_space, env.action_space)
    return evaluate(agent, env, episodes=10).mean


@pytest.mark.parametrize("name", OBSERVATIONS)
def test_observations(name):
    assert score_after_reload(Cue(*OBSERVATIONS[name]), 8_000) >= 19


@pytest.mark.parametrize("name", ACTIONS)
def test_actions(name):
    space, hear = ACTIONS[name]
    assert score_after_reload(signed_cue(action_space=space, hear=hear), 8_000) >= 19


@pytest.mark.parametrize("name", SCREENS)
def test_screens(name):
    # Standing still earns about 8 of 40.
    assert score_after_reload(SCREENS[name](Catch()), 10_000) >= 28


def test_input_names_appear_in_the_program():
    agent = CGPAgent(signed_cue(), program=ScalarProgram(input_names=["noise", "side"]), seed=0).learn(4_000)
    assert "side" in agent.explain()


def test_a_feature_function_reads_any_space_and_must_be_given_again(tmp_path):
    def features(text):
        return {"is_right": text == "right", "length": len(text)}

    env = Cue(spaces.Text(5), lambda side, rng: ["left", "right"][side])
    CGPAgent(env, program=ScalarProgram(features=features), seed=0).learn(4_000).save(tmp_path / "agent")
    assert evaluate(CGPAgent.load(tmp_path / "agent", features=features), env, episodes=3).mean == 20
    with pytest.raises(ValueError, match="features=your_function"):
        CGPAgent.load(tmp_path / "agent")


@pytest.mark.parametrize("result", [lambda o: None, lambda o: "far", lambda o: o[: 1 + (o[0] > 0)]])
def test_a_feature_function_must_return_a_steady_number_of_numbers(result):
    with pytest.raises(ValueError, match="feature function returned"):
        CGPAgent(signed_cue(), program=ScalarProgram(features=result), seed=0).learn(1_000)


def table(shape, dtype):
    def show(side, rng):
        cells = rng.uniform(0, 90, shape)
        cells[..., 0] = 90 * side
        return cells.astype(dtype)

    return Cue(spaces.Box(0, 90, shape, dtype), show)


@pytest.mark.parametrize(
    ("shape", "dtype"),
    [((20, 20), np.float32), ((24, 20), np.int64), ((20, 30), np.uint8), ((2, 20, 20), np.float64)],
)
def test_a_table_of_readings_is_learned_as_its_flat_copy_is(shape, dtype):
    envs = table(shape, dtype), FlattenObservation(table(shape, dtype))
    agent, flat = (CGPAgent(env, seed=0).learn(2_000) for env in envs)
    assert evaluate(agent, envs[0], episodes=3).returns == evaluate(flat, envs[1], episodes=3).returns
    assert re.search(r"obs_\d+_\d+", agent.explain())


def test_a_table_past_the_limit_is_refused():
    with pytest.raises(ValueError, match="table of over 4,096 numbers"):
        CGPAgent(table((100, 64), np.float32), seed=0).learn(500)
