"""Node functions. Each is one definition, from which the interpreter, the text and the exports follow."""

import inspect
import keyword
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, get_args

from cgp_gym.program.genome import MAX_ARITY, ConstantKind
from cgp_gym.text.expression import Expression, Op, op, parse, parts, present_symbols, written
from cgp_gym.text.generating import generated
from cgp_gym.text.primitives import PRIMITIVES

CONNECTIONS = ("a", "b", "c")
OPERANDS = (*CONNECTIONS, "p", "own", "last", "t")
_OPERATIONS = {"+", "-", "*", "/", "%", "neg", "if", "<", "<=", ">", ">=", "==", "!=", "and", "or"}
_CALLS = {"abs", "min", "max", *PRIMITIVES}


@dataclass(frozen=True)
class Function:
    """A function that a program's nodes may compute.

    >>> import math
    >>> sinc = Function("sinc", lambda x: math.sin(x) / x if x else 1.0)
    >>> ramp = Function("ramp", "max(a - p, 0)", constant="level")

    Pass them as `ScalarProgram(functions=[*DEFAULT_FUNCTIONS, sinc, ramp])`, and again to `CGPAgent.load`.

    Args:
        name: What text and files call it.
        definition: A Python function of up to three numbers, and then of the constant if it has one. Or a
            formula of the connections `a`, `b` and `c`, the constant `p`, the node's previous value `own`,
            the previous `a` as `last`, and the step `t`. An arithmetic or domain error gives NaN.
        constant: How the search draws the constant: "none", "level" (a threshold or an offset), "width" (a
            positive threshold), "weight" (a factor), "rate" (0 to 1), "period" or "time" (whole steps), or
            "unit" (-1 to 1).
        popularity: How often the search draws it. The built-in ones range from 0.5 to 6.
    """

    name: str
    definition: str | Callable[..., Any] = field(compare=False)
    constant: ConstantKind = "none"
    popularity: float = 1.0

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name.isidentifier() or keyword.iskeyword(self.name):
            raise ValueError(f"A function's name must be a word, such as 'sinc', but got {self.name!r}.")
        if self.constant not in get_args(ConstantKind):
            kinds = ", ".join(map(repr, get_args(ConstantKind)))
            raise ValueError(f"constant must be one of {kinds}, but got {self.constant!r}.")
        if not isinstance(self.popularity, int | float) or not 0 < self.popularity < math.inf:
            raise ValueError(f"popularity must be a number above 0, but got {self.popularity!r}.")
        if ("p" in present_symbols(self.formula)) != (self.constant != "none"):
            raise ValueError(
                f"A formula uses p if it has a constant, and only then. Give {self.name} one, as in "
                'constant="weight", or leave that out.'
            )

    @cached_property
    def formula(self) -> Expression:
        """Its value over `OPERANDS`. For a Python function that is a call by name."""
        if isinstance(self.definition, str):
            return _checked_formula(self.name, self.definition)
        constant = ("p",) * (self.constant != "none")
        arity = _count_parameters(self.name, self.definition) - len(constant)
        if not 0 <= arity <= MAX_ARITY or not (arity or constant):
            raise ValueError(
                f"{self.name} must take 1 to {MAX_ARITY} numbers, and then any constant, but it "
                f"takes {arity + len(constant)}."
            )
        return op(self.name, *CONNECTIONS[:arity], *constant)

    @cached_property
    def arity(self) -> int:
        used = {"a" if symbol == "last" else symbol for symbol in present_symbols(self.formula)}
        return max((k + 1 for k, letter in enumerate(CONNECTIONS) if letter in used), default=0)

    @cached_property
    def tells_start(self) -> bool:
        """Whether its value can show for long how far into the episode it is."""
        used = present_symbols(self.formula)
        return "own" in used or ("t" in used and self.constant != "period")

    @cached_property
    def kernel(self) -> Callable[..., float]:
        """Computes it in Python, from all `OPERANDS`."""
        if isinstance(self.definition, str):
            source = f"def kernel({', '.join(OPERANDS)}): return {written(self.formula, {}, repr)}"
            return protected(generated(source))
        call, arity, constant = protected(self.definition), self.arity, self.constant != "none"
        return lambda *operands: call(*operands[:arity], *operands[MAX_ARITY : MAX_ARITY + constant])

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "kernel"}


