"""Expressions as immutable trees, parsed from the function tables and printed in Python's notation."""

import ast
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from typing import NamedTuple, TypeAlias


class Op(NamedTuple):
    """An infix operator, "neg", "if" over (test, then, otherwise), "previous", or a function's name."""

    name: str
    operands: tuple["Expression", ...]


# A string is a symbol: an input, a term, or STEP.
Expression: TypeAlias = float | str | Op
STEP = "step"

INFIX: dict[type[ast.AST], tuple[str, int]] = {
    ast.Or: ("or", 1),
    ast.And: ("and", 2),
    ast.Lt: ("<", 3),
    ast.LtE: ("<=", 3),
    ast.Gt: (">", 3),
    ast.GtE: (">=", 3),
    ast.Eq: ("==", 3),
    ast.NotEq: ("!=", 3),
    ast.Add: ("+", 4),
    ast.Sub: ("-", 4),
    ast.Mult: ("*", 5),
    ast.Div: ("/", 5),
    ast.FloorDiv: ("//", 5),
    ast.Mod: ("%", 5),
    ast.Pow: ("**", 7),
}
_BINDING = {**dict(INFIX.values()), "if": 0, "neg": 6}
ATOM = 8


def op(name: str, *operands: Expression) -> Op:
    return Op(name, operands)


@cache
def parse(template: str) -> Expression:
    """A table's template, such as "{a} + {p} * {b}", with its placeholders as symbols."""
    return _convert(ast.parse(template.replace("{", "").replace("}", ""), mode="eval").body)


def _convert(node: ast.expr) -> Expression:
    match node:
        case ast.Constant(int() | float() as value):
            return float(value)
        case ast.Name(name):
            return name
        case ast.UnaryOp(ast.USub(), operand):
            return op("neg", _convert(operand))
        case (
            ast.BinOp(left, sign, right)
            | ast.Compare(left, [sign], [right])
            | ast.BoolOp(sign, [left, right])
        ):
            return op(INFIX[type(sign)][0], _convert(left), _convert(right))
        case ast.IfExp(test, then, otherwise):
            return op("if", _convert(test), _convert(then), _convert(otherwise))
        case ast.Call(function, arguments, []):
            return op(ast.unparse(function), *map(_convert, arguments))
    raise ValueError(f"A node function uses {ast.unparse(node)!r}, which formulas cannot show.")


def substitute(expression: Expression, values: Mapping[str, Expression]) -> Expression:
    match expression:
        case Op("previous", (str(symbol),)):
            # The past of a constant is not that constant, because memory starts at 0.
            value = values.get(symbol)
            return op("previous", value) if isinstance(value, str) else 0.0 if value == 0 else expression
        case Op(name, operands):
            return Op(name, tuple(substitute(operand, values) for operand in operands))
        case str(symbol):
            return values.get(symbol, symbol)
    return expression


def rewritten(expression: Expression, rule: Callable[[Expression], Expression | None]) -> Expression:
    """Replaces each outermost part for which the rule gives something."""
    if (replacement := rule(expression)) is not None:
        return replacement
    if isinstance(expression, Op) and expression.name != "previous":
        return Op(expression.name, tuple(rewritten(operand, rule) for operand in expression.operands))
    return expression


def parts(expression: Expression) -> Iterator[Expression]:
    """The expression and all within it, but not the symbol within a `previous`."""
    yield expression
    if isinstance(expression, Op) and expression.name != "previous":
        for operand in expression.operands:
            yield from parts(operand)


def present_symbols(expression: Expression) -> list[str]:
    return [part for part in parts(expression) if isinstance(part, str)]


def past_symbols(expression: Expression) -> list[str]:
    return [str(p.operands[0]) for p in parts(expression) if isinstance(p, Op) and p.name == "previous"]


def binding(expression: Expression) -> int:
    """How tightly it holds together. What binds less than its place demands needs brackets."""
    if isinstance(expression, Op):
        return _BINDING.get(expression.name, ATOM)
    return _BINDING["neg"] if isinstance(expression, float) and expression < 0 else ATOM


def demands(expression: Op) -> tuple[int, ...]:
    """The least binding of each operand. `a + (b + c)` keeps its brackets, as floats do not associate."""
    own = binding(expression)
    if own == ATOM:
        return (0,) * len(expression.operands)
    if expression.name in ("if", "neg", "**") or own == _BINDING["<"]:
        return (own + 1,) * len(expression.operands)
    return own, own + 1


def rounded(number: float) -> str:
    return str(int(number)) if number.is_integer() and abs(number) < 1e9 else f"{number:.4g}"


def exact(number: float) -> str:
    """The shortest text that gives the number back."""
    return repr(number + 0.0).removesuffix(".0")


def written(
    expression: Expression,
    names: Mapping[str, str],
    number: Callable[[float], str] = exact,
    past: str = "previous({})",
) -> str:
    if isinstance(expression, str):
        return names.get(expression, expression)
    if not isinstance(expression, Op):
        return number(expression)
    shown = []
    for operand, least in zip(expression.operands, demands(expression), strict=True):
        text = written(operand, names, number, past)
        shown.append(text if binding(operand) >= least else f"({text})")
    match expression.name:
        case "previous":
            return past.format(*shown)
        case "neg":
            return f"-{shown[0]}"
        case "if":
            return f"{shown[1]} if {shown[0]} else {shown[2]}"
        case name if name in _BINDING:
            return f" {name} ".join(shown)
    return f"{names.get(expression.name, expression.name)}({', '.join(shown)})"
