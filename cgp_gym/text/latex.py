"""A program as LaTeX that needs only amsmath."""

import unicodedata
from collections.abc import Mapping

from cgp_gym.text.expression import ATOM, STEP, Expression, Op, binding, demands, exact, op
from cgp_gym.text.listing import Listing, summands
from cgp_gym.text.names import quoted

_SUMMANDS_IN_A_ROW = 3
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


def latex_text(listing: Listing) -> str:
    """An `align*` environment, and under it the notes as a paragraph."""
    formulas, notes = listing.formulas, listing.notes
    names = _CONSTANTS | {s: rf"\text{{{_escaped(quoted(name))}}}" for s, name in listing.names.items()}
    rows = [
        f"  {' = '.join(names[target] for target in targets)} &= {_in_rows(value, names)}"
        for targets, value in formulas.equations
    ]
    key = [r"Above, $t$ is the step, and $x_{t-1}$ is previous(x)."] * (
        bool(formulas.remembered) or formulas.counts_steps
    )
    return "\n".join([r"\begin{align*}", " \\\\\n".join(rows), r"\end{align*}", *map(_escaped, notes), *key])


def _escaped(text: str) -> str:
    return "".join(map(_letter, text.translate(_ESCAPES)))


def _letter(character: str) -> str:
    """Plain LaTeX knows Latin letters, and Greek ones only in mathematics. Others show as code points."""
    if character.isascii() or ("À" <= character <= "ÿ" and character not in "ÐÞðþ"):
        return character
    name = (
        unicodedata.name(character, "").removeprefix("GREEK SMALL LETTER ").lower().replace("lamda", "lambda")
    )
    is_greek = "\N{GREEK SMALL LETTER ALPHA}" <= character <= "ω" and name.isalpha() and name != "omicron"
    return rf"\ensuremath{{\{name}}}" if is_greek else f"U+{ord(character):04X}"


def _in_rows(expression: Expression, names: Mapping[str, str]) -> str:
    (_, first), *others = summands(expression)
    if len(others) < _SUMMANDS_IN_A_ROW:
        return _typeset(expression, names)
    # A stand-in on the left gives each part its sign and its brackets.
    pieces = [_typeset(op(sign, "", part), {**names, "": ""}) for sign, part in others]
    pieces.insert(0, _typeset(op("+", first, ""), {**names, "": ""}).removesuffix(" + "))
    rows = ("".join(pieces[at : at + _SUMMANDS_IN_A_ROW]) for at in range(0, len(pieces), _SUMMANDS_IN_A_ROW))
    return " \\\\\n    &\\quad".join(rows)


def _typeset(expression: Expression, names: Mapping[str, str]) -> str:
    if isinstance(expression, str):
        return names[expression]
    if not isinstance(expression, Op):
        digits, _, exponent = exact(expression).partition("e")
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
        return rf"\operatorname{{{_escaped(name)}}}\left({', '.join(bare)}\right)"
    shown = [
        text if binding(operand) >= least else rf"\left({text}\right)"
        for text, operand, least in zip(bare, expression.operands, demands(expression), strict=True)
    ]
    if name == "**":
        return f"{{{shown[0]}}}^{{{bare[1]}}}"
    return f"-{shown[0]}" if name == "neg" else f" {_SIGNS.get(name, name)} ".join(shown)
