"""Giving a program a linear term for every input, at weight 0, and taking out the terms that stay at 0."""

from itertools import combinations_with_replacement

from cgp_gym.program.genome import MAX_NODES, SILENT, FunctionTable, Genome, Node, compact, input_address
from cgp_gym.search.genes import Genes

_FUNCTIONS = {"constant", "blend", "scale", "shift"}
# More could not be tuned in any usual budget.
_MOST_TERMS = 240
# A blank program with so few inputs also gets their products, as sums of those alone can do little.
_FEW_INPUTS = 3
_BRANCHING = ("switch", "guard")
_ZERO = Node("constant", SILENT, 0.0)


def suits(genes: Genes) -> bool:
    return {*genes.functions} >= _FUNCTIONS and 2 * genes.outputs <= _MOST_TERMS


def blank(outputs: int) -> Genome:
    return Genome((_ZERO,), (0,) * outputs)


def widened(genome: Genome, genes: Genes) -> Genome:
    """The same behaviour, with new terms on each output, or on both sides of one that ends in a branch."""
    branches = {a for a in genome.outputs if a >= 0 and genome.nodes[a].function in _BRANCHING}
    sums = 2 * len(branches) + sum(address not in branches for address in genome.outputs)
    likeliest = sorted(genes.usable_inputs, key=lambda address: -genes.inputs[input_address(address)].weight)
    inputs, nodes = likeliest[: max(_MOST_TERMS // sums - 1, 0)], []
    moved: dict[int, int] = {}

    def place(node: Node) -> int:
        nodes.append(node)
        return len(nodes) - 1

    if (
        genome == blank(len(genome.outputs))
        and len(likeliest) <= _FEW_INPUTS
        and "multiply" in genes.functions
    ):
        pairs = combinations_with_replacement(inputs, 2)
        inputs += [place(Node("multiply", (a, b, SILENT[2]), 0.0)) for a, b in list(pairs)]

    def with_terms(address: int) -> int:
        present, total = _terms_of(genome, address), moved.get(address, address)
        for term in inputs:
            total = total if term in present else place(Node("blend", (total, term, SILENT[2]), 0.0))
        return total if None in present else place(Node("shift", (total, *SILENT[1:]), 0.0))

    for address, node in enumerate(genome.nodes):
        test, b, c = node.readdressed(lambda a: moved.get(a, a)).arguments
        if address in branches:
            b, c = map(with_terms, node.arguments[1:])
        moved[address] = place(node._replace(arguments=(test, b, c)))
    outputs = tuple(moved[a] if a in branches else with_terms(a) for a in genome.outputs)
    return Genome(tuple(nodes), outputs)


def is_term(node: Node) -> bool:
    """Whether a constant of 0 makes the node pass its first argument on."""
    return node.function in ("blend", "shift")


def is_tunable(node: Node, functions: FunctionTable) -> bool:
    return functions[node.function].constant in ("level", "width", "weight") and node != _ZERO


def narrowed(genome: Genome, functions: FunctionTable) -> Genome:
    """The same behaviour without the terms of weight 0."""
    nodes: list[Node] = []
    passed: dict[int, int] = {}
    for address, node in enumerate(genome.nodes):
        node = node.readdressed(lambda a: passed.get(a, a))
        first, second, _ = node.arguments
        if is_term(node) and not node.parameter:
            passed[address] = first
        elif is_term(node) and first >= 0 and nodes[first] == _ZERO:
            is_weight = node.function == "blend"
            scale = Node("scale", (second, *SILENT[1:]), node.parameter)
            node = scale if is_weight else Node("constant", SILENT, -node.parameter)
        nodes.append(node)
    return compact(Genome(tuple(nodes), tuple(passed.get(a, a) for a in genome.outputs)), functions)


def can_widen(genome: Genome) -> bool:
    """Whether there is room, and each node reads only earlier ones."""
    has_room = len(genome.nodes) + _MOST_TERMS <= MAX_NODES
    return has_room and all(max(node.arguments) < address for address, node in enumerate(genome.nodes))


def _terms_of(genome: Genome, address: int) -> set[int | None]:
    """What already has a weight in the sum that ends here. None stands for a constant term."""
    terms: set[int | None] = set()
    while address >= 0 and is_term(node := genome.nodes[address]):
        terms.add(node.arguments[1] if node.function == "blend" else None)
        address = node.arguments[0]
    if address >= 0 and genome.nodes[address].function == "scale":
        terms.add(genome.nodes[address].arguments[0])
    return terms
