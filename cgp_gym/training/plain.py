"""Plain data as JSON holds it. What JSON lacks is a table with one key, which starts with `$`."""

import math
from collections import deque
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

from cgp_gym.program.genome import MAX_ARITY, MAX_NODES, SILENT, Genome, Node, allowed, input_address
from cgp_gym.program.wiring import Wiring
from cgp_gym.search.strategy import Standing


class Codec:
    """Programs name their inputs and functions, so that they keep their meaning when more are added.

    Arrays are left as they are. `exact` also marks tuples, for data that no annotation describes. `classes`
    lists the types that were written and that only an annotation can bring back.
    """

    def __init__(self, wiring: Wiring | None = None, exact: bool = False) -> None:
        self._wiring, self._exact = wiring, exact
        self._names = wiring.senses.names if wiring else ()
        self._addresses = {name: input_address(index) for index, name in enumerate(self._names)}
        self.classes: list[str] = []

    def encode(self, value: Any) -> Any:
        if value is None or isinstance(value, bool | int | float | str | np.ndarray):
            return value
        if isinstance(value, np.generic):
            return value.item()
        if isinstance(value, Genome):
            return {"$program": self._encode_program(value)}
        if isinstance(value, Standing):
            return {"$standing": self.encode(list(value))}
        if type(value) not in (list, tuple, set, dict):
            self.classes.append(type(value).__qualname__)
        if is_dataclass(value):
            return {one.name: self.encode(getattr(value, one.name)) for one in fields(value) if one.init}
        if isinstance(value, dict):
            if all(isinstance(key, str) and not key.startswith("$") for key in value):
                return {key: self.encode(inner) for key, inner in value.items()}
            return {"$pairs": [[self.encode(key), self.encode(inner)] for key, inner in value.items()]}
        if isinstance(value, set | frozenset):
            return {"$set": sorted(map(self.encode, value), key=repr)}
        if isinstance(value, list | tuple | deque):
            items = [item if type(item) is float else self.encode(item) for item in value]
            return {"$tuple": items} if self._exact and isinstance(value, tuple) else items
        raise ValueError(f"{value!r:.60} is not plain data")

    def decode(self, value: Any) -> Any:
        match value:
            case {"$program": [nodes, outputs]}:
                return self._decode_program(nodes, outputs)
            case {"$standing": [genome, fitness, episodes]}:
                return Standing(self.decode(genome), float(fitness), int(episodes))
            case {"$pairs": pairs}:
                return dict(self.decode(pairs))
            case {"$set": items}:
                return set(self.decode(items))
            case {"$tuple": items}:
                return tuple(self.decode(items))
            case dict():
                return {key: self.decode(inner) for key, inner in value.items()}
            case list():
                return [item if type(item) is float else self.decode(item) for item in value]
        return value

    def _encode_program(self, genome: Genome) -> list[Any]:
        """A node is its function, what it reads and its constant. Nodes go by number, inputs by name."""
        assert self._wiring

        def named(addresses: tuple[int, ...]) -> list[int | str]:
            return [address if address >= 0 else self._names[input_address(address)] for address in addresses]

        nodes = []
        for function, arguments, constant in genome.nodes:
            arity = self._wiring.functions[function].arity
            nodes.append(
                [
                    function,
                    named(arguments[:arity] if arguments[arity:] == SILENT[arity:] else arguments),
                    constant,
                ]
            )
        return [nodes, named(genome.outputs)]

    def _decode_program(self, nodes: list[Any], outputs: list[Any]) -> Genome:
        """Compiled code trusts its indices, so a damaged program must be stopped here."""
        assert self._wiring

        def address(source: object) -> int:
            if type(source) is int and 0 <= source < len(nodes):
                return source
            _require(
                isinstance(source, str) and source in self._addresses,
                f"the connection {source!r} leads nowhere",
            )
            return self._addresses[str(source)]

        _require(len(nodes) <= MAX_NODES, "a program is too long")
        _require(len(outputs) == len(self._wiring.actions.names), "a program has the wrong number of outputs")
        built = []
        for name, reads, constant in nodes:
            _require(name in self._wiring.functions, f"there is no function {name!r}")
            function = self._wiring.functions[name]
            _require(function.arity <= len(reads) <= MAX_ARITY, f"a node of {name} lacks a connection")
            fits = math.isfinite(constant) and allowed(function.constant, constant) == constant
            _require(fits, f"a constant of {name} is out of range")
            a, b, c = (*map(address, reads), *SILENT)[:MAX_ARITY]
            built.append(Node(name, (a, b, c), float(constant)))
        return Genome(tuple(built), tuple(map(address, outputs)))


def _require(holds: bool, fault: str) -> None:
    if not holds:
        raise ValueError(fault)
