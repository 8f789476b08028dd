"""A program as a few equations. The text, the LaTeX and the exports all print these."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from cgp_gym.text.collecting import collected, is_linear
from cgp_gym.text.expression import (
    STEP,
    Expression,
    Op,
    parts,
    past_symbols,
    present_symbols,
    rounded,
    substitute,
    written,
)
from cgp_gym.text.tidy import tidy

_LONGEST_FORMULA, _LONGEST_SUM = 72, 600
Terms = dict[str, Expression]


def input_symbol(index: int) -> str:
    return f"input {index}"


def output_symbol(index: int) -> str:
    return f"output {index}"


class Equation(NamedTuple):
    """Outputs that are always equal share one equation, which then has several targets."""

    targets: tuple[str, ...]
    value: Expression


@dataclass(frozen=True)
class Formulas:
    """Equations in an order that they can run in, over symbols.

    Attributes:
        inputs: The index of each input that is read, by symbol.
        outputs: The outputs' symbols, in the decoder's order.
        terms: A name for each of the other targets.
    """

    equations: list[Equation]
    inputs: dict[str, int]
    outputs: list[str]
    terms: dict[str, str]

    @property
    def remembered(self) -> list[str]:
        return list(dict.fromkeys(s for _, value in self.equations for s in past_symbols(value)))

    @property
    def calls(self) -> list[str]:
        """The operators and functions that it uses."""
        return sorted(
            {part.name for _, value in self.equations for part in parts(value) if isinstance(part, Op)}
        )

    @property
    def counts_steps(self) -> bool:
        return any(STEP in present_symbols(value) for _, value in self.equations)


def formulas_of(terms: Terms, inputs: Sequence[str], output_count: int, collect: bool = False) -> Formulas:
    """Joins up terms that are in an order to run in, and end with the outputs.

    Their values stay the same to the bit, unless like terms are collected.
    """
    outputs = [output_symbol(index) for index in range(output_count)]
    names = {input_symbol(index): name for index, name in enumerate(inputs)}
    # Inlining can turn a term into a constant, which then folds into its readers.
    for _ in range(len(terms)):
        merged = _merged(terms, collected if collect else tidy)
        before, terms = terms, _inlined(_needed(merged, outputs), set(outputs), names, collect)
        if terms == before:
            break
    equations = _equations(terms, outputs)
    read = {s for _, value in equations for s in present_symbols(value) + past_symbols(value)}
    used = {s: index for index, s in enumerate(names) if s in read}
    return Formulas(equations, used, outputs, _term_names(equations, set(outputs)))


def _merged(terms: Terms, simplify: Callable[[Expression], Expression]) -> Terms:
    """Readers of a constant, of a mere alias or of a repeated term get the real thing."""
    known: Terms = {}
    first: dict[Expression, str] = {}
    for name, value in terms.items():
        value = simplify(substitute(value, known))
        if not isinstance(value, Op) and value != STEP:
            known[name] = value
        elif first.setdefault(value, name) != name:
            known[name] = first[value]
    return {name: simplify(substitute(value, known)) for name, value in terms.items()}


def _needed(terms: Terms, outputs: list[str]) -> Terms:
    found, waiting = set(), list(outputs)
    while waiting:
        name = waiting.pop()
        if name in terms and name not in found:
            found.add(name)
            waiting += present_symbols(terms[name]) + past_symbols(terms[name])
    return {name: value for name, value in terms.items() if name in found}


def _inlined(terms: Terms, outputs: set[str], names: dict[str, str], collect: bool) -> Terms:
    """Writes each term with one reader into that reader, where the result still reads well."""
    terms, simplify = dict(terms), collected if collect else tidy
    readers = defaultdict(list)
    for name, value in terms.items():
        for read in present_symbols(value):
            readers[read].append(name)
    remembered = {s for value in terms.values() for s in past_symbols(value)}
    for name in list(terms):
        value, own_readers = terms[name], readers[name]
        # Outputs take over their terms later, all at once.
        if name in remembered or not own_readers or not outputs.isdisjoint(own_readers):
            continue
        is_sum = collect and is_linear(value)
        # A mere multiple of one symbol needs no name, however often it is read.
        if len(own_readers) > 1 and not (is_sum and len(present_symbols(value) + past_symbols(value)) == 1):
            continue
        joined = {reader: simplify(substitute(terms[reader], {name: value})) for reader in own_readers}
        if all(_reads_well(one, value, names, is_sum and is_linear(one)) for one in joined.values()):
            terms |= joined
            del terms[name]
    return terms


def _reads_well(joined: Expression, part: Expression, names: dict[str, str], is_sum: bool) -> bool:
    choices = sum(isinstance(one, Op) and one.name == "if" for one in parts(joined))
    hides_clock = _is_clock(part) and not _is_clock(joined)
    # A sum can be set on several lines, and only within one sum can like terms be collected.
    longest = _LONGEST_SUM if is_sum else _LONGEST_FORMULA
    return choices <= 1 and not hides_clock and len(written(joined, names, rounded)) <= longest


def _is_clock(value: Expression) -> bool:
    return set(present_symbols(value)) == {STEP} and not past_symbols(value)


def _equations(terms: Terms, outputs: list[str]) -> list[Equation]:
    groups: dict[Expression, list[str]] = defaultdict(list)
    for output in outputs:
        groups[terms[output]].append(output)
    inner = {name: value for name, value in terms.items() if name not in outputs}
    shared = {s for value in inner.values() for s in present_symbols(value)}
    renamed: Terms = {name: groups[name][0] for name in inner if name in groups and name not in shared}
    equations = [Equation((name,), value) for name, value in inner.items() if name not in renamed]
    for value, targets in groups.items():
        owned = isinstance(value, str) and value in renamed
        equations.append(Equation(tuple(targets), inner[str(value)] if owned else value))
    return [Equation(targets, substitute(value, renamed)) for targets, value in equations]


def _term_names(equations: list[Equation], outputs: set[str]) -> dict[str, str]:
    kinds = {
        name: "memory" if name in past_symbols(value) else "clock" if _is_clock(value) else "term"
        for (name, *_), value in equations
        if name not in outputs
    }
    totals = Counter(kinds.values())
    seen: Counter[str] = Counter()
    names = {}
    for name, kind in kinds.items():
        seen[kind] += 1
        names[name] = f"{kind}{seen[kind]}" if totals[kind] > 1 else kind
    return names
