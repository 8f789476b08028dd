"""Drawing the map for routes from the background and from where the player went."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from cgp_gym.basics.arrays import Floats
from cgp_gym.perception.objects.boxes import Bytes
from cgp_gym.perception.objects.cast import NO_MAZE
from cgp_gym.perception.objects.maze import cell_at, explore_compiled


def screen_maze(background: Bytes, centres: Floats, width: int, height: int, side: int) -> Bytes:
    """The map that keeps a player of this size furthest from the walls and still has all its ways."""
    x, y = np.unique(np.rint(centres).astype(np.int64), axis=0).T
    ground = (np.bincount(background[y, x], minlength=256) > 0.15 * len(x))[background]
    mazes = []
    for share in (0.45, 0.35, 0.25):
        floor = ground
        for axis, reach in enumerate((round(share * height), round(share * width))):
            padding = [(reach, reach) if along == axis else (0, 0) for along in range(2)]
            floor = sliding_window_view(np.pad(floor, padding), 2 * reach + 1, axis).min(axis=-1)
        mazes.append(find_maze(floor, centres, side))
    return next((maze for maze in mazes if maze.size and _loops(maze) >= _loops(mazes[-1])), NO_MAZE)


def _loops(maze: Bytes) -> int:
    """How many walls a way leads all round, by Euler's formula."""
    right, down = maze >> 1 & 1, maze >> 3 & 1
    squares = right[:-1, :-1] & down[:-1, :-1] & right[1:, :-1] & down[:-1, 1:]
    return int(right.sum()) + int(down.sum()) - int(squares.sum()) - int(np.count_nonzero(maze)) + 1


def find_maze(floor: NDArray[np.bool_], centres: Floats, side: int) -> Bytes:
    """The map, if the player kept to the floor and walls often stand between two places."""
    floor = np.pad(floor, [(0, -length % side) for length in floor.shape])
    rows, columns = floor.shape[0] // side, floor.shape[1] // side
    across = (floor[:, side - 1 : -1 : side] & floor[:, side::side]).reshape(rows, side, -1).any(axis=1)
    down = (floor[side - 1 : -1 : side] & floor[side::side]).reshape(-1, columns, side).any(axis=2)
    maze = np.zeros((rows, columns), np.uint8)
    for way, (cells, opening) in enumerate(
        ((maze[:, 1:], across), (maze[:, :-1], across), (maze[1:], down), (maze[:-1], down))
    ):
        cells |= opening.astype(np.uint8) << way
    places = np.unique(np.rint(centres), axis=0)
    visited = np.array([cell_at(maze, side, x, y) for x, y in places[:: 1 + len(places) // 200].tolist()])
    if (visited >= 0).mean() < 0.9:
        return NO_MAZE
    lengths = max(
        (explore_compiled(maze, start)[0] for start in visited[:: 1 + len(visited) // 5]),
        key=lambda found: (found[visited] >= 0).sum(),
    )
    if (lengths[visited] >= 0).mean() < 0.85:
        return NO_MAZE
    # A player that hops over the walls is not held by them.
    moves = [
        (a, b)
        for a, b in zip(centres[:-1:3], centres[1::3], strict=True)
        if side / 2 <= np.abs(a - b).max() <= 5 * side
    ]
    hops = [
        not 0
        <= explore_compiled(maze, cell_at(maze, side, *a))[0, cell_at(maze, side, *b)]
        <= np.abs(a - b).sum() / side + 3
        for a, b in moves[:: 1 + len(moves) // 100]
    ]
    if sum(hops) > 0.1 * len(hops):
        return NO_MAZE
    reached = np.flatnonzero(lengths >= 0)
    maze.reshape(-1)[lengths < 0] = 0
    row, column = np.divmod(reached, columns)
    detours = [
        explore_compiled(maze, reached[i])[0, reached] > np.abs(row - row[i]) + np.abs(column - column[i]) + 1
        for i in range(0, len(reached), 1 + len(reached) // 20)
    ]
    return maze if np.mean(detours) > 0.25 else NO_MAZE
