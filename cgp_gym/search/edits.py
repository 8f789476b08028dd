"""Racing's variation: a first sketch, and a table of named edits that each make one meaningful change."""

from collections.abc import Callable
from typing import NamedTuple

from cgp_gym.program.genome import Genome, Node, reachable
from cgp_gym.search import rules
from cgp_gym.search.draft import Draft
from cgp_gym.search.genes import Genes
from cgp_gym.search.pieces import constant_for, formula, node_on, operand

_REACTING_SKETCH, _MOST_BRANCHING = 0.3, 0.8
_REDRAWN, _RELATED, _SMOOTH_TURN, _WHOLE_GRAFT = 0.2, 0.5, 0.2, 0.6
_FLEES, _ALWAYS = 0.5, 0.25
# Fleeing is most urgent at an offset near 0, which a plain negation would leave in the dead zone.
_FLEEING_GAIN = -8.0
# The ranges of an added constant's size, and of a faint term's weight.
_BIAS, _FAINT = (0.01, 0.4), (0.02, 0.5)


def sketch(draft: Draft, branching: float) -> None:
    """Gives a few outputs a small formula each, and the rest one shared constant."""
    genes, habits, rng = draft.genes, draft.habits, draft.rng
    count = rng.choice(habits.driven) if len(habits.driven) > 1 else habits.driven[0]
    driven = rng.sample(range(genes.outputs), min(genes.outputs, count))
    if draft.chance(habits.last_only):
        driven = [genes.outputs - 1]
    idle = draft.place("constant") if "constant" in genes.functions else None
    draft.outputs = [0] * genes.outputs
    for draft.output in range(genes.outputs):
        draft.outputs[draft.output] = formula(draft) if draft.output in driven or idle is None else idle
    if genes.can_react and draft.chance(_REACTING_SKETCH):
        react(draft)
    elif rng.random() < min(_MOST_BRANCHING, habits.branching * branching):
        branch(draft)


def nudge(draft: Draft) -> None:
    """Moves one constant a little, or draws it anew."""
    genes, rng = draft.genes, draft.rng
    tunable = [a for a in draft.order if genes.kind(draft.nodes[a].function) != "none"]
    if not tunable:
        return insert(draft)
    function, arguments, old = draft.nodes[address := rng.choice(tunable)]
    new = genes.constant(rng, function) if draft.chance(_REDRAWN) else genes.nudged(rng, function, old)
    draft.nodes[address] = Node(function, arguments, new)


def insert(draft: Draft) -> None:
    """Puts a new node into a connection, so that the old value still has a say."""
    genes, rng = draft.genes, draft.rng
    source = draft.source(link := draft.pick_link())
    if draft.chance(draft.habits.bias):
        new = draft.place("shift", source, constant=genes.signed(rng, "shift", *_BIAS))
    elif "blend" in genes.functions and draft.chance(draft.habits.faint_term):
        # A faint second term refines a formula that works, where a strong one would replace it.
        weight = genes.signed(rng, "blend", *_FAINT)
        new = draft.place("blend", source, operand(draft), constant=weight)
    else:
        new = node_on(draft, source)
    draft.connect(link, new)


def rewire(draft: Draft) -> None:
    """Makes a connection read something else."""
    source = draft.source(link := draft.pick_link())
    related = source < 0 and draft.chance(_RELATED)
    draft.connect(link, draft.genes.related_input(draft.rng, source) if related else operand(draft))


def replace_function(draft: Draft) -> None:
    genes = draft.genes
    source = draft.source(link := draft.pick_link())
    if source < 0:
        return draft.connect(link, node_on(draft, source))
    old, draft.before = draft.nodes[source], source
    function = genes.popular_function(draft.rng)
    a, b, c, *_ = (*old.arguments[: genes.arity(old.function)], *(operand(draft) for _ in range(3)))
    alike = genes.kind(function) == genes.kind(old.function)
    draft.nodes[source] = Node(
        function, (a, b, c), old.parameter if alike else genes.constant(draft.rng, function)
    )


