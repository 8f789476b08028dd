"""An action that the text gives by its number, as one output for each option."""

from collections.abc import Sequence

from cgp_gym.text.expression import STEP, Expression, Op, op
from cgp_gym.text.formulas import Terms
from cgp_gym.text.tidy import tidy

_KEEP_WHOLE = {"+", "-", "*", "%", "neg", "abs", "min", "max"}


def option_outputs(
    terms: Terms, action: str, options: range, shown: Sequence[int]
) -> tuple[Terms, list[Expression]]:
    """Further terms, and for each shown option the one that is 1 where `action` has its number, or else -1.

    A choice between numbers stays a choice. A number that is worked out is kept within the options.
    """
    choices = {action}
    for symbol in reversed(terms):
        if symbol in choices:
            choices.update(leaf for leaf in _leaves(terms[symbol]) if leaf in terms and isinstance(leaf, str))
    whole: set[Expression] = set()
    for symbol, value in terms.items():
        if _is_whole(value, whole):
            whole.add(symbol)
    if action not in whole:
        raise ValueError(
            "action must be the whole number of an action. Write it as `1 if test else 0`, or in int()"
        )

    def holds(value: Expression, option: int) -> Expression:
        if isinstance(value, Op) and value.name == "if":
            return op("if", value.operands[0], *(holds(side, option) for side in value.operands[1:]))
        if value in choices:
            return f"{value} is {option}"
        if isinstance(number := tidy(value), float) and number not in options:
            raise ValueError(f"{number:g} is no action. They are {options[0]} to {options[-1]}")
        sign = "<=" if option == options[0] else ">=" if option == options[-1] else "=="
        return op("if", op(sign, value, float(option)), 1.0, -1.0)

    listed = [symbol for symbol in terms if symbol in choices]
    further = {f"{symbol} is {k}": holds(terms[symbol], k) for k in shown for symbol in listed}
    return further, [f"{action} is {k}" for k in shown]


def _leaves(value: Expression) -> list[Expression]:
    if isinstance(value, Op) and value.name == "if":
        return _leaves(value.operands[1]) + _leaves(value.operands[2])
    return [value]


def _is_whole(value: Expression, whole: set[Expression]) -> bool:
    if not isinstance(value, Op):
        return value.is_integer() if isinstance(value, float) else value in whole or value == STEP
    operands = value.operands[value.name == "if" :]
    # The past of a term that is set further down is not known yet.
    return value.name in ("floor", "previous") or (
        value.name in {"if", *_KEEP_WHOLE} and all(_is_whole(one, whole) for one in operands)
    )
