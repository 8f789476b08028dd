"""A user's Python function as formulas, for the languages that cannot call it."""

import ast
from collections.abc import Callable
from typing import Any, NamedTuple

from cgp_gym.text.formulas import Terms
from cgp_gym.text.parsing import parse_text
from cgp_gym.text.quoting import definition_of


class Definition(NamedTuple):
    """Terms over the symbols `parameters`, in an order to run in, and the symbol of the result."""

    parameters: list[str]
    terms: Terms
    result: str


def as_formulas(function: Callable[..., Any], count: int) -> Definition:
    """Raises `ValueError` unless it is made of what a program's text may hold."""
    parameters = [f"parameter {index}" for index in range(count)]
    if hasattr(function, "__code__"):
        definition = definition_of(function)
        names = [argument.arg for argument in definition.args.args[:count]]
        body = [ast.Return(definition.body)] if isinstance(definition, ast.Lambda) else definition.body
        text = "\n".join(ast.unparse(ast.fix_missing_locations(one)) for one in _returns_assigned(body))
    else:
        names = [f"x{index}" for index in range(count)]
        text = f"__result = {getattr(function, '__name__', 'function')}({', '.join(names)})"
    terms, outputs = parse_text(text, dict(zip(names, parameters, strict=False)), {}, [["__result"]])
    return Definition(parameters, terms, outputs["__result"])


def _returns_assigned(statements: list[ast.stmt] | list[ast.Return]) -> list[ast.stmt]:
    """What follows an `if` moves into its branches, where an early return leaves it out."""
    done: list[ast.stmt] = []
    for index, statement in enumerate(statements):
        match statement:
            case ast.Return(ast.expr() as value):
                return [*done, ast.Assign([ast.Name("__result")], value)]
            case ast.If(test, then, otherwise):
                branches = (_returns_assigned([*one, *statements[index + 1 :]]) for one in (then, otherwise))
                return [*done, ast.If(test, *branches)]
            case ast.Expr(ast.Constant(str())):
                continue
        done.append(statement)
    return done
