"""From a program's text to its genome."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import cast

from cgp_gym.program.functions import CONNECTIONS, FUNCTIONS, Function
from cgp_gym.program.genome import MAX_NODES, SILENT, Genome, Node, allowed, compact, input_address
from cgp_gym.program.wiring import Wiring
from cgp_gym.text.expression import STEP, Expression, Op, op, parts, present_symbols, substitute
from cgp_gym.text.formulas import Terms, input_symbol, output_symbol
from cgp_gym.text.numbered import option_outputs
from cgp_gym.text.parsing import parse_text
from cgp_gym.text.tidy import tidy
from cgp_gym.text.translating import listed

_ACTION = "action"
_PROTECTED = {"/": "divide", "%": "modulo"}
# Stands for the address of a term that is not built yet.
_LATER = 10 * MAX_NODES


def assemble(wiring: Wiring, text: str) -> tuple[Wiring, Genome]:
    """The genome that does what the text says, and the wiring with the unscaled inputs that it reads."""
    if not wiring.kind.replays:
        raise ValueError(f'The text of a {wiring.kind.kind} program cannot be read back. Use program="auto".')
    senses, decoder = wiring.senses.with_unscaled(), wiring.actions
    table = cast(Mapping[str, Function], wiring.functions)
    unscaled = [index for index, one in enumerate(senses.inputs) if (one.centre, one.scale) == (0, 1)]
    calls = {f.name: f.arity + (f.constant != "none") for f in table.values() if f.name not in FUNCTIONS}
    labels, numbers = wiring.output_labels, decoder.numbers
    terms, found = parse_text(
        text,
        {senses.labels[index]: input_symbol(index) for index in unscaled},
        calls,
        [labels, *[[_ACTION]] * (bool(numbers) and _ACTION not in labels)],
    )
    values: Sequence[Expression]
    if list(found) != labels:
        try:
            further, values = option_outputs(terms, found[_ACTION], numbers, numbers[-len(labels) :])
        except ValueError as error:
            raise ValueError(f"{error}. Or set the outputs themselves: {listed(labels)}.") from None
        terms |= further
    else:
        pairs = zip(found.values(), decoder.units, strict=True)
        values = [op("*", 1 / (gain or 1), op("-", symbol, centre)) for symbol, (centre, gain) in pairs]
    outputs: Terms = {output_symbol(index): value for index, value in enumerate(values)}
    builder = _Builder(table, {input_symbol(index): input_address(index) for index in unscaled})
    genome = compact(builder.genome(terms | outputs, list(outputs)), table)
    return replace(wiring, senses=senses), genome


class _Builder:
    """Covers each formula with the largest node functions that fit, so a printed node comes back whole."""

    def __init__(self, table: Mapping[str, Function], inputs: dict[str, int]) -> None:
        self._table, self._addresses = table, dict(inputs)
        self._nodes: dict[Node, int] = {}
        self._later: dict[str, int] = {}

    def genome(self, terms: Terms, outputs: list[str]) -> Genome:
        constants: Terms = {}
        for symbol, value in terms.items():
            first = len(self._nodes)
            if isinstance(value := tidy(substitute(value, constants)), float):
                constants[symbol] = value
            address = self._build(value)
            # A connection carries the previous value only if it leads to a node that has not run yet.
            if address >= _LATER or (symbol in self._later and address < max(first, len(self._nodes) - 1)):
                address = self._node("scale", address, len(self._nodes) + _LATER * 2, constant=1.0)
            self._addresses[symbol] = address
        final = {address: self._addresses[symbol] for symbol, address in self._later.items()}
        nodes = (node.readdressed(lambda a: final.get(a, a if a < _LATER else -1)) for node in self._nodes)
        return Genome(tuple(nodes), tuple(self._addresses[symbol] for symbol in outputs))

    def _node(self, function: str, *arguments: int, constant: float = 0.0) -> int:
        a, b, c = (*arguments, *SILENT)[:3]
        if len(self._nodes) >= MAX_NODES:
            raise ValueError(f"The program needs more than the limit of {MAX_NODES:,} nodes. Shorten it.")
        return self._nodes.setdefault(Node(function, (a, b, c), constant), len(self._nodes))

    def _build(self, expression: Expression) -> int:
        if isinstance(expression, float):
            return self._node("constant", constant=expression)
        if isinstance(expression, str):
            return self._node("step") if expression == STEP else self._addresses[expression]
        name, operands = expression
        if name == "previous" and (symbol := str(operands[0])) not in self._addresses:
            return self._later.setdefault(symbol, _LATER + len(self._later))
        if name in self._table and name not in FUNCTIONS:
            return self._call(self._table[name], operands)
        if fits := list(self._fits(expression)):
            _, function, constant, bound = max(fits, key=lambda fit: fit[0])
            arguments = [self._build(bound.get(letter, 0.0)) for letter in CONNECTIONS[: function.arity]]
            return self._node(function.name, *arguments, constant=constant)
        if name == "if":
            return self._choose(operands[0], self._build(operands[1]), self._build(operands[2]))
        return self._node(_PROTECTED[name], *map(self._build, operands))

    def _call(self, function: Function, operands: Sequence[Expression]) -> int:
        constant = 0.0 if function.constant == "none" else operands[-1]
        if not isinstance(constant, float) or allowed(function.constant, constant) != constant:
            raise ValueError(
                f"The last argument of {function.name} is its constant. Write a number of its kind there."
            )
        return self._node(function.name, *map(self._build, operands[: function.arity]), constant=constant)

    def _choose(self, test: Expression, then: int, otherwise: int) -> int:
        match test:
            case float(holds):
                return then if holds else otherwise
            case Op("not", (inner,)):
                return self._choose(inner, otherwise, then)
            case Op("and", (first, second)):
                return self._choose(first, self._choose(second, then, otherwise), otherwise)
            case Op("or", (first, second)):
                return self._choose(first, then, self._choose(second, then, otherwise))
            case Op(">=" | "<=" | "!=" as sign, sides):
                return self._choose(Op({">=": "<", "<=": ">", "!=": "=="}[sign], sides), otherwise, then)
            case Op("==", sides):
                return self._node("switch", self._node("equal", *map(self._build, sides)), then, otherwise)
            case Op("<", (Op("abs", (inside,)), float(width))):
                return self._node("guard", self._build(inside), then, otherwise, constant=width)
            case Op(">", (value, float(level))) | Op("<", (float(level), value)):
                return self._node("switch", self._build(value), then, otherwise, constant=level)
            case Op("<", (value, float(level))) | Op(">", (float(level), value)):
                return self._choose(op(">", op("neg", value), -level + 0.0), then, otherwise)
        assert isinstance(test, Op)
        larger, smaller = test.operands if test.name == ">" else test.operands[::-1]
        return self._node(
            "switch", self._node("greater", self._build(larger), self._build(smaller)), then, otherwise
        )

    def _fits(self, expression: Op) -> Iterator[tuple[int, Function, float, Terms]]:
        """Each function that can stand at the top, with its reach, its constant and its connections."""
        numbers = dict.fromkeys(
            n + 0.0 for found in _numbers(expression, 3) for n in (found, -found, found - 1)
        )
        for function in self._table.values():
            for constant in (0.0,) if function.constant == "none" else numbers:
                pattern = _pattern(function.formula, constant)
                bound: Terms = {}
                usable = isinstance(pattern, Op) and allowed(function.constant, constant) == constant
                if usable and self._matches(pattern, expression, bound):
                    covered = sum(part not in CONNECTIONS for part in parts(pattern))
                    yield covered, function, constant, bound

    def _matches(self, pattern: Expression, expression: Expression, bound: Terms) -> bool:
        if pattern in CONNECTIONS:
            return bound.setdefault(str(pattern), expression) == expression
        if not (isinstance(pattern, Op) and isinstance(expression, Op)):
            return pattern == expression
        same = pattern.name == expression.name and len(pattern.operands) == len(expression.operands)
        if pattern.name == "previous":
            same = same and expression.operands[0] in self._addresses
        pairs = zip(pattern.operands, expression.operands, strict=False)
        return same and all(self._matches(*pair, bound) for pair in pairs)


@lru_cache(maxsize=4_096)
def _pattern(formula: Expression, constant: float) -> Expression:
    """A function as the text shows it. One that reads its own past is built from a connection instead."""
    if "own" in present_symbols(formula):
        return 0.0
    return tidy(substitute(formula, {"p": constant, "t": STEP, "last": op("previous", "a")}))


def _numbers(expression: Expression, depth: int) -> Iterator[float]:
    if isinstance(expression, float):
        yield expression
    elif isinstance(expression, Op) and depth:
        for operand in expression.operands:
            yield from _numbers(operand, depth - 1)
