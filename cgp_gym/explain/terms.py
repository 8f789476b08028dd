"""Each node of a genome as an expression over the inputs and the other nodes."""

import numpy as np

from cgp_gym.paper import mixed
from cgp_gym.paper.mixed.definitions import settle
from cgp_gym.paper.mixed.functions import connections
from cgp_gym.program import scalar
from cgp_gym.program.genome import Genome, input_address
from cgp_gym.text.expression import STEP, Expression, op, parse, present_symbols, substitute

Terms = dict[str, Expression]


def symbol(address: int) -> str:
    return f"node {address}" if address >= 0 else input_symbol(input_address(address))


def input_symbol(index: int) -> str:
    return f"input {index}"


def _read(address: int, reader: int) -> Expression:
    return op("previous", symbol(address)) if address >= reader else symbol(address)


def scalar_terms(genome: Genome) -> Terms:
    terms: Terms = {}
    for index, node in enumerate(genome.nodes):
        template = parse(scalar.FUNCTIONS[node.function].python)
        a, b, c = (_read(address, index) for address in node.arguments)
        if "last" in present_symbols(template) and not isinstance(a, str):
            # Only a named value has a past, and this one is itself from the previous step.
            terms[f"delay {index}"] = a
            a = f"delay {index}"
        memory: Terms = {"own": op("previous", symbol(index)), "last": op("previous", a), "t": STEP}
        terms[symbol(index)] = substitute(
            template, {"a": a, "b": b, "c": c, "p": float(node.parameter), **memory}
        )
    return terms


def mixed_terms(genome: Genome) -> Terms:
    terms: Terms = {}
    for index, node in enumerate(genome.nodes):
        function, p = mixed.FUNCTIONS[node.function], float(node.parameter)
        operands = {name: _read(address, index) for name, address in connections(node).items()}
        known = {name: terms.get(read) if isinstance(read, str) else None for name, read in operands.items()}
        terms[symbol(index)] = op("clip", op("*", p, substitute(parse(function.text), {**operands, "p": p})))
        if all(isinstance(value, float) for value in known.values()):
            given = {"p": p, "limit": 2, **{name: np.asarray(value)[()] for name, value in known.items()}}
            with np.errstate(all="ignore"):
                value = settle(p * function.definition(*(given[name] for name in function.operands)))
            if value.ndim == 0:
                terms[symbol(index)] = float(value)
    return terms
