"""The player's routes through a maze to each thing: the shortest, and the shortest that is safe."""

import numpy as np
from numba.extending import register_jitable

from cgp_gym.basics.arrays import Floats, Integers
from cgp_gym.perception.objects.boxes import KEY, Boxes, Bytes
from cgp_gym.perception.objects.maze import HEADING, LENGTH, Ways, cell_at, explore, explore_safely
from cgp_gym.perception.objects.tracking import AGE, TRACKS, VX, VY, X, Y

# A route takes two columns: the count of its cells or 0 for none, and its heading.
ROUTE, SAFE_ROUTE, ROUTE_COLUMNS = 0, 2, 4


@register_jitable
def find_routes(
    objects: Boxes,
    fresh: Floats,
    tracks: Floats,
    threatens: Floats,
    maze: Bytes,
    side: int,
    early: bool,
    routes: Floats,
) -> tuple[int, int]:
    """Fills a row of `routes` for each thing. Returns the safe ones' first cell, and a heading to flee by."""
    threats = np.full(len(tracks) * TRACKS, -1)
    for thing in range(1, len(tracks)):
        for i in range(TRACKS):
            if threatens[thing] and tracks[thing, i, AGE]:
                threats[thing * TRACKS + i] = next_cell(maze, side, tracks[thing, i])
    start = cell_at(maze, side, tracks[0, 0, X], tracks[0, 0, Y])
    ahead = next_cell(maze, side, tracks[0, 0]) if early else start
    shortest = explore(maze, start)
    safest, flight = explore_safely(maze, ahead, threats, 1 + int(early))
    # The thing and the cell of each object. What flickers is still there.
    goals, count = np.empty((len(objects) + len(tracks) * TRACKS, 2), np.int64), len(objects)
    for i in range(count):
        goals[i, 0], goals[i, 1] = objects[i, KEY], cell_at(maze, side, fresh[i, X], fresh[i, Y])
    for thing in range(1, len(tracks)):
        for i in range(TRACKS):
            if tracks[thing, i, AGE] > 1:
                goals[count, 0] = thing
                goals[count, 1] = cell_at(maze, side, tracks[thing, i, X], tracks[thing, i, Y])
                count += 1
    note_routes(routes, ROUTE, goals[:count], shortest)
    note_routes(routes, SAFE_ROUTE, goals[:count], safest)
    return ahead, flight


@register_jitable
def next_cell(maze: Bytes, side: int, track: Floats) -> int:
    """Where it will be when an action takes effect."""
    cell = cell_at(maze, side, track[X] + track[VX], track[Y] + track[VY])
    return cell if cell >= 0 else cell_at(maze, side, track[X], track[Y])


@register_jitable
def note_routes(routes: Floats, route: int, goals: Integers, ways: Ways) -> None:
    """Keeps the shortest of these ways for each thing."""
    for i in range(len(goals)):
        thing, cell = goals[i, 0], goals[i, 1]
        cells = ways[LENGTH, cell] + 1 if cell >= 0 else 0
        if cells and (routes[thing, route] == 0 or cells < routes[thing, route]):
            routes[thing, route], routes[thing, route + 1] = cells, ways[HEADING, cell]


@register_jitable
def shortest_route(routes: Floats, members: Integers, route: int) -> tuple[int, int]:
    """The cells and the heading of the shortest such route to any of the things that `members` marks."""
    cells, heading = 0, 0
    for thing in range(1, len(members)):
        if members[thing] and routes[thing, route] and (cells == 0 or routes[thing, route] < cells):
            cells, heading = int(routes[thing, route]), int(routes[thing, route + 1])
    return cells, heading
