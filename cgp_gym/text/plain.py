"""A program as plain text."""

from cgp_gym.explain.legend import legend, rhythm
from cgp_gym.program.genome import Genome
from cgp_gym.program.player import Wiring
from cgp_gym.text.expression import written
from cgp_gym.text.formulas import formulas_of
from cgp_gym.text.names import symbol_labels

_WIDTH = 110


def explain_text(wiring: Wiring, genome: Genome) -> str:
    """The formulas, a blank line, and how to read them."""
    formulas = formulas_of(wiring, genome)
    names = symbol_labels(wiring, formulas)
    lines = []
    for targets, value in formulas.equations:
        line = " = ".join([*(names[target] for target in targets), written(value, names)])
        lines += _folded(f"{line}  # {words}" if (words := rhythm(value)) else line, " = ")
    lines.append("")
    for sentence in legend(wiring, formulas, names):
        lines += _folded(sentence, "; " if "; " in sentence else ", ")
    return "\n".join(lines)


def _folded(line: str, separator: str) -> list[str]:
    """Breaks a long line at separators only, so that no formula is split at a mere space."""
    first, *pieces = line.split(separator)
    lines = [first]
    for piece in pieces:
        if len(lines[-1] + separator + piece) > _WIDTH and len(lines[-1]) > _WIDTH // 4:
            lines[-1] += separator.rstrip()
            lines.append(f"    {piece}")
        else:
            lines[-1] += separator + piece
    return lines
