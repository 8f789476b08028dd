"""The things that an agent knows of, and the inputs that they give, whether on a screen or in a grid."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cgp_gym.perception.interface import Input
from cgp_gym.perception.objects.boxes import Bytes
from cgp_gym.perception.objects.measures import MEASURES, Measure
from cgp_gym.perception.objects.tracking import TRACK_COLUMNS, TRACKS

NO_MAZE = np.zeros((0, 0), np.uint8)
ROLES = {
    "player": "follows the controls",
    "enemy": "cost a life or points on touching the player",
    "prize": "paid when the player touched it",
    "target": "paid when it vanished away from the player",
    "shot": "comes from the player",
    "mover": "moves about",
    "fixture": "keeps its place in the scenery",
    "other": "is anything unnamed, such as what first appears late in a game",
}
# Each pool, the roles that it gathers, and what it means. Saved programs read them, so they must not change.
POOLS = {
    "nearest": (("enemy", "target", "mover", "other"), "is the closest of all that roam"),
    "danger": (("enemy", "other"), "is the closest enemy or unnamed thing"),
    "target": (("target", "other"), "is the closest target or unnamed thing"),
    "prize": (("prize",), "is the closest prize"),
}


class Steering(NamedTuple):
    """The output that moves a thing along an axis or -1, the way it then goes, and how far in a step."""

    output: int = -1
    sign: int = 1
    speed: float = 0.0


class Kind(NamedTuple):
    """A kind of object. Lengths are in pixels or cells."""

    name: str
    roles: tuple[str, ...]
    # How readily the search draws its inputs.
    weight: float
    # About the most pixels that all its objects have together, which is a size of 1.
    pixels: float
    # The furthest that it moves in a step, or 0 if it keeps still.
    stride: float
    # For how many steps it may flicker out of sight.
    linger: int
    # The least and greatest x, and then y, of its centre.
    walls: tuple[float, float, float, float]
    steering: tuple[Steering, Steering] = (Steering(), Steering())


def require(fits: bool) -> None:
    """Compiled code trusts its tables, so a damaged file must be stopped before it runs."""
    if not fits:
        raise ValueError("the description of the screen does not fit together")


@dataclass(frozen=True, eq=False)
class Cast:
    """The first kind is the player, which stays at the centre if there is none.

    An object is a risk within `margin` of the player. `maze` is the map for routes, in cells of `side`
    pixels. It is empty where there are no walls to get round. With `turns_early`, safe routes push
    diagonally into a corner before they reach it, so that a late action does not miss the turn.
    """

    shape: tuple[int, int]
    kinds: tuple[Kind, ...]
    margin: float
    side: int
    maze: Bytes
    turns_early: bool = True

    def __post_init__(self) -> None:
        maze = self.maze
        require(
            min(*self.shape, self.margin, self.side) > 0
            and len({kind.name for kind in self.kinds} - set(POOLS)) == len(self.kinds) > 0
            and all(kind.pixels > 0 and kind.roles and set(kind.roles) <= set(ROLES) for kind in self.kinds)
            and maze.dtype == np.uint8
            and maze.ndim == 2
            # No way leads off the map.
            and not any(
                (edge >> way & 1).any()
                for way, edge in enumerate((maze[:, :1], maze[:, -1:], maze[:1], maze[-1:]))
            )
        )

    def meaning(self, thing: str) -> str:
        """What follows its name in a sentence."""
        if thing in POOLS:
            return POOLS[thing][1]
        [index] = self.members[thing]
        if index == 0 and not self.kinds[0].weight:
            return "was not found, and stands for the centre"
        return " and ".join(ROLES[role] for role in self.kinds[index].roles)

    @cached_property
    def members(self) -> dict[str, list[int]]:
        """Every thing's kinds: one for a kind itself, and any number for a pool."""
        members = {kind.name: [index] for index, kind in enumerate(self.kinds)}
        for name, (roles, _) in POOLS.items():
            own = [i for i, kind in enumerate(self.kinds) if set(kind.roles) & set(roles)]
            if name == "nearest" or any(roles[0] in self.kinds[index].roles for index in own):
                members[name] = own
        return members

    @cached_property
    def inputs(self) -> list[Input]:
        inputs = []
        for thing, (name, measure) in product(self.members, MEASURES.items()):
            output, sign, speed = Steering() if measure.axis is None else self.kinds[0].steering[measure.axis]
            weight, stride = round(self._weight(thing, measure), 3), 2 * speed / self.shape[1]
            inputs.append(Input(f"{thing}_{name}", weight, output, thing, name, sign=sign, stride=stride))
        return inputs

    def _weight(self, thing: str, measure: Measure) -> float:
        members = self.members[thing]
        # The search need not try one thing under two names.
        if thing != next(name for name, own in self.members.items() if own == members):
            return 0.0
        kinds = [self.kinds[index] for index in members]
        if members == [0]:
            return kinds[0].weight * measure.for_player
        moves = any(kind.stride for kind in kinds)
        steered = measure.axis is not None and self.kinds[0].steering[measure.axis].speed > 0
        harmless = all({"prize", "shot", "fixture"} & set(kind.roles) for kind in kinds)
        has = {"": True, "moves": moves, "dodge": steered and not harmless, "maze": self.maze.size > 0}
        # A pool stands for all its kinds, and goes on working when new ones appear.
        weight = sum(kind.weight**2 for kind in kinds) ** 0.5
        return float(weight * measure.weight * has[measure.needs])

    @property
    def memory(self) -> int:
        return len(self.kinds) * TRACKS * TRACK_COLUMNS

    @cached_property
    def arguments(self) -> dict[str, NDArray[Any]]:
        """What `measure_things` takes between the objects and the values."""
        pools = np.zeros((len(self.members), len(self.kinds)), np.int64)
        for row, members in zip(pools, self.members.values(), strict=True):
            row[members] = 1
        speeds = [axis.speed for axis in self.kinds[0].steering]
        threats = self.members.get("danger", ())
        things = [(k.pixels, k.stride, k.linger, i in threats, *k.walls) for i, k in enumerate(self.kinds)]
        return {
            "things": np.array(things, np.float64),
            "pools": pools,
            "layout": np.array(
                [*self.shape[::-1], self.margin, self.side, self.turns_early, *speeds], np.float64
            ),
            "maze": np.array(self.maze),
        }
