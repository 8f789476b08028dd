"""Environments that draw from global streams, miss their own space, or have the old Gym's interface."""

import pickle
import random

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium import spaces

from cgp_gym import CGPAgent, evaluate
from cgp_gym.envs import EnvSource
from cgp_gym.rollout.episode import play

DRAWS = {
    "numpy": lambda env: np.random.normal(),
    "python": lambda env: random.random(),
    "torch": lambda env: float(torch.rand(1)),
    "actions": lambda env: float(env.action_space.sample()),
    "observations": lambda env: float(env.observation_space.sample()[0]),
    "a member": lambda env: float(env.goals.sample()["pair"][1]),
}


class Lottery(gym.Env):
    def __init__(self, draw):
        self.observation_space, self.action_space = spaces.Box(-9, 9, (1,)), spaces.Discrete(1000)
        self.goals = spaces.Dict(pair=spaces.Tuple([spaces.Discrete(2), spaces.Discrete(1000)]))
        self.draw = draw

    def reset(self, *, seed=None, options=None):
        return np.zeros(1, np.float32), {}

    def step(self, action):
        return np.zeros(1, np.float32), self.draw(self), False, False, {}


def streams(env):
    spaces = [space.np_random.bit_generator.state for space in (env.action_space, env.observation_space)]
    return pickle.dumps([np.random.get_state(), random.getstate(), torch.get_rng_state().numpy(), spaces])


@pytest.mark.parametrize("draw", DRAWS.values(), ids=DRAWS)
def test_the_seed_fixes_every_stream_and_the_callers_stay(draw):
    env = gym.wrappers.RescaleObservation(Lottery(draw), np.float32(0), np.float32(1))
    rewards = []
    for seed in (1, 3, 1):
        np.random.normal()  # Every other draw leaves a spare one behind.
        before = streams(env), streams(env.unwrapped)
        rewards.append(list(play(env, lambda _: 0, seed, 5).rewards))
        assert (streams(env), streams(env.unwrapped)) == before
    assert rewards[0] == rewards[2] != rewards[1]
    assert len(set(rewards[0])) == 5


def test_learning_repeats_and_callbacks_draw_from_the_callers_streams():
    def learned(caller):
        np.random.seed(caller)
        drawn = []
        agent = CGPAgent(gym.wrappers.TimeLimit(Lottery(DRAWS["numpy"]), 5), seed=0)
        agent.learn(400, lambda *_: drawn.append(np.random.normal()))
        assert drawn == list(np.random.RandomState(caller).normal(size=400))
        return agent.fitness

    assert learned(1) == learned(2)


def test_the_callers_streams_survive_an_error():
    env = Lottery(lambda _: np.random.random() / random.choice([0]))
    before = streams(env)
    with pytest.raises(ZeroDivisionError):
        play(env, lambda _: 0, 1, 5)
    assert streams(env) == before


def test_a_constructor_draws_the_same_at_each_call():
    def build():
        prize = np.random.random() + random.random()
        return Lottery(lambda _: prize)

    bystander = Lottery(None)
    before = streams(bystander)
    built = [EnvSource(build).env, EnvSource(build).env, EnvSource(build).factory()()]
    assert streams(bystander) == before
    assert len({env.step(0)[1] for env in built}) == 1


class Shows(gym.Env):
    action_space = spaces.Discrete(2)

    def __init__(self, space, observations):
        self.observation_space, self.observations = space, observations

    def reset(self, *, seed=None, options=None):
        self.steps = 0
        return self.observations[0], {}

    def step(self, action):
        self.steps += 1
        shown = self.observations[min(self.steps, len(self.observations) - 1)]
        return shown, float(action), self.steps == 6, False, {}


BOX, PAIR = spaces.Box(-1, 1, (2,)), np.zeros(2, np.float32)


@pytest.mark.parametrize(
    ("space", "observations", "fault"),
    [
        (BOX, [PAIR[None]], r"reset.*shape \(1, 2\)"),
        (BOX, [PAIR, PAIR, PAIR, np.zeros(3)], r"step 3.*shape \(3,\)"),
        (BOX, [None], "is None"),
        (BOX, [[1, [2, 3]]], "holds numbers"),
        (spaces.Box(-1, 1, (1,)), [0.5], r"shape \(\)"),
        (spaces.Discrete(3), [np.array([1])], r"shape \(1,\)"),
        (spaces.Dict(a=BOX, b=BOX), [{"a": PAIR}], "keys"),
        (spaces.Tuple([BOX, BOX]), [(PAIR, PAIR[:1])], r"observation\[1\] has"),
    ],
)
def test_an_observation_that_misses_its_space_is_refused(space, observations, fault):
    with pytest.raises(ValueError, match="does not fit its observation_space") as refusal:
        CGPAgent(Shows(space, observations), seed=0).learn(500)
    refusal.match(fault)


@pytest.mark.parametrize(
    ("space", "observations"),
    [
        (BOX, [[0, 1]]),
        (BOX, [np.float64([5, -7])]),
        (BOX, [PAIR] * 6 + [None]),
        (spaces.Discrete(3), [0, 7, -2]),
        (spaces.Dict(a=BOX), [{"a": PAIR, "note": object()}]),
    ],
)
def test_a_harmless_slip_works_everywhere(space, observations):
    agent = CGPAgent(Shows(space, observations), seed=0).learn(500)
    assert agent.fitness == evaluate(agent, Shows(space, observations), episodes=2).mean > 0


class Modern(gym.Env):
    observation_space, action_space = BOX, spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        return PAIR, {}

    def step(self, action):
        return PAIR, 1.0, True, False, {}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "build",
    [
        lambda kind: kind(),
        lambda kind: gym.make(gym.envs.registration.EnvSpec("Old-v0", kind, max_episode_steps=5)),
        lambda kind: gym.wrappers.FlattenObservation(kind()),
    ],
)
@pytest.mark.parametrize(
    ("methods", "fault"),
    [
        ({"step": lambda self, action: (PAIR, 1.0, True, {})}, "step returns 4 values"),
        ({"reset": lambda self, seed=None, options=None: PAIR}, "reset returns no info"),
        ({"reset": lambda self, seed=None, options=None: np.zeros(3)}, "reset returns no info"),
        ({"reset": lambda self: PAIR}, "reset does not take seed"),
    ],
)
def test_the_old_interface_is_named(methods, fault, build):
    with pytest.raises(ValueError, match=f"Old's {fault}.*old Gym"):
        CGPAgent(build(type("Old", (Modern,), methods)), seed=0).learn(100)


def test_an_environment_of_another_library_is_named():
    with pytest.raises(ValueError, match=r"does not derive from gymnasium\.Env.*Shimmy"):
        CGPAgent(type("Old", (), {"reset": Modern.reset, "step": Modern.step})())


def test_an_environments_own_unpacking_error_stays_its_own():
    def step(self, action):
        _, _, _ = PAIR

    with pytest.raises(ValueError, match=r"^not enough values"):
        CGPAgent(type("Faulty", (Modern,), {"step": step})()).learn(100)
