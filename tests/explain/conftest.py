from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from cgp_gym import CGPAgent
from cgp_gym.program.genome import Genome, Node
from cgp_gym.program.scalar import ScalarProgram


@pytest.fixture(scope="session")
def playing():
    """A copy of an agent that plays a given program. Inputs may be given by name."""

    def playing(agent, nodes, outputs):
        def address(source):
            return -1 - agent._run.wiring.senses.names.index(source) if isinstance(source, str) else source

        built = (Node(name, (*map(address, reads), -1, -1, -1)[:3], float(p)) for name, p, *reads in nodes)
        genome = Genome(tuple(built), tuple(map(address, outputs)))
        return CGPAgent._of(agent._run.with_program(genome), 1, "process", None, 0)

    return playing


@pytest.fixture(scope="session")
def cartpole(playing):
    """CartPole agents with given programs, whose inputs are scaled by 2, 1, 0.2 and 1."""

    @cache
    def trained(names):
        agent = CGPAgent("CartPole-v1", program=ScalarProgram(input_names=names), seed=0).learn(50)
        wiring = agent._run.wiring
        numbers = replace(wiring.senses.parts[0], centre=np.zeros(4), scale=np.array([2, 1, 0.2, 1]))
        agent._run.wiring = replace(wiring, senses=replace(wiring.senses, parts=(numbers,)))
        return agent

    def cartpole(nodes, output, names=("x", "speed", "angle", "spin")):
        return playing(trained(names), nodes, [output])

    return cartpole


@pytest.fixture(scope="session")
def boxing():
    return CGPAgent("ALE/Boxing-v5", seed=0).learn(1000)
