"""Rewrites that make an expression easier to read and keep its value to the bit, the sign of zero aside.

So `0 * x` and `x - x` stay: they are not 0 when x has overflowed.
"""

import math
import operator
from collections.abc import Callable

from cgp_gym.text.expression import Expression, Op, op

_EXACT: dict[str, Callable[..., float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "/": lambda a, b: a / b if b else math.nan,
    "neg": operator.neg,
    "abs": abs,
    "min": min,
    "max": max,
}
MIRRORED = {"<": ">", ">": "<", "<=": ">=", ">=": "<="}


def tidy(expression: Expression) -> Expression:
    if not isinstance(expression, Op):
        return expression
    inside = Op(expression.name, tuple(map(tidy, expression.operands)))
    for rewrite in (_folded, _without_identity, _with_fewer_signs, _with_plain_choice):
        if (better := rewrite(inside)) is not None:
            return tidy(better)
    return inside


def _folded(expression: Op) -> Expression | None:
    if expression.name not in _EXACT or not all(isinstance(each, float) for each in expression.operands):
        return None
    value = float(_EXACT[expression.name](*expression.operands)) + 0.0
    return value if math.isfinite(value) else None


def _without_identity(expression: Op) -> Expression | None:
    match expression:
        case Op("+" | "-", (a, 0)) | Op("+", (0, a)) | Op("*", (1, a)) | Op("/", (a, 1)):
            return a
        case Op("min" | "max", (a, b)) if a == b:
            return a
        case Op("abs", (Op("neg" | "abs", (a,)),)):
            return op("abs", a)
        case Op("*", (str() | Op() as a, float(factor))):
            return op("*", factor, a)
    return None


def _with_fewer_signs(expression: Op) -> Expression | None:
    match expression:
        case Op("-", (0, a)) | Op("*", (-1, a)):
            return op("neg", a)
        case Op("neg", (Op("neg", (a,)),)):
            return a
        case Op("neg", (Op("-", (a, b)),)):
            return op("-", b, a)
        case Op("neg", (Op("*", (float(factor), a)),)) | Op("*", (float(factor), Op("neg", (a,)))):
            return op("*", -factor, a)
        case Op("+" | "-" as sign, (a, b)) if _is_negative(b):
            return op("-" if sign == "+" else "+", a, op("neg", b))
        case Op("+", (a, b)) if _is_negative(a):
            return op("-", b, op("neg", a))
        case Op(sign, (Op("neg", (a,)), float(level))) if sign in MIRRORED:
            return op(MIRRORED[sign], a, -level + 0.0)
    return None


def _is_negative(expression: Expression) -> bool:
    match expression:
        case float(number) | Op("*", (float(number), _)):
            return number < 0
    return isinstance(expression, Op) and expression.name == "neg"


def _with_plain_choice(expression: Op) -> Expression | None:
    match expression:
        case Op("if", (float(test), then, otherwise)):
            return then if test else otherwise
        case Op("if", (_, then, otherwise)) if then == otherwise:
            return then
        case Op("if", (Op("if", (test, float(yes), float(no))), then, otherwise)):
            return op("if", test, then if yes else otherwise, then if no else otherwise)
    varying = [each for each in expression.operands if not isinstance(each, float)]
    match varying:
        case [Op("if", (test, float(yes), float(no)))] if expression.name in _EXACT:
            results = (
                Op(expression.name, tuple(e if isinstance(e, float) else value for e in expression.operands))
                for value in (yes, no)
            )
            return op("if", test, *results)
    return None
