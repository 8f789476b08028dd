"""What a program does on recorded inputs, as a few numbers, so that evidence on one speaks of its like."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from cgp_gym.basics.arrays import Floats, Rows
from cgp_gym.program.actions.joystick import DEAD_ZONE
from cgp_gym.program.genome import Genome
from cgp_gym.search.space import ProgramSpace

_OCTAVES, _MOST_SIGNALS = 8, 48
_ALARMS = ("distance", "risk", "route_length")
# Inputs that mostly agree share the credit for an output that follows one of them.
_RIDGE = 0.4
# The scales of the traits: which way an output leans, how often it is pushed, and each octave's strength.
_LEAN, _PUSH, _RHYTHM = 1.0, 0.7, 0.7
# Likeness falls with distance at this rate, and the linear term lets a trait count the same in any company.
_FALL, _LINEAR = 0.8, 0.6


@dataclass(frozen=True, eq=False)
class Lens:
    """`rows` are recorded inputs. For each output, `readings` turns its actions on them into the ridge
    regression's weight for the sign of each input that bears on it."""

    rows: Rows
    readings: Rows

    @staticmethod
    def of(space: ProgramSpace, rows: Rows) -> "Lens":
        inputs, axes = space.genes.inputs, space.genes.controls.axes
        pushes = (rows > DEAD_ZONE).astype(float) - (rows < -DEAD_ZONE)
        has_sides = (pushes.min(axis=0) < 0) & (pushes.max(axis=0) > 0)
        signs = np.where(has_sides, pushes, np.where(rows > np.sort(rows, axis=0)[len(rows) // 2], 1.0, -1.0))
        signs -= signs.mean(axis=0)
        useful = sorted(
            (i for i, one in enumerate(inputs) if one.weight > 0), key=lambda i: -inputs[i].weight
        )
        readings = np.zeros((space.genes.outputs, len(rows), _MOST_SIGNALS), np.float32)
        for output, reading in enumerate(readings):
            ends = (*_ALARMS, *axes.get(output, ""))
            bearing = [i for i in useful if (measure := inputs[i].measure) is None or measure.endswith(ends)]
            x = signs[:, bearing[:_MOST_SIGNALS]]
            reading[:, : x.shape[1]] = np.linalg.solve(x.T @ x + _RIDGE * len(x) * np.eye(x.shape[1]), x.T).T
        return Lens(rows, readings)

    def traits(self, space: ProgramSpace, genomes: Sequence[Genome]) -> Rows:
        """For each program and output: its lean and push, its rhythm, and how it answers each input."""
        actions = np.array([space.behaviour(genome, self.rows).T for genome in genomes], np.float32)
        power = np.abs(np.fft.rfft(actions)[..., 1:]) ** 2
        parts = (
            _LEAN * actions.mean(axis=2, keepdims=True),
            _PUSH * np.abs(actions).mean(axis=2, keepdims=True),
            _RHYTHM * np.sqrt(power @ _octaves(len(self.rows))) / len(self.rows),
            (actions.swapaxes(0, 1) @ self.readings).swapaxes(0, 1),
        )
        return np.concatenate(parts, axis=2, dtype=np.float32)


def likeness(first: Rows, second: Rows) -> Floats:
    """The covariance of two lists of programs. It allows for effects of each output and of any together."""
    product: Floats = np.ones((len(first), len(second)))
    linear = np.zeros_like(product)
    for x, y in zip(first.swapaxes(0, 1).astype(float), second.swapaxes(0, 1).astype(float), strict=True):
        dots = x @ y.T
        squares = (x * x).sum(axis=1)[:, None] + (y * y).sum(axis=1) - 2 * dots
        product *= (1 + np.exp(-_FALL * np.sqrt(squares.clip(0)))) / 2
        linear += dots
    product += _LINEAR / first.shape[1] * linear
    return product


@cache
def _octaves(steps: int) -> Rows:
    """How much each frequency counts towards each period from 2 steps up. Slower ones join the last."""
    octave = np.log2(steps / np.arange(1, steps // 2 + 1)).clip(max=_OCTAVES)
    shares: Rows = (1 - np.abs(octave[:, None] - np.arange(1, _OCTAVES + 1))).clip(0).astype(np.float32)
    return shares
