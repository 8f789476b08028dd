"""A program as C99 that needs only math.h."""

import re
from collections.abc import Mapping, Sequence

from cgp_gym.text.definitions import Definition
from cgp_gym.text.expression import STEP, Expression, Op, parts
from cgp_gym.text.formulas import Formulas, Terms
from cgp_gym.text.names import Namer

_HEAD = """\
/* A policy evolved by cgp_gym. Call policy_reset before each episode, and policy_act at each step.
 * observation holds {observations} number(s), flattened in C order, and action gets {actions}.
 * Link with -lm. */

#include <math.h>
"""
# These treat NaN and signs as Python does, which fmin, fmax and fmod do not.
_HELPERS = {
    "min": "static double min_of(double a, double b) { return b < a ? b : a; }",
    "max": "static double max_of(double a, double b) { return b > a ? b : a; }",
    "%": """static double modulo(double a, double b) {
    const double rest = fmod(a, b);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}""",
    "argmax": """static double argmax(int count, const double *values) {
    int best = 0;
    for (int i = 1; i < count; i++)
        if (values[i] > values[best]) best = i;
    return best;
}""",
}
_CALLS = {"abs": "fabs", "min": "min_of", "max": "max_of", "%": "modulo", "round": "rint"}
_SIGNS = {sign: sign for sign in ("+", "-", "*", "/", "<", "<=", ">", ">=", "==", "!=")} | {
    "and": "&&",
    "or": "||",
}
_PREFIXES = {"neg": "-", "not": "!", "float32": "(float)"}


def c_source(
    formulas: Formulas,
    inputs: Terms,
    actions: Sequence[Expression],
    labels: Mapping[str, str],
    definitions: Mapping[str, Definition],
    observations: int,
) -> str:
    """`inputs` gives each input as a formula of `observation[i]`, and `actions` read the outputs."""
    namer = Namer()

    def identifier(prefix: str, label: str) -> str:
        # The prefix keeps any name clear of C's keywords and of math.h.
        return namer(f"{prefix}_{re.sub(r'[^A-Za-z0-9]+', '_', label)[:40]}")

    names = {symbol: identifier("v", label) for symbol, label in labels.items()}
    names |= {name: identifier("f", name) for name in definitions}
    terms = dict(inputs)
    for (first, *twins), value in formulas.equations:
        terms |= {first: value} | dict.fromkeys(twins, first)
    memory = [f"previous_{names[symbol]}" for symbol in formulas.remembered] + [STEP] * formulas.counts_steps

    act = ["(void)observation;"] * (not inputs) + _declarations(terms, names)
    act += [f"action[{index}] = {_written(action, names, True)};" for index, action in enumerate(actions)]
    act += [f"previous_{names[symbol]} = {names[symbol]};" for symbol in formulas.remembered]
    act += [f"{STEP} += 1;"] * formulas.counts_steps

    everything = [*terms.values(), *actions, *(v for one in definitions.values() for v in one.terms.values())]
    used = {part.name for expression in everything for part in parts(expression) if isinstance(part, Op)}
    blocks = [source for name, source in _HELPERS.items() if name in used]
    blocks += [_defined(names[name], definition) for name, definition in definitions.items()]
    blocks += [f"static double {', '.join(memory)};"] * bool(memory)
    blocks.append(_function("void policy_reset(void)", [f"{name} = 0;" for name in memory]))
    blocks.append(_function("void policy_act(const double *observation, double *action)", act))
    return "\n".join([_HEAD.format(observations=observations, actions=len(actions)), "\n\n".join(blocks), ""])


def _defined(name: str, definition: Definition) -> str:
    names = {symbol: symbol.replace(" ", "_") for symbol in (*definition.parameters, *definition.terms)}
    parameters = ", ".join(f"double {names[symbol]}" for symbol in definition.parameters)
    lines = [*_declarations(definition.terms, names), f"return {names[definition.result]};"]
    return _function(f"static double {name}({parameters})", lines)


def _function(signature: str, lines: list[str]) -> str:
    return "\n    ".join([f"{signature} {{", *lines]) + "\n}"


def _declarations(terms: Terms, names: Mapping[str, str]) -> list[str]:
    return [
        f"const double {names[symbol]} = {_written(value, names, True)};" for symbol, value in terms.items()
    ]


def _written(expression: Expression, names: Mapping[str, str], alone: bool = False) -> str:
    if isinstance(expression, str):
        return names.get(expression, expression)
    if not isinstance(expression, Op):
        return repr(expression) if alone or expression >= 0 else f"({expression!r})"
    name = expression.name
    if name in ("if", *_SIGNS, *_PREFIXES):
        operands = [_written(operand, names) for operand in expression.operands]
        if name == "if":
            text = "{} ? {} : {}".format(*operands)
        else:
            text = _PREFIXES[name] + operands[0] if name in _PREFIXES else f" {_SIGNS[name]} ".join(operands)
        return text if alone else f"({text})"
    listed = ", ".join(_written(operand, names, True) for operand in expression.operands)
    if name == "previous":
        return f"previous_{listed}"
    if name == "argmax":
        return f"argmax({len(expression.operands)}, (const double[]){{{listed}}})"
    return f"{names.get(name) or _CALLS.get(name, name)}({listed})"
