"""Ways through a maze, on a map of cells whose bits say which of the four neighbours can be reached."""

import numpy as np
from numba.extending import register_jitable

from cgp_gym.basics.arrays import Floats, Integers
from cgp_gym.basics.compiling import compiled
from cgp_gym.perception.objects.boxes import Bytes

# Bits 0 to 3 open the way left, right, up and down.
WAYS = 4


@register_jitable
def cell_at(maze: Bytes, side: int, x: float, y: float) -> int:
    """The open cell nearest to a point, as an index into the flat map, or -1 if none is beside it."""
    rows, columns = maze.shape
    row, column = int(y + 0.5) // side, int(x + 0.5) // side
    if 0 <= row < rows and 0 <= column < columns and maze[row, column]:
        return int(row * columns + column)
    best, least = -1, 1e9
    for v in range(max(row - 1, 0), min(row + 2, rows)):
        for u in range(max(column - 1, 0), min(column + 2, columns)):
            apart = abs((u + 0.5) * side - 0.5 - x) + abs((v + 0.5) * side - 0.5 - y)
            if maze[v, u] and apart < least:
                best, least = v * columns + u, apart
    return best


@register_jitable
def explore(maze: Bytes, start: int) -> Integers:
    """For each cell, the length of the way from `start` or -1, and that way's first cell."""
    columns, ways = maze.shape[1], maze.reshape(-1)
    found = np.full((2, len(ways)), -1)
    if start < 0:
        return found
    queue, offsets = np.empty(len(ways), np.int64), (-1, 1, -columns, columns)
    queue[0], found[0, start], found[1, start] = start, 0, start
    done, count = 0, 1
    while done < count:
        cell = queue[done]
        done += 1
        for way in range(WAYS):
            beside = cell + offsets[way]
            if ways[cell] >> way & 1 and found[0, beside] < 0:
                found[0, beside] = found[0, cell] + 1
                found[1, beside] = beside if cell == start else found[1, cell]
                queue[count] = beside
                count += 1
    return found


@register_jitable
def narrow_room(maze: Bytes, side: int, start: int, x: float, y: float, room: Floats) -> None:
    """Sets the least and greatest x, and then y, to which the walls let the player go in a straight line."""
    columns, ways = maze.shape[1], maze.reshape(-1)
    offsets = (-1, 1, -columns, columns)
    for way in range(WAYS):
        cell, cells = start, 0
        while ways[cell] >> way & 1:
            cell, cells = cell + offsets[way], cells + 1
        room[way] = (x if way < 2 else y) + (2 * (way % 2) - 1) * side * cells


explore_compiled = compiled(explore)
