"""Collecting like terms and solving thresholds for their variable. Values may move by a rounding error."""

import math
from typing import NamedTuple

from cgp_gym.text.expression import Expression, Op, op
from cgp_gym.text.tidy import MIRRORED, tidy

_COMPARISONS = {**MIRRORED, "==": "==", "!=": "!="}
# A sum this much smaller than its parts is what rounding left of 0.
_CANCELLED = 1e-12


class _Sum(NamedTuple):
    """`constant`, plus `factor * (atom - offset)` for each atom.

    An offset stays in its bracket, where it is in the atom's own units, and where 0 stays exactly 0.
    """

    atoms: dict[Expression, tuple[float, float]]
    constant: float = 0.0


def collected(expression: Expression) -> Expression:
    return tidy(_written_out(_sum_of(tidy(expression))))


def is_linear(expression: Expression) -> bool:
    return all(not isinstance(atom, Op) or atom.name == "previous" for atom in _sum_of(expression).atoms)


def _sum_of(expression: Expression) -> _Sum:
    match expression:
        case float(number):
            return _Sum({}, number)
        case Op("+", (a, b)):
            return _added(_sum_of(a), _sum_of(b))
        case Op("-", (a, b)):
            return _added(_sum_of(a), _scaled(_sum_of(b), -1.0))
        case Op("neg", (a,)):
            return _scaled(_sum_of(a), -1.0)
        case Op("*", (a, b)):
            (first, left), (second, right) = _factored(a), _factored(b)
            if left is None or right is None:
                return _scaled(_sum_of(right if left is None and right else left or 1.0), first * second)
            return _Sum({op("*", left, right): (first * second, 0.0)})
        case Op("/", (a, float(divisor))) if divisor:
            return _scaled(_sum_of(a), 1 / divisor)
        case Op("abs", (a,)):
            factor, inside = _factored(a)
            return _Sum({}, abs(factor)) if inside is None else _Sum({op("abs", inside): (abs(factor), 0.0)})
        case Op(sign, (a, b)) if sign in _COMPARISONS:
            expression = _solved(sign, _sum_of(a), _sum_of(b))
        case Op(name, operands) if name != "previous":
            expression = Op(name, tuple(_written_out(_sum_of(one)) for one in operands))
    return _Sum({}, expression) if isinstance(expression, float) else _Sum({expression: (1.0, 0.0)})


def _factored(expression: Expression) -> tuple[float, Expression | None]:
    """A number, and what it multiplies. That is None for a constant."""
    total = _sum_of(expression)
    if not total.atoms:
        return total.constant, None
    (atom, (factor, offset)), *others = total.atoms.items()
    if others:
        return 1.0, _written_out(total)
    return factor, _written_out(_Sum({atom: (1.0, offset - total.constant / factor)}))


def _added(first: _Sum, second: _Sum) -> _Sum:
    atoms, constant = dict(first.atoms), _net(first.constant, second.constant)
    for atom, (factor, offset) in second.atoms.items():
        old_factor, old_offset = atoms.get(atom, (0.0, offset))
        if old_offset != offset:
            constant, offset = _net(constant, -_net(factor * offset, old_factor * old_offset)), 0.0
        atoms[atom] = _net(old_factor, factor), offset
    return _Sum({atom: pair for atom, pair in atoms.items() if pair[0]}, constant)


def _net(first: float, second: float) -> float:
    return 0.0 if abs(first + second) < _CANCELLED * abs(first) else first + second


def _scaled(total: _Sum, by: float) -> _Sum:
    if not by:
        return _Sum({})
    if len(total.atoms) == 1 and abs(by) != 1:
        [(atom, (factor, offset))] = total.atoms.items()
        if abs(factor) == 1:
            return _Sum({atom: (factor * by, offset - total.constant / factor)})
    return _Sum(
        {a: (f * by, offset) for a, (f, offset) in total.atoms.items() if f * by}, total.constant * by
    )


def _solved(sign: str, left: _Sum, right: _Sum) -> Expression:
    total = _added(left, _scaled(right, -1.0))
    if not total.atoms:
        return tidy(op(sign, total.constant, 0.0))
    if len(total.atoms) > 1 and left.atoms and right.atoms:
        return op(sign, _written_out(left), _written_out(right))
    (first, (lead, offset)), *others = total.atoms.items()
    atoms = {first: (1.0, 0.0)} | {atom: (factor / lead, shift) for atom, (factor, shift) in others}
    threshold = _net(offset, -total.constant / lead) + 0.0
    return op(sign if lead > 0 else _COMPARISONS[sign], _written_out(_Sum(atoms)), threshold)


def _written_out(total: _Sum) -> Expression:
    pieces: list[Expression] = []
    constant = total.constant
    for atom, (factor, offset) in total.atoms.items():
        if math.isclose(abs(factor), 1, rel_tol=_CANCELLED):
            factor = math.copysign(1.0, factor)
            constant, offset = _net(constant, -factor * offset), 0.0
        match atom:
            case Op("if", (test, then, otherwise)) if factor != 1 and not offset:
                branches = (_written_out(_scaled(_sum_of(one), factor)) for one in (then, otherwise))
                pieces.append(op("if", test, *branches))
            case _:
                pieces.append(op("*", factor, op("-", atom, offset)))
    expression: Expression = pieces[0] if pieces else 0.0
    for piece in pieces[1:]:
        expression = op("+", expression, piece)
    return tidy(op("+", expression, constant))
