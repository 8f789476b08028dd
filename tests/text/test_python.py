import ast
import sys
from dataclasses import replace
from random import Random

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces, wrappers
from gymnasium.vector.utils import concatenate, create_empty_array

from cgp_gym import CGPAgent, make_env
from cgp_gym.explain.graph import dot_source
from cgp_gym.program.actions import Continuous
from cgp_gym.program.functions import FUNCTIONS
from cgp_gym.program.genome import Genome, Node
from cgp_gym.program.listing import listing_of
from cgp_gym.text.latex import latex_text
from cgp_gym.text.plain import plain_text
from tests.text.cases import NUMBERS, genomes_of, observations_of, random_agents, trained

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def reshaped(env, change):
    space = env.observation_space
    shown = change(space.high)
    return wrappers.TransformObservation(env, change, spaces.Box(change(space.low), shown, dtype=shown.dtype))


def all_views(wiring, genome):
    listing = listing_of(wiring, genome)
    return plain_text(listing), latex_text(listing), dot_source(wiring, genome)


def module_of(source):
    imported = {
        n.names[0].name.split(".")[0] for n in ast.walk(ast.parse(source)) if isinstance(n, ast.Import)
    }
    assert imported - sys.stdlib_module_names == {"numpy"}
    module = {}
    exec(source, module)
    return module


def assert_same_actions(wiring, genome, observations):
    source = wiring.python_source(genome)
    policy = module_of(source)["Policy"](*[wiring.senses.features] * (wiring.senses.features is not None))
    for stretch in (observations, observations[:5]):
        player = wiring.player(genome)
        for observation in stretch:
            expected, action = wiring.actions.decode(player.outputs(observation)), policy.act(observation)
            assert np.array_equal(action, expected), source
            assert np.asarray(action).dtype == np.asarray(expected).dtype
        policy.reset()


def assert_same_outputs(wiring, genome, observations):
    """Bit for bit, by taking the decoding out of the export."""
    wiring = replace(
        wiring,
        actions=Continuous(
            (0.0,) * len(genome.outputs), (1.0,) * len(genome.outputs), (len(genome.outputs),), "f"
        ),
    )
    module = module_of(wiring.python_source(genome))
    policy, player = module["Policy"](), wiring.player(genome)
    policy.act.__globals__["decide"] = list
    for observation in observations:
        np.testing.assert_array_equal(policy.act(observation), player.outputs(observation))


@pytest.mark.parametrize("case", NUMBERS)
def test_random_programs_over_numbers_act_as_their_export(case):
    agent, observations = trained(case)
    for genome in genomes_of(agent._run, 12):
        assert_same_actions(agent._run.wiring, genome, observations)
        assert not any("node 0" in view for view in all_views(agent._run.wiring, genome))


def test_every_function_keeps_its_bits_in_random_company(cartpole):
    run = cartpole([], "x")._run
    rng, observations = Random(0), observations_of(gym.make("CartPole-v1"), 12)
    for name in [*FUNCTIONS] * 16:
        functions = [*rng.choices([*FUNCTIONS, "constant", "constant", "negate"], k=4), name]
        nodes = []
        for place, function in enumerate(functions):
            timed = FUNCTIONS[function].constant in ("period", "time")
            reads = (rng.randint(-2, 4) if rng.random() < 0.3 else place - rng.randint(1, 2) for _ in "abc")
            nodes.append(
                Node(function, tuple(reads), rng.choice((1.0, 3.0) if timed else (0.0, 1.0, -1.0, -0.3, 0.7)))
            )
        assert_same_outputs(run.wiring, Genome(tuple(nodes), (4, rng.choice((4, 4, 3, 1)))), observations)


SCREENS = {
    "rgb": lambda: make_env("ALE/MsPacman-v5"),
    "grey": lambda: make_env("ALE/SpaceInvaders-v5", obs="grayscale"),
    "resized stack": lambda: wrappers.FrameStackObservation(
        wrappers.ResizeObservation(make_env("ALE/Pong-v5", obs="grayscale"), (84, 84)), 4
    ),
    "float planes": lambda: reshaped(
        make_env("ALE/Freeway-v5"), lambda o: (o[::2, ::2].transpose(2, 0, 1) / 255).astype(np.float32)
    ),
}


@pytest.mark.parametrize("case", SCREENS)
def test_the_export_sees_what_the_program_sees(case):
    env = SCREENS[case]()
    run = CGPAgent(env, seed=0).learn(1000)._run
    observations = observations_of(env, 240)[::8]
    addresses = [-1 - index for index in range(len(run.wiring.senses.names))]
    assert_same_outputs(run.wiring, Genome((), tuple(addresses)), observations)
    for genome in genomes_of(run, 2):
        assert_same_actions(run.wiring, genome, observations)


def test_wilson2018_programs_act_as_their_export():
    env = reshaped(make_env("ALE/Boxing-v5"), lambda o: o[::5, ::5])
    run = CGPAgent(env, program="wilson2018", strategy="tourn", seed=0).learn(1)._run
    observations = observations_of(env, 60)[::5]
    for genome in genomes_of(run, 10):
        assert_same_actions(run.wiring, genome, observations)
        assert all("clip" in view for view in all_views(run.wiring, genome))


def test_to_python_follows_predict_through_a_whole_episode(boxing, playing):
    nodes = [("lead", 2, "nearest_dx"), ("smooth", 0.3, "nearest_dy"), ("wave", 3)]
    agent, env = playing(boxing, nodes, [0, 1, 2]), make_env("ALE/Boxing-v5", max_frames=1200)
    policy, (observation, _), actions = module_of(agent.to_python())["Policy"](), env.reset(seed=0), []
    while True:
        actions.append(agent.predict(observation)[0])
        assert policy.act(observation) == actions[-1]
        observation, _, terminated, truncated, _ = env.step(actions[-1])
        if terminated or truncated:
            break
    assert len(set(actions)) > 3


def test_the_export_holds_only_what_is_read(boxing, playing):
    blind = playing(boxing, [("wave", 3)], [0, 0, 0]).to_python()
    assert "frame" not in blind
    assert "observation," not in blind
    assert "frame" in playing(boxing, [], ["other_dx"] * 3).to_python()


@pytest.mark.parametrize("case", NUMBERS)
def test_a_batch_gets_the_actions_that_its_rows_get_alone(case):
    agent, observations = trained(case)
    space = agent.observation_space
    batch = concatenate(space, observations[:9], create_empty_array(space, 9))
    for one in random_agents(case, 3):
        actions, state = one.predict(batch, state=one.predict(batch, state=None)[1])
        for row, observation in enumerate(observations[:9]):
            action, own = one.predict(observation, state=one.predict(observation, state=None)[1])
            np.testing.assert_array_equal(actions[row], action, strict=True)
            np.testing.assert_array_equal(state[0][row], own[0][0])
