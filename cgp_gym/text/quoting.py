"""The source of live functions, with all that they refer to, for an exported module to carry."""

import ast
import collections.abc
import inspect
import math
import textwrap
from collections.abc import Callable
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

_IMPORTABLE = {"math", "cmath", "numpy", "operator", "statistics"}


class UnquotableError(ValueError):
    """The object cannot be written out as source that needs only NumPy."""


def quoted_source(name: str, value: object) -> dict[str, str]:
    """Statements that bind `name` to the value, and all that it needs, by the names that they bind."""
    found: dict[str, str] = {}
    seen: dict[str, object] = {}

    def visit(name: str, value: object) -> None:
        if name in seen:
            if seen[name] is not value:
                raise UnquotableError(f"{name} names two things")
            return
        seen[name] = value
        if not isinstance(value, FunctionType):
            found[name] = _binding(name, value)
            return
        definition = definition_of(value)
        for used, target in _referred_to(value, definition).items():
            visit(used, target)
        if isinstance(definition, ast.FunctionDef):
            definition.name = name
            found[name] = ast.unparse(definition)
        else:
            found[name] = f"{name} = {ast.unparse(definition)}"

    visit(name, value)
    return found


def definition_of(function: Callable[..., Any]) -> ast.FunctionDef | ast.Lambda:
    """The function's syntax tree, without annotations and decorators, and with its defaults' values."""
    if not isinstance(function, FunctionType):
        raise UnquotableError(f"{function!r} is not written in Python")
    try:
        if function.__name__ == "<lambda>":
            definition: ast.AST = _lambda_of(function)
        else:
            source = vars(function).get("source") or inspect.getsource(function.__code__)
            definition = ast.parse(textwrap.dedent(source)).body[0]
    except (OSError, SyntaxError) as error:
        raise UnquotableError(f"the source of {function.__name__} cannot be read") from error
    if not isinstance(definition, ast.FunctionDef | ast.Lambda):
        raise UnquotableError(f"{function.__name__} is no plain function")
    if isinstance(definition, ast.FunctionDef):
        definition.decorator_list = []
    for part in ast.walk(definition):
        if isinstance(part, ast.arg):
            part.annotation = None
        elif isinstance(part, ast.FunctionDef):
            part.returns = None
        elif isinstance(part, ast.AnnAssign):
            part.annotation = ast.Name("object")
    definition.args.defaults = [ast.parse(_literal(v), mode="eval").body for v in function.__defaults__ or ()]
    return definition


def _lambda_of(function: FunctionType) -> ast.Lambda:
    """Of the lambdas in its file, the innermost whose body spans all of this one's instructions."""
    code = function.__code__
    spans = [(p[0], p[2]) for p in code.co_positions() if p[0] and p[2]]
    around = [
        node
        for node in ast.walk(ast.parse("".join(inspect.findsource(code)[0])))
        if isinstance(node, ast.Lambda)
        and node.lineno == code.co_firstlineno
        and all(
            (node.lineno, node.col_offset) <= at <= (node.end_lineno, node.end_col_offset) for at in spans
        )
    ]
    if not around:
        raise OSError
    return around[-1]


def _referred_to(function: FunctionType, definition: ast.AST) -> dict[str, object]:
    code = function.__code__
    scope = function.__globals__ | dict(inspect.getclosurevars(function).nonlocals)
    names = (part.id for part in ast.walk(definition) if isinstance(part, ast.Name))
    return {name: scope[name] for name in names if name in scope and name not in code.co_varnames}


def _binding(name: str, value: object) -> str:
    if isinstance(value, ModuleType) and value.__name__ in _IMPORTABLE:
        return f"import {value.__name__}" + (f" as {name}" if name != value.__name__ else "")
    own = getattr(value, "__name__", "")
    for module in (math, np, collections.abc):
        if getattr(module, own, None) is value:
            return f"from {module.__name__} import {own}" + (f" as {name}" if name != own else "")
    return f"{name} = {_literal(value)}"


def _literal(value: object) -> str:
    try:
        if ast.literal_eval(repr(value)) == value:
            return repr(value)
    except (ValueError, SyntaxError):
        pass
    raise UnquotableError(f"{value!r:.60} is no plain value")
