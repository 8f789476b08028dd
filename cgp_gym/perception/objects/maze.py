"""Ways through a maze, on a map of cells whose bits say which of the four neighbours can be reached."""

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from cgp_gym.basics.arrays import Floats, Integers
from cgp_gym.basics.compiling import compiled
from cgp_gym.perception.objects.boxes import Bytes

# Bits 0 to 3 open the way left, right, up and down.
WAYS = 4
# For each cell, the length of the way to it or -1, and a cell near that way's start.
Ways = NDArray[np.int32]
LENGTH, HEADING = range(2)
# In cells: how far a safe way is held against threats, and by how much it keeps ahead of them.
FORESIGHT, BERTH = 7, 3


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
def explore(maze: Bytes, start: int) -> Ways:
    """The shortest way from `start` to each cell."""
    return spread(maze, np.array([start]), maze.size, 1, np.full(0, 0, np.int32), 0)[0]


@register_jitable
def explore_safely(maze: Bytes, start: int, threats: Integers, glance: int) -> tuple[Ways, int]:
    """The ways that keep ahead of what is in the cells `threats`, and the heading of the longest of them."""
    threatened = spread(maze, threats, FORESIGHT + BERTH, 1, np.full(0, 0, np.int32), 0)[0][LENGTH]
    berth = BERTH if threatened[start] < 0 else min(BERTH, threatened[start] - 1)
    found, order = spread(maze, np.array([start]), maze.size, glance, threatened, berth)
    # Near a threat, a cell is worth going to only if a way leads on from it.
    enough, ways, columns = min(found[LENGTH, order[-1]], FORESIGHT), maze.reshape(-1), maze.shape[1]
    for cell in order[::-1]:
        length = found[LENGTH, cell]
        if length < enough and 0 <= threatened[cell] <= FORESIGHT:
            found[LENGTH, cell] = -1
            for way, offset in enumerate((-1, 1, -columns, columns)):
                if ways[cell] >> way & 1 and found[LENGTH, cell + offset] == length + 1:
                    found[LENGTH, cell] = length
    found[LENGTH, start] = -1
    return found, int(found[HEADING, order[-1]])


@register_jitable
def spread(
    maze: Bytes, starts: Integers, furthest: int, glance: int, threatened: Ways, berth: int
) -> tuple[Ways, Ways]:
    """A breadth-first search, and the cells in the order of its visits. A heading is `glance` cells along.

    Its first cells must be reached `berth` sooner than `threatened` says, where that has a length.
    """
    columns, ways = maze.shape[1], maze.reshape(-1)
    found, order = np.full((2, len(ways)), -1, np.int32), np.empty(len(ways), np.int32)
    offsets, done, count = (-1, 1, -columns, columns), 0, 0
    for cell in starts:
        if cell >= 0 and found[LENGTH, cell] < 0:
            order[count], found[LENGTH, cell], found[HEADING, cell] = cell, 0, cell
            count += 1
    while done < count and found[LENGTH, order[done]] < furthest:
        cell = order[done]
        done, length = done + 1, found[LENGTH, cell] + 1
        for way in range(WAYS):
            beside = cell + offsets[way]
            if not ways[cell] >> way & 1 or found[LENGTH, beside] >= 0:
                continue
            if length > FORESIGHT or not len(threatened) or not 0 <= threatened[beside] < length + berth:
                found[LENGTH, beside] = length
                found[HEADING, beside] = beside if length <= glance else found[HEADING, cell]
                order[count] = beside
                count += 1
    return found, order[:count]


@register_jitable
def direction(maze: Bytes, start: int, heading: int) -> tuple[int, int]:
    """The move from one cell towards another, as -1, 0 or 1 along x and y."""
    columns = maze.shape[1]
    across, down = heading % columns - start % columns, heading // columns - start // columns
    return min(max(across, -1), 1), min(max(down, -1), 1)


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
