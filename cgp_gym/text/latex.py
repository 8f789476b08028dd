"""A program as LaTeX that needs only amsmath."""

from collections.abc import Mapping

from cgp_gym.explain.legend import legend
from cgp_gym.program.genome import Genome
from cgp_gym.program.player import Wiring
from cgp_gym.text.expression import ATOM, STEP, Expression, Op, binding, demands, rounded
from cgp_gym.text.formulas import formulas_of
from cgp_gym.text.names import symbol_labels

_ESCAPES = str.maketrans(
    {character: rf"\{character}" for character in "#$%&_{}"}
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)
_CONSTANTS = {STEP: "t", "e": "e", "pi": r"\pi"}
_SIGNS = {
    "*": r"\cdot",
    "%": r"\bmod",
    "==": "=",
    "!=": r"\ne",
    "<=": r"\le",
    ">=": r"\ge",
    "and": r"\land",
    "or": r"\lor",
}
# These set their operands apart without brackets. Each # is one operand.
_LAYOUTS = {
    "/": r"\frac{#}{#}",
    "abs": r"\left|#\right|",
    "sqrt": r"\sqrt{#}",
    "ceil": r"\left\lceil # \right\rceil",
    "floor": r"\left\lfloor # \right\rfloor",
    "previous": "#_{t-1}",
}


def explain_latex(wiring: Wiring, genome: Genome) -> str:
    """An `align*` environment, and the legend as comments."""
    formulas = formulas_of(wiring, genome)
    labels = symbol_labels(wiring, formulas)
    names = _CONSTANTS | {
        symbol: rf"\text{{{label.translate(_ESCAPES)}}}" for symbol, label in labels.items()
    }
    rows = [
        f"  {' = '.join(names[target] for target in targets)} &= {_typeset(value, names)}"
        for targets, value in formulas.equations
    ]
    notes = [f"% {sentence}" for sentence in legend(wiring, formulas, labels)]
    if formulas.remembered or formulas.counts_steps:
        notes.append("% Above, t is the step, and previous(x) is x with the subscript t-1.")
    return "\n".join([r"\begin{align*}", " \\\\\n".join(rows), r"\end{align*}", *notes])


def _typeset(expression: Expression, names: Mapping[str, str]) -> str:
    if isinstance(expression, str):
        return names[expression]
    if not isinstance(expression, Op):
        digits, _, exponent = rounded(expression).partition("e")
        return rf"{digits} \cdot 10^{{{int(exponent)}}}" if exponent else digits
    name, bare = expression.name, [_typeset(operand, names) for operand in expression.operands]
    if name in _LAYOUTS:
        return "".join(a + b for a, b in zip(_LAYOUTS[name].split("#"), [*bare, ""], strict=True))
    if name == "if":
        test, then, otherwise = bare
        return (
            rf"\begin{{cases}} {then} & \text{{if }} {test} \\ {otherwise} & \text{{otherwise}} \end{{cases}}"
        )
    if binding(expression) == ATOM:
        return rf"\operatorname{{{name.translate(_ESCAPES)}}}\left({', '.join(bare)}\right)"
    shown = [
        text if binding(operand) >= least else rf"\left({text}\right)"
        for text, operand, least in zip(bare, expression.operands, demands(expression), strict=True)
    ]
    if name == "**":
        return f"{{{shown[0]}}}^{{{bare[1]}}}"
    return f"-{shown[0]}" if name == "neg" else f" {_SIGNS.get(name, name)} ".join(shown)
