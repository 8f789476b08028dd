"""A fitness is saved with the code that earned it, however the agent came by it."""

import io
import math

import pytest

from cgp_gym import CGPAgent, ScalarProgram


def seen(observation):
    return observation


def mirrored(observation):
    return -observation


def test_a_typed_program_and_its_front_notice_other_features():
    program = ScalarProgram(features=seen, input_names=list("abcd"))
    typed = CGPAgent.from_text("action_1 = c + 0.5 * d", "CartPole-v1", seed=0, program=program)
    for agent in (typed, typed.front(episodes=2)[-1]):
        agent.save(file := io.BytesIO())
        with pytest.warns(UserWarning, match="not what this agent was saved with"):
            assert math.isnan(CGPAgent.load(file, features=mirrored).fitness)
    assert CGPAgent.load(file, features=seen).fitness == 500
