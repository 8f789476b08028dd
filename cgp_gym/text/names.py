"""Names for a program's symbols that stay apart from each other, whatever users call their inputs."""

import keyword
from collections.abc import Iterable

from cgp_gym.explain.terms import input_symbol
from cgp_gym.program.player import Wiring
from cgp_gym.text.expression import STEP
from cgp_gym.text.formulas import Formulas


class Namer:
    """Hands out each name once. A repeat gets a number."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = set(taken)

    def __call__(self, wanted: str) -> str:
        name, count = wanted, 1
        while name in self._taken:
            count += 1
            name = f"{wanted}_{count}"
        self._taken.add(name)
        return name


def quoted(name: str) -> str:
    """A name as it is, or in quotes if it could be taken for part of a formula."""
    plain = name.isidentifier() and not keyword.iskeyword(name) and name not in (STEP, "previous")
    return name if plain else repr(name)


def labels(wiring: Wiring) -> tuple[list[str], list[str]]:
    """How all the inputs and all the outputs are shown to people."""
    namer = Namer()
    inputs = [quoted(namer(name)) for name in wiring.inputs.names]
    return inputs, [quoted(namer(name)) for name in wiring.actions.names]


def symbol_labels(wiring: Wiring, formulas: Formulas) -> dict[str, str]:
    inputs, outputs = labels(wiring)
    namer = Namer(inputs + outputs)
    return (
        {input_symbol(index): inputs[index] for index in formulas.inputs.values()}
        | dict(zip(formulas.outputs, outputs, strict=True))
        | {symbol: namer(name) for symbol, name in formulas.terms.items()}
    )
