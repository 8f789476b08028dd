"""Changes to a program that the recorded steps suggest. Each move gives a few, the most promising first."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from random import Random

import numpy as np

from cgp_gym.imitation.columns import Column, ColumnFunction
from cgp_gym.imitation.fitting import Fit, best_split
from cgp_gym.imitation.surgery import Site, Term, downstream, effect_at, sites, spliced
from cgp_gym.program.genome import Genome, input_address
from cgp_gym.search.space import ProgramSpace

Move = Callable[[Fit, Random], Iterable[Fit]]

_MOST_INPUTS = 96
_SITES, _TERMS, _TRIES = 7, 16, 12
# These have the most pairs of arguments to choose from, and the least else to tune.
_MORE_TERMS = {"multiply": 5}
_LONGEST_PERIOD = 16
# A function of signals must gain this much more than a signal itself, which takes one node less.
_TERM_COST = 1.5


def add_term(fit: Fit, rng: Random) -> Iterator[Fit]:
    """Adds to a link a multiple of whatever the error follows most, once all constants are refitted."""
    signals = _signals(fit, rng)
    terms, values = _terms(fit, rng, signals)
    squares, inverse = values**2, fit.inverse(1e-3).astype(np.float32)
    curves, pull = fit.jacobian[:, :-1], inverse @ fit.jacobian[:, -1].sum(axis=1)
    costs = np.array([_cost(fit, term) for term in terms])
    found = []
    for site in _some_sites(fit, rng, _SITES):
        effect, barred = effect_at(fit, site), downstream(fit, site)
        overlap = values @ np.einsum("prn,rn->pn", curves, effect[:-1]).T
        slope = values @ effect[-1] - overlap @ pull
        curvature = 1.002 * squares @ (effect[:-1] ** 2).sum(axis=0) - (overlap @ inverse * overlap).sum(1)
        weights = -slope / (np.abs(curvature) + 1e-3)
        gains = np.nan_to_num(-slope * weights / costs, posinf=0)
        usable = (k for k in np.argsort(-gains, kind="stable") if barred.isdisjoint(_addresses(terms[k])))
        for k, _ in zip(usable, range(2), strict=False):
            found.append((gains[k] * rng.uniform(0.7, 1), site, terms[k], float(weights[k])))
    for gain, site, term, weight in sorted(found, key=lambda one: -one[0]):
        if gain > 0:
            changes = [_added(fit, site.address, term, share * weight) for share in (1, 0.1)]
            yield from _ranked(fit, (spliced(fit, site, change) for change in changes))[:1]


def branch(fit: Fit, rng: Random) -> Iterator[Fit]:
    """Gives a link another value in the situations, told by one threshold, where that does better."""
    gates = [one for one in fit.problem.functions.values() if one.is_gate and one.arity == 3]
    for site in _some_sites(fit, rng, 3) if gates else ():
        signals, value = _signals(fit, rng, downstream(fit, site)), fit.column(site.address)
        reach = float(value.std()) + float(np.exp(-fit.sharpness).max(initial=0.3))
        others: list[int | Term] = [Term("scale", (site.address,), -1.0), rng.choice(signals)]
        others += [Term("constant", (), float(value.mean()) + k * reach) for k in (-3, -1, 0, 1, 3)]
        for signal in rng.choices(signals, k=2):
            weight = reach / (float(fit.column(signal).std()) or 1)
            others += [Term("scale", (signal,), sign * weight) for sign in (-1, 1)]
        tried = [(other, one) for other in others for one in _ranked(fit, [spliced(fit, site, other)])]
        if not tried:
            continue
        tests = [(rng.choice(gates), signal) for signal in rng.choices(signals, k=_TRIES)]
        keys = np.array([_tested(gate, fit.column(signal)) for gate, signal in tests])
        split = best_split(keys, np.array([fit.losses - one.losses for _, one in tried]), either_side=True)
        (gate, signal), sides = tests[split.key], (tried[split.saving][0], site.address)
        changes = [Term(gate.name, (signal, *order), split.threshold) for order in (sides, sides[::-1])]
        yield from _ranked(fit, (spliced(fit, site, change) for change in changes))[:1]


def wrap(fit: Fit, rng: Random) -> list[Fit]:
    """Passes a link through a function, as to limit it or to multiply it."""
    functions = [one for one in fit.problem.functions.values() if one.arity and not one.is_linear]
    genomes = []
    for site in rng.choices(sites(fit), k=2 * _TRIES) if functions else ():
        function, value = rng.choice(functions), fit.column(site.address)
        others: list[int | Term] = [*rng.choices(_signals(fit, rng, downstream(fit, site)), k=2)]
        if rng.random() < 0.5:
            others[0] = Term("constant", (), float(rng.choice(value)))
        change = Term(function.name, (site.address, *others), _constant(function, value, rng))
        genomes.append(spliced(fit, site, change))
    # A change that does nothing would otherwise come first.
    return [one for one in _ranked(fit, genomes) if abs(one.loss - fit.loss) > 1e-3 * fit.loss]


def cut(fit: Fit, rng: Random) -> list[Fit]:
    """Replaces a node by something simpler that comes near it: a part of it, a number, or a scaled signal."""
    nodes, genomes = [site for site in sites(fit) if site.address >= 0], []
    for site in rng.sample(nodes, min(len(nodes), _SITES)):
        value, signals = fit.column(site.address), _signals(fit, rng, downstream(fit, site) | {site.address})
        stakes = (effect_at(fit, site)[:-1] ** 2).sum(axis=0) + 1e-9
        columns = np.array(list(map(fit.column, signals)))
        shared, own = columns @ (stakes * value), columns**2 @ stakes + 1e-9
        best = int(np.nan_to_num(shared**2 / own).argmax())
        changes: list[int | Term] = [
            *fit.genome.nodes[site.address].arguments[: fit.functions[site.address].arity],
            Term("constant", (), float(stakes @ value / stakes.sum())),
            Term("scale", (signals[best],), float(shared[best] / own[best])),
            signals[best],
        ]
        genomes += [spliced(fit, site, change) for change in changes]
    return _ranked(fit, (genome for genome in genomes if genome and len(genome.nodes) < fit.size))


def edit(fit: Fit, rng: Random) -> list[Fit]:
    """The edits of ordinary learning, which suit any set of functions and know what is on a screen."""
    space, rows = ProgramSpace(fit.problem.wiring), fit.problem.sample.inputs.T
    genomes = (space.compact(space.edited(fit.genome, rng, rows)) for _ in range(2 * _TRIES))
    return _ranked(fit, genomes)


MOVES: dict[Move, float] = {add_term: 6, cut: 5, branch: 1, wrap: 0.7, edit: 0.4}


def _ranked(fit: Fit, genomes: Iterable[Genome | None]) -> list[Fit]:
    problem = fit.problem
    fits = (
        Fit(problem, one, fit.sharpness) for one in dict.fromkeys(genomes) if one and problem.can_fit(one)
    )
    return sorted((one for one in fits if np.isfinite(one.loss)), key=lambda one: one.loss)


def _some_sites(fit: Fit, rng: Random, count: int) -> list[Site]:
    """About half of them are outputs."""
    every, outputs = sites(fit), len(fit.genome.outputs)
    first = rng.sample(every[:outputs], min(outputs, (count + 1) // 2))
    rest = [site for site in every if site not in first]
    chosen = first + rng.sample(rest, min(len(rest), count - len(first)))
    return rng.sample(chosen, len(chosen))


def _signals(fit: Fit, rng: Random, barred: Iterable[int] = ()) -> list[int]:
    """The addresses of the nodes, and of the inputs that vary or a sample of those."""
    weights = fit.problem.input_weights
    inputs = np.flatnonzero(weights).tolist() or [0]
    if len(inputs) > _MOST_INPUTS:
        inputs = sorted(set(rng.choices(inputs, weights[inputs].tolist(), k=_MOST_INPUTS)))
    return [*map(input_address, inputs), *sorted(set(range(fit.size)).difference(barred))]


def _terms(fit: Fit, rng: Random, signals: Sequence[int]) -> tuple[list[int | Term | None], Column]:
    """Things to add, with a row of values each: None for a constant, the signals, and functions of them."""
    sample, inputs = fit.problem.sample, [address for address in signals if address < 0]
    terms: list[int | Term | None] = [None, *signals]
    values = [np.ones_like(sample.steps)[None], np.array(list(map(fit.column, signals)))]
    rows = {address: row for row, address in enumerate(signals)}
    for function in fit.problem.functions.values():
        if function.is_linear:
            continue
        drawn = []
        for _ in range(2 if function.is_slow else _TERMS * _MORE_TERMS.get(function.name, 1)):
            pools = [inputs if function.reads_last or rng.random() < 0.5 else signals for _ in range(3)]
            reads = tuple(rng.choice(pool) for pool in pools[: function.arity])
            drawn.append(Term(function.name, reads, _constant(function, fit.column((*reads, -1)[0]), rng)))
        drawn = list(dict.fromkeys(drawn))
        addresses = [[_addresses(term)[k] for term in drawn] for k in range(function.arity)]
        connected: list[Column] = [values[1][[rows[address] for address in own]] for own in addresses]
        a, b, c = [*connected, 0.0, 0.0, 0.0][:3]
        last = sample.before[list(map(input_address, addresses[0]))] if function.reads_last else 0.0
        if function.is_gate and function.arity == 3:
            b, c = (b, 0.0) if rng.random() < 0.5 else (0.0, c)
            drawn = [_gated(term, 2 if np.ndim(b) else 1) for term in drawn]
        constants = np.array([[term.constant] for term in drawn], np.float32)
        found = function((a, b, c, constants, 0.0, last, sample.steps))
        values.append(np.broadcast_to(found, (len(drawn), len(sample.steps))))
        terms += drawn
    return terms, np.vstack(values)


_NOTHING = Term("constant")


def _gated(term: Term, idle: int) -> Term:
    return term._replace(arguments=tuple(_NOTHING if k == idle else a for k, a in enumerate(term.arguments)))


def _cost(fit: Fit, term: int | Term | None) -> float:
    if not isinstance(term, Term):
        return 1.0
    return _TERM_COST * (1 + fit.problem.functions[term.function].has_memory)


def _added(fit: Fit, address: int, term: int | Term | None, weight: float) -> Term:
    if term is None:
        return Term("shift", (address,), -weight)
    if isinstance(term, Term) and _NOTHING in term.arguments:
        tested, *sides = term.arguments
        branches = (address if side == _NOTHING else Term("blend", (address, side), weight) for side in sides)
        return term._replace(arguments=(tested, *branches))
    return Term("blend", (address, term), weight)


def _addresses(term: int | Term | None) -> list[int]:
    if isinstance(term, Term):
        return [address for inner in term.arguments for address in _addresses(inner)]
    return [] if term is None else [term]


def _tested(function: ColumnFunction, values: Column) -> Column:
    return np.abs(values) if function.constant == "width" else values


def _constant(function: ColumnFunction, first: Column, rng: Random) -> float:
    """A threshold is a value that was seen, or the 0 that so often means something."""
    if function.constant in ("level", "width"):
        is_zero = function.constant == "level" and rng.random() < 0.25
        return 0.0 if is_zero else float(_tested(function, rng.choice(first)))
    if function.constant in ("period", "time"):
        return float(round(_LONGEST_PERIOD ** rng.random()))
    return 0.0 if function.constant == "none" else rng.random()
