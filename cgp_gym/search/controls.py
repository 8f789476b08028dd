"""Which inputs a joystick can steer by."""

from collections.abc import Sequence
from typing import NamedTuple

from cgp_gym.perception.interface import Input
from cgp_gym.program.actions import Decoder, Joystick
from cgp_gym.program.genome import input_address

# The measures that point somewhere, less their axis, and the measure that says when each matters.
_ROUTES = {"route_": "route_length", "safe_route_": "route_length"}
_ALARMS = {"d": "distance", "aim_": "distance", **_ROUTES, "escape_": "risk"}


class Pointer(NamedTuple):
    """A way to or from one thing, such as `red_dx` and `red_dy`.

    Attributes:
        way: Its measures' name, less the axis.
        parts: The address of its input for each output.
        alarm: The address of the input that says how pressing the thing is.
    """

    thing: str
    way: str
    weight: float
    parts: dict[int, int]
    alarm: int

    @property
    def is_route(self) -> bool:
        return self.way in _ROUTES


class Controls:
    """A joystick's outputs, and the inputs that bear on them. Other actions have no sticks and no button."""

    def __init__(self, inputs: Sequence[Input], decoder: Decoder) -> None:
        names = decoder.names if isinstance(decoder, Joystick) else ()
        self.button = names.index("fire") if "fire" in names else None
        self.sticks = [output for output in range(len(names)) if output != self.button]
        self._inputs = inputs
        self._addresses = {
            (one.thing, one.measure): input_address(i) for i, one in enumerate(inputs) if one.weight > 0
        }
        steered = {one.output: one.measure[-1] for one in inputs if one.measure in ("dx", "dy")}
        self.axes = {o: steered.get(o, "x" if names[o] == "horizontal" else "y") for o in self.sticks}
        things = dict.fromkeys(one.thing for one in inputs if one.thing)
        self.pointers = [found for thing in things for way in _ALARMS if (found := self._pointer(thing, way))]

    def find(self, thing: str, measure: str) -> int | None:
        """The address of an input, if it is of any use here."""
        return self._addresses.get((thing, measure))

    def input(self, address: int) -> Input:
        return self._inputs[input_address(address)]

    def sign(self, address: int) -> int:
        """-1 if the stick moves the player the other way than this input points."""
        return self.input(address).sign

    def mirrored(self, address: int) -> int:
        """The address of the same input along the other axis, or this one if there is none."""
        one = self.input(address)
        stem, axis = (one.measure or " ")[:-1], (one.measure or " ")[-1]
        return self._addresses.get((one.thing, stem + {"x": "y", "y": "x"}.get(axis, axis)), address)

    def _pointer(self, thing: str, way: str) -> Pointer | None:
        found = {output: self.find(thing, way + axis) for output, axis in self.axes.items()}
        parts = {output: address for output, address in found.items() if address is not None}
        alarm = self.find(thing, _ALARMS[way])
        if alarm is None and _ALARMS[way] == "distance":
            # The user may have kept the search from distances, and an offset says much the same.
            alarm = next(iter(parts.values()), None)
        if not parts or alarm is None:
            return None
        weight = max(self.input(address).weight for address in parts.values())
        return Pointer(thing, way, weight, parts, alarm)
