"""A user's corrections to the things that fitting found."""

import keyword
from collections.abc import Mapping, Sequence
from dataclasses import replace

from cgp_gym.perception.objects.cast import NO_MAZE, POOLS, Kind
from cgp_gym.perception.objects.measures import MEASURES
from cgp_gym.perception.objects.scene import Scene


def renamed(scene: Scene, names: Mapping[str, str]) -> Scene:
    kinds = list(scene.cast.kinds)
    for old, new in names.items():
        if (index := _place_of(scene, old)) == 0:
            raise ValueError("The player keeps its name. To make another thing the player, pick that one.")
        kinds[index] = kinds[index]._replace(name=new)
    return _recast(scene, kinds, range(len(kinds)))


def merged(scene: Scene, things: Sequence[str], name: str | None) -> Scene:
    members = list(dict.fromkeys(_place_of(scene, thing) for thing in things))
    if len(members) < 2:
        raise ValueError(f"Merging takes two or more different things, but got {list(things)}.")
    old, home = scene.cast.kinds, min(members)
    own = [old[index] for index in members]
    left, right, top, bottom = zip(*(kind.walls for kind in own), strict=True)
    whole = Kind(
        name or own[0].name,
        tuple(dict.fromkeys(role for kind in own for role in kind.roles)),
        max(kind.weight for kind in own),
        sum(kind.pixels for kind in own),
        max(kind.stride for kind in own),
        max(kind.linger for kind in own),
        (min(left), max(right), min(top), max(bottom)),
        own[0].steering,
    )
    if home == 0 and name not in (None, "player"):
        raise ValueError(f"What is merged with the player is called player, and cannot be {name!r}.")
    kept = [index for index in range(len(old)) if index == home or index not in members]
    kinds = [whole if index == home and home else old[index] for index in kept]
    return _recast(
        scene, kinds, [kept.index(home if index in members else index) for index in range(len(old))]
    )


def with_player(scene: Scene, thing: str) -> Scene:
    kinds, index = list(scene.cast.kinds), _place_of(scene, thing)
    if index == 0:
        return scene
    former, chosen = kinds[0], kinds[index]
    taken = {kind.name for kind in kinds}
    name = next(name for n in ("", *range(2, len(kinds) + 2)) if (name := f"former_player{n}") not in taken)
    kinds[0] = chosen._replace(name="player", roles=("player",), weight=1.0, stride=former.stride)
    kinds[index] = former._replace(name=name, roles=("mover",))
    # The map was drawn for the other player's size and ground.
    scene = replace(scene, cast=replace(scene.cast, maze=NO_MAZE))
    return _recast(scene, kinds, [{0: index, index: 0}.get(place, place) for place in range(len(kinds))])


def _place_of(scene: Scene, thing: str) -> int:
    names = [kind.name for kind in scene.cast.kinds]
    if thing not in names:
        fault = "stands for several things" if thing in scene.cast.members else "is not among the things"
        raise ValueError(f"{thing!r} {fault}. Choose from: {', '.join(names)}.")
    return names.index(thing)


def _recast(scene: Scene, kinds: Sequence[Kind], places: Sequence[int]) -> Scene:
    inputs = {f"{pool}_{measure}": pool for pool in POOLS for measure in MEASURES}
    for kind in kinds:
        name = kind.name
        if not (isinstance(name, str) and name.isidentifier()) or keyword.iskeyword(name):
            raise ValueError(
                f'A thing\'s name is letters, digits and underscores, as in "ball", but got {name!r}.'
            )
        for own in (f"{name}_{measure}" for measure in MEASURES):
            if own in inputs:
                raise ValueError(
                    f"The name {name!r} clashes with {inputs[own]!r}. Choose another, or merge the things."
                )
            inputs[own] = name
    return scene.recast(replace(scene.cast, kinds=tuple(kinds)), places)
