"""Runs a mixed-type program on frames, and hands over its memory."""

import numpy as np
from numpy.typing import NDArray

from cgp_gym.paper.mixed.compiled.interpreter import run
from cgp_gym.paper.mixed.compiled.store import FLAT, SCALAR, allocate, load, unpack
from cgp_gym.paper.mixed.plan import plan
from cgp_gym.program.genome import Genome

# In a memory vector each remembered value starts with its rows and its length, both 0 for a scalar.
_HEADER = 2


class MixedMachine:
    """One program, with the values that it carries from one frame to the next."""

    def __init__(self, genome: Genome, shape: tuple[int, int]) -> None:
        height, width = shape
        if height < 1 or width < 1:
            raise ValueError(f"A frame needs at least one pixel, but its shape is {shape}.")
        self._frame_shape = (height, width, 3)
        self._plan = plan(genome, height * width)
        self._store = allocate(self._plan.slots, height * width)
        self._outputs = np.zeros(len(genome.outputs))
        self.memory_size = sum(_HEADER + capacity for _, capacity in self._plan.memories)
        self.reset()

    def reset(self) -> None:
        for slot, _ in self._plan.memories:
            load(self._store, slot, np.zeros(1), SCALAR)

    def step(self, frame: NDArray[np.uint8]) -> NDArray[np.float64]:
        """The mean of each output. The next call overwrites the result."""
        if frame.shape != self._frame_shape or frame.dtype != np.uint8:
            raise ValueError(
                f"Expected a uint8 frame of shape {self._frame_shape}, not {frame.dtype} {frame.shape}."
            )
        pixels = frame.ravel()
        # Numba would compile once for writable frames and again for read-only ones.
        pixels.setflags(write=False)
        rows = self._frame_shape[0]
        run(self._plan.code, self._store, pixels, rows, self._plan.reads_screen, self._outputs)
        return self._outputs

    def memory(self) -> NDArray[np.float64]:
        """A copy of all that the next step depends on. It is all zeros after a reset."""
        memory = np.zeros(self.memory_size)
        start = 0
        for slot, capacity in self._plan.memories:
            elements, rows = unpack(self._store, slot)
            if rows != SCALAR:
                memory[start : start + _HEADER] = rows, elements.size
            memory[start + _HEADER :][: elements.size] = elements
            start += _HEADER + capacity
        return memory

    def restore(self, memory: NDArray[np.float64]) -> None:
        """Continue from what `memory()` returned for the same program and frame shape."""
        if memory.shape != (self.memory_size,):
            raise ValueError(f"This program's memory has shape ({self.memory_size},), not {memory.shape}.")
        values = []
        start = 0
        for slot, capacity in self._plan.memories:
            values.append((slot, *_remembered_value(memory[start : start + _HEADER + capacity])))
            start += _HEADER + capacity
        for slot, elements, rows in values:
            load(self._store, slot, elements, rows)


def _remembered_value(record: NDArray[np.float64]) -> tuple[NDArray[np.float64], int]:
    """A record's elements and rows, checked because the interpreter trusts them."""
    rows, length = record[:_HEADER].tolist()
    if 0 <= rows <= length <= record.size - _HEADER and rows.is_integer() and length.is_integer():
        elements = record[_HEADER:][: max(int(length), 1)]
        if (rows == FLAT or length % rows == 0) and elements.min() >= -1 and elements.max() <= 1:
            return elements, int(rows) if length else SCALAR
    raise ValueError("This is not the program's memory. Pass the state that it returned, unchanged.")
