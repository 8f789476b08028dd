"""A program as Python source that needs only NumPy, assembled from the functions' own definitions."""

import ast
import inspect

from cgp_gym.paper.mixed import definitions
from cgp_gym.paper.mixed.functions import FUNCTIONS, connections
from cgp_gym.program.genome import Genome, input_address

PLANES = ("red", "green", "blue")

_CLASS = """\
class Program:
    def __init__(self):
        self.reset()

    def reset(self):
        {reset}

    @np.errstate(all="ignore")
    def outputs(self, frame):
        {outputs}
"""


def numpy_source(genome: Genome, shape: tuple[int, int]) -> str:
    """Source that defines `Program`, with `reset()` and `outputs(frame)`. It expects NumPy as `np`."""
    reads = [(i, address) for i, node in enumerate(genome.nodes) for address in connections(node).values()]
    remembered = sorted({address for reader, address in reads if address >= reader})
    addresses = {address for _, address in reads} | set(genome.outputs)

    reset = [f"self.n{address} = np.float64(0)" for address in remembered] or ["pass"]
    outputs = [
        f"{name} = settle(frame[:, :, {index}] / 255)"
        for index, name in enumerate(PLANES)
        if input_address(index) in addresses
    ]
    outputs += [_assignment(genome, index, shape[0] * shape[1]) for index in range(len(genome.nodes))]
    outputs += [f"self.n{address} = n{address}" for address in remembered]
    names = ", ".join(_name(address) for address in genome.outputs)
    outputs.append(f"return np.array([value.mean() for value in [{names}]])")

    line_break = "\n" + 8 * " "
    program = _CLASS.format(reset=line_break.join(reset), outputs=line_break.join(outputs))
    return "\n\n\n".join([*_definitions({"settle", *(node.function for node in genome.nodes)}), program])


def _name(address: int) -> str:
    return f"n{address}" if address >= 0 else PLANES[input_address(address)]


def _assignment(genome: Genome, index: int, limit: int) -> str:
    node = genome.nodes[index]
    operands = {"p": repr(float(node.parameter)), "limit": f"limit={limit}"}
    for operand, address in connections(node).items():
        operands[operand] = ("self." if address >= index else "") + _name(address)
    arguments = ", ".join(operands[operand] for operand in FUNCTIONS[node.function].operands)
    return f"n{index} = settle({operands['p']} * {node.function}({arguments}))"


def _definitions(names: set[str]) -> list[str]:
    """The source of the named definitions and of those that they call, without type annotations."""
    module = ast.parse(inspect.getsource(definitions))
    needed = set(names)
    sources = []
    # A definition calls only earlier ones, so one pass from the end finds them all.
    for function in reversed(module.body):
        if isinstance(function, ast.FunctionDef) and function.name in needed:
            needed.update(part.id for part in ast.walk(function) if isinstance(part, ast.Name))
            function.returns = None
            for argument in function.args.args:
                argument.annotation = None
            sources.append(ast.unparse(function))
    return sources[::-1]
