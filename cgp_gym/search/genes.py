"""Drawing single genes: functions, constants and inputs."""

import math
from random import Random

from cgp_gym.program.genome import ConstantKind, allowed, input_address
from cgp_gym.program.wiring import Wiring
from cgp_gym.search.controls import Controls
from cgp_gym.search.habits import habits_for

# The range of each kind's magnitude. Draws are uniform in its logarithm.
_RANGES: dict[ConstantKind, tuple[float, float]] = {
    "level": (0.03, 1.0),
    "width": (0.03, 1.0),
    "weight": (0.1, 10.0),
    "rate": (0.02, 0.7),
    "period": (1, 100),
    "time": (10, 1000),
}


class Genes:
    """The functions and inputs that a run may use."""

    def __init__(self, wiring: Wiring) -> None:
        self.table, self.functions = wiring.functions, list(wiring.kind.function_names)
        self.inputs, self.recurrency = wiring.inputs, wiring.kind.recurrency
        self.habits = habits_for(wiring.actions, self.functions)
        self.usable_inputs = [input_address(i) for i, one in enumerate(self.inputs) if one.weight > 0]
        self.outputs, self.controls = len(wiring.actions.names), Controls(self.inputs, wiring.actions)
        steering = {one.output for one in self.inputs} - {-1}
        self._affinities: dict[int | None, list[float]] = {
            k: [one.weight * (2 if one.output == k else 0.3) for one in self.inputs] for k in steering
        }
        self._affinities[None] = [one.weight for one in self.inputs]
        self._distance_weights = [one.weight * (one.measure == "distance") for one in self.inputs]
        self._test_weights = [one.weight * (3 if one.measure == "distance" else 1) for one in self.inputs]
        self.can_react = (
            bool(steering) and any(self._distance_weights) and {"guard", "scale"} <= {*self.functions}
        )

    def arity(self, function: str) -> int:
        return self.table[function].arity

    def kind(self, function: str) -> ConstantKind:
        return self.table[function].constant

    def popular_function(self, rng: Random, least_arity: int = 0, most_arity: int = 3) -> str:
        """A function, of such an arity if there is one. The more useful ones come more often."""
        names = [n for n in self.functions if least_arity <= self.arity(n) <= most_arity] or self.functions
        return rng.choices(names, [self.table[name].popularity for name in names])[0]

    def is_button(self, output: int) -> bool:
        return output == self.controls.button

    def likely_input(self, rng: Random, output: int | None) -> int:
        """The address of an input, favouring those that the warm-up found to bear on this output."""
        return _draw_input(rng, self._affinities.get(output, self._affinities[None]))

    def likely_test(self, rng: Random) -> int:
        """The address of an input to make a decision on."""
        return _draw_input(rng, self._test_weights)

    def encounter(self, rng: Random) -> tuple[int, dict[int, int]]:
        """One thing's distance, and for each steering output the thing's offset along that axis."""
        distance = _draw_input(rng, self._distance_weights)
        thing = self.inputs[input_address(distance)].thing
        offsets = (
            (i, one)
            for i, one in enumerate(self.inputs)
            if one.thing == thing and one.measure in ("dx", "dy")
        )
        return distance, {one.output: input_address(i) for i, one in offsets if one.output >= 0}

    def input_of_thing(self, rng: Random, address: int, output: int) -> int:
        """Like `likely_input`, among the inputs about the same thing as the given one."""
        thing = self.inputs[input_address(address)].thing
        pairs = zip(self._affinities.get(output, self._affinities[None]), self.inputs, strict=True)
        return _draw_input(rng, [weight * (one.thing == thing) + 1e-9 * weight for weight, one in pairs])

    def related_input(self, rng: Random, address: int) -> int:
        """The address of another input about the same thing, or of the same measure of another thing."""
        own = self.inputs[input_address(address)]
        weights = [one.weight * (one.thing == own.thing or one.measure == own.measure) for one in self.inputs]
        return _draw_input(rng, weights) if any(weights) else address

    def constant(self, rng: Random, function: str) -> float:
        kind = self.kind(function)
        if kind == "unit":
            return rng.uniform(-1, 1)
        if kind == "none" or (kind == "level" and rng.random() < 0.15):
            return 0.0
        low, high = _RANGES[kind]
        sign = rng.choice((-1, 1)) if kind in ("level", "weight") else 1
        return _tidy(kind, sign * low * (high / low) ** rng.random())

    def between(self, rng: Random, function: str, low: float, high: float) -> float:
        """A constant in this range, uniform in its logarithm."""
        return self.tidy(function, low * (high / low) ** rng.random())

    def signed(self, rng: Random, function: str, low: float, high: float) -> float:
        """A constant of either sign, whose size is in this range."""
        return self.tidy(function, rng.choice((-1, 1)) * low * (high / low) ** rng.random())

    def tidy(self, function: str, parameter: float) -> float:
        kind = self.kind(function)
        return _tidy(kind, abs(parameter) if kind == "width" else parameter)

    def nudged(self, rng: Random, function: str, parameter: float) -> float:
        kind = self.kind(function)
        if kind == "unit":
            return min(1.0, max(-1.0, rng.gauss(parameter, 0.2)))
        size = rng.choice((0.12, 0.3, 0.7))
        if kind == "level":
            return _tidy(kind, rng.gauss(parameter, size * (0.1 + abs(parameter))))
        if kind == "period":
            return _tidy(kind, parameter + rng.choice((-1, 1)) * max(1, abs(rng.gauss(0, size * parameter))))
        return _tidy(kind, parameter * math.exp(rng.gauss(0, size)))


def _draw_input(rng: Random, weights: list[float]) -> int:
    return input_address(rng.choices(range(len(weights)), weights)[0])


def _tidy(kind: ConstantKind, value: float) -> float:
    """Three significant digits, which read well and are finer than a noisy score can tell apart."""
    if kind in ("period", "time"):
        return allowed(kind, value)
    return float(f"{min(value, 1.0) if kind == 'rate' else value:.3g}") + 0.0
