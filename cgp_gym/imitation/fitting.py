"""A program on a sample of the teacher's actions: its loss, its parts' effects, and its best constants."""

import math
from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from cgp_gym.basics.arrays import Floats, Rows
from cgp_gym.imitation.columns import CONSTANT, Column, ColumnFunction, Operands
from cgp_gym.imitation.losses import Local, loss_for
from cgp_gym.program.functions import Function
from cgp_gym.program.genome import Genome, allowed, input_address
from cgp_gym.program.wiring import Wiring
from cgp_gym.text.expression import present_symbols

_DAMPINGS = (1e-4, 1e-2, 0.3, 10.0)
# Tuning ends when a step gains less than this share of the loss.
_SETTLED = 0.004
_NO_EFFECT = 1e-4
_SHARPNESS_STEP, _SHARPNESS_RANGE = 1.0, (-4.0, 10.0)


class Sample(NamedTuple):
    """Recorded steps. `inputs` and `before` have a row for each input, and `actions` one for each step."""

    inputs: Rows
    before: Rows
    steps: Rows
    actions: NDArray[Any]


class Problem:
    """What to fit, and with which functions. One that reads its own past cannot be fitted to loose steps."""

    def __init__(self, wiring: Wiring, sample: Sample) -> None:
        table = cast(Mapping[str, Function], wiring.functions)
        usable = [n for n in wiring.kind.function_names if "own" not in present_symbols(table[n].formula)]
        self.wiring, self.sample = wiring, sample
        self.functions = {name: ColumnFunction(table[name]) for name in usable}
        self.loss = loss_for(wiring.actions, sample.actions)
        varies = np.ptp(sample.inputs, axis=1) > 0
        self.input_weights = np.array([one.weight for one in wiring.inputs]) * varies

    def can_fit(self, genome: Genome) -> bool:
        return all(
            (function := self.functions.get(node.function))
            and max(node.arguments) < place
            and not (function.reads_last and node.arguments[0] >= 0)
            for place, node in enumerate(genome.nodes)
        )


