"""A scalar program's formulas as the lines of an exported Python module."""

from collections.abc import Mapping, Sequence

from cgp_gym.perception.senses import Senses
from cgp_gym.program.functions import Function, protected
from cgp_gym.text.expression import STEP, written
from cgp_gym.text.formulas import Formulas, input_symbol
from cgp_gym.text.module import Module, listed
from cgp_gym.text.plain import rhythm
from cgp_gym.text.primitives import PRIMITIVES
from cgp_gym.text.quoting import UnquotableError


def export_formulas(
    module: Module, senses: Senses, formulas: Formulas, outputs: Sequence[str], table: Mapping[str, Function]
) -> str:
    """Returns an expression that lists the outputs."""
    names = {name: module.carry(PRIMITIVES[name]) for name in formulas.calls if name in PRIMITIVES}
    names |= {input_symbol(i): name for i, name in senses.export(module, formulas.inputs.values()).items()}
    for name in formulas.calls:
        if name in table and callable(table[name].definition):
            names[name] = _own_function(module, table[name])
    names |= {symbol: module.name(name) for symbol, name in zip(formulas.outputs, outputs, strict=True)}
    names |= {symbol: module.name(name) for symbol, name in formulas.terms.items()}
    names[STEP] = "self.step"

    module.act += [""] * bool(module.act)
    for targets, value in formulas.equations:
        line = " = ".join([*(names[t] for t in targets), written(value, names, repr, "self.previous_{}")])
        module.act.append(f"{line}  # {words}" if (words := rhythm(value)) else line)
    module.act.append("")
    for name in (names[symbol] for symbol in formulas.remembered):
        module.reset.append(f"self.previous_{name} = 0.0")
        module.act.append(f"self.previous_{name} = {name}")
    if formulas.counts_steps:
        module.reset.append("self.step = 0")
        module.act.append("self.step += 1")
    return listed(names[output] for output in formulas.outputs)


def _own_function(module: Module, function: Function) -> str:
    """Carries the user's source if it stands alone, and otherwise has `Policy` take the function."""
    assert callable(function.definition)
    guard = module.carry(protected)
    try:
        source = module.carry(function.definition)
    except UnquotableError:
        source = module.name(function.name)
        module.parameters[source] = f"the function {source}"
    attribute = f"self.{module.name(f'call_{function.name}')}"
    module.init.append(f"{attribute} = {guard}({source})")
    return attribute
