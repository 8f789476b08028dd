"""Rules: programs for a joystick in the shape that a person would write, and edits that keep that shape.

Each stick has a move, such as following a thing or swinging to and fro. Reflexes take over from the move
while something is close. The button has a trigger.
"""

from collections.abc import Callable

from cgp_gym.program.actions.joystick import DEAD_ZONE
from cgp_gym.search.controls import Pointer
from cgp_gym.search.draft import Draft, Link

FUNCTIONS = {
    *("add", "blend", "constant", "guard", "lead", "min", "multiply", "near"),
    *("negate", "pulse", "scale", "shift", "switch", "wave"),
}
_REFLEXES, _OFFSETS = ("guard", "switch"), ("d", "aim_")
# Fleeing is most urgent at an offset near 0, which a plain negation would leave in the dead zone.
_FLEEING_GAIN = -8.0
# Factors on a pointer's weight, when it is drawn for a move and for a reflex.
_AS_MOVE = {"d": 1.0, "aim_": 1.2, "route_": 2.0, "safe_route_": 2.0, "escape_": 0.3}
# Half of a route leads nowhere.
_AS_ONE_MOVE = _AS_MOVE | {"route_": 0.1, "safe_route_": 0.1}
_AS_REFLEX = {"d": 1.0, "aim_": 0.3, "route_": 1.5, "safe_route_": 1.5, "escape_": 10.0}
_HEADING, _REFLEX, _REFINED, _AWAY = 0.35, 0.55, 0.15, 0.12
# The chance that a move leaves offsets of under half a stride alone, which it could only overshoot.
_STEADY = 0.85


def new_rule(draft: Draft) -> None:
    draft.outputs = [-1] * draft.genes.outputs
    if draft.genes.controls.pointers and draft.chance(_HEADING):
        head(draft)
    else:
        for output in draft.genes.controls.sticks:
            _move(draft, output)
    if draft.genes.controls.button is not None:
        trigger(draft)
    if draft.genes.controls.pointers and draft.chance(_REFINED):
        refine(draft)
    if draft.genes.controls.pointers and draft.chance(_REFLEX):
        add_reflex(draft)


def move(draft: Draft) -> None:
    """Gives one stick a new move, and keeps its reflexes."""
    _move(draft, draft.rng.choice(draft.genes.controls.sticks))


def head(draft: Draft) -> None:
    """Makes all sticks head for one thing, or away from it."""
    pointer, away = _pointer(draft, _AS_MOVE), draft.chance(_AWAY)
    for output in draft.genes.controls.sticks:
        link = _move_link(draft, output)
        draft.connect(link, _along(draft, pointer, output, away))


def mirror(draft: Draft) -> None:
    """Makes one stick do along its axis what the other does along its own."""
    controls, genome, draft.before = draft.genes.controls, draft.finished(), None
    model, output = draft.rng.sample(controls.sticks, 2)
    draft.outputs[output] = draft.copy(genome, genome.outputs[model], controls.mirrored)


def trigger(draft: Draft) -> None:
    """Gives the button a new rhythm, or presses it only when a thing is close or in line."""
    controls, rng, draft.before = draft.genes.controls, draft.rng, None

    def aimed() -> int:
        pointer = _pointer(draft, _AS_MOVE)
        test = rng.choice([pointer.alarm, pointer.alarm, *pointer.parts.values()])
        return _while_near(draft, test, (0.08, 0.6))

    assert controls.button is not None
    draft.outputs[controls.button] = _one_of(
        draft,
        (34, lambda: draft.place("wave", constant=1.0)),
        (20, lambda: draft.place("constant", constant=1.0)),
        (18, lambda: draft.place("constant")),
        (14, lambda: draft.tuned(rng.choice(("wave", "wave", "pulse")), between=(2, 24))),
        (16 * bool(controls.pointers), aimed),
    )


