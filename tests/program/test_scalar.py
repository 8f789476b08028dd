from dataclasses import replace
from random import Random

import numpy as np
import pytest

from cgp_gym import ScalarProgram
from cgp_gym.paper.point import PointMutation
from cgp_gym.program.functions import FUNCTIONS
from cgp_gym.program.genome import Genome, Node, input_address
from cgp_gym.program.machine import Machine
from cgp_gym.search.space import ProgramSpace
from tests.search.synthetic import SPACE

A = [0.5, -0.25, 0.125]
# Each function's values over three steps, with a = 0.5, -0.25, 0.125 and b = 0.25, c = -1.
EXPECTED = {
    "constant": (0.3, [0.3, 0.3, 0.3]),
    "wave": (2, [1, 1, -1]),
    "pulse": (1, [1, 0, 1]),
    "after": (2, [-1, -1, 1]),
    "negate": (0, [-0.5, 0.25, -0.125]),
    "abs": (0, [0.5, 0.25, 0.125]),
    "scale": (4, [2, -1, 0.5]),
    "shift": (0.25, [0.25, -0.5, -0.125]),
    "above": (0.125, [1, -1, -1]),
    "near": (0.3, [-1, 1, 1]),
    "change": (0, [0.5, -0.75, 0.375]),
    "lead": (2, [1.5, -1.75, 0.875]),
    "smooth": (0.5, [0.25, 0, 0.0625]),
    "hold": (0.2, [0.5, -0.25, -0.25]),
    "add": (0, [0.75, 0, 0.375]),
    "subtract": (0, [0.25, -0.5, -0.125]),
    "blend": (2, [1, 0.25, 0.625]),
    "multiply": (0, [0.125, -0.0625, 0.03125]),
    "min": (0, [0.25, -0.25, 0.125]),
    "max": (0, [0.5, 0.25, 0.25]),
    "greater": (0, [1, -1, -1]),
    "switch": (0.2, [0.25, -1, -1]),
    "guard": (0.3, [-1, 0.25, 0.25]),
    "divide": (0, [2, -1, 0.5]),
    "sin": (0, np.sin(A)),
    "cos": (0, np.cos(A)),
    "tanh": (0, np.tanh(A)),
    "atan2": (0, np.arctan2(A, 0.25)),
    "sqrt": (0, [0.5**0.5, np.nan, 0.125**0.5]),
    "exp": (0, np.exp(A)),
    "log": (0, [-np.log(2), np.nan, -np.log(8)]),
    "floor": (0, [0, -1, 0]),
    "modulo": (0, [0, 0, 0.125]),
    "equal": (0, [-1, -1, -1]),
    "delay": (0, [0, 0.5, -0.25]),
    "step": (0, [0, 1, 2]),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_literal_values(name):
    parameter, expected = EXPECTED[name]
    machine = Machine(Genome((Node(name, (-1, -2, -3), parameter),), (0,)), FUNCTIONS, np.arange(3), 3)
    rows = np.float32([[0.5, 0.25, -1], [-0.25, 0.25, -1], [0.125, 0.25, -1]])
    assert machine.replay(rows)[:, 0].tolist() == pytest.approx(expected, rel=1e-15, nan_ok=True)


def reference(genome, rows):
    """Every node of the row, active or not, in uncompiled Python."""
    values, lasts = dict.fromkeys(range(len(genome.nodes)), 0.0), {}
    for step, row in enumerate(rows):
        values |= {input_address(i): value for i, value in enumerate(row)}
        for place, (name, arguments, parameter) in enumerate(genome.nodes):
            a, b, c = (values[address] for address in arguments)
            values[place] = FUNCTIONS[name].kernel(
                a, b, c, parameter, values[place], lasts.get(place, 0.0), step
            )
            lasts[place] = a
        yield [values[address] for address in genome.outputs]


@pytest.mark.parametrize("seed", range(4))
def test_the_active_nodes_compiled_equal_the_whole_row_in_python(seed):
    rng = Random(seed)
    extremes = [0.0, -0.0, 1e308, -1e308, 5e-324, np.inf, -np.inf, np.nan]
    rows = [
        [rng.choice(extremes) if rng.random() < seed / 20 else rng.gauss(0, 1) for _ in range(3)]
        for _ in range(20)
    ]
    kind = ScalarProgram(functions=list(FUNCTIONS), recurrency=0.1)
    point = PointMutation(ProgramSpace(replace(SPACE.wiring, kind=kind)))
    for _ in range(50):
        genome = point.random(rng)._replace(outputs=tuple(rng.sample(range(40), 4)))
        machine = Machine(SPACE.compact(genome), FUNCTIONS, np.arange(3), 3)
        for row, expected in zip(rows, reference(genome, rows), strict=True):
            machine.memories[0, :3] = row
            np.testing.assert_array_equal(machine.step(), expected)


def test_edits_keep_genomes_compact_and_connected():
    rng = Random(0)
    genome = SPACE.sketch(rng)
    for _ in range(1_500):
        genome = (
            SPACE.edited(genome, rng) if rng.random() < 0.8 else SPACE.crossed(genome, SPACE.sketch(rng), rng)
        )
        assert SPACE.compact(genome) == genome
        assert all(-3 <= address < len(genome.nodes) for node in genome.nodes for address in node.arguments)
        genome = genome if len(genome.nodes) < 30 else SPACE.sketch(rng)
