"""The table of the 54 node functions: their definitions, their operands, and how they are printed."""

import inspect
from collections.abc import Callable
from typing import NamedTuple

from cgp_gym.paper.mixed import definitions as define
from cgp_gym.program.genome import ConstantKind, Node


class MixedFunction(NamedTuple):
    """A node function. The node's value is `settle(p * function)`; the template shows the function alone."""

    definition: Callable[..., define.Value]
    # The definition's parameters: some of x, y, p and limit, the number of elements in a plane.
    operands: tuple[str, ...]
    text: str

    @property
    def arity(self) -> int:
        return 2 if "y" in self.operands else int("x" in self.operands)

    @property
    def constant(self) -> ConstantKind:
        return "unit"

    @property
    def popularity(self) -> float:
        return 1.0


def _formula(definition: Callable[..., define.Value], text: str) -> MixedFunction:
    return MixedFunction(definition, tuple(inspect.signature(definition).parameters), text)


def _call(definition: Callable[..., define.Value]) -> MixedFunction:
    """A function that is printed as a call by its name."""
    name = definition.__name__
    shown = ", ".join(f"{{{each}}}" for each in inspect.signature(definition).parameters if each != "limit")
    return _formula(definition, f"{name}({shown})")


_TABLE = (
    # Arithmetic
    _formula(define.add, "({x} + {y}) / 2"),
    _formula(define.distance, "abs({x} - {y}) / 2"),
    _formula(define.multiply, "{x} * {y}"),
    _formula(define.scale, "{x} * {p}"),
    _formula(define.reciprocal, "1 / {x}"),
    _formula(define.absolute, "abs({x})"),
    _formula(define.sqrt, "sqrt(abs({x}))"),
    _formula(define.power_p, "abs({x}) ** ({p} + 1)"),
    _formula(define.power, "abs({x}) ** abs({y})"),
    _formula(define.exp, "(exp({x}) - 1) / (e - 1)"),
    _call(define.sin),
    _call(define.cos),
    _formula(define.hypot, "hypot({x}, {y}) / sqrt(2)"),
    _formula(define.acos, "acos({x}) / pi"),
    _formula(define.asin, "2 * asin({x}) / pi"),
    _formula(define.atan, "4 * atan({x}) / pi"),
    # Comparison
    _formula(define.less, "({x} < {y})"),
    _formula(define.greater, "({x} > {y})"),
    # Statistics
    _call(define.std),
    _call(define.skewness),
    _call(define.kurtosis),
    _call(define.mean),
    _call(define.spread),
    _call(define.largest),
    _call(define.smallest),
    _formula(define.nearest, "round({x})"),
    _formula(define.ceil, "ceil({x})"),
    _formula(define.floor, "floor({x})"),
    _formula(define.maximum, "max({x}, {y})"),
    _formula(define.minimum, "min({x}, {y})"),
    # Lists
    _call(define.part_before),
    _call(define.part_after),
    _call(define.part_between),
    _formula(define.element_at_y, "element({x}, {y})"),
    _formula(define.element_at_p, "element({x}, {p})"),
    _call(define.flatten),
    _call(define.first),
    _call(define.last),
    _call(define.differences),
    _call(define.mean_difference),
    _formula(define.shift, "shift({x}, ceil({p}))"),
    _call(define.reverse),
    _call(define.append),
    _call(define.prepend),
    _call(define.fill),
    _call(define.total),
    _call(define.transpose),
    # Other
    _call(define.to_array),
    _formula(define.pass_y, "{y}"),
    _formula(define.pass_x, "{x}"),
    _formula(define.constant, "{p}"),
    _call(define.constant_like),
    _call(define.zeros_like),
    _call(define.ones_like),
)

FUNCTIONS: dict[str, MixedFunction] = {function.definition.__name__: function for function in _TABLE}


def connections(node: Node) -> dict[str, int]:
    """The addresses that a node reads, by operand name."""
    operands = FUNCTIONS[node.function].operands
    return {name: address for name, address in zip("xy", node.arguments, strict=False) if name in operands}
