"""Drawing single genes: functions, parameters and inputs."""

import math
from random import Random

from cgp_gym.program.actions import Choices, Continuous, Joystick
from cgp_gym.program.genome import input_address
from cgp_gym.program.player import Wiring
from cgp_gym.program.scalar import ParameterKind, ScalarFunction
from cgp_gym.program.settings import ProgramSettings

# The range of each kind's magnitude. Draws are uniform in its logarithm.
_RANGES: dict[ParameterKind, tuple[float, float]] = {
    "level": (0.03, 1.0),
    "width": (0.03, 1.0),
    "weight": (0.1, 10.0),
    "rate": (0.02, 0.7),
    "period": (1, 100),
    "time": (10, 1000),
}


class Genes:
    """The functions and inputs that a run may use."""

    def __init__(self, settings: ProgramSettings, wiring: Wiring) -> None:
        self.table = wiring.functions
        self.functions = list(settings.functions or self.table)
        self.hints = wiring.inputs.hints
        self.usable_inputs = [input_address(i) for i, hint in enumerate(self.hints) if hint.weight > 0]
        traits = {n: f for n, f in self.table.items() if isinstance(f, ScalarFunction)}
        self._kinds = {name: traits[name].parameter if traits else "unit" for name in self.table}
        self._popularity = {name: traits[name].popularity if traits else 1.0 for name in self.table}
        self._output_names = wiring.actions.names
        self.outputs = len(self._output_names)
        self.joystick = isinstance(wiring.actions, Joystick)
        self.is_continuous = isinstance(wiring.actions, Continuous)
        self.is_three_way = isinstance(wiring.actions, Choices) and wiring.actions.sizes == (3,)
        # Without a joystick, programs start from the forms that control theory uses.
        forms = {"blend", "multiply", "negate", "scale", "shift", "switch"}
        self.is_controller = not self.joystick and forms <= {*self.functions}
        steering = {hint.output for hint in self.hints} - {-1}
        self._affinities: dict[int | None, list[float]] = {
            k: [h.weight * (2 if h.output == k else 0.3) for h in self.hints] for k in steering
        }
        self._affinities[None] = [hint.weight for hint in self.hints]
        self._distance_weights = [
            h.weight * (h.group >= 0 and h.name.endswith("_distance")) for h in self.hints
        ]
        self._test_weights = [
            h.weight + 2 * w for h, w in zip(self.hints, self._distance_weights, strict=True)
        ]
        self.can_react = (
            bool(steering) and any(self._distance_weights) and {"guard", "scale"} <= {*self.functions}
        )

    def arity(self, function: str) -> int:
        return self.table[function].arity

    def kind(self, function: str) -> ParameterKind:
        return self._kinds[function]

    def popular_function(self, rng: Random, least_arity: int = 0, most_arity: int = 3) -> str:
        """A function, of such an arity if there is one. The more useful ones come more often."""
        names = [n for n in self.functions if least_arity <= self.arity(n) <= most_arity] or self.functions
        return rng.choices(names, [self._popularity[name] for name in names])[0]

    def is_button(self, output: int) -> bool:
        return self.joystick and self._output_names[output] == "fire"

    def blind_share(self, output: int) -> float:
        """How often a new formula for this output should be a constant or a rhythm, reading nothing."""
        return 0.04 if not self.joystick else 0.75 if self.is_button(output) else 0.3

    def likely_input(self, rng: Random, output: int | None) -> int:
        """The address of an input, favouring those that the warm-up found to bear on this output."""
        return _draw_input(rng, self._affinities.get(output, self._affinities[None]))

    def likely_test(self, rng: Random) -> int:
        """The address of an input to make a decision on."""
        return _draw_input(rng, self._test_weights)

    def encounter(self, rng: Random) -> tuple[int, dict[int, int]]:
        """One thing's distance, and for each steering output the thing's offset along that axis."""
        distance = _draw_input(rng, self._distance_weights)
        group = self.hints[input_address(distance)].group
        offsets = (
            (i, h) for i, h in enumerate(self.hints) if h.group == group and h.name.endswith(("_dx", "_dy"))
        )
        return distance, {hint.output: input_address(i) for i, hint in offsets if hint.output >= 0}

    def input_of_group(self, rng: Random, address: int, output: int) -> int:
        """Like `likely_input`, among the inputs about the same thing as the given one."""
        group = self.hints[input_address(address)].group
        weights = self._affinities.get(output, self._affinities[None])
        return _draw_input(
            rng, [w * (h.group == group) + 1e-9 * w for w, h in zip(weights, self.hints, strict=True)]
        )

    def related_input(self, rng: Random, address: int) -> int:
        """The address of another input about the same thing, or of the same kind about another thing."""
        own = self.hints[input_address(address)]
        field = own.name.rpartition("_")[2]
        weights = [h.weight * (h.group == own.group or h.name.endswith(f"_{field}")) for h in self.hints]
        return _draw_input(rng, weights) if any(weights) else address

    def parameter(self, rng: Random, function: str) -> float:
        kind = self.kind(function)
        if kind == "unit":
            return rng.uniform(-1, 1)
        if kind == "none" or (kind == "level" and rng.random() < 0.15):
            return 0.0
        low, high = _RANGES[kind]
        sign = rng.choice((-1, 1)) if kind in ("level", "weight") else 1
        return _tidy(kind, sign * low * (high / low) ** rng.random())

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


def _tidy(kind: ParameterKind, value: float) -> float:
    """Three digits at most, so that a printed program is the program."""
    if kind in ("period", "time"):
        return float(min(max(1, round(value)), 100_000))
    return float(f"{round(min(value, 1.0) if kind == 'rate' else value, 3):.3g}") + 0.0
