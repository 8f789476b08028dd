"""Random pieces of formula. Each function adds what nodes it needs to a draft, and returns an address."""

import math

from cgp_gym.program.genome import SILENT, input_address
from cgp_gym.search.draft import Draft

# An operand is an earlier node, or else mostly a bare input.
_REUSED_NODE, _PROCESSED_INPUT = 0.12, 0.15
# That a bare input gets a node on top, and that a node gets another.
_FIRST_NODE, _FURTHER_NODE = 0.7, 0.35
_FURTHER_TERMS = (0, 2, 3, 4, 6)
_TEST_ON_INPUT, _THRESHOLD_AS_SEEN = 0.75, 0.6
# A branch's other side, as upper ends of one draw: the opposite, towards the tested thing, away from it.
_OPPOSITE, _TOWARDS, _AWAY = 0.25, 0.4, 0.55
_BLIND_BUTTON, _TAPPED_BUTTON = 0.75, 0.6


def formula(draft: Draft) -> int:
    """A new formula of up to a few nodes for the current output."""
    if draft.chance(_blind_share(draft)):
        return _blind(draft)
    address = draft.genes.likely_input(draft.rng, draft.output)
    if draft.chance(draft.habits.linear):
        return _weighted_sum(draft, address)
    while draft.chance(_FIRST_NODE if address < 0 else _FURTHER_NODE):
        address = node_on(draft, address)
    return address


def node_on(draft: Draft, main: int, least_arity: int = 1) -> int:
    """A random node that reads `main`."""
    genes, rng = draft.genes, draft.rng
    function = genes.popular_function(rng, least_arity)
    if genes.arity(function) == 3:
        # The first argument decides between the old value and something else.
        test = genes.likely_test(rng) if draft.chance(_TEST_ON_INPUT) else operand(draft)
        options = [main, _alternative(draft, main, test)]
        rng.shuffle(options)
        arguments = [test, *options]
    else:
        arguments = [main, operand(draft) if genes.arity(function) == 2 else SILENT[1]]
    return draft.place(function, *arguments, constant=constant_for(draft, function, arguments[0]))


def operand(draft: Draft) -> int:
    draw, earlier = draft.rng.random(), draft.earlier
    if draw < draft.genes.recurrency / 5 and draft.order:
        return draft.rng.choice(draft.order)
    if draw < _REUSED_NODE and earlier:
        return draft.rng.choice(earlier)
    if draw > 1 - _blind_share(draft) * 0.7:
        return _blind(draft)
    address = draft.genes.likely_input(draft.rng, draft.output)
    return node_on(draft, address) if draft.chance(_PROCESSED_INPUT) else address


def constant_for(draft: Draft, function: str, argument: int) -> float:
    """A random constant. A threshold on an input is often a value that the input really took."""
    is_threshold = draft.genes.kind(function) in ("level", "width") and argument < 0
    if is_threshold and draft.rows is not None and draft.chance(_THRESHOLD_AS_SEEN):
        seen = float(draft.rng.choice(draft.rows[:, input_address(argument)]))
        if math.isfinite(seen):
            return draft.genes.tidy(function, seen)
    return draft.genes.constant(draft.rng, function)


def _weighted_sum(draft: Draft, first: int) -> int:
    genes, rng, total = draft.genes, draft.rng, first
    drawn = [genes.likely_input(rng, draft.output) for _ in range(rng.choice(_FURTHER_TERMS))]
    for address in dict.fromkeys(a for a in drawn if a != first):
        total = draft.place("blend", total, address, first, constant=genes.constant(rng, "blend"))
    sign = rng.choice((-1, 1))
    if draft.habits.gain:
        return draft.place("scale", total, constant=genes.tidy("scale", sign * 10 ** rng.random()))
    return total if sign > 0 else draft.place("negate", total)


def _alternative(draft: Draft, main: int, test: int) -> int:
    draw = draft.rng.random()
    if draw > _AWAY or "negate" not in draft.genes.functions:
        return operand(draft)
    if draw < _OPPOSITE or test >= 0:
        return draft.place("negate", main)
    reaction = draft.genes.input_of_thing(draft.rng, test, draft.output)
    return reaction if draw < _TOWARDS else draft.place("negate", reaction)


def _blind_share(draft: Draft) -> float:
    return _BLIND_BUTTON if draft.genes.is_button(draft.output) else draft.habits.blind


def _blind(draft: Draft) -> int:
    """A constant or a rhythm. Most games want their button tapped as fast as it goes, or else held."""
    genes, rng = draft.genes, draft.rng
    if genes.is_button(draft.output) and draft.chance(_TAPPED_BUTTON):
        function = rng.choice(("wave", "wave", "constant"))
        if function in genes.functions:
            return draft.place(function, constant=1.0)
    function = genes.popular_function(rng, most_arity=0)
    return draft.place(function, constant=genes.constant(rng, function))
