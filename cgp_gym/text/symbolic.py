"""A program as SymPy expressions."""

import operator
from collections.abc import Callable, Mapping
from typing import Any

from cgp_gym.basics.extras import import_extra
from cgp_gym.text.definitions import Definition
from cgp_gym.text.expression import STEP, Expression, Op
from cgp_gym.text.listing import Listing
from cgp_gym.text.primitives import PRIMITIVES

_OPERATORS: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "**": operator.pow,
    "neg": operator.neg,
}
_SYMPY_NAMES = {name: name for name in PRIMITIVES} | {
    "%": "Mod",
    "<": "Lt",
    "<=": "Le",
    ">": "Gt",
    ">=": "Ge",
    "==": "Eq",
    "!=": "Ne",
    "and": "And",
    "or": "Or",
    "not": "Not",
    "abs": "Abs",
    "min": "Min",
    "max": "Max",
}


def sympy_formulas(listing: Listing, definitions: Mapping[str, Definition]) -> dict[str, Any]:
    """Each output, and then each other term whose past is used, by name. An unknown call stays a call."""
    sympy, names = import_extra("sympy", "to_sympy", "symbolic"), listing.names

    def convert(expression: Expression, known: Mapping[str, Any]) -> Any:
        match expression:
            case float(number):
                return sympy.Integer(int(number)) if number.is_integer() else sympy.Float(number)
            case Op("previous", (str(symbol),)):
                return sympy.Function("previous")(sympy.Symbol(names[symbol]))
            case Op(name, operands):
                return applied(name, [convert(operand, known) for operand in operands])
        return known[str(expression)]

    def applied(name: str, operands: list[Any]) -> Any:
        if name == "if":
            return sympy.Piecewise((operands[1], operands[0]), (operands[2], True))
        if name in definitions:
            local = dict(zip(definitions[name].parameters, operands, strict=True))
            for symbol, value in definitions[name].terms.items():
                local[symbol] = convert(value, local)
            return local[definitions[name].result]
        if name in _SYMPY_NAMES:
            return getattr(sympy, _SYMPY_NAMES[name])(*operands)
        return (_OPERATORS.get(name) or sympy.Function(name))(*operands)

    formulas = listing.formulas
    values = {symbol: sympy.Symbol(names.get(symbol, STEP)) for symbol in (*formulas.inputs, STEP)}
    for targets, value in formulas.equations:
        values |= dict.fromkeys(targets, convert(value, values))
    shown = [*formulas.outputs, *(symbol for symbol in formulas.remembered if symbol not in formulas.inputs)]
    return {names[symbol]: values[symbol] for symbol in shown}
