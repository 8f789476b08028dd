"""A program as plain text, which is also valid input."""

import re

from cgp_gym.text.expression import Expression, Op, binding, exact, op, written
from cgp_gym.text.listing import Listing, folded, summands
from cgp_gym.text.names import quoted

_WIDTH = 110
_SUM = binding(op("+", 0.0, 0.0))


def plain_text(listing: Listing) -> str:
    """The formulas, a blank line, and how to read them as comments."""
    names, lines = {symbol: quoted(name) for symbol, name in listing.names.items()}, []
    for targets, value in listing.formulas.equations:
        left = " = ".join(names[target] for target in targets)
        line = f"{left} = {written(value, names)}"
        if len(line) > _WIDTH and len(parts := summands(value)) > 1:
            pieces = [
                f"{sign} {text if binding(part) > _SUM else f'({text})'}".lstrip()
                for sign, part in parts
                for text in [written(part, names)]
            ]
            line = "\n    ".join([f"{left} = (", *folded(pieces, _WIDTH - 4)]) + "\n)"
        lines.append(f"{line}  # {words}" if (words := rhythm(value)) else line)
    lines.append("")
    for note in listing.notes:
        first, *rest = folded(re.split(r"(?<=;) " if "; " in note else r"(?<=,) ", note), _WIDTH - 4)
        lines += [f"# {first}", *(f"#   {line}" for line in rest)]
    return "\n".join(lines)


def rhythm(value: Expression) -> str | None:
    """In words, what a formula does if it only follows the clock."""
    match value:
        case Op("if", (Op("<", (Op("%", ("step", float(period))), float(on))), float(a), float(b))):
            if period == 2 and on == 1:
                return f"{exact(a)} and {exact(b)} in turn"
            return f"{exact(a)} for {exact(on)} steps, {exact(b)} for {exact(period - on)}, and again"
        case Op("if", (Op("==", (Op("%", ("step", float(period))), 0)), float(a), float())):
            return f"{exact(a)} once every {exact(period)} steps"
    return None