def protected(function: Callable[..., Any]) -> Callable[..., float]:
    """The search feeds a function anything, so an argument outside its domain must not end the run."""

    def call(*arguments: float) -> float:
        try:
            if (value := function(*arguments)) is None:
                raise TypeError(f"The node function {function!r} returned None. Make it return a number.")
            return math.nan if isinstance(value, complex) else float(value)
        except (ArithmeticError, ValueError):
            return math.nan

    return call


def _checked_formula(name: str, text: str) -> Expression:
    try:
        formula = parse(text)
    except (SyntaxError, ValueError, KeyError):
        raise ValueError(f"The formula of {name}, {text!r}, is no Python expression of numbers.") from None
    known = {*OPERANDS, *_OPERATIONS, *_CALLS}
    for part in parts(formula):
        if (word := part.name if isinstance(part, Op) else part) not in known and isinstance(word, str):
            raise ValueError(
                f"The formula of {name} uses {word!r}. It may use {', '.join(OPERANDS)}, arithmetic and "
                f"{', '.join(sorted(_CALLS))}. For anything else give a Python function."
            )
    return formula


def _count_parameters(name: str, definition: Callable[..., Any]) -> int:
    # NumPy's ufuncs state theirs apart.
    if isinstance(count := getattr(definition, "nin", None), int):
        return count
    try:
        parameters = inspect.signature(definition).parameters.values()
    except (TypeError, ValueError):
        raise ValueError(
            f"{name} needs a formula or a function with named parameters, such as lambda x: f(x), "
            f"but got {definition!r}."
        ) from None
    return sum(one.default is one.empty and one.kind <= one.POSITIONAL_OR_KEYWORD for one in parameters)


# fmt: off
FUNCTIONS = {function.name: function for function in (
    Function("constant", "p", "level", 3),
    Function("wave", "1 if t % (2 * p) < p else -1", "period", 4),
    Function("pulse", "1 if t % (p + 1) == 0 else 0", "period", 1),
    Function("after", "1 if t >= p else -1", "time", 0.5),
    Function("negate", "-a", "none", 2),
    Function("abs", "abs(a)", "none", 0.5),
    Function("scale", "p * a", "weight", 1),
    Function("shift", "a - p", "level", 3),
    Function("above", "1 if a > p else -1", "level", 1),
    Function("near", "1 if abs(a) < p else -1", "width", 1),
    Function("change", "a - last", "none", 1),
    Function("lead", "a + p * (a - last)", "weight", 1),
    Function("smooth", "own + p * (a - own)", "rate", 0.5),
    Function("hold", "a if abs(a) > p else own", "width", 0.7),
    Function("add", "a + b", "none", 1.5),
    Function("subtract", "a - b", "none", 1.5),
    Function("blend", "a + p * b", "weight", 6),
    Function("multiply", "a * b", "none", 1.5),
    Function("min", "min(a, b)", "none", 0.7),
    Function("max", "max(a, b)", "none", 0.7),
    Function("greater", "1 if a > b else -1", "none", 0.5),
    Function("switch", "b if a > p else c", "level", 3),
    Function("guard", "b if abs(a) < p else c", "width", 1.5),
    Function("divide", "a / b if b != 0 else 0"),
    Function("sin", "sin(a)"),
    Function("cos", "cos(a)"),
    Function("tanh", "tanh(a)"),
    Function("atan2", "atan2(a, b)"),
    Function("sqrt", "sqrt(a)"),
    Function("exp", "exp(a)"),
    Function("log", "log(a)"),
    Function("floor", "floor(a)"),
    Function("modulo", "a % b if b != 0 else 0"),
    Function("equal", "1 if a == b else -1"),
    Function("delay", "last"),
    Function("step", "t"),
)}
# fmt: on
_DEFAULT_NAMES = (
    "constant wave pulse negate abs scale shift above near change lead add subtract blend multiply min max "
    "greater switch guard"
)
DEFAULT_FUNCTIONS = tuple(FUNCTIONS[name] for name in _DEFAULT_NAMES.split())
