"""Splicing new nodes into a program that has no connections to its past."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from cgp_gym.imitation.columns import Column, ColumnFunction
from cgp_gym.imitation.fitting import Fit
from cgp_gym.program.genome import SILENT, Genome, Node

# A node and one of its connections, or None and an output.
Link = tuple[int | None, int]


class Site(NamedTuple):
    """Some of the links that read one address."""

    address: int
    links: tuple[Link, ...]


class Term(NamedTuple):
    """Nodes yet to be built. Its arguments are addresses or further terms."""

    function: str
    arguments: tuple["int | Term", ...] = ()
    constant: float = 0.0


def sites(fit: Fit) -> list[Site]:
    """Every link by itself, the outputs' first, and then all the links of each node that has several."""
    links: dict[Link, int] = {(None, index): address for index, address in enumerate(fit.genome.outputs)}
    for place, (node, function) in enumerate(zip(fit.genome.nodes, fit.functions, strict=True)):
        for index in range(function.reads_last, function.arity):
            links[place, index] = node.arguments[index]
    readers = defaultdict(list)
    for link, address in links.items():
        readers[address].append(link)
    shared = [Site(address, tuple(own)) for address, own in readers.items() if address >= 0 and len(own) > 1]
    return [Site(address, (link,)) for link, address in links.items()] + shared


def effect_at(fit: Fit, site: Site) -> Column:
    """Of raising by 1 what the site's links read."""
    if len(site.links) > 1:
        return fit.effects[site.address]
    [(place, index)] = site.links
    if place is None:
        return fit.local.of_outputs([index])
    return fit.effects[place] * fit.functions[place].slope(fit.operands(place), index)


def downstream(fit: Fit, site: Site) -> set[int]:
    """The nodes that depend on the site, and so cannot feed it."""
    found = {place for place, _ in site.links if place is not None}
    for place, node in enumerate(fit.genome.nodes):
        if found.intersection(node.arguments):
            found.add(place)
    return found


def spliced(fit: Fit, site: Site, new: int | Term) -> Genome | None:
    """The compact genome whose site reads the new term, or None if the allowed functions cannot give it."""
    functions = fit.problem.functions
    nodes: dict[Node, int] = {}
    built: dict[int | Term, int] = {}

    def read(link: Link, address: int) -> int:
        return build(new if link in site.links else address)

    def build(source: int | Term) -> int:
        if isinstance(source, int) and source < 0:
            return source
        if source not in built:
            if isinstance(source, int):
                name, reads, constant = fit.genome.nodes[source]
                arguments = [read((source, k), reads[k]) for k in range(functions[name].arity)]
            else:
                name, inner, constant = _within(functions, source)
                arguments = list(map(build, inner[: functions[name].arity]))
            a, b, c = (*arguments, *SILENT)[:3]
            built[source] = nodes.setdefault(Node(name, (a, b, c), constant), len(nodes))
        return built[source]

    try:
        outputs = tuple(read((None, index), address) for index, address in enumerate(fit.genome.outputs))
    except KeyError:
        return None
    return Genome(tuple(nodes), outputs)


def _within(functions: Mapping[str, ColumnFunction], term: Term) -> Term:
    """The term, or as near as other functions come where the user has left its own out."""
    name, arguments, constant = term
    if name in functions:
        return term
    number = Term("constant", (), constant)
    match name, arguments:
        case "blend", (a, b) if "scale" not in functions and not {"multiply", "constant"} <= functions.keys():
            return Term("add" if constant > 0 else "subtract", (a, b))
        case "blend", (a, b) if "add" in functions:
            return Term("add", (a, Term("scale", (b,), constant)))
        case "blend", (a, b):
            return Term("subtract", (a, Term("scale", (b,), -constant)))
        case "scale", (a,) if "multiply" in functions or constant > 0:
            return Term("multiply", (number, a))
        case "scale", (a,):
            return Term("negate", (a,))
        case "shift", (a,) if "subtract" in functions:
            return Term("subtract", (a, number))
        case "shift", (a,):
            return _within(functions, Term("blend", (a, Term("constant", (), 1.0)), -constant))
    return term