def line_up(draft: Draft) -> None:
    """Makes a stick go ahead of a moving thing, and perhaps fires only once it is there."""
    controls, output = draft.genes.controls, draft.rng.choice(draft.genes.controls.sticks)
    link = _move_link(draft, output)
    followed = [controls.input(a).thing for a in draft.inputs_read(draft.source(link))]
    pointers = [one for one in controls.pointers if one.way == "d" and output in one.parts]
    pointers = [one for one in pointers if one.thing in followed] or pointers
    if not pointers:
        return move(draft)
    [pointer] = draft.rng.choices(pointers, [one.weight for one in pointers])
    ahead = pointer.parts[output]
    if (speed := controls.find(pointer.thing, "v" + controls.axes[output])) is not None:
        # The further off it is, the longer it has to move on.
        ahead = draft.tuned("blend", ahead, draft.place("multiply", speed, pointer.alarm), between=(0.2, 1.5))
    draft.connect(link, _towards(draft, ahead, pointer.parts[output]))
    if controls.button is not None and draft.chance(0.5):
        draft.before = None
        draft.outputs[controls.button] = _while_near(draft, ahead, (0.05, 0.3))


def add_reflex(draft: Draft) -> None:
    """While a thing threatens or is close, the sticks dodge it, flee it, chase it or do something else."""
    controls, rng, draft.before = draft.genes.controls, draft.rng, None
    pointer = _pointer(draft, _AS_REFLEX)
    dodges, away = pointer.way == "escape_", draft.chance(0.5)
    together = 1.0 if pointer.is_route else 0.8 if dodges else 0.5
    outputs = list(pointer.parts) if draft.chance(together) else [rng.choice(controls.sticks)]
    blind = len(outputs) < len(controls.sticks) and draft.chance(0.5)
    in_line = pointer.way == "d" and draft.chance(0.2)
    test = rng.choice(list(pointer.parts.values())) if in_line else pointer.alarm
    function = "switch" if dodges else "guard"
    bounds = (0.12, 0.7) if dodges else (0.05, 0.4) if in_line else (0.15, 0.9)
    bounds = (0.3, 2.5) if pointer.way == "safe_route_" else bounds
    constant = draft.genes.between(rng, function, *bounds)
    for output in outputs:
        reply = _habit(draft) if blind else _along(draft, pointer, output, away)
        draft.outputs[output] = draft.place(function, test, reply, draft.outputs[output], constant=constant)


def drop_reflex(draft: Draft) -> None:
    """Takes away the reflexes that test one input."""
    reflexes = [a for a in draft.order if draft.nodes[a].function in _REFLEXES]
    test = draft.nodes[draft.rng.choice(reflexes)].arguments[0] if reflexes else None
    for output in draft.genes.controls.sticks:
        link: Link = None
        draft.output, draft.before = output, None
        while (source := draft.source(link)) in reflexes and source in draft.earlier:
            if draft.nodes[source].arguments[0] == test:
                draft.connect(link, draft.nodes[source].arguments[2])
                break
            link, draft.before = (source, 2), source


def swap_reflex(draft: Draft) -> None:
    drop_reflex(draft)
    add_reflex(draft)


def refine(draft: Draft) -> None:
    """Gives a move that follows something an offset, a wider dead zone, a brake, a lead or a wobble."""
    controls, rng = draft.genes.controls, draft.rng
    following = [o for o in controls.sticks if draft.inputs_read(draft.source(_move_link(draft, o)))]
    if not following:
        return retune(draft)
    link, sign = _move_link(draft, output := rng.choice(following)), 1
    # The sizes below are lengths on the screen, so they apply before any factor.
    is_scaled = (last := draft.source(link)) >= 0 and draft.nodes[last].function == "scale"
    if is_scaled and last in draft.earlier:
        link, draft.before, sign = (last, 0), last, -1 if draft.nodes[last].parameter < 0 else 1
    old, speed = draft.source(link), controls.find("player", "v" + controls.axes[output])

    def braked() -> int:
        assert speed is not None
        return draft.tuned("blend", old, speed, between=(0.03, 0.2), sign=-sign * controls.sign(speed))

    new = _one_of(
        draft,
        (30, lambda: draft.tuned("shift", old, between=(0.03, 0.35), sign=rng.choice((-1, 1)))),
        (22 * (not is_scaled), lambda: draft.tuned("scale", old, between=(0.12, 0.6))),
        (14 * (speed is not None), braked),
        (8, lambda: draft.tuned("lead", old, between=(0.5, 6))),
        (10, lambda: draft.tuned("blend", old, draft.tuned("wave", between=(1, 20)), between=(0.05, 0.5))),
    )
    draft.connect(link, new)


