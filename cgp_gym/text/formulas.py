"""A genome as a few equations. The text, the LaTeX and a scalar program's export all print these."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from cgp_gym.explain.terms import Terms, input_symbol, mixed_terms, scalar_terms, symbol
from cgp_gym.perception.planes import Planes
from cgp_gym.program.genome import Genome
from cgp_gym.program.player import Wiring
from cgp_gym.text.expression import (
    STEP,
    Expression,
    Op,
    parts,
    past_symbols,
    present_symbols,
    substitute,
    written,
)
from cgp_gym.text.tidy import tidy

_LONGEST_FORMULA = 72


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
    def counts_steps(self) -> bool:
        return any(STEP in present_symbols(value) for _, value in self.equations)


def formulas_of(wiring: Wiring, genome: Genome) -> Formulas:
    terms = (mixed_terms if isinstance(wiring.inputs, Planes) else scalar_terms)(genome)
    outputs = [f"output {index}" for index in range(len(genome.outputs))]
    terms |= {output: symbol(address) for output, address in zip(outputs, genome.outputs, strict=True)}
    names = {input_symbol(index): name for index, name in enumerate(wiring.inputs.names)}
    # Inlining can turn a term into a constant, which then folds into its readers.
    while (shorter := _inlined(_needed(_merged(terms), outputs), set(outputs), names)) != terms:
        terms = shorter
    equations = _equations(terms, outputs)
    read = {s for _, value in equations for s in present_symbols(value) + past_symbols(value)}
    inputs = {s: index for index, s in enumerate(names) if s in read}
    return Formulas(equations, inputs, outputs, _term_names(equations, set(outputs)))


def _merged(terms: Terms) -> Terms:
    """Readers of a constant, of a mere alias or of a repeated term get the real thing."""
    while True:
        known: Terms = {}
        first: dict[Expression, str] = {}
        for name, value in terms.items():
            value = tidy(substitute(value, known))
            if not isinstance(value, Op) and value != STEP:
                known[name] = value
            elif first.setdefault(value, name) != name:
                known[name] = first[value]
        merged = {name: tidy(substitute(value, known)) for name, value in terms.items()}
        if merged == terms:
            return terms
        terms = merged


def _needed(terms: Terms, outputs: list[str]) -> Terms:
    found, waiting = set(), list(outputs)
    while waiting:
        name = waiting.pop()
        if name in terms and name not in found:
            found.add(name)
            waiting += present_symbols(terms[name]) + past_symbols(terms[name])
    return {name: value for name, value in terms.items() if name in found}


def _inlined(terms: Terms, outputs: set[str], names: dict[str, str]) -> Terms:
    """Writes each term with one reader into that reader, where the result still reads well."""
    terms = dict(terms)
    readers = defaultdict(list)
    for name, value in terms.items():
        for read in present_symbols(value):
            readers[read].append(name)
    remembered = {s for value in terms.values() for s in past_symbols(value)}
    for name in list(terms):
        # Outputs take over their terms later, all at once.
        if name in remembered or len(readers[name]) != 1 or (reader := readers[name][0]) in outputs:
            continue
        joined = tidy(substitute(terms[reader], {name: terms[name]}))
        choices = sum(isinstance(part, Op) and part.name == "if" for part in parts(joined))
        hides_clock = _is_clock(terms[name]) and not _is_clock(joined)
        if choices <= 1 and not hides_clock and len(written(joined, names)) <= _LONGEST_FORMULA:
            terms[reader] = joined
            del terms[name]
    return terms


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
