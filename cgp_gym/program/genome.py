"""The genome: one row of nodes, and the address that each output reads.

An address of 0 or more is a node's position in the row, and `-1 - i` is input `i`. Nodes run in order, so
a node that reads itself or a later node gets the value from the previous step, which is 0 at first.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike

from cgp_gym.basics.arrays import Floats

MAX_ARITY = 3
MAX_NODES = 1_000
# The connections of a node that reads nothing.
SILENT = (-1, -1, -1)
ConstantKind = Literal["none", "level", "width", "weight", "rate", "period", "time", "unit"]


class Signature(Protocol):
    """What the search needs to know of a node function, in any kind of program."""

    @property
    def constant(self) -> ConstantKind: ...

    @property
    def popularity(self) -> float: ...

    @property
    def arity(self) -> int: ...


FunctionTable = Mapping[str, Signature]


class Node(NamedTuple):
    function: str
    # Connections past the function's arity are silent until a mutation changes the function.
    arguments: tuple[int, int, int]
    parameter: float

    def readdressed(self, move: Callable[[int], int]) -> "Node":
        a, b, c = self.arguments
        return Node(self.function, (move(a), move(b), move(c)), self.parameter)


class Genome(NamedTuple):
    nodes: tuple[Node, ...]
    outputs: tuple[int, ...]


def input_address(index: int) -> int:
    """The address of an input. The mapping is its own inverse, so it also gives an address's input."""
    return -1 - index


def used_arguments(node: Node, functions: FunctionTable) -> tuple[int, ...]:
    return node.arguments[: functions[node.function].arity]


def reachable(genome: Genome, roots: Iterable[int], functions: FunctionTable) -> set[int]:
    """The addresses, of nodes and of inputs, that the roots depend on, the roots included."""
    found: set[int] = set()
    waiting = list(roots)
    while waiting:
        address = waiting.pop()
        if address not in found:
            found.add(address)
            if address >= 0:
                waiting.extend(used_arguments(genome.nodes[address], functions))
    return found


def inputs_read(genome: Genome, functions: FunctionTable) -> list[int]:
    """The indices of the inputs that some output depends on."""
    return sorted(input_address(a) for a in reachable(genome, genome.outputs, functions) if a < 0)


def compact(genome: Genome, functions: FunctionTable) -> Genome:
    """The same program with only its active nodes, in their order. Silent connections go to input 0."""
    active = sorted(a for a in reachable(genome, genome.outputs, functions) if a >= 0)
    position = {old: new for new, old in enumerate(active)}
    nodes = []
    for old in active:
        node = genome.nodes[old]
        used = [position.get(address, address) for address in used_arguments(node, functions)]
        a, b, c = used + [input_address(0)] * (MAX_ARITY - len(used))
        nodes.append(Node(node.function, (a, b, c), node.parameter))
    return Genome(tuple(nodes), tuple(position.get(address, address) for address in genome.outputs))


def constants_of(genome: Genome, functions: FunctionTable) -> Floats:
    """The constants of the nodes that have one, in order."""
    return np.array([node.parameter for node in genome.nodes if functions[node.function].constant != "none"])


def with_constants(genome: Genome, constants: ArrayLike, functions: FunctionTable) -> Genome:
    """Undoes `constants_of`. No digit is lost, unless a constant's kind does not allow its value."""
    values, count = np.asarray(constants, np.float64), len(constants_of(genome, functions))
    if values.shape != (count,) or not np.isfinite(values).all():
        raise ValueError(f"This program takes {count} finite constants, but got {constants!r:.80}.")
    given, nodes = iter(values.tolist()), []
    for node in genome.nodes:
        kind = functions[node.function].constant
        nodes.append(node if kind == "none" else node._replace(parameter=allowed(kind, next(given))))
    return Genome(tuple(nodes), genome.outputs)


def allowed(kind: ConstantKind, value: float) -> float:
    """The nearest value that a constant of this kind can have."""
    if kind in ("period", "time"):
        return float(min(max(1, round(value)), 100_000))
    return min(1.0, max(-1.0, value)) if kind == "unit" else value
