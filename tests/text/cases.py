"""Environments of every numeric kind, and random programs for them."""

from dataclasses import replace
from functools import cache
from random import Random

import gymnasium as gym
import numpy as np
from gymnasium import spaces, wrappers

from cgp_gym import CGPAgent, ScalarProgram, make_env
from cgp_gym.paper.point import PointMutation
from cgp_gym.search.space import ProgramSpace

ODD_NAMES = ["class", 'a"b\n"""\\', "{np}", "self", "step", "abs", "2 x", "é", "values"]


class Noise(gym.Env):
    """Shows random members of any space."""

    def __init__(self, observations, actions):
        self.observation_space, self.action_space = observations, actions

    def reset(self, seed=None, options=None):
        self.observation_space.seed(seed)
        return self.observation_space.sample(), {}

    def step(self, action):
        return self.observation_space.sample(), 0.0, False, False, {}


def noise(observations, actions):
    return wrappers.TimeLimit(Noise(observations, actions), 60)


def observations_of(env, steps):
    env.action_space.seed(0)
    seen = [env.reset(seed=0)[0]]
    while len(seen) < steps:
        observation, _, terminated, truncated, _ = env.step(env.action_space.sample())
        seen.append(env.reset()[0] if terminated or truncated else observation)
    return seen


def genomes_of(run, count):
    kind = replace(run.program, recurrency=0.4, functions=list(run.program.table))
    rng, space = Random(0), ProgramSpace(replace(run.wiring, kind=kind))
    for _ in range(count):
        yield space.compact(PointMutation(space).random(rng))
        if space.can_replay:
            genome = space.sketch(rng)
            for _ in range(12):
                genome = space.edited(genome, rng)
            yield genome


VECTOR = spaces.Box(-3, 50, (9,))
NESTED = spaces.Dict(
    {
        "it's": spaces.Tuple((spaces.Discrete(3, start=-1), spaces.MultiDiscrete([2, 3]))),
        "a": spaces.Box(0, 1, (2, 2)),
        "a_0": spaces.MultiBinary(1),
    }
)
NUMBERS = {
    "sign": lambda: ("CartPole-v1", {}),
    "argmax": lambda: ("CartPole-v1", {"actions": "argmax"}),
    "tuple": lambda: ("Blackjack-v1", {}),
    "discrete": lambda: ("FrozenLake-v1", {}),
    "box": lambda: ("Pendulum-v1", {}),
    "ram": lambda: (make_env("ALE/Freeway-v5", obs="ram"), {}),
    "odd names": lambda: (noise(VECTOR, spaces.Discrete(3, start=-1)), {"input_names": ODD_NAMES}),
    "nested": lambda: (noise(NESTED, spaces.MultiDiscrete([[2, 3], [1, 4]], start=[[0, 1], [5, -2]])), {}),
    "bits": lambda: (noise(VECTOR, spaces.MultiBinary(3)), {}),
    "whole box": lambda: (noise(VECTOR, spaces.Box(-4, 9, (2, 1), np.int32)), {}),
    "open box": lambda: (noise(VECTOR, spaces.Box(0, np.inf, (2,), np.float64)), {}),
    "features": lambda: ("CartPole-v1", {"features": lambda o: {"lean": o[2] + o[3], "features": o[0]}}),
}


@cache
def trained(case):
    """An agent whose inputs are fitted, and some observations."""
    env, settings = NUMBERS[case]()
    agent = CGPAgent(env, program=ScalarProgram(**settings), seed=0).learn(200)
    return agent, observations_of(agent._source.env, 60)


def random_agents(case, count):
    agent, _ = trained(case)
    return (agent._sibling(agent._run.with_program(genome)) for genome in genomes_of(agent._run, count))


def actions_of(agent, observations):
    agent.reset()
    return np.array([agent.predict(observation)[0] for observation in observations], float).reshape(
        len(observations), -1
    )
