"""The exported module as a whole: inputs, formulas, memory and decoding."""

from cgp_gym.explain.export.actions import write_decoding
from cgp_gym.explain.export.draft import Draft, listed, member_source
from cgp_gym.explain.export.things import define_thing, write_frame, write_things
from cgp_gym.explain.legend import rhythm
from cgp_gym.explain.sources import parts_read
from cgp_gym.explain.terms import input_symbol
from cgp_gym.paper import mixed
from cgp_gym.perception.planes import Planes
from cgp_gym.perception.things import Things
from cgp_gym.perception.vector import Categories, Numbers
from cgp_gym.program.genome import Genome, compact
from cgp_gym.program.player import Wiring
from cgp_gym.text.expression import STEP, Expression, op, written
from cgp_gym.text.formulas import formulas_of
from cgp_gym.text.tidy import tidy

_DOCSTRING = "A policy evolved by cgp_gym."
_FEATURES_NOTE = " Give Policy the feature function that it was trained with."


def python_source(wiring: Wiring, genome: Genome) -> str:
    """A module that defines `Policy`, with `reset()` and `act(observation)`."""
    draft, genome = Draft(), compact(genome, wiring.functions)
    if isinstance(wiring.inputs, Planes):
        custom = False
        _write_mixed(draft, wiring.inputs, genome)
    else:
        custom = wiring.inputs.custom
        _write_scalar(draft, wiring, genome, custom)
    write_decoding(draft, wiring.actions)
    return draft.source(_DOCSTRING + _FEATURES_NOTE * custom, "self, features" if custom else "self")


def _write_mixed(draft: Draft, planes: Planes, genome: Genome) -> None:
    draft.define(mixed.numpy_source(genome, planes.shape))
    draft.reset.append("self.program = Program()")
    frame = write_frame(draft, planes.screen, "observation")
    draft.act.append(f"return decide(self.program.outputs({frame}).tolist())")


def _write_scalar(draft: Draft, wiring: Wiring, genome: Genome, custom: bool) -> None:
    formulas = formulas_of(wiring, genome)
    if custom:
        draft.init.append("self.features = features")
    if custom and formulas.inputs:
        draft.imports.append("collections.abc")
        draft.act += [
            "observation = self.features(observation)",
            "if isinstance(observation, collections.abc.Mapping):",
            "    named = {str(key): value for key, value in observation.items()}",
            f"    observation = [named[key] for key in {wiring.inputs.names!r}]",
        ]
    names = _write_inputs(draft, wiring, list(formulas.inputs.values()))
    define_thing(draft)
    names |= {s: draft.name(name) for s, name in zip(formulas.outputs, wiring.actions.names, strict=True)}
    names |= {symbol: draft.name(name) for symbol, name in formulas.terms.items()}
    names[STEP] = "self.step"

    draft.act += [""] * bool(draft.act)
    for targets, value in formulas.equations:
        line = " = ".join([*(names[t] for t in targets), written(value, names, repr, "self.previous_{}")])
        draft.act.append(f"{line}  # {words}" if (words := rhythm(value)) else line)
    draft.act.append("")
    for name in (names[symbol] for symbol in formulas.remembered):
        draft.reset.append(f"self.previous_{name} = 0.0")
        draft.act.append(f"self.previous_{name} = {name}")
    if formulas.counts_steps:
        draft.reset.append("self.step = 0")
        draft.act.append("self.step += 1")
    draft.act.append(f"return decide({listed(names[output] for output in formulas.outputs)})")


def _write_inputs(draft: Draft, wiring: Wiring, read: list[int]) -> dict[str, str]:
    """Writes a variable for each input that is read, and returns their names by symbol."""
    names = {}
    for part, own in parts_read(wiring, read):
        if isinstance(part, Things):
            sources = write_things(draft, part, list(own.values()))
        else:
            values = draft.name("values")
            draft.act.append(f"{values} = np.asarray({member_source(part.path)}, float).ravel().tolist()")
            sources = [_number_source(part, values, index) for index in own.values()]
        for index, source in zip(own, sources, strict=True):
            given = wiring.inputs.names[index]
            name = names[input_symbol(index)] = draft.name(given)
            draft.act.append(f"{name} = {source}" + (f"  # {given!a}" if name != given else ""))
    return names


def _number_source(part: Numbers | Categories, values: str, index: int) -> str:
    if isinstance(part, Categories):
        cases = [(i, part.starts[i] + k) for i, size in enumerate(part.sizes) for k in range(size)]
        return "float({}[{}] == {})".format(values, *cases[index])
    value: Expression = tidy(op("-", f"{values}[{index}]", float(part.centre[index])))
    return written(value if part.scale[index] == 1 else op("/", value, float(part.scale[index])), {}, repr)
