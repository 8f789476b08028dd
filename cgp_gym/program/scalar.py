"""Scalar programs: the function table, and the one compiled interpreter that runs it.

The two share a file because numba refreshes its disk cache only when the compiled function's own file
changes. Every function is exact in 64-bit floats, so plain Python gives the same bits.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numba import njit
from numpy.typing import NDArray

from cgp_gym.basics.arrays import Floats, Rows
from cgp_gym.basics.compiling import compiled
from cgp_gym.program.genome import Genome, input_address, used_arguments

ParameterKind = Literal["none", "level", "width", "weight", "rate", "period", "time", "unit"]
Kernel = Callable[[float, float, float, float, float, float, float], float]


@dataclass(frozen=True)
class ScalarFunction:
    """A kernel's arguments: three connections, the parameter, the node's own previous value, the previous
    value of its first connection, and the step number from 0. `python` is the same as an expression."""

    arity: int
    parameter: ParameterKind
    popularity: float
    python: str
    kernel: Kernel


# fmt: off
FUNCTIONS: dict[str, ScalarFunction] = {
    "constant": ScalarFunction(0, "level", 3, "{p}",
        lambda a, b, c, p, own, last, t: p),
    "wave": ScalarFunction(0, "period", 4, "1.0 if {t} % (2 * {p}) < {p} else -1.0",
        lambda a, b, c, p, own, last, t: 1.0 if t % (2 * p) < p else -1.0),
    "pulse": ScalarFunction(0, "period", 1, "1.0 if {t} % ({p} + 1) == 0 else 0.0",
        lambda a, b, c, p, own, last, t: 1.0 if t % (p + 1) == 0 else 0.0),
    "after": ScalarFunction(0, "time", 0.5, "1.0 if {t} >= {p} else -1.0",
        lambda a, b, c, p, own, last, t: 1.0 if t >= p else -1.0),
    "negate": ScalarFunction(1, "none", 2, "-{a}",
        lambda a, b, c, p, own, last, t: -a),
    "abs": ScalarFunction(1, "none", 0.5, "abs({a})",
        lambda a, b, c, p, own, last, t: abs(a)),
    "scale": ScalarFunction(1, "weight", 1, "{p} * {a}",
        lambda a, b, c, p, own, last, t: p * a),
    "shift": ScalarFunction(1, "level", 3, "{a} - {p}",
        lambda a, b, c, p, own, last, t: a - p),
    "above": ScalarFunction(1, "level", 1, "1.0 if {a} > {p} else -1.0",
        lambda a, b, c, p, own, last, t: 1.0 if a > p else -1.0),
    "near": ScalarFunction(1, "width", 1, "1.0 if abs({a}) < {p} else -1.0",
        lambda a, b, c, p, own, last, t: 1.0 if abs(a) < p else -1.0),
    "change": ScalarFunction(1, "none", 1, "{a} - {last}",
        lambda a, b, c, p, own, last, t: a - last),
    "lead": ScalarFunction(1, "weight", 1, "{a} + {p} * ({a} - {last})",
        lambda a, b, c, p, own, last, t: a + p * (a - last)),
    "smooth": ScalarFunction(1, "rate", 0.5, "{own} + {p} * ({a} - {own})",
        lambda a, b, c, p, own, last, t: own + p * (a - own)),
    "hold": ScalarFunction(1, "width", 0.7, "{a} if abs({a}) > {p} else {own}",
        lambda a, b, c, p, own, last, t: a if abs(a) > p else own),
    "add": ScalarFunction(2, "none", 1.5, "{a} + {b}",
        lambda a, b, c, p, own, last, t: a + b),
    "subtract": ScalarFunction(2, "none", 1.5, "{a} - {b}",
        lambda a, b, c, p, own, last, t: a - b),
    "blend": ScalarFunction(2, "weight", 6, "{a} + {p} * {b}",
        lambda a, b, c, p, own, last, t: a + p * b),
    "multiply": ScalarFunction(2, "none", 1.5, "{a} * {b}",
        lambda a, b, c, p, own, last, t: a * b),
    "min": ScalarFunction(2, "none", 0.7, "min({a}, {b})",
        lambda a, b, c, p, own, last, t: b if b < a else a),
    "max": ScalarFunction(2, "none", 0.7, "max({a}, {b})",
        lambda a, b, c, p, own, last, t: b if b > a else a),
    "greater": ScalarFunction(2, "none", 0.5, "1.0 if {a} > {b} else -1.0",
        lambda a, b, c, p, own, last, t: 1.0 if a > b else -1.0),
    "switch": ScalarFunction(3, "level", 3, "{b} if {a} > {p} else {c}",
        lambda a, b, c, p, own, last, t: b if a > p else c),
    "guard": ScalarFunction(3, "width", 1.5, "{b} if abs({a}) < {p} else {c}",
        lambda a, b, c, p, own, last, t: b if abs(a) < p else c),
}
# fmt: on

_CODES = {name: code for code, name in enumerate(FUNCTIONS)}


def _dispatcher(kernels: list[Kernel], first: int) -> Any:
    """A compiled binary search from a function's code to its kernel."""
    if len(kernels) == 1:
        kernel = njit(kernels[0])
        return njit(lambda code, arguments: kernel(*arguments))
    middle = first + len(kernels) // 2
    low = _dispatcher(kernels[: middle - first], first)
    high = _dispatcher(kernels[middle - first :], middle)
    return njit(lambda code, arguments: low(code, arguments) if code < middle else high(code, arguments))