class Fit:
    """A compact genome that the problem can fit. `loss` is its mean over the sample."""

    def __init__(self, problem: Problem, genome: Genome, sharpness: Floats) -> None:
        self.problem, self.genome, self.sharpness = problem, genome, sharpness
        self.functions = [problem.functions[node.function] for node in genome.nodes]
        self.size, self._values = len(genome.nodes), list[Column]()
        for place, function in enumerate(self.functions):
            value = function(self.operands(place))
            self._values.append(value if value.ndim else np.full_like(problem.sample.steps, value))
        self._outputs = np.array(list(map(self.column, genome.outputs)))
        self.losses = problem.loss.at_each_step(self._outputs, sharpness)
        self.loss = loss if math.isfinite(loss := float(self.losses.mean())) else math.inf

    def column(self, address: int) -> Column:
        return self._values[address] if address >= 0 else self.problem.sample.inputs[input_address(address)]

    def operands(self, place: int) -> Operands:
        (_, arguments, constant), sample = self.genome.nodes[place], self.problem.sample
        last = sample.before[input_address(arguments[0])] if arguments[0] < 0 else 0.0
        return (*map(self.column, arguments), constant, 0.0, last, sample.steps)

    @cached_property
    def local(self) -> Local:
        return self.problem.loss.local(self._outputs, self.sharpness)

    @cached_property
    def effects(self) -> dict[int, Column]:
        """Of raising each node's value by 1, as `Local` gives them for outputs."""
        outputs = self.genome.outputs
        effects = {
            address: self.local.of_outputs([k for k, other in enumerate(outputs) if other == address])
            for address in set(outputs)
            if address >= 0
        }
        for place in reversed(range(self.size)):
            function, operands = self.functions[place], self.operands(place)
            for index, address in enumerate(self.genome.nodes[place].arguments[: function.arity]):
                if address >= 0:
                    passed = effects[place] * function.slope(operands, index)
                    effects[address] = effects[address] + passed if address in effects else passed
        return effects

    @cached_property
    def tunable(self) -> list[int]:
        return [place for place, function in enumerate(self.functions) if function.is_tunable]

    @cached_property
    def jacobian(self) -> Column:
        """The effect of each tunable constant, and then of each sharpness."""
        effects = [
            self.effects[k] * self.functions[k].slope(self.operands(k), CONSTANT) for k in self.tunable
        ]
        return np.array([*effects, *self.local.of_sharpness] or [0 * self.local.of_outputs([])])

    @cached_property
    def curvature(self) -> Floats:
        flat = self.jacobian[:, :-1].reshape(len(self.jacobian), -1)
        curvature: Floats = np.nan_to_num((flat @ flat.T).astype(float), posinf=0, neginf=0)
        return curvature

    def inverse(self, damping: float) -> Floats:
        """Of the curvature, with its diagonal raised by this share."""
        scale = np.sqrt(np.diag(self.curvature))
        own = scale[: len(self.tunable)]
        # Such a constant, as one that all outputs of a choice share, would follow rounding errors far away.
        own[own < _NO_EFFECT * own.max(initial=0)] = 0
        scale = np.divide(1, scale, out=np.zeros_like(scale), where=scale > 1e-3)
        both = np.outer(scale, scale)
        inverse: Floats = both * np.linalg.inv(both * self.curvature + damping * np.eye(len(scale)))
        return inverse

    def moved(self, step: Floats) -> Genome:
        """The genome with a step added to its tunable constants."""
        nodes = list(self.genome.nodes)
        for place, change in zip(self.tunable, step.tolist(), strict=False):
            constant = allowed(self.functions[place].constant, nodes[place].parameter + change)
            nodes[place] = nodes[place]._replace(parameter=constant)
        return Genome(tuple(nodes), self.genome.outputs)

    def tuned(self, steps: int) -> "Fit":
        """After at most so many steps of Levenberg and Marquardt's method."""
        fit = self
        for _ in range(steps if math.isfinite(self.loss) else 0):
            fit, before = fit._stepped(), fit
            if fit.loss >= (1 - _SETTLED) * before.loss:
                break
        return fit

    def _stepped(self) -> "Fit":
        slopes, count = self.jacobian[:, -1].sum(axis=1), len(self.tunable)
        for damping in _DAMPINGS if np.isfinite(slopes).all() else ():
            step = -self.inverse(damping) @ slopes
            sharper = step[count : count + len(self.sharpness)].clip(-_SHARPNESS_STEP, _SHARPNESS_STEP)
            fit = Fit(self.problem, self.moved(step), (self.sharpness + sharper).clip(*_SHARPNESS_RANGE))
            if fit.loss < self.loss:
                return fit
        return self

    def with_best_threshold(self, place: int) -> "Fit":
        """Each step lies on one side of a gate or the other, so two runs show the loss at every threshold."""
        tested = self.operands(place)[0]
        key = np.abs(tested) if self.functions[place].constant == "width" else tested
        above, below = (self._with_constant(place, float(edge)) for edge in (key.min() - 1, key.max() + 1))
        saving = (above.losses - below.losses)[None]
        split = best_split(key[None], saving, either_side=False)
        return min(self, self._with_constant(place, split.threshold), key=lambda fit: fit.loss)

    def _with_constant(self, place: int, constant: float) -> "Fit":
        nodes = list(self.genome.nodes)
        nodes[place] = nodes[place]._replace(parameter=constant)
        return Fit(self.problem, Genome(tuple(nodes), self.genome.outputs), self.sharpness)


class Split(NamedTuple):
    key: int
    saving: int
    threshold: float


def best_split(keys: Column, savings: Column, either_side: bool) -> Split:
    """The row of each, and the threshold of that key below or above which the savings add up to most."""
    order = keys.argsort(axis=1)
    ordered = np.take_along_axis(keys, order, axis=1)
    sums = np.nan_to_num(savings, nan=-1e3)[:, order].cumsum(axis=-1)
    sides = [sums[..., :-1], *[sums[..., -1:] - sums[..., :-1]] * either_side]
    totals = np.where(ordered[:, 1:] > ordered[:, :-1], sides, -np.inf)
    _, saving, key, step = map(int, np.unravel_index(totals.argmax(), totals.shape))
    return Split(key, saving, float(np.nan_to_num(ordered[key, step : step + 2].mean())))
