"""The sentences that go with the formulas: what the program reads, and how its outputs become actions."""

from collections.abc import Iterator, Mapping
from itertools import product
from math import prod
from typing import Any

import numpy as np

from cgp_gym.explain.sources import parts_read, thing_and_field, thing_names
from cgp_gym.explain.terms import input_symbol
from cgp_gym.perception.planes import Planes
from cgp_gym.perception.things import Things
from cgp_gym.perception.vector import Numbers
from cgp_gym.program.actions import DEAD_ZONE, Choices, Continuous, Decoder, Joystick
from cgp_gym.program.player import Wiring
from cgp_gym.text.expression import STEP, Expression, Op, op, rounded, written
from cgp_gym.text.formulas import Formulas
from cgp_gym.text.names import quoted
from cgp_gym.text.tidy import tidy

_MOST_CASES = 256
_STICK = {
    "horizontal": "horizontal is + right, - left",
    "vertical": "vertical is + down, - up",
    "fire": "fire is + press",
}
_FIELD_MEANINGS = {
    ("x", "y"): "x and y count from the screen's centre",
    ("dx", "dy"): "dx and dy count from the player",
    ("distance",): "distance is |dx| + |dy| from the player",
    ("size",): "size is 0 out of sight and about 1 in full view",
}
_THING_MEANINGS = {
    "player": "player is the sprite that follows the controls",
    "other": "other is whatever moves and has no name",
    "nearest": "nearest is the roaming thing closest to the player",
}


def legend(wiring: Wiring, formulas: Formulas, names: Mapping[str, str]) -> list[str]:
    lines = []
    if (action := _only_action(wiring.actions, formulas)) is not None:
        lines.append(f"It always plays one action: {action_name(wiring.actions, action)}.")
    if formulas.inputs:
        lines.append(f"Reads: {', '.join(names[symbol] for symbol in formulas.inputs)}.")
        lines += _input_notes(wiring, formulas, names)
    else:
        lines.append("It never looks at the observation.")
    if formulas.remembered:
        lines.append("Memory: previous(x) is x one step ago, and 0 at the start.")
    if formulas.counts_steps:
        lines.append(f"Time: {STEP} counts from 0 in each episode.")
    return [*lines, f"Action: {_decoding(wiring.actions, [names[symbol] for symbol in formulas.outputs])}."]


def rhythm(value: Expression) -> str | None:
    """In words, what a formula does if it only follows the clock."""
    match value:
        case Op("if", (Op("<", (Op("%", ("step", float(period))), float(on))), float(a), float(b))):
            if period == 2 and on == 1:
                return f"{rounded(a)} and {rounded(b)} in turn"
            return f"{rounded(a)} for {rounded(on)} steps, {rounded(b)} for {rounded(period - on)}, and again"
        case Op("if", (Op("==", (Op("%", ("step", float(period))), 0)), float(a), float())):
            return f"{rounded(a)} once every {rounded(period)} steps"
    return None


def action_name(decoder: Decoder, action: Any) -> str:
    if not isinstance(decoder, Continuous) and decoder.meanings:
        return quoted(decoder.meanings[int(action)])
    return ", ".join(rounded(float(number)) for number in np.ravel(action))


def _only_action(decoder: Decoder, formulas: Formulas) -> Any:
    """The action that the program must always play. None if the formulas alone do not show that."""
    known: dict[str, set[float] | None] = {}
    for targets, value in formulas.equations:
        known |= dict.fromkeys(targets, _possible_values(value, known))
    groups = [targets for targets, _ in formulas.equations if targets[0] in formulas.outputs]
    # Decoding is monotone in one unknown, so its extremes decide.
    options = [known[targets[0]] or ({-np.inf, np.inf} if len(groups) == 1 else ()) for targets in groups]
    if not 0 < prod(map(len, options)) <= _MOST_CASES:
        return None
    actions = []
    for case in product(*options):
        values = {target: value for targets, value in zip(groups, case, strict=True) for target in targets}
        actions.append(decoder.decode(np.array([values[output] for output in formulas.outputs])))
    return actions[0] if all(np.array_equal(action, actions[0]) for action in actions) else None