_apply = _dispatcher([function.kernel for function in FUNCTIONS.values()], 0)


@compiled
def _step(code: NDArray[np.int64], parameters: Floats, memory: Floats, outputs: Floats) -> None:
    """`memory` holds the inputs, the nodes' values, their first connections' last values, and the step."""
    nodes = len(parameters)
    first = len(memory) - 1 - 2 * nodes
    for i in range(nodes):
        a, b, c = memory[code[4 * i + 1]], memory[code[4 * i + 2]], memory[code[4 * i + 3]]
        own, last = first + i, first + nodes + i
        memory[own] = _apply(code[4 * i], (a, b, c, parameters[i], memory[own], memory[last], memory[-1]))
        memory[last] = a
    memory[-1] += 1
    for i in range(len(outputs)):
        outputs[i] = memory[code[4 * nodes + i]]


@compiled
def _replay(
    code: NDArray[np.int64],
    parameters: Floats,
    memory: Floats,
    rows: Rows,
    read: NDArray[np.int64],
    outputs: Floats,
) -> None:
    for t in range(len(rows)):
        for i in read:
            memory[i] = rows[t, i]
        _step(code, parameters, memory, outputs[t])


class ScalarMachine:
    """Runs one compact genome. Write the inputs into `inputs`, then call `step`."""

    def __init__(self, genome: Genome, n_inputs: int) -> None:
        def slot(address: int) -> int:
            return input_address(address) if address < 0 else n_inputs + address

        code: list[int] = []
        slots = [slot(address) for address in genome.outputs]
        read = set(slots)
        for node in genome.nodes:
            arguments = [slot(address) for address in used_arguments(node, FUNCTIONS)]
            read.update(arguments)
            code += [_CODES[node.function], *arguments] + [0] * (3 - len(arguments))
        self._code = np.array(code + slots, np.int64)
        self._parameters = np.array([node.parameter for node in genome.nodes], np.float64)
        self._memory = np.zeros(n_inputs + 2 * len(genome.nodes) + 1)
        self._outputs = np.zeros(len(genome.outputs))
        self.inputs = self._memory[:n_inputs]
        self.read = np.array([i for i in read if i < n_inputs], np.int64)

    def step(self) -> Floats:
        _step(self._code, self._parameters, self._memory, self._outputs)
        return self._outputs

    def replay(self, rows: Rows) -> Floats:
        """The outputs at each row of recorded inputs."""
        outputs = np.empty((len(rows), len(self._outputs)))
        _replay(self._code, self._parameters, self._memory, rows, self.read, outputs)
        return outputs

    def reset(self) -> None:
        self._memory[:] = 0

    def memory(self) -> Floats:
        return self._memory.copy()

    def restore(self, memory: Floats) -> None:
        self._memory[:] = memory
