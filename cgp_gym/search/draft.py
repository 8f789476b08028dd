"""A genome while it is being edited: a row of active nodes only, which grows and shrinks."""

from collections.abc import Callable
from random import Random

from cgp_gym.basics.arrays import Rows
from cgp_gym.program.genome import SILENT, Genome, Node, compact, reachable
from cgp_gym.search.genes import Genes

# A node and one of its arguments, or None for the output's own connection.
Link = tuple[int, int] | None


class Draft:
    """New nodes get new addresses, and `order` says where in the row they stand.

    Attributes:
        rows: Recorded inputs, which suggest thresholds.
        output: The output being worked on.
        before: The node before which new ones go, or None for the end of the row.
    """

    def __init__(self, genome: Genome, genes: Genes, rng: Random, rows: Rows | None = None) -> None:
        self.nodes, self.outputs = list(genome.nodes), list(genome.outputs)
        self.order = list(range(len(self.nodes)))
        self.genes, self.habits, self.rng, self.rows = genes, genes.habits, rng, rows
        self.output = 0
        self.before: int | None = None

    def finished(self) -> Genome:
        position = {address: place for place, address in enumerate(self.order)}
        nodes = (self.nodes[address].readdressed(lambda a: position.get(a, a)) for address in self.order)
        return compact(
            Genome(tuple(nodes), tuple(position.get(a, a) for a in self.outputs)), self.genes.table
        )

    def chance(self, probability: float) -> bool:
        return probability > 0 and self.rng.random() < probability

    @property
    def earlier(self) -> list[int]:
        """The nodes that a new one can read within the same step."""
        return self.order[: None if self.before is None else self.order.index(self.before)]

    def place(self, function: str, *arguments: int, constant: float = 0.0) -> int:
        """Adds a node, and returns its address."""
        a, b, c = (*arguments, *SILENT)[:3]
        self.order.insert(len(self.earlier), len(self.nodes))
        self.nodes.append(Node(function, (a, b, c), constant))
        return len(self.nodes) - 1

    def tuned(self, function: str, *arguments: int, between: tuple[float, float], sign: int = 1) -> int:
        """Adds a node whose constant has a random size in this range."""
        return self.place(
            function, *arguments, constant=sign * self.genes.between(self.rng, function, *between)
        )

    def copy(self, donor: Genome, root: int, read: Callable[[int], int] = lambda address: address) -> int:
        """Adds the donor's nodes that feed `root`, and returns its copy. `read` may change their inputs."""
        sources = sorted(reachable(donor, [root], self.genes.table))
        taken = [address for address in sources if address >= 0]
        moved = {old: len(self.nodes) + k for k, old in enumerate(taken)}
        moved |= {address: read(address) for address in sources if address < 0}
        for old in taken:
            function, arguments, constant = donor.nodes[old].readdressed(lambda a: moved.get(a, min(a, -1)))
            self.place(function, *arguments, constant=constant)
        return moved[root]

    def inputs_read(self, address: int) -> list[int]:
        return [a for a in reachable(Genome(tuple(self.nodes), ()), [address], self.genes.table) if a < 0]

    def pick_output(self) -> int:
        """Outputs that read something have more to gain from an edit than constants and rhythms do."""
        reads = (a < 0 or self.genes.arity(self.nodes[a].function) for a in self.outputs)
        weights = [1.0 if one else self.habits.idle_weight for one in reads]
        self.output, self.before = self.rng.choices(range(len(weights)), weights)[0], None
        return self.output

    def pick_link(self) -> Link:
        """Picks an output, and then a connection that feeds it."""
        root = self.outputs[self.pick_output()]
        feeding = sorted(
            a for a in reachable(Genome(tuple(self.nodes), ()), [root], self.genes.table) if a >= 0
        )
        links = [(a, k) for a in feeding for k in range(self.genes.arity(self.nodes[a].function))]
        link = self.rng.choice([None, None, *links])
        self.before = link[0] if link else None
        return link

    def source(self, link: Link) -> int:
        return self.outputs[self.output] if link is None else self.nodes[link[0]].arguments[link[1]]

    def connect(self, link: Link, source: int) -> None:
        if link is None:
            self.outputs[self.output] = source
            return
        node = self.nodes[link[0]]
        a, b, c = (source if k == link[1] else old for k, old in enumerate(node.arguments))
        self.nodes[link[0]] = node._replace(arguments=(a, b, c))
