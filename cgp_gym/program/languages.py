"""A genome in the languages that cannot call Python: SymPy and C."""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any, cast

from cgp_gym.envs.spaces import SpaceRecord
from cgp_gym.program.functions import Function
from cgp_gym.program.genome import Genome
from cgp_gym.program.listing import listing_of, symbol_names
from cgp_gym.program.terms import program_formulas
from cgp_gym.program.wiring import Wiring
from cgp_gym.text.c99 import c_source
from cgp_gym.text.definitions import Definition, as_formulas
from cgp_gym.text.expression import op
from cgp_gym.text.formulas import Formulas, Terms, input_symbol
from cgp_gym.text.symbolic import sympy_formulas
from cgp_gym.text.tidy import tidy

_USE_PYTHON = "Use to_python() instead."


def to_sympy(wiring: Wiring, genome: Genome) -> dict[str, Any]:
    if not wiring.kind.replays:
        raise ValueError(
            f"A {wiring.kind.kind} program works on arrays, which SymPy's formulas do not. {_USE_PYTHON}"
        )
    listing, definitions = listing_of(wiring, genome), {}
    for function in _own_functions(wiring, listing.formulas):
        with suppress(ValueError):
            definitions[function.name] = _definition(function)
    return sympy_formulas(listing, definitions)


def to_c(wiring: Wiring, genome: Genome, observations: SpaceRecord) -> str:
    senses, decoder = wiring.senses, wiring.actions
    if senses.features or not wiring.kind.replays:
        source = "a feature function" if senses.features else "pixels"
        raise ValueError(f"C covers numeric observations, and this agent reads {source}. {_USE_PYTHON}")
    formulas, sizes = program_formulas(wiring.kind, senses, genome), observations.sizes()
    inputs: Terms = {}
    for part, _, own in senses.uses(formulas.inputs.values()):
        first = sum(list(sizes.values())[: list(sizes).index(part.path)])
        for index, local in own.items():
            value = part.formula(local, partial(_cell, first))
            if value is None:
                raise ValueError(f"C covers numeric observations, and this agent reads pixels. {_USE_PYTHON}")
            inputs[input_symbol(index)] = value
    definitions = {}
    for function in _own_functions(wiring, formulas):
        try:
            definitions[function.name] = _definition(function)
        except ValueError as error:
            raise ValueError(
                f"{function.name} cannot be written in C ({error}) Give it as a formula, or use to_python()."
            ) from None
    pairs = zip(formulas.outputs, decoder.units, strict=True)
    actions = decoder.formulas([op("+", centre, op("*", gain, output)) for output, (centre, gain) in pairs])
    labels = symbol_names(wiring, formulas)
    return c_source(formulas, inputs, list(map(tidy, actions)), labels, definitions, sum(sizes.values()))


def _cell(first: int, index: int) -> str:
    return f"observation[{first + index}]"


def _own_functions(wiring: Wiring, formulas: Formulas) -> list[Function]:
    table = cast(Mapping[str, Function], wiring.functions)
    return [table[name] for name in formulas.calls if name in table and callable(table[name].definition)]


def _definition(function: Function) -> Definition:
    assert callable(function.definition)
    return as_formulas(function.definition, function.arity + (function.constant != "none"))
