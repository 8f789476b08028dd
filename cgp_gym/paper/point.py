"""The paper's genomes: a row of fixed length, drawn uniformly and changed by point mutation."""

from random import Random

from cgp_gym.program.genome import Genome, Node
from cgp_gym.search.space import ProgramSpace


class PointMutation:
    def __init__(self, space: ProgramSpace) -> None:
        self._settings, self._genes = space.settings, space.genes

    def random(self, rng: Random) -> Genome:
        length = self._settings.nodes
        outputs = tuple(self._address(rng, length, length) for _ in range(self._genes.outputs))
        return self.padded(Genome((), outputs), rng)

    def padded(self, genome: Genome, rng: Random) -> Genome:
        """The same program in a row of full length."""
        length = self._settings.nodes
        nodes = list(genome.nodes)
        for position in range(len(nodes), length):
            function = rng.choice(self._genes.functions)
            a, b, c = (self._address(rng, position, length) for _ in range(3))
            nodes.append(Node(function, (a, b, c), self._genes.constant(rng, function)))
        return Genome(tuple(nodes), genome.outputs)

    def mutated(self, genome: Genome, rng: Random) -> Genome:
        """Redraws each gene with its own probability."""
        genes, length = self._genes, len(genome.nodes)
        rate = self._settings.node_mutation
        nodes = []
        for position, node in enumerate(genome.nodes):
            function = rng.choice(genes.functions) if rng.random() < rate else node.function
            a, b, c = (
                self._address(rng, position, length) if rng.random() < rate else old for old in node.arguments
            )
            # A period is no threshold: a parameter carries over only between functions that read it alike.
            redraw = rng.random() < rate or genes.kind(function) != genes.kind(node.function)
            nodes.append(
                Node(function, (a, b, c), genes.constant(rng, function) if redraw else node.parameter)
            )
        outputs = [
            self._address(rng, length, length) if rng.random() < self._settings.output_mutation else old
            for old in genome.outputs
        ]
        return Genome(tuple(nodes), tuple(outputs))

    def _address(self, rng: Random, position: int, length: int) -> int:
        """Uniform over the inputs, the earlier nodes, and the recurrency's share of the rest."""
        inputs = self._genes.usable_inputs
        pick = int(rng.random() * (len(inputs) + position + self._settings.recurrency * (length - position)))
        return inputs[pick] if pick < len(inputs) else pick - len(inputs)
