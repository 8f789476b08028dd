"""One step of any program. The program is data, so this is compiled once."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cgp_gym.paper.mixed.compiled.elementwise import map_one, map_two
from cgp_gym.paper.mixed.compiled.jit import entry_point, kernel, source_checksum
from cgp_gym.paper.mixed.compiled.opcodes import Op
from cgp_gym.paper.mixed.compiled.rearrange import rearrange, remember
from cgp_gym.paper.mixed.compiled.reductions import element, mean_of, statistic
from cgp_gym.paper.mixed.compiled.screen import read_screen
from cgp_gym.paper.mixed.compiled.store import FLAT, SCALAR, Store, length_of, set_uniform, settle


class Code(NamedTuple):
    # Per node: its opcode, then the slots of its result, of x and of y.
    instructions: NDArray[np.int64]
    parameters: NDArray[np.float64]
    # Per remembered node: its slot, and the slot that keeps its value for the next step.
    memories: NDArray[np.int64]
    outputs: NDArray[np.int64]


@kernel
def _make_uniform(store: Store, op: int, out: int, x: int, y: int, p: float) -> None:
    """Run a function whose result is a scalar, or an array of one value throughout."""
    rows, length = SCALAR, 1
    if op <= Op.TOTAL:
        value = statistic(store, op, x)
    elif op <= Op.MEAN_DIFFERENCE:
        value = element(store, op, x, y, p)
    elif op == Op.CONSTANT:
        value = p
    elif op == Op.FILL:
        source, shaped = (y, x) if store.slots[x]["rows"] > store.slots[y]["rows"] == SCALAR else (x, y)
        value, rows, length = mean_of(store, source), store.slots[shaped]["rows"], length_of(store, shaped)
    else:
        value = p if op == Op.CONSTANT_LIKE else 1.0 if op == Op.ONES_LIKE else 0.0
        rows, length = store.slots[x]["rows"], length_of(store, x)
    set_uniform(store, out, settle(p * value), rows, length)


@kernel
def _execute(store: Store, op: int, out: int, x: int, y: int, p: float) -> None:
    rows = store.slots[x]["rows"]
    if op <= Op.MINIMUM:
        map_two(store, op, out, x, y, p)
    elif op <= Op.TO_ARRAY:
        map_one(store, op, out, x, p)
    elif op <= Op.FILL:
        _make_uniform(store, op, out, x, y, p)
    elif (
        (op < Op.APPEND and rows == SCALAR)
        or (op == Op.TRANSPOSE and rows == FLAT)
        or (op == Op.SHIFT and -1 < p <= 0)
    ):
        # Nothing moves, and `map_one` passes x through for an opcode that it does not know.
        map_one(store, op, out, x, p)
    elif op == Op.DIFFERENCES and length_of(store, x) == 1:
        set_uniform(store, out, 0.0, SCALAR, 1)
    else:
        rearrange(store, op, out, x, y, p)


def _cached_interpreter(checksum: int) -> Callable[..., int]:
    # Numba notices edits to this file only, but it keys its cache on the variables that a closure captures.
    @entry_point
    def run(
        code: Code,
        store: Store,
        pixels: NDArray[np.uint8],
        rows: int,
        reads_screen: bool,
        outputs: NDArray[np.float64],
    ) -> int:
        if reads_screen:
            read_screen(store, pixels, rows)
        for node in range(code.parameters.size):
            fields = code.instructions[node]
            _execute(store, fields[0], fields[1], fields[2], fields[3], code.parameters[node])
        for output in range(outputs.size):
            outputs[output] = mean_of(store, code.outputs[output])
        for memory in range(len(code.memories)):
            remember(store, code.memories[memory, 1], code.memories[memory, 0])
        return checksum

    return run


run = _cached_interpreter(source_checksum())
