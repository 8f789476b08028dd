"""A program as people read it, before it is set as plain text, LaTeX or SymPy."""

from dataclasses import dataclass

from cgp_gym.text.expression import Expression, Op
from cgp_gym.text.formulas import Formulas


@dataclass(frozen=True)
class Listing:
    """Formulas in the environment's own units, a name for each of their symbols, and sentences about them."""

    formulas: Formulas
    names: dict[str, str]
    notes: list[str]


def summands(expression: Expression) -> list[tuple[str, Expression]]:
    """A sum's parts from left to right, each with its sign. The first has none."""
    if isinstance(expression, Op) and expression.name in ("+", "-"):
        left, right = expression.operands
        return [*summands(left), (expression.name, right)]
    return [("", expression)]


def folded(pieces: list[str], width: int) -> list[str]:
    """Joins the pieces with spaces into as few lines as the width allows."""
    lines = pieces[:1]
    for piece in pieces[1:]:
        if len(lines[-1]) + 1 + len(piece) > width:
            lines.append(piece)
        else:
            lines[-1] += f" {piece}"
    return lines
