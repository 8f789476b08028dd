"""From Python's syntax for a formula to the expression tree, in terms of few operations."""

import ast
import math
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from functools import reduce
from itertools import islice

from cgp_gym.text.expression import INFIX, STEP, Expression, Op, op
from cgp_gym.text.formulas import Terms
from cgp_gym.text.primitives import PRIMITIVES
from cgp_gym.text.tidy import tidy

# Bare, the word is the clock. In quotes it is an input that the user called so.
CLOCK = f"{STEP} "
_KNOWN: Terms = {CLOCK: STEP, "pi": math.pi}
_MODULES = ("math", "np", "numpy")
_SPELLINGS = {"arctan2": "atan2", "arctan": "atan", "fabs": "abs", "minimum": "min", "maximum": "max"}
_DERIVED = {
    "abs": 1,
    "min": 2,
    "max": 2,
    "clip": 3,
    "sign": 1,
    "tan": 1,
    "atan": 1,
    "hypot": 2,
    "previous": 1,
}
_CASTS = {"float": 1, "int": 1}
_LARGEST_POWER, _MOST_LISTED = 16, 30


class TextError(ValueError):
    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line = line


def nearest(name: str, known: Iterable[str]) -> str:
    found = get_close_matches(name[:100], [one.strip() for one in known], n=1, cutoff=0)
    return f"Did you mean {found[0]!r}?" if found else ""


def listed(names: Iterable[str]) -> str:
    first = list(islice(names, _MOST_LISTED + 1))
    return ", ".join(first[:_MOST_LISTED]) + ", ..." * (len(first) > _MOST_LISTED)