def _possible_values(value: Expression, known: Mapping[str, set[float] | None]) -> set[float] | None:
    match value:
        case float(number):
            return {number}
        case str(symbol):
            return known.get(symbol)
        case Op("if", (_, then, otherwise)):
            first, second = _possible_values(then, known), _possible_values(otherwise, known)
            return first | second if first and second else None
    return None


def _input_notes(wiring: Wiring, formulas: Formulas, names: Mapping[str, str]) -> Iterator[str]:
    if isinstance(wiring.inputs, Planes):
        yield "Values: each colour is a whole plane of the screen, from 0 to 1. clip keeps within -1 and 1."
        yield "An output that is an array counts as its mean."
    scaled = []
    for part, own in parts_read(wiring, formulas.inputs.values()):
        if isinstance(part, Things):
            yield from _screen_notes(part, [thing_and_field(index) for index in own.values()])
        elif isinstance(part, Numbers):
            scaled += [(names[input_symbol(i)], part.centre[k], part.scale[k]) for i, k in own.items()]
    scalings = {(centre, scale) for _, centre, scale in scaled}
    if scalings - {(0, 1)}:
        if len(scalings) == 1 and len(scaled) > 1:
            yield f"Inputs are scaled first: each x becomes {_scaling('x', *scalings.pop())}."
        else:
            listed = ", ".join(_scaling(*each) for each in scaled if each[1:] != (0, 1))
            yield f"Inputs are scaled first: {listed}."


def _scaling(name: str, centre: float, scale: float) -> str:
    shifted = tidy(op("-", name, float(centre)))
    return written(shifted if scale == 1 else op("/", shifted, float(scale)), {}, "{:.10g}".format)


def _screen_notes(part: Things, read: list[tuple[int, str]]) -> Iterator[str]:
    fields = {field for _, field in read}
    things = list(dict.fromkeys(thing_names(part)[thing] for thing, _ in read))
    notes = [_THING_MEANINGS[name] for name in things if name in _THING_MEANINGS]
    if coloured := [name for name in things if name not in _THING_MEANINGS]:
        notes.append(
            f"{', '.join(coloured)} {'is a sprite' if len(coloured) == 1 else 'are sprites'}, by colour"
        )
    yield f"Things: {'; '.join(notes)}."
    notes = [meaning for group, meaning in _FIELD_MEANINGS.items() if fields.intersection(group)]
    if fields - {"size", "distance"}:
        notes.append("right and down are positive")
    if fields - {"size"}:
        notes.append("a length of 1 is half the screen's width")
    yield f"Units: {'; '.join(notes)}."


def _decoding(decoder: Decoder, outputs: list[str]) -> str:
    if isinstance(decoder, Joystick):
        return "; ".join([*(_STICK[name] for name in decoder.names), f"within {DEAD_ZONE} of 0 is idle"])
    if isinstance(decoder, Choices):
        return _choice(decoder, outputs)
    if len(set(decoder.ranges)) > 1:
        return "each output from -1 to 1 spans its action's range, or is the action where that is unbounded"
    centre, gain, low, high = decoder.ranges[0]
    value = written(
        tidy(op("+", centre, op("*", gain, outputs[0] if len(outputs) == 1 else "each output"))), {}
    )
    whole = "" if decoder.dtype.startswith("float") else ", rounded"
    return f"{value}, kept within {rounded(low)} and {rounded(high)}{whole}"


def _choice(decoder: Choices, outputs: list[str]) -> str:
    largest = "the one whose output is largest, and the first of a tie"
    signs = [decoder.by_sign and size == 2 for size in decoder.sizes]
    if decoder.shape:
        rules = ["of two options, the second if its output is above 0"] * any(signs) + [largest] * (
            not all(signs)
        )
        return f"for each part, {'; of more, '.join(rules)}"
    if not signs[0]:
        return largest
    first, second = (action_name(decoder, decoder.starts[0] + k) for k in (0, 1))
    return f"{second} if {outputs[0]} is above 0, otherwise {first}"
