"""The one interpreter of scalar programs. It works in 64-bit floats, and plain Python gives equal bits."""

import inspect
import zlib
from collections.abc import Callable, Mapping

import numpy as np

from cgp_gym.basics.arrays import Floats, Integers, Rows
from cgp_gym.basics.compiling import compiled
from cgp_gym.program.functions import FUNCTIONS, OPERANDS, Function
from cgp_gym.program.genome import MAX_ARITY, Genome, input_address, used_arguments
from cgp_gym.text import primitives
from cgp_gym.text.expression import written
from cgp_gym.text.generating import generated

_CODES = {name: code for code, name in enumerate(FUNCTIONS)}
# The code of a user's function, for which the interpreter hands back to Python.
_FOREIGN = _DONE = -1
_SOURCE = f"def apply(code, {', '.join(OPERANDS)}):\n" + "".join(
    f"    if code == {_CODES[name]}: return {written(function.formula, {}, repr)}\n"
    for name, function in FUNCTIONS.items()
)
_apply = generated(f"{_SOURCE}    return 0.0")


def _interpreter(checksum: int) -> Callable[..., int]:
    # Numba notices edits to this file only, but it keys its cache on the variables that a closure captures.
    def run(
        code: Integers,
        constants: Floats,
        memories: Floats,
        rows: Floats,
        read: Integers,
        outputs: Floats,
        at: int,
    ) -> int:
        """Takes a step for each row of `outputs`, from node `at` counted through all steps.

        With one row in `memories` the steps follow each other, and otherwise each has its own. A row holds
        the inputs, the nodes' values, their first connections' last values, and the step.
        """
        nodes = len(constants)
        first = memories.shape[1] - 1 - 2 * nodes + 0 * checksum
        for step in range(at // (nodes + 1), len(outputs)):
            row = step if len(memories) > 1 else 0
            for k in range(len(read)):
                memories[row, read[k, 0]] = rows[step, read[k, 1]]
            for i in range(max(at - step * (nodes + 1), 0), nodes):
                if code[4 * i] == _FOREIGN:
                    return step * (nodes + 1) + i
                a, b = memories[row, code[4 * i + 1]], memories[row, code[4 * i + 2]]
                c, t = memories[row, code[4 * i + 3]], memories[row, -1]
                own, last = memories[row, first + i], memories[row, first + nodes + i]
                memories[row, first + i] = _apply(code[4 * i], a, b, c, constants[i], own, last, t)
                memories[row, first + nodes + i] = a
            memories[row, -1] += 1
            for i in range(outputs.shape[1]):
                outputs[step, i] = memories[row, code[4 * nodes + i]]
        return _DONE

    return compiled(run, error_model="numpy")


_run = _interpreter(zlib.crc32((_SOURCE + inspect.getsource(primitives)).encode()))
_NO_ROWS, _NO_READS = np.zeros((0, 0), np.float32), np.zeros((0, 2), np.int64)


class Machine:
    """Runs one compact genome. A memory starts with `width` values, among which `slots` places each input."""

    def __init__(
        self, genome: Genome, functions: Mapping[str, Function], slots: Integers, width: int
    ) -> None:
        read: dict[int, int] = {}

        def slot(address: int) -> int:
            if address >= 0:
                return width + address
            read[place := int(slots[input_address(address)])] = input_address(address)
            return place

        code: list[int] = []
        for node in genome.nodes:
            arguments = [slot(address) for address in used_arguments(node, functions)]
            code += [_CODES.get(node.function, _FOREIGN), *arguments] + [0] * (MAX_ARITY - len(arguments))
        self._code = np.array(code + [slot(address) for address in genome.outputs], np.int64)
        self._constants = np.array([node.parameter for node in genome.nodes], np.float64)
        self._read = np.array(list(read.items()), np.int64).reshape(-1, 2)
        self._genome, self._functions, self._width, self._inputs = genome, functions, width, len(slots)
        self._outputs = np.zeros((1, len(genome.outputs)))
        self._output_row: Floats = self._outputs[0]
        self.memories = np.zeros((1, width + 2 * len(genome.nodes) + 1))
        self.reads_inputs = bool(read)

    def step(self) -> Floats:
        """The outputs for the inputs that `memories` holds. The next call overwrites them."""
        self._run(self.memories, _NO_ROWS, _NO_READS, self._outputs)
        return self._output_row

    def step_batch(self, memories: Floats) -> Floats:
        """The same for each row of these memories."""
        outputs = np.empty((len(memories), len(self._output_row)))
        self._run(memories, _NO_ROWS, _NO_READS, outputs)
        return outputs

    def replay(self, rows: Rows | Floats) -> Floats:
        """The outputs at each row of recorded inputs."""
        if rows.shape[1:] != (self._inputs,):
            raise ValueError(f"Recorded inputs need {self._inputs} columns, but have shape {rows.shape}.")
        outputs = np.empty((len(rows), len(self._output_row)))
        self._run(self.memories, rows, self._read, outputs)
        return outputs

    def _run(self, memories: Floats, rows: Rows | Floats, read: Integers, outputs: Floats) -> None:
        at = 0
        while (at := _run(self._code, self._constants, memories, rows, read, outputs, at)) != _DONE:
            nodes = len(self._constants)
            step, i = divmod(at, nodes + 1)
            memory, node, own = (
                memories[step if len(memories) > 1 else 0],
                self._genome.nodes[i],
                self._width + i,
            )
            a, b, c = memory[self._code[4 * i + 1 : 4 * i + 4]].tolist()
            past = memory.item(own), memory.item(own + nodes), memory.item(-1)
            memory[own] = self._functions[node.function].kernel(a, b, c, node.parameter, *past)
            memory[own + nodes] = a
            at += 1
