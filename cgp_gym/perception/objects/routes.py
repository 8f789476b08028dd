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
    for i in range(len(objects)):
        note_routes(routes, objects[i, KEY], shortest, safest, cell_at(maze, side, fresh[i, X], fresh[i, Y]))
    for thing in range(1, len(tracks)):
        for i in range(TRACKS):
            # What flickers is still there.
            if tracks[thing, i, AGE] > 1:
                cell = cell_at(maze, side, tracks[thing, i, X], tracks[thing, i, Y])
                note_routes(routes, thing, shortest, safest, cell)
    return ahead, flight


@register_jitable
def next_cell(maze: Bytes, side: int, track: Floats) -> int:
    """Where it will be when an action takes effect."""
    cell = cell_at(maze, side, track[X] + track[VX], track[Y] + track[VY])
    return cell if cell >= 0 else cell_at(maze, side, track[X], track[Y])


@register_jitable
def note_routes(routes: Floats, thing: int, shortest: Ways, safest: Ways, cell: int) -> None:
    """Keeps the shorter of each."""
    if cell < 0:
        return
    for route, ways in ((ROUTE, shortest), (SAFE_ROUTE, safest)):
        cells = ways[LENGTH, cell] + 1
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