class Translator:
    """Whatever a formula needs twice becomes one of `terms`, so the tree never outgrows the text."""

    def __init__(self, inputs: Mapping[str, str], calls: Mapping[str, int]) -> None:
        self.inputs = inputs
        self.terms: Terms = {}
        self.variables: dict[str, str] = {}
        self.used: set[str] = set()
        # The line at which each name was last set, and at which each one's past was asked for.
        self.lines: dict[str, int] = {}
        self.pasts: dict[str, int] = {}
        self._own_calls = calls
        self._calls = {name: f.__code__.co_argcount for name, f in PRIMITIVES.items()} | _DERIVED | _CASTS

    def term(self, value: Expression) -> str:
        self.terms[symbol := f"term {len(self.terms)}"] = value
        return symbol

    def named(self, value: Expression) -> Expression:
        return self.term(value) if isinstance(value, Op) else value

    def name_of(self, node: ast.expr) -> str | None:
        """`obs[2]` is `obs_2`, and `action[1]` is `action1` or `action_1`."""
        match node:
            case ast.Name(name):
                return name
            case ast.Subscript(base, ast.Constant(int(index))) if stem := self.name_of(base):
                return f"{stem}{'_' * (stem != 'action')}{index}"
            case ast.Subscript(base, ast.Tuple(indices)) if indices:
                return self.name_of(reduce(lambda inner, at: ast.Subscript(inner, at), indices, base))
        return None

    def symbol(self, name: str, line: int) -> Expression:
        self.used.add(name)
        for scope in (self.variables, self.inputs, _KNOWN):
            if name in scope:
                return scope[name]
        if name in self.lines:
            raise TextError(line, f"{name!r} is not set in every case. Add an else.")
        advice = nearest(name, [*self.variables, *self.inputs, *_KNOWN])
        raise TextError(
            line,
            f"{name!r} is no input, and is not set above. {advice} The inputs are {listed(self.inputs)}.",
        )

    def value(self, node: ast.expr) -> Expression:
        if (name := self.name_of(node)) is not None:
            return self.symbol(name, node.lineno)
        match node:
            case ast.Constant(int() | float() as number):
                if not abs(number) < 1e308:
                    raise TextError(node.lineno, "a number is too large. Keep it under 1e308.")
                return float(number)
            case ast.Attribute(ast.Name(module), "pi") if module in _MODULES:
                return math.pi
            case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
                return op("neg", self.value(operand)) if isinstance(sign, ast.USub) else self.value(operand)
            case ast.BinOp(left, sign, right) if type(sign) in INFIX:
                return self._arithmetic(INFIX[type(sign)][0], self.value(left), self.value(right))
            case ast.BinOp(_, ast.BitXor(), _):
                raise TextError(node.lineno, "^ is no operator here. Did you mean '**'?")
            case ast.BoolOp(sign, operands):
                return reduce(lambda a, b: self._either(sign, a, b), map(self.value, operands))
            case ast.Compare() | ast.UnaryOp(ast.Not(), _):
                return op("if", self.test(node), 1.0, 0.0)
            case ast.IfExp(test, then, otherwise):
                return op("if", self.test(test), self.value(then), self.value(otherwise))
            case ast.Call(ast.Name(name), arguments, []):
                return self._call(name, arguments, node.lineno)
            case ast.Call(ast.Attribute(ast.Name(module), name), arguments, []) if module in _MODULES:
                return self._call(name, arguments, node.lineno)
        hint = " Write decimals with a point." if isinstance(node, ast.Tuple) else ""
        raise TextError(
            node.lineno,
            f"{ast.unparse(node)!r:.60} cannot be part of a formula.{hint} Use numbers, names, + - * / % **, "
            "comparisons, and, or, not, x if test else y, and calls such as min(a, b).",
        )

    def test(self, node: ast.expr) -> Expression:
        """Comparisons, joined by "and", "or" and "not"."""
        match node:
            case ast.Compare(left, signs, rights) if all(type(sign) in INFIX for sign in signs):
                first, *middle, last = (self.value(one) for one in (left, *rights))
                sides = [first, *map(self.named, middle), last]
                return self._joined(
                    "and", [op(INFIX[type(s)][0], *sides[i : i + 2]) for i, s in enumerate(signs)]
                )
            case ast.Compare():
                raise TextError(node.lineno, "`in` and `is` cannot be part of a formula. Did you mean '=='?")
            case ast.BoolOp(sign, operands):
                return self._joined(INFIX[type(sign)][0], [self.test(one) for one in operands])
            case ast.UnaryOp(ast.Not(), operand):
                return op("not", self.test(operand))
        return op("!=", self.value(node), 0.0)

    def _joined(self, name: str, operands: list[Expression]) -> Expression:
        """Halves, so that a long list gives no deep tree."""
        if len(operands) == 1:
            return operands[0]
        half = (len(operands) + 1) // 2
        return op(name, self._joined(name, operands[:half]), self._joined(name, operands[half:]))

    def _either(self, sign: ast.boolop, first: Expression, second: Expression) -> Expression:
        first = self.named(first)
        return op(
            "if", op("!=", first, 0.0), *((second, first) if isinstance(sign, ast.And) else (first, second))
        )

    def _arithmetic(self, sign: str, left: Expression, right: Expression) -> Expression:
        if sign == "//":
            return op("floor", op("/", left, right))
        if sign != "**":
            return op(sign, left, right)
        exponent = tidy(right)
        if exponent == 0.5:
            return op("sqrt", left)
        if not (isinstance(exponent, float) and exponent.is_integer() and abs(exponent) <= _LARGEST_POWER):
            return op("exp", op("*", right, op("log", left)))
        power = self._joined("*", [self.named(left)] * int(abs(exponent)) or [1.0])
        return op("/", 1.0, power) if exponent < 0 else power

    def _call(self, name: str, arguments: list[ast.expr], line: int) -> Expression:
        known = self._calls | dict(self._own_calls)
        name = name if name in known else _SPELLINGS.get(name, name)
        if name not in known:
            raise TextError(
                line,
                f"there is no function {name!r}. {nearest(name, known)} There are {listed(sorted(known))}.",
            )
        if len(arguments) != known[name] and not (name in ("min", "max") and len(arguments) > 2):
            raise TextError(line, f"{name} takes {known[name]} argument(s), and has {len(arguments)}.")
        if name == "previous" and (remembered := self.name_of(arguments[0])) and remembered not in _KNOWN:
            # It may be set further down, and its last value counts.
            self.pasts[remembered] = line
            self.used.add(remembered)
            return op("previous", f"past {remembered}")
        values = [self.value(argument) for argument in arguments]
        if name in self._own_calls:
            return op(name, *values)
        if name in ("min", "max"):
            return self._joined(name, values)
        if name == "previous":
            return op(name, self.term(values[0]))
        return (
            self._derived(name, *map(self.named, values))
            if name not in ("abs", *PRIMITIVES)
            else op(name, *values)
        )

    def _derived(self, name: str, x: Expression, *others: Expression) -> Expression:
        match name:
            case "clip":
                return op("min", op("max", x, others[0]), others[1])
            case "sign":
                return op("if", op(">", x, 0.0), 1.0, op("if", op("<", x, 0.0), -1.0, 0.0))
            case "tan":
                return op("/", op("sin", x), op("cos", x))
            case "atan":
                return op("atan2", x, 1.0)
            case "hypot":
                return op("sqrt", op("+", op("*", x, x), op("*", others[0], others[0])))
            case "int":
                return op("if", op("<", x, 0.0), op("neg", op("floor", op("neg", x))), op("floor", x))
        return x