def regrow(draft: Draft) -> None:
    """Gives an output a new formula."""
    output = draft.pick_output()
    draft.outputs[output] = formula(draft)


def bypass(draft: Draft) -> None:
    """Skips a node: what read it reads one of its arguments."""
    source = draft.source(link := draft.pick_link())
    if source >= 0 and (arity := draft.genes.arity(draft.nodes[source].function)):
        draft.connect(link, draft.rng.choice(draft.nodes[source].arguments[:arity]))


def branch(draft: Draft) -> None:
    """Keeps an output's formula for some situations, and gives it another for the rest."""
    main = draft.outputs[output := draft.pick_output()]
    draw = draft.rng.random() if draft.habits.turning else 1.0
    if draw >= draft.habits.turning:
        draft.outputs[output] = node_on(draft, main, least_arity=3)
        return
    test = draft.genes.likely_test(draft.rng)
    if draw < _SMOOTH_TURN:
        draft.outputs[output] = draft.place("multiply", main, test)
    else:
        draft.outputs[output] = draft.place(
            "switch", test, *draft.rng.sample([main, draft.place("negate", main)], 2)
        )


def react(draft: Draft) -> None:
    """Heads for one thing or away from it along every axis: always, or only while it is close."""
    distance, offsets = draft.genes.encounter(draft.rng)
    flees, always = draft.chance(_FLEES), draft.chance(_ALWAYS)
    width, draft.before = constant_for(draft, "guard", distance), None
    for output, offset in offsets.items():
        move = draft.place("scale", offset, constant=_FLEEING_GAIN) if flees else offset
        draft.outputs[output] = (
            move if always else draft.place("guard", distance, move, draft.outputs[output], constant=width)
        )


def graft(draft: Draft, donor: Genome, whole: bool = False) -> None:
    """Subgraph crossover: a connection now reads a copy of part of the donor, or of a `whole` output."""
    link, table = draft.pick_link(), draft.genes.table
    if whole or draft.chance(_WHOLE_GRAFT):
        link, draft.before, root = None, None, donor.outputs[draft.output]
    else:
        root = draft.rng.choice(sorted(reachable(donor, donor.outputs, table)))
    draft.connect(link, draft.copy(donor, root))


class Edit(NamedTuple):
    """An edit is drawn in proportion to its weight, in the runs that it suits."""

    apply: Callable[[Draft], None]
    weight: float
    suits: Callable[[Genes], bool] = lambda genes: True


EDITS = {
    "nudge": Edit(nudge, 24),
    "insert": Edit(insert, 22),
    "rewire": Edit(rewire, 14),
    "replace_function": Edit(replace_function, 5),
    "regrow": Edit(regrow, 10),
    "bypass": Edit(bypass, 5),
    "branch": Edit(branch, 20),
    "react": Edit(react, 14, lambda genes: genes.can_react),
}


def _sees(genes: Genes) -> bool:
    return bool(genes.controls.pointers)


# The edits that keep a program in the shape of a rule.
REVISIONS = {
    "move": Edit(rules.move, 22, lambda genes: bool(genes.controls.sticks)),
    "head": Edit(rules.head, 8, _sees),
    "mirror": Edit(rules.mirror, 6, lambda genes: _sees(genes) and len(genes.controls.sticks) == 2),
    "trigger": Edit(rules.trigger, 10, lambda genes: genes.controls.button is not None),
    "add_reflex": Edit(rules.add_reflex, 13, _sees),
    "swap_reflex": Edit(rules.swap_reflex, 6, _sees),
    "drop_reflex": Edit(rules.drop_reflex, 6, _sees),
    "line_up": Edit(rules.line_up, 6, lambda genes: _sees(genes) and bool(genes.controls.sticks)),
    "refine": Edit(rules.refine, 14, _sees),
    "retune": Edit(rules.retune, 10),
    "bypass": Edit(bypass, 3),
}
