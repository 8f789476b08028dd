"""The paper's kind of program."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, cast

import numpy as np
from gymnasium import spaces

from cgp_gym.basics.arrays import Floats
from cgp_gym.paper.mixed.definitions import settle
from cgp_gym.paper.mixed.export import export_program
from cgp_gym.paper.mixed.functions import FUNCTIONS, connections
from cgp_gym.paper.mixed.machine import MixedMachine
from cgp_gym.paper.mixed.planes import Planes, find_planes
from cgp_gym.perception.senses import Senses
from cgp_gym.program.genome import FunctionTable, Genome, Node, input_address
from cgp_gym.program.kind import Player, ProgramKind, distinct_names
from cgp_gym.program.terms import symbol
from cgp_gym.text.expression import Expression, op, parse, substitute
from cgp_gym.text.formulas import Terms
from cgp_gym.text.module import Module


@dataclass(frozen=True, kw_only=True)
class MixedProgram(ProgramKind):
    """The mixed-type programs of Wilson et al. (2018), whose nodes work on the screen's whole RGB planes.

    `program="wilson2018"` is this with its defaults. The settings mean what they do in `ScalarProgram`, and
    `functions` takes names only.
    """

    replays: ClassVar[bool] = False
    levels: ClassVar[tuple[float, ...]] = (0.0,)

    kind: str = field(default="wilson2018", init=False, repr=False)
    functions: Sequence[str] | None = None
    actions: Literal["auto", "joystick", "argmax"] = "argmax"

    def __post_init__(self) -> None:
        if self.functions is not None:
            object.__setattr__(self, "functions", distinct_names("functions", self.functions))
        super().__post_init__()

    @property
    def table(self) -> FunctionTable:
        return FUNCTIONS

    @property
    def function_names(self) -> Sequence[str]:
        return self.functions or list(FUNCTIONS)

    def first_senses(self, space: spaces.Space[Any], shows_ram: bool) -> Senses:
        return Senses((find_planes(space),))

    def idle(self, outputs: int) -> Genome:
        return Genome((), (input_address(0),) * outputs)

    def player(self, senses: Senses, genome: Genome, always_reads: bool) -> Player:
        return _MixedPlayer(cast(Planes, senses.parts[0]), genome)

    def node_formula(self, node: Node) -> tuple[Expression, Mapping[str, int]]:
        formula = op("clip", op("*", "p", parse(FUNCTIONS[node.function].text)))
        return substitute(formula, {"p": float(node.parameter)}), connections(node)

    def simplified(self, genome: Genome, terms: Terms) -> Terms:
        """A node that reads only constants is a constant."""
        for index, node in enumerate(genome.nodes):
            function, p = FUNCTIONS[node.function], float(node.parameter)
            known = {
                name: terms.get(symbol(a)) if a < index else None for name, a in connections(node).items()
            }
            if all(isinstance(value, float) for value in known.values()):
                given = {"p": p, "limit": 2, **{name: np.asarray(value)[()] for name, value in known.items()}}
                with np.errstate(all="ignore"):
                    value = settle(p * function.definition(*(given[name] for name in function.operands)))
                if value.ndim == 0:
                    terms[symbol(index)] = float(value)
        return terms

    def export(self, module: Module, senses: Senses, genome: Genome, outputs: Sequence[str]) -> str:
        return export_program(module, senses, genome, cast(Planes, senses.parts[0]).shape)


class _MixedPlayer:
    def __init__(self, planes: Planes, genome: Genome) -> None:
        self._frame, self._machine = planes.screen.frame, MixedMachine(genome, planes.shape)
        self.values = np.empty(0)

    @property
    def memory_size(self) -> int:
        return self._machine.memory_size

    def outputs(self, observation: Any) -> Floats:
        return self._machine.step(self._frame(observation))

    def batch_outputs(self, observations: Any, memories: Floats) -> Floats:
        outputs = []
        for observation, memory in zip(observations, memories, strict=True):
            self._machine.restore(memory)
            outputs.append(self.outputs(observation).copy())
            memory[:] = self._machine.memory()
        return np.array(outputs)

    def hide_start(self, seed: int) -> None:
        """The paper's programs start each episode with empty memory."""
