"""A program ready to play: a genome with its inputs and its action decoding."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any

from pydantic import Field

from cgp_gym.basics.arrays import Floats
from cgp_gym.paper import mixed
from cgp_gym.perception.observed import ScalarInputs
from cgp_gym.perception.part import Reader
from cgp_gym.perception.planes import Planes
from cgp_gym.perception.vector import FeatureFunction
from cgp_gym.program import scalar
from cgp_gym.program.actions import Decoder
from cgp_gym.program.genome import Genome


@dataclass(frozen=True, eq=False)
class Wiring:
    """What all programs of one run share: how they see and how they act."""

    inputs: ScalarInputs | Planes
    actions: Decoder
    features: Annotated[FeatureFunction | None, Field(exclude=True)] = None

    @property
    def functions(self) -> Mapping[str, scalar.ScalarFunction | mixed.MixedFunction]:
        return mixed.FUNCTIONS if isinstance(self.inputs, Planes) else scalar.FUNCTIONS

    @cached_property
    def read(self) -> Reader:
        """Computes a scalar program's inputs."""
        assert isinstance(self.inputs, ScalarInputs)
        return self.inputs.reader(self.features)

    def __getstate__(self) -> dict[str, Any]:
        # The reader holds work buffers, which a worker makes for itself.
        return {name: value for name, value in vars(self).items() if name != "read"}


class Player:
    """Turns observations into actions with a compact genome. Training and `predict` both play through it.

    With `seen`, a scalar program appends each step's inputs to that list.
    """

    def __init__(self, wiring: Wiring, genome: Genome, seen: list[Floats] | None = None) -> None:
        self._decode = wiring.actions.decode
        self.outputs: Callable[[Any], Floats]
        self.machine: scalar.ScalarMachine | mixed.MixedMachine
        if isinstance(wiring.inputs, Planes):
            frame, mixed_machine = wiring.inputs.screen.frame, mixed.MixedMachine(genome, wiring.inputs.shape)
            self.machine = mixed_machine
            self.outputs = lambda observation: mixed_machine.step(frame(observation))
            return
        self.machine = machine = scalar.ScalarMachine(genome, len(wiring.inputs.names))
        read, inputs = wiring.read, machine.inputs
        looks = len(machine.read) > 0 or seen is not None

        def outputs(observation: Any) -> Floats:
            if looks:
                read(observation, inputs)
            if seen is not None:
                seen.append(inputs.copy())
            return machine.step()

        self.outputs = outputs

    def act(self, observation: Any) -> Any:
        return self._decode(self.outputs(observation))