def retune(draft: Draft) -> None:
    """Changes one constant by enough to tell, on all sticks that share the reflex that it belongs to."""
    genes, rng, nodes = draft.genes, draft.rng, draft.nodes
    tunable = [a for a in draft.order if nodes[a].function != "constant" and nodes[a].parameter]
    if not tunable:
        return
    function, arguments, old = nodes[chosen := rng.choice(tunable)]
    new = genes.tidy(function, old * rng.uniform(1.3, 2.4) ** rng.choice((-1, 1)))
    new = genes.nudged(rng, function, old) if new == old else new
    for address in tunable:
        node = nodes[address]
        is_twin = (node.function, node.arguments[0], node.parameter) == (function, arguments[0], old)
        if address == chosen or (is_twin and function in _REFLEXES):
            nodes[address] = node._replace(parameter=new)


def _move(draft: Draft, output: int) -> None:
    controls, link = draft.genes.controls, _move_link(draft, output)
    place = controls.find("player", controls.axes[output])

    def stationed() -> int:
        assert place is not None
        seen = draft.rng.uniform(-1, 1) if draft.rows is None else draft.rng.choice(draft.rows[:, -1 - place])
        offset = draft.place("shift", place, constant=draft.genes.tidy("shift", float(seen)))
        return draft.place("negate", offset) if controls.sign(place) > 0 else offset

    def pointed() -> int:
        return _along(draft, _pointer(draft, _AS_ONE_MOVE), output, draft.chance(_AWAY))

    new = _one_of(
        draft,
        (58, lambda: _habit(draft)),
        (36 * bool(controls.pointers), pointed),
        (6 * (place is not None), stationed),
    )
    draft.connect(link, new)


def _while_near(draft: Draft, test: int, widths: tuple[float, float]) -> int:
    """A trigger that taps or holds the button while a value is near 0."""
    close = draft.tuned("near", test, between=widths)
    return draft.place("min", close, draft.place("wave", constant=1.0)) if draft.chance(0.6) else close


def _move_link(draft: Draft, output: int) -> Link:
    """The connection from which a stick takes its move when no reflex holds."""
    draft.output, draft.before, link = output, None, None
    while (source := draft.source(link)) in draft.earlier and draft.nodes[source].function in _REFLEXES:
        link, draft.before = (source, 2), source
    return link


def _habit(draft: Draft) -> int:
    """A move that reads nothing: held, swinging, tapped one way, or drifting one way by two rhythms."""
    side = draft.rng.choice((-1.0, 1.0))

    def drifting() -> int:
        waves = draft.tuned("wave", between=(2, 30)), draft.tuned("wave", between=(2, 60))
        return draft.place("shift", draft.place("add", *waves), constant=side)

    return _one_of(
        draft,
        (30, lambda: draft.place("constant", constant=side)),
        (15, lambda: draft.place("constant")),
        (37, lambda: draft.tuned("wave", between=(1, 100))),
        (11, lambda: draft.place("shift", draft.tuned("wave", between=(1, 20)), constant=side)),
        (7, drifting),
    )


def _pointer(draft: Draft, factors: dict[str, float]) -> Pointer:
    pointers = draft.genes.controls.pointers
    return draft.rng.choices(pointers, [one.weight * factors[one.way] for one in pointers])[0]


def _along(draft: Draft, pointer: Pointer, output: int, away: bool) -> int:
    """One stick's part in following a pointer, or in going against it. An escape is always followed."""
    if output not in pointer.parts:
        return _habit(draft)
    address = pointer.parts[output]
    sign = draft.genes.controls.sign(address)
    if away and pointer.way in _OFFSETS:
        return draft.place("scale", address, constant=_FLEEING_GAIN * sign)
    if pointer.way in _OFFSETS:
        return _towards(draft, address, address)
    return address if (sign > 0) != (away and pointer.way == "route_") else draft.place("negate", address)


def _towards(draft: Draft, offset: int, measured: int) -> int:
    """A move that closes an offset, which has the axis and the units of the input `measured`."""
    one = draft.genes.controls.input(measured)
    if one.stride > 3 * DEAD_ZONE and draft.chance(_STEADY):
        factor = draft.genes.tidy("scale", one.sign * 2 * DEAD_ZONE / one.stride)
        return draft.place("scale", offset, constant=factor)
    return offset if one.sign > 0 else draft.place("negate", offset)


def _one_of(draft: Draft, *options: tuple[float, Callable[[], int]]) -> int:
    return draft.rng.choices([make for _, make in options], [weight for weight, _ in options])[0]()
