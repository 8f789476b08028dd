"""A program as the lines of an exported module, which carries its functions' own definitions."""

from cgp_gym.paper.mixed.definitions import settle
from cgp_gym.paper.mixed.functions import FUNCTIONS, connections
from cgp_gym.perception.senses import Senses
from cgp_gym.program.genome import Genome, input_address, inputs_read
from cgp_gym.text.module import Module


def export_program(module: Module, senses: Senses, genome: Genome, shape: tuple[int, int]) -> str:
    """Returns an expression that lists the outputs."""
    module.carry(settle)
    calls = [module.carry(FUNCTIONS[node.function].definition) for node in genome.nodes]
    planes = senses.export(module, inputs_read(genome, FUNCTIONS))
    names = {input_address(i): name for i, name in planes.items()} | {i: f"n{i}" for i in range(len(calls))}
    remembered: set[int] = set()
    module.act += ['with np.errstate(all="ignore"):'] * bool(calls)
    for index, (node, call) in enumerate(zip(genome.nodes, calls, strict=True)):
        operands = {"p": repr(float(node.parameter)), "limit": f"limit={shape[0] * shape[1]}"}
        for operand, address in connections(node).items():
            operands[operand] = "self." * (address >= index) + names[address]
            remembered.update([address] * (address >= index))
        arguments = ", ".join(operands[operand] for operand in FUNCTIONS[node.function].operands)
        module.act.append(f"    n{index} = settle({operands['p']} * {call}({arguments}))")
    module.reset += [f"self.n{address} = np.float64(0)" for address in sorted(remembered)]
    module.act += [f"self.n{address} = n{address}" for address in sorted(remembered)]
    return f"[float(value.mean()) for value in [{', '.join(names[address] for address in genome.outputs)}]]"
