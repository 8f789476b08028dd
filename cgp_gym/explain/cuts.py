"""The ways to make a program smaller, and what recorded play says about each.

Addresses stay fixed while cuts are made, so a cut means the same after others. Only playing compacts.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cgp_gym.basics.arrays import Floats
from cgp_gym.program.actions import Continuous
from cgp_gym.program.genome import (
    Genome,
    Node,
    compact,
    input_address,
    inputs_read,
    reachable,
    used_arguments,
)
from cgp_gym.program.wiring import Wiring


class Cut(NamedTuple):
    """One output reads `source` from now on, or all that read one node do."""

    is_output: bool
    target: int
    source: int

    def applied(self, genome: Genome) -> Genome:
        if self.is_output:
            outputs = (self.source if i == self.target else old for i, old in enumerate(genome.outputs))
            return Genome(genome.nodes, tuple(outputs))

        def move(address: int) -> int:
            return self.source if address == self.target else address

        return Genome(
            tuple(node.readdressed(move) for node in genome.nodes), tuple(map(move, genome.outputs))
        )


def with_levels(wiring: Wiring, genome: Genome) -> Genome:
    """The same program with idle constants at the front, for cuts to connect to."""
    levels = wiring.kind.levels

    def move(address: int) -> int:
        return address + len(levels) if address >= 0 else address

    constants = tuple(Node("constant", (input_address(0),) * 3, level) for level in levels)
    nodes = tuple(node.readdressed(move) for node in genome.nodes)
    return Genome(constants + nodes, tuple(map(move, genome.outputs)))


def complexity(wiring: Wiring, genome: Genome) -> tuple[int, int]:
    """What every cut must lower: the inputs and nodes that vary, and then all nodes."""
    active = reachable(genome, genome.outputs, wiring.functions)
    return sum(a < 0 or genome.nodes[a].function != "constant" for a in active), sum(a >= 0 for a in active)


def possible_cuts(wiring: Wiring, genome: Genome) -> Iterator[Cut]:
    constants = [i for i, node in enumerate(genome.nodes) if node.function == "constant"]
    for index in range(len(genome.outputs)):
        # An output that equals an earlier one loses every tie, so it is never picked.
        twins = (genome.outputs[0], *genome.outputs[max(index - 1, 0) : index + 2])
        yield from (Cut(True, index, source) for source in dict.fromkeys([*constants, *twins]))
    for address in sorted(reachable(genome, genome.outputs, wiring.functions)):
        if address >= 0:
            sources = dict.fromkeys([*used_arguments(genome.nodes[address], wiring.functions), *constants])
            yield from (Cut(False, address, source) for source in sources)


@dataclass(frozen=True, eq=False)
class Recording:
    """One episode of `genome`. For a scalar program, `inputs` has a column for each input that it reads."""

    genome: Genome
    score: float
    inputs: Floats
    outputs: Floats

    def changed_share(self, wiring: Wiring, candidate: Genome) -> float | None:
        """The share of steps at which a cut program would act otherwise. None if only playing can tell."""
        outputs = self._outputs_of(wiring, candidate)
        if outputs is None:
            return None
        if isinstance(wiring.actions, Continuous):
            return float((outputs != self.outputs).any(axis=1).mean())
        behaviour = wiring.actions.behaviour
        return float((behaviour(outputs) != behaviour(self.outputs)).any(axis=1).mean())

    def _outputs_of(self, wiring: Wiring, candidate: Genome) -> Floats | None:
        if not wiring.kind.replays:
            # Screens are too large to keep, so only what was an output is known.
            active = reachable(candidate, candidate.outputs, wiring.functions)
            intact = all(candidate.nodes[a] == self.genome.nodes[a] for a in active if a >= 0)
            if not intact or not set(candidate.outputs) <= set(self.genome.outputs):
                return None
            return self.outputs[:, [self.genome.outputs.index(address) for address in candidate.outputs]]
        rows = np.zeros((len(self.inputs), len(wiring.senses.inputs)))
        rows[:, inputs_read(self.genome, wiring.functions)] = self.inputs
        return wiring.replay(compact(candidate, wiring.functions), rows)
