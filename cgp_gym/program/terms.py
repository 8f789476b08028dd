"""A genome as formulas over its inputs."""

from cgp_gym.perception.senses import Senses
from cgp_gym.program.genome import Genome, input_address
from cgp_gym.program.kind import ProgramKind
from cgp_gym.text.expression import Expression, op, past_symbols, substitute
from cgp_gym.text.formulas import Formulas, Terms, formulas_of, input_symbol, output_symbol


def symbol(address: int) -> str:
    return f"node {address}" if address >= 0 else input_symbol(input_address(address))


def program_terms(kind: ProgramKind, genome: Genome) -> Terms:
    """Each node and each output as an expression over the inputs and the nodes."""
    terms: Terms = {}
    for index, node in enumerate(genome.nodes):
        formula, connections = kind.node_formula(node)
        operands: dict[str, Expression] = {"self": symbol(index)}
        for letter, address in connections.items():
            operands[letter] = op("previous", symbol(address)) if address >= index else symbol(address)
            if address >= index and letter in past_symbols(formula):
                # Only a named value has a past, and this one is itself from the previous step.
                terms[f"delay {index}"], operands[letter] = operands[letter], f"delay {index}"
        terms[symbol(index)] = substitute(formula, operands)
    outputs = {output_symbol(index): symbol(address) for index, address in enumerate(genome.outputs)}
    return kind.simplified(genome, terms) | outputs


def program_formulas(kind: ProgramKind, senses: Senses, genome: Genome) -> Formulas:
    """A few equations that give the genome's outputs to the bit."""
    return formulas_of(program_terms(kind, genome), senses.names, len(genome.outputs))
