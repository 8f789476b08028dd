"""The table of what is measured of each thing, and the step that fills it in from a frame's objects."""

from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from cgp_gym.basics.arrays import Floats, Integers
from cgp_gym.basics.compiling import compiled_with_folder
from cgp_gym.perception.objects.boxes import KEY, PIXELS, Boxes, Bytes
from cgp_gym.perception.objects.maze import cell_at, direction, narrow_room
from cgp_gym.perception.objects.routes import ROUTE, ROUTE_COLUMNS, SAFE_ROUTE, find_routes, shortest_route
from cgp_gym.perception.objects.tracking import (
    AGE,
    HALF_HEIGHT,
    HALF_WIDTH,
    HORIZON,
    MOVES,
    STAY,
    TRACK_COLUMNS,
    TRACKS,
    VX,
    VY,
    X,
    Y,
    arrival,
    as_tracks,
    follow_thing,
    safest_move,
    weigh_moves,
)
from cgp_gym.text.generating import generated


class Measure(NamedTuple):
    """A formula of the names in `FACTS`, for the object of a thing that is nearest to the player.

    Attributes:
        weight, for_player: How readily the search draws it, and the same for the player's own.
        axis: 0 or 1 if it points along x or y.
        needs: What it takes to be of use: that the thing "moves", that the player can "dodge", or a "maze".
        absent: Its value while the thing is out of sight.
        is_length: Whether it counts in half widths of the screen.
    """

    formula: str
    meaning: str
    weight: float
    for_player: float = 0.0
    axis: int | None = None
    needs: str = ""
    absent: float = 0.0
    is_length: bool = True


FACTS = (
    "x, y, vx, vy, size, arrival_x, arrival_y, risk, escape_x, escape_y, route_x, route_y, route, "
    "safe_x, safe_y, player_x, player_y"
)
FAR = 4.0
_PLACE = "x and y count from the screen's centre"
_OFFSET = "dx and dy count from the player"
_SPEED = f"vx and vy are how far it moves in {HORIZON} steps"
_AIM = "aim_x and aim_y are dx and dy at the point where it will cross the player's row or column"
_ESCAPE = "escape_x and escape_y are the move (-1, 0 or 1) that best avoids it"
_ROUTE = "route_x and route_y are the move (-1, 0 or 1) that starts the shortest way to it round the walls"
_SAFE_ROUTE = "safe_route_x and safe_route_y start a way to it that keeps ahead of danger, or else flee"
MEASURES = {
    "x": Measure("x", _PLACE, 0.3, 2.0, axis=0),
    "y": Measure("y", _PLACE, 0.3, 2.0, axis=1),
    "dx": Measure("x - player_x", _OFFSET, 3.0, axis=0),
    "dy": Measure("y - player_y", _OFFSET, 3.0, axis=1),
    "distance": Measure(
        "abs(x - player_x) + abs(y - player_y)",
        f"distance is |dx| + |dy|, and {FAR:g} out of sight",
        0.7,
        absent=FAR,
    ),
    "size": Measure("size", "size is 0 out of sight and about 1 in full view", 0.5, 0.3, is_length=False),
    "vx": Measure("vx", _SPEED, 0.4, 0.7, axis=0, needs="moves"),
    "vy": Measure("vy", _SPEED, 0.4, 0.7, axis=1, needs="moves"),
    "aim_x": Measure("arrival_x - player_x", _AIM, 1.5, axis=0, needs="moves"),
    "aim_y": Measure("arrival_y - player_y", _AIM, 1.5, axis=1, needs="moves"),
    "risk": Measure(
        "risk",
        f"risk, from 0 to 1, is how near it comes in the next {HORIZON} steps",
        0.7,
        needs="moves",
        is_length=False,
    ),
    "escape_x": Measure("escape_x", _ESCAPE, 1.0, axis=0, needs="dodge", is_length=False),
    "escape_y": Measure("escape_y", _ESCAPE, 1.0, axis=1, needs="dodge", is_length=False),
    "route_x": Measure("route_x", _ROUTE, 1.0, axis=0, needs="maze", is_length=False),
    "route_y": Measure("route_y", _ROUTE, 1.0, axis=1, needs="maze", is_length=False),
    "route_length": Measure(
        "route", f"route_length is that way's length, or {FAR:g}", 0.7, needs="maze", absent=FAR
    ),
    "safe_route_x": Measure("safe_x", _SAFE_ROUTE, 6.0, axis=0, needs="maze", is_length=False),
    "safe_route_y": Measure("safe_y", _SAFE_ROUTE, 6.0, axis=1, needs="maze", is_length=False),
}
WIDTH = len(MEASURES)
write_measures = generated(
    f"def write_measures(inputs, seen, {FACTS}):\n"
    + "".join(
        f"    inputs[{i}] = {one.formula} if seen else {one.absent}  # {name}\n"
        for i, (name, one) in enumerate(MEASURES.items())
    )
)
# The columns of the table of things. The walls are the least and greatest x, and then y, that it reaches.
FULL_SIZE, STRIDE, LINGER, THREATENS, WALLS = range(5)
# The entries of the layout. The player's speed takes two.
COLUMNS, ROWS, MARGIN, SIDE, TURNS_EARLY, SPEED = range(6)
# What is worked out for each thing before things are pooled. The cost of each move takes the rest.
SIZE, RISK, COSTS = range(3)


