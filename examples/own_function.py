"""Gives the search a node function of your own: python examples/own_function.py [TIMESTEPS]"""

import math
import sys

from cgp_gym import DEFAULT_FUNCTIONS, CGPAgent, Function, ScalarProgram, evaluate


def sinc(x):
    return math.sin(x) / x if x else 1.0


functions = [*DEFAULT_FUNCTIONS, "tanh", Function("sinc", sinc, popularity=4)]
timesteps = int(sys.argv[1]) if len(sys.argv) > 1 else 100_000

with CGPAgent("Pendulum-v1", program=ScalarProgram(functions=functions), seed=0, n_workers=2) as agent:
    agent.learn(timesteps).save("runs/own_function.zip")

# Files hold no code, so the function is passed again.
agent = CGPAgent.load("runs/own_function.zip", functions=functions)
print(agent.explain())
print("Test score:", evaluate(agent, "Pendulum-v1"))
