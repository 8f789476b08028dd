"""What all programs of one run share: their kind, how they see and how they act."""

from dataclasses import dataclass
from functools import cached_property

from cgp_gym.basics.arrays import Floats, Rows
from cgp_gym.perception.interface import Input
from cgp_gym.perception.senses import Senses
from cgp_gym.program.actions import Decoder
from cgp_gym.program.genome import FunctionTable, Genome, compact
from cgp_gym.program.kind import Player, ProgramKind
from cgp_gym.text.module import Module
from cgp_gym.text.names import Namer


@dataclass(frozen=True, eq=False)
class Wiring:
    """Its methods take compact genomes."""

    kind: ProgramKind
    senses: Senses
    actions: Decoder

    @property
    def functions(self) -> FunctionTable:
        return self.kind.table

    @cached_property
    def inputs(self) -> list[Input]:
        """The inputs, with no weight on those that the search may not draw."""
        inputs = [one if self.kind.offers(one) else one._replace(weight=0.0) for one in self.senses.inputs]
        if any(one.weight for one in self.senses.inputs) and not any(one.weight for one in inputs):
            raise ValueError(
                'None of the chosen `measures` is of use in this environment. Add "dx" and "dy".'
            )
        return inputs

    @cached_property
    def output_labels(self) -> list[str]:
        """What text calls each output."""
        return list(map(Namer(self.senses.labels), self.actions.names))

    def player(self, genome: Genome, always_reads: bool = False) -> Player:
        """Without `always_reads`, a program that uses no input does not look at the observation."""
        return self.kind.player(self.senses, genome, always_reads)

    def replay(self, genome: Genome, rows: Rows | Floats) -> Floats:
        return self.kind.replay(self.senses, genome, rows)

    def python_source(self, genome: Genome) -> str:
        """A module that defines `Policy`, with `reset()` and `act(observation)`."""
        module = Module()
        outputs = self.kind.export(module, self.senses, compact(genome, self.functions), self.actions.names)
        module.act.append(f"return decide({outputs})")
        self.actions.export(module)
        return module.source()
