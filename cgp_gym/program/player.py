"""Playing a scalar program."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np

from cgp_gym.basics.arrays import Floats, Rows
from cgp_gym.perception.senses import Senses
from cgp_gym.program.functions import Function
from cgp_gym.program.genome import Genome, used_arguments
from cgp_gym.program.machine import Machine

_EARLIER_STEPS, _NOISE_ROWS = 8, 64


class ScalarPlayer:
    def __init__(
        self, senses: Senses, genome: Genome, functions: Mapping[str, Function], always_reads: bool
    ) -> None:
        self._senses, self._genome, self._functions = senses, genome, functions
        self._machine = Machine(genome, functions, senses.slots, senses.width)
        self._read = senses.read if self._machine.reads_inputs or always_reads else None
        self.memory_size = self._machine.memories.shape[1]
        self.values = self._machine.memories[0, : senses.width]

    def outputs(self, observation: Any) -> Floats:
        if self._read:
            self._read(observation, self.values)
        return self._machine.step()

    def batch_outputs(self, observations: Any, memories: Floats) -> Floats:
        if self._read:
            self._senses.read_batch(observations, memories[:, : len(self.values)])
        return self._machine.step_batch(memories)

    def hide_start(self, seed: int) -> None:
        """A user's loop may never say that an episode began, so a program must not come to rely on that."""
        for place, node in enumerate(self._genome.nodes):
            is_recurrent = any(address >= place for address in used_arguments(node, self._functions))
            if is_recurrent or self._functions[node.function].tells_start:
                return
        first = seed // 2 % (_NOISE_ROWS - _EARLIER_STEPS)
        self._machine.memories[0, -1] = seed // 2
        self._machine.replay(_noise(len(self._senses.slots))[first : first + _EARLIER_STEPS])
        self.values[:] = 0


@cache
def _noise(inputs: int) -> Rows:
    return np.random.RandomState(0).uniform(-0.5, 0.5, (_NOISE_ROWS, inputs)).astype(np.float32)
