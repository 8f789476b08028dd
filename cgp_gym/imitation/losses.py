"""How far a program's outputs are from the teacher's actions, in a form that Gauss-Newton steps can lower."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from cgp_gym.basics.arrays import Floats
from cgp_gym.imitation.columns import Column
from cgp_gym.program.actions import Choices, Continuous, Decoder, Joystick
from cgp_gym.program.actions.joystick import DEAD_ZONE

# Errors above this share of an action's spread count in proportion, and not squared.
_SMALL_ERROR = 0.15
# The chance that a teacher's choice has nothing to do with the program, which bounds what one step can cost.
_WHIM = 0.002
_NO_OPTION = -1e4


class Local(NamedTuple):
    """The loss near some outputs. The effect of a change is a table with a column for each step.

    Its last row is the loss's slope, and the squares of the others add up to its curvature.

    Attributes:
        of_outputs: The effect of raising the outputs with these indices by 1.
        of_sharpness: The effect of raising each sharpness by 1.
    """

    of_outputs: Callable[[list[int]], Column]
    of_sharpness: list[Column]


class Loss(Protocol):
    """`outputs` has a row for each output. `sharpness` is fitted with the program, and is no part of it."""

    first_sharpness: Floats

    def at_each_step(self, outputs: Column, sharpness: Floats) -> Column: ...

    def local(self, outputs: Column, sharpness: Floats) -> Local: ...


def loss_for(decoder: Decoder, actions: NDArray[Any]) -> Loss:
    """`actions` has a row for each step, with the numbers of the teacher's action."""
    if isinstance(decoder, Continuous):
        return _Distance(decoder, actions)
    if isinstance(decoder, Joystick):
        # The largest of these three is the way that an output pushes its control.
        choices = [
            [(axis, -1, -DEAD_ZONE), (axis, 0, 0.0), (axis, 1, -DEAD_ZONE)][name == "fire" :]
            for axis, name in enumerate(decoder.names)
        ]
        lowest = np.array([name != "fire" for name in decoder.names])
        return _Surprise(choices, decoder.positions[actions[:, 0].astype(int)] + lowest)
    assert isinstance(decoder, Choices)
    choices = [
        [(group.start, 0, 0.0), (group.start, 1, 0.0)]
        if by_sign
        else [(output, 1, 0.0) for output in range(group.start, group.stop)]
        for group, by_sign, _ in decoder.groups
    ]
    return _Surprise(choices, actions.astype(int) - np.array(decoder.starts))


class _Distance:
    """Where the teacher's action is at a bound, any output past that bound is right."""

    def __init__(self, decoder: Continuous, actions: NDArray[Any]) -> None:
        centre, gain, low, high = np.array(decoder.ranges).T[:, :, None]
        wanted = (actions.T.clip(low, high) - centre) / np.where(gain > 0, gain, 1)
        self._least = np.where(low >= actions.T, -np.inf, wanted).astype(np.float32)
        self._most = np.where(high <= actions.T, np.inf, wanted).astype(np.float32)
        spread = wanted.std(axis=1, keepdims=True)
        self._unit = (_SMALL_ERROR * np.where(spread > 1e-6, spread, 1)).astype(np.float32)
        self.first_sharpness = np.zeros(0)

    def _errors(self, outputs: Column) -> Column:
        return (outputs - np.minimum(np.maximum(outputs, self._least), self._most)) / self._unit

    def at_each_step(self, outputs: Column, sharpness: Floats) -> Column:
        return _SMALL_ERROR * (np.sqrt(1 + self._errors(outputs) ** 2) - 1).sum(axis=0)

    def local(self, outputs: Column, sharpness: Floats) -> Local:
        errors = self._errors(outputs)
        weights = _SMALL_ERROR / np.sqrt(1 + errors**2)
        # An output that is safely past its bound is nearly free to move.
        inside = np.minimum(self._most - outputs, outputs - self._least).clip(0, 1e9) / self._unit
        roots = np.sqrt(weights / (1 + inside**2)) / self._unit
        slopes = weights * errors / self._unit

        def of_outputs(indices: list[int]) -> Column:
            effect = np.zeros((len(outputs) + 1, outputs.shape[1]), np.float32)
            effect[indices], effect[-1] = roots[indices], slopes[indices].sum(axis=0)
            return effect

        return Local(of_outputs, [])


class _Surprise:
    """Cross-entropy. Each option of a choice is an output, a factor and an offset. The largest wins."""

    def __init__(self, choices: list[list[tuple[int, int, float]]], picks: NDArray[Any]) -> None:
        most = max(map(len, choices))
        table = np.array([options + [(0, 0, 0.0)] * (most - len(options)) for options in choices], np.float32)
        self._output = table[..., 0].astype(int)
        self._factor, self._offset = table[..., 1:2], table[..., 2:3]
        counts = np.array(list(map(len, choices)))[:, None, None]
        self._padding = np.where(np.arange(most)[:, None] < counts, 0, _NO_OPTION).astype(np.float32)
        self._picked = (picks.T[:, None, :] == np.arange(most)[:, None]).astype(np.float32)
        self.first_sharpness = np.zeros(len(choices))

    def _chances(self, outputs: Column, sharpness: Floats) -> tuple[Column, Column, Column]:
        gain = np.exp(sharpness).astype(np.float32)[:, None, None]
        scores = gain * (self._factor * outputs[self._output] + self._offset)
        scores -= (scores + self._padding).max(axis=1, keepdims=True)
        # Any less would make denormal numbers, which are slow.
        odds = np.exp(np.maximum(scores + self._padding, -20))
        return odds / odds.sum(axis=1, keepdims=True), scores, gain

    def at_each_step(self, outputs: Column, sharpness: Floats) -> Column:
        right = (self._chances(outputs, sharpness)[0] * self._picked).sum(axis=1)
        return -np.log(_WHIM + (1 - _WHIM) * right).sum(axis=0)

    def local(self, outputs: Column, sharpness: Floats) -> Local:
        chances, scores, gain = self._chances(outputs, sharpness)
        right = (1 - _WHIM) * (chances * self._picked).sum(axis=1, keepdims=True)
        trust = right / (_WHIM + right)
        roots, slopes = np.sqrt(trust * chances), trust * (chances - self._picked)

        def effect(change: Column) -> Column:
            curvature = roots * (change - (chances * change).sum(axis=1, keepdims=True))
            return np.vstack([*curvature, (slopes * change).sum(axis=(0, 1))])

        def of_outputs(indices: list[int]) -> Column:
            raised = np.zeros(len(outputs), np.float32)
            raised[indices] = 1
            return effect(gain * self._factor * raised[self._output, None])

        each = np.eye(len(gain), dtype=np.float32)[:, :, None, None]
        return Local(of_outputs, [effect(scores * one) for one in each])
