"""A genome as people read it: in the environment's own units, with sentences on what it reads and does."""

import math
from collections.abc import Mapping
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from cgp_gym.program.actions import Decoder
from cgp_gym.program.genome import Genome
from cgp_gym.program.terms import program_formulas, program_terms
from cgp_gym.program.wiring import Wiring
from cgp_gym.text.expression import STEP, Expression, Op, op, parts, rewritten
from cgp_gym.text.formulas import Equation, Formulas, Terms, formulas_of, input_symbol, output_symbol
from cgp_gym.text.listing import Listing
from cgp_gym.text.names import Namer, quoted
from cgp_gym.text.tidy import tidy

_DIGITS = 6
_MOST_CASES = 256


def listing_of(wiring: Wiring, genome: Genome) -> Listing:
    if wiring.kind.replays:
        terms = _in_own_units(wiring, program_terms(wiring.kind, genome))
        formulas = formulas_of(terms, wiring.senses.labels, len(genome.outputs), collect=True)
        formulas = _rounded(wiring, genome, formulas)
    else:
        # Arrays of different lengths do not obey the algebra of numbers.
        formulas = program_formulas(wiring.kind, wiring.senses, genome)
    names = symbol_names(wiring, formulas)
    return Listing(formulas, names, _notes(wiring, formulas, {s: quoted(name) for s, name in names.items()}))


def symbol_names(wiring: Wiring, formulas: Formulas) -> dict[str, str]:
    """Names that stay apart from each other, whatever users call their inputs and actions."""
    namer = Namer([*wiring.senses.labels, *wiring.output_labels])
    return (
        {symbol: wiring.senses.labels[index] for symbol, index in formulas.inputs.items()}
        | dict(zip(formulas.outputs, wiring.output_labels, strict=True))
        | {symbol: namer(name) for symbol, name in formulas.terms.items()}
    )


def _in_own_units(wiring: Wiring, terms: Terms) -> Terms:
    """Each input symbol comes to stand for the observed value, and each output for the action."""
    senses, centred = wiring.senses, {}
    index_of = {input_symbol(index): index for index in range(len(senses.inputs))}
    first_of = {label: index for index, label in reversed(list(enumerate(senses.labels)))}

    def unscaled(part: Expression) -> Expression | None:
        is_past = isinstance(part, Op) and part.name == "previous"
        index = index_of.get(part.operands[0] if isinstance(part, Op) and is_past else part)  # type: ignore[arg-type]
        if index is None:
            return None
        one = senses.inputs[index]
        value: Expression = op("-", input_symbol(first_of[senses.labels[index]]), one.centre)
        if is_past:
            # It is the centred value that starts at 0.
            centred[f"centred {index}"], value = value, op("previous", f"centred {index}")
        return op("*", 1 / one.scale, value)

    own = {symbol: rewritten(value, unscaled) for symbol, value in terms.items()}
    outputs = {output_symbol(index): f"action {index}" for index in range(len(wiring.actions.names))}
    for (output, action), (centre, gain) in zip(outputs.items(), wiring.actions.units, strict=True):
        own[action] = op("+", op("*", gain, own.pop(output)), centre)
    return {**centred, **own, **outputs}


def _rounded(wiring: Wiring, genome: Genome, formulas: Formulas) -> Formulas:
    """The program's own constants keep every digit. Those worked out from them keep enough to act alike."""
    labels = {wiring.senses.labels[index] for index in formulas.inputs.values()}
    read = [
        one for one, label in zip(wiring.senses.inputs, wiring.senses.labels, strict=True) if label in labels
    ]
    own = {abs(node.parameter) for node in genome.nodes} | {abs(one.centre) for one in read}
    digits = _DIGITS + int(math.log10(max([1, *(abs(one.centre) / one.scale for one in read)])))

    def short(part: Expression) -> Expression | None:
        if not isinstance(part, float) or abs(part) in own:
            return None
        # A typed sum such as 1000000 + 0.5 has few digits, and all of them count.
        clean = float(f"{part:.14g}")
        return clean if clean == float(f"{part:.9g}") and abs(part) > 1e3 else float(f"{part:.{digits}g}")

    equations = [Equation(targets, tidy(rewritten(value, short))) for targets, value in formulas.equations]
    return replace(formulas, equations=equations)


def _notes(wiring: Wiring, formulas: Formulas, names: Mapping[str, str]) -> list[str]:
    notes, decoder = [], wiring.actions
    if (action := _only_action(decoder, formulas)) is not None:
        notes.append(f"It always plays one action: {decoder.describe(action)}.")
    if formulas.inputs:
        notes.append(f"Reads: {', '.join(names[symbol] for symbol in formulas.inputs)}.")
        for part, _, own in wiring.senses.uses(formulas.inputs.values()):
            notes += part.notes(list(own.values()))
    else:
        notes.append("It never looks at the observation.")
    if any(
        isinstance(p, Op) and p.name in ("sqrt", "log") for _, one in formulas.equations for p in parts(one)
    ):
        notes.append(
            "Where sqrt or log is undefined it gives NaN. "
            "That fails every test, and as an action it is the lowest."
        )
    if formulas.remembered:
        notes.append("Memory: previous(x) is x one step ago, and 0 at the start.")
    if formulas.counts_steps:
        notes.append(f"Time: {STEP} counts from 0 in each episode.")
    return [*notes, f"Action: {decoder.note([names[symbol] for symbol in formulas.outputs])}."]


def _only_action(decoder: Decoder, formulas: Formulas) -> Any:
    """The action that the program must always play. None if the formulas alone do not show that."""
    known: dict[str, set[float] | None] = {}
    for targets, value in formulas.equations:
        known |= dict.fromkeys(targets, _possible_values(value, known))
    groups = [targets for targets, _ in formulas.equations if targets[0] in formulas.outputs]
    # Decoding is monotone in one unknown, so its extremes decide.
    options = [known[targets[0]] or ({-np.inf, np.inf} if len(groups) == 1 else ()) for targets in groups]
    if not 0 < math.prod(map(len, options)) <= _MOST_CASES:
        return None
    actions, (centres, gains) = [], np.array(decoder.units).T
    for case in product(*options):
        values = {target: value for targets, value in zip(groups, case, strict=True) for target in targets}
        shown = np.array([values[output] for output in formulas.outputs])
        actions.append(decoder.decode((shown - centres) / np.where(gains, gains, 1)))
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