def measure_things(
    objects: Boxes, things: Floats, pools: Integers, layout: Floats, maze: Bytes, values: Floats
) -> None:
    """Updates `values`: the measures for each row of `pools`, which marks its things, and then all tracks."""
    tracks = values[WIDTH * len(pools) :].reshape(len(things), TRACKS, TRACK_COLUMNS)
    fresh, player = as_tracks(objects), tracks[0, 0]
    half_width, half_height, side = layout[COLUMNS] / 2, layout[ROWS] / 2, int(layout[SIDE])
    x, y = (player[X], player[Y]) if player[AGE] else (half_width, half_height)
    wide, tall = player[HALF_WIDTH], player[HALF_HEIGHT]
    linger = things[0, LINGER]
    for i in range(len(objects)):
        linger *= objects[i, KEY] != 0
    follow_thing(tracks[0], objects, fresh, 0, things[0, STRIDE], linger, x, y)
    if player[AGE] == 0:
        player[X], player[Y], player[HALF_WIDTH], player[HALF_HEIGHT], player[AGE] = x, y, wide, tall, -1
    x, y = player[X], player[Y]

    # The player may go further than it did while it was watched.
    room = things[0, WALLS:].copy()
    for axis in range(2):
        at = player[X + axis]
        room[2 * axis] = min(room[2 * axis], at) if at > room[2 * axis] - side else 0
        room[2 * axis + 1] = max(room[2 * axis + 1], at) if at < room[2 * axis + 1] + side else layout[axis]
    start = cell_at(maze, side, x, y)
    if start >= 0:
        narrow_room(maze, side, start, x, y, room)

    table = np.zeros((len(things), COSTS + MOVES))
    for i in range(len(objects)):
        table[objects[i, KEY], SIZE] += objects[i, PIXELS]
    for thing in range(1, len(things)):
        own = tracks[thing]
        if table[thing, SIZE] or own[0, AGE]:
            follow_thing(own, objects, fresh, thing, things[thing, STRIDE], things[thing, LINGER], x, y)
            table[thing, RISK] = weigh_moves(
                own, player, layout[SPEED:], room, layout[MARGIN], table[thing, COSTS:]
            )
    routes, ahead, flight = np.zeros((len(things), ROUTE_COLUMNS)), start, start
    if start >= 0:
        early = bool(layout[TURNS_EARLY])
        ahead, flight = find_routes(objects, fresh, tracks, things[:, THREATENS], maze, side, early, routes)

    pooled = np.empty(COSTS + MOVES)
    for row in range(len(pools)):
        thing = pool(pools[row], tracks, table, pooled)
        one, walls = tracks[thing, 0], things[thing, WALLS:]
        size = table[thing, SIZE] / things[thing, FULL_SIZE] if one[AGE] <= 1 else 1.0
        # An object arrives when its edge meets the player's.
        gap_x, gap_y = x - one[X], y - one[Y]
        gap_x -= min(max(gap_x, -player[HALF_WIDTH]), player[HALF_WIDTH])
        gap_y -= min(max(gap_y, -player[HALF_HEIGHT]), player[HALF_HEIGHT])
        move = safest_move(pooled[COSTS:]) if pooled[RISK] else STAY
        route_x, route_y, safe_x, safe_y, route = 0, 0, 0, 0, FAR
        cells, heading = shortest_route(routes, pools[row], ROUTE)
        if cells:
            route_x, route_y = direction(maze, start, heading)
            route = min((cells - 1) * side / half_width, FAR)
            cells, heading = shortest_route(routes, pools[row], SAFE_ROUTE)
            safe_x, safe_y = direction(maze, ahead, heading if cells else flight)
        write_measures(
            values[WIDTH * row :],
            row == 0 or thing > 0,
            (one[X] - half_width) / half_width,
            (one[Y] - half_height) / half_width,
            one[VX] * HORIZON / half_width,
            one[VY] * HORIZON / half_width,
            size,
            (arrival(one[X], one[VX], gap_y, one[VY], walls[0], walls[1]) - half_width) / half_width,
            (arrival(one[Y], one[VY], gap_x, one[VX], walls[2], walls[3]) - half_height) / half_width,
            pooled[RISK],
            move % 3 - 1,
            move // 3 - 1,
            route_x,
            route_y,
            route,
            safe_x,
            safe_y,
            (x - half_width) / half_width,
            (y - half_height) / half_width,
        )


@register_jitable
def pool(members: Integers, tracks: Floats, table: Floats, pooled: Floats) -> int:
    """Gathers the members' risks and costs, and returns the nearest in sight, or else 0."""
    pooled[:] = 0
    nearest, least = 0, np.inf
    for thing in range(1, len(members)):
        if members[thing] and tracks[thing, 0, AGE]:
            distance = abs(tracks[thing, 0, X] - tracks[0, 0, X]) + abs(tracks[thing, 0, Y] - tracks[0, 0, Y])
            if distance < least:
                nearest, least = thing, distance
            pooled[RISK] = max(pooled[RISK], table[thing, RISK])
            for move in range(MOVES):
                pooled[COSTS + move] += table[thing, COSTS + move]
    return nearest


measure_things_compiled = compiled_with_folder(measure_things)
