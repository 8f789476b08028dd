"""Turns a genome into instructions for the interpreter, leaving out work that no output can notice."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cgp_gym.paper.mixed.compiled.interpreter import Code
from cgp_gym.paper.mixed.compiled.opcodes import ELEMENTS, PAIRWISE, STATISTICS, Op
from cgp_gym.paper.mixed.compiled.store import PLANES
from cgp_gym.paper.mixed.functions import connections
from cgp_gym.program.genome import Genome, Node, input_address

_GIVE_SCALARS = STATISTICS | ELEMENTS | {Op.CONSTANT}
_GIVE_ARRAYS = {Op.APPEND, Op.PREPEND, Op.TO_ARRAY}
_PERMUTE = {Op.SHIFT, Op.REVERSE, Op.TRANSPOSE}
_PARTS = {Op.PART_BEFORE, Op.PART_AFTER, Op.PART_BETWEEN}
_READ_ORDER = ELEMENTS | _PARTS | {Op.DIFFERENCES, Op.APPEND, Op.PREPEND}
_AVERAGE_Y = {Op.PART_BETWEEN, Op.ELEMENT_AT_Y}


class Plan(NamedTuple):
    code: Code
    slots: int
    reads_screen: bool
    # For each remembered node, its slot and the most elements that it can hold.
    memories: tuple[tuple[int, int], ...]


def plan(genome: Genome, size: int) -> Plan:
    """Slots hold the planes, then the nodes, then the previous values of nodes that are read too early."""
    steps = _steps(genome)
    arrays = _may_be_arrays(steps)
    ordered = _order_matters(steps, arrays)
    remembered = sorted({a for index, step in steps.items() for a in step.reads.values() if a >= index})
    first_memory = PLANES + len(genome.nodes)
    # Each memory takes two slots, because it is rewritten while other values still borrow its old layout.
    memory_slot = {address: first_memory + 2 * rank for rank, address in enumerate(remembered)}

    instructions = []
    for index, (op, reads) in steps.items():
        slots = [memory_slot[a] if a >= index else _slot(a) for a in reads.values()] or [0]
        unnoticed = op == Op.PASS_Y or (op in _PERMUTE and index not in ordered)
        instructions.append((Op.PASS_X if unnoticed else op, _slot(index), slots[0], slots[-1]))
    code = Code(
        instructions=_integers(instructions).reshape(-1, 4),
        parameters=np.array([genome.nodes[index].parameter for index in steps], dtype=np.float64),
        memories=_integers([(_slot(a), slot) for a, slot in memory_slot.items()]).reshape(-1, 2),
        outputs=_integers([_slot(address) for address in genome.outputs]),
    )
    addresses = [*genome.outputs, *(a for step in steps.values() for a in step.reads.values())]
    return Plan(
        code,
        slots=first_memory + 2 * len(remembered),
        reads_screen=any(address < 0 for address in addresses),
        memories=tuple((slot, size if a in arrays else 1) for a, slot in memory_slot.items()),
    )


class _Step(NamedTuple):
    op: Op
    reads: dict[str, int]


def _steps(genome: Genome) -> dict[int, _Step]:
    """The nodes that reach an output, in order. `pass_y` has an active x connection that it never reads."""
    steps: dict[int, _Step] = {}
    waiting = list(genome.outputs)
    while waiting:
        address = waiting.pop()
        # The interpreter does not check its indices.
        if not -PLANES <= address < len(genome.nodes):
            raise ValueError(f"Address {address} is neither a colour plane nor one of the program's nodes.")
        if address >= 0 and address not in steps:
            steps[address] = _step(genome.nodes[address])
            waiting.extend(steps[address].reads.values())
    return dict(sorted(steps.items()))


def _step(node: Node) -> _Step:
    if not -1 <= node.parameter <= 1:
        raise ValueError(f"A node's parameter must be between -1 and 1, not {node.parameter}.")
    return _Step(Op[node.function.upper()], connections(node))


def _may_be_arrays(steps: dict[int, _Step]) -> set[int]:
    arrays = {input_address(index) for index in range(PLANES)}
    known = 0
    while known < len(arrays):
        known = len(arrays)
        for index, (op, reads) in steps.items():
            shaping = [reads["x"]] if op in _AVERAGE_Y else reads.values()
            if op in _GIVE_ARRAYS or (op not in _GIVE_SCALARS and not arrays.isdisjoint(shaping)):
                arrays.add(index)
    return arrays


def _order_matters(steps: dict[int, _Step], arrays: set[int]) -> set[int]:
    """The addresses whose elements could not be shuffled without some output changing."""
    ordered: set[int] = set()
    known = -1
    while known < len(ordered):
        known = len(ordered)
        for index, (op, reads) in steps.items():
            pairs_arrays = op in PAIRWISE and arrays.issuperset(reads.values())
            if op in _AVERAGE_Y:
                ordered.add(reads["x"])
            elif op in _READ_ORDER or pairs_arrays or (index in ordered and op not in STATISTICS):
                ordered.update(reads.values())
    return ordered


def _slot(address: int) -> int:
    return PLANES + address if address >= 0 else input_address(address)


def _integers(values: object) -> NDArray[np.int64]:
    return np.array(values, dtype=np.int64)
