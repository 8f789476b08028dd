"""Records of formats 1 and 2, which addressed inputs by position, as records of today's format.

Their searches' states are not kept: a run goes on from its best programs and its counters.
"""

from collections.abc import Iterator
from typing import Any

from cgp_gym.text.names import Namer

Table = dict[str, Any]

_MEASURES = ("x", "y", "dx", "dy", "distance", "size")
_STRATEGIES = {"racing": "Racing", "one_plus_lambda": "OnePlusLambda", "tournament": "Tournament"}
# A setting that was at its default takes today's.
_RACING_DEFAULTS = {
    "pool": 16,
    "tournament": 8,
    "batch": None,
    "explore": 0.15,
    "repeats": 0.33,
    "final": 0.075,
    "screen": True,
    "stop_early": True,
    "leniency": 0.4,
    "pair": True,
    "crossover": 0,
    "niche": 0,
}
_PROGRAM_DEFAULTS, _SCALAR_DEFAULTS = {"max_active": 20}, {"recurrency": 0.1}
_MOST_PROGRAMS = 8


def migrated(old: Table) -> Table:
    inputs, search, strategy = old["wiring"]["inputs"], old["search"], old["strategy"]
    is_scalar = inputs["kind"] == "scalar"
    perceptions = inputs["parts"] if is_scalar else [inputs]
    names = list(map(Namer(), (name for part in perceptions for name in _input_names(part))))

    def named(genome: list[Any]) -> Table:
        def sources(addresses: list[int]) -> list[int | str]:
            # Before the warm-up there are no inputs, and only silent connections to them.
            return [a if a >= 0 else names[-1 - a] for a in addresses if a >= 0 or names]

        nodes = [[function, sources(reads), constant] for function, reads, constant in genome[0]]
        return {"$program": [nodes, sources(genome[1])]}

    champion, fitness, episodes = old["champion"]
    members = [one for group in ("pool", "elders", "population") for one in search.get(group, ())]
    given = [champion] if episodes or search["first"] else []
    programs = given + [one["genome"] for one in members if one["genome"] != champion]
    program = _changed(old["program"], _PROGRAM_DEFAULTS)
    if is_scalar:
        program = _changed(program, _SCALAR_DEFAULTS) | {"features": inputs["custom"]}
    settings = _changed(strategy, _RACING_DEFAULTS if strategy["kind"] == "racing" else {})
    counts = {name: old[name] for name in ("timesteps", "evaluations", "inherited_timesteps", "asked")}
    kept = ("seed", "env", "observation_space", "action_space", "origin", "budget", "recent", "log_folder")
    return {name: old[name] for name in kept} | {
        "program": program,
        "perceptions": perceptions,
        "fitted": bool(perceptions),
        "actions": old["wiring"]["actions"],
        "champion": {"$standing": [named(champion), fitness, episodes]},
        "programs": list(map(named, programs[:_MOST_PROGRAMS])),
        "given": [],
        "code": None,
        "counts": counts | {"told": search.get("batches", search.get("completed"))},
        "strategy": {"name": _STRATEGIES[strategy["kind"]], "built_in": True, "settings": settings},
        "search": None,
    }


def _changed(settings: Table, defaults: Table) -> Table:
    return {name: value for name, value in settings.items() if (name, value) not in defaults.items()}


def _input_names(part: Table) -> Iterator[str]:
    if part["kind"] == "planes":
        yield from ("red", "green", "blue")
    elif part["kind"] == "numbers":
        yield from part["names"]
    elif part["kind"] == "categories":
        for stem, start, size in zip(part["stems"], part["starts"], part["sizes"], strict=True):
            yield from (f"{stem}_is_{start + k}".replace("_is_-", "_is_minus") for k in range(min(size, 512)))
    else:
        things = [*(thing[0] for thing in part["things"]), "nearest"]
        yield from (f"{thing}_{measure}" for thing in things for measure in _MEASURES)
