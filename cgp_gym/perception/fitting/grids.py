"""Fitting the perception of a grid to recorded play."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from cgp_gym.perception.fitting.control import steered_sightings
from cgp_gym.perception.fitting.mazes import find_maze
from cgp_gym.perception.fitting.roles import Encounters, unknown_kind
from cgp_gym.perception.fitting.sightings import Sightings
from cgp_gym.perception.interface import Path, Perception, Play, Recorder
from cgp_gym.perception.objects.boxes import BOX_COLUMNS
from cgp_gym.perception.objects.cast import NO_MAZE, Cast
from cgp_gym.perception.objects.grids import Grid, cells_of, find_cells_compiled

_LEAST_SIDE, _MOST_CHANNELS = 5, 32
_STRIDE, _TOUCH = 2, 0.6
# A grid that is fuller than this holds no separate objects.
_MOST_OBJECTS = 1_000


def may_be_grid(space: spaces.Space[Any]) -> bool:
    """Whether a space has rows, columns and channels, and allows 0 and 1 but nothing outside them."""
    shape = space.shape or ()
    if len(shape) != 3 or not isinstance(space, spaces.Box | spaces.MultiBinary):
        return False
    channels, *sides = shape if _has_channels_first(shape) else shape[::-1]
    is_flags = isinstance(space, spaces.MultiBinary) or (space.low.min(), space.high.max()) == (0, 1)
    return bool(is_flags and min(sides) >= _LEAST_SIDE and 2 <= channels <= _MOST_CHANNELS)


def _has_channels_first(shape: tuple[int, ...]) -> bool:
    first, middle, last = shape
    return first != middle and (middle == last or first < last)


class GridRecorder:
    """Fits a `Grid` if all values are 0 or 1 and a channel follows the controls. If not, `otherwise` fits."""

    def __init__(self, path: Path, shape: tuple[int, ...], otherwise: Recorder) -> None:
        self._path, self._channels_first, self._otherwise = path, _has_channels_first(shape), otherwise
        self._frames: list[NDArray[np.bool_]] = []
        self._is_grid = True

    def add(self, observed: Any) -> None:
        self._otherwise.add(observed)
        if self._is_grid:
            self._frames.append(cells_of(observed, self._channels_first))
            self._is_grid = (
                np.count_nonzero(np.asarray(observed) == 1) == self._frames[-1].sum() <= _MOST_OBJECTS
            )

    def fit(self, play: Play) -> Sequence[Perception]:
        grid = self._grid(play) if self._is_grid else None
        return self._otherwise.fit(play) if grid is None else [grid]

    def _grid(self, play: Play) -> Grid | None:
        rows, columns, channels = self._frames[0].shape
        keys = np.arange(channels, dtype=np.int64)
        seen = Sightings.of(
            (find_cells_compiled(cells, rows, columns, keys) for cells in self._frames), _STRIDE
        )
        steered = steered_sightings(seen, play, columns)
        if not len(steered):
            return None
        player = int(seen.key[steered[0]])
        path = np.full((seen.frames, BOX_COLUMNS), -1, np.int32)
        for sightings in (seen.key == player, steered):
            path[seen.frame[sightings]] = seen.boxes[sightings]
        met = Encounters(seen, path, play, _TOUCH)
        order = [player, *(channel for channel in range(channels) if channel != player)]
        kinds = [met.player((rows, columns))] + [
            met.kind(f"channel{channel}", own)
            if (own := seen.key == channel).any()
            else unknown_kind(f"channel{channel}", 1, _STRIDE, (rows, columns))
            for channel in order[1:]
        ]
        maze = NO_MAZE
        if all(axis.speed for axis in kinds[0].steering):
            # Walls are channels that never change and on which the player never stands.
            always, ever = np.all(self._frames, axis=0), np.any(self._frames, axis=0)
            walls = (always == ever).all(axis=(0, 1)) & ~(always & ever[..., [player]]).any(axis=(0, 1))
            maze = find_maze(~always[..., walls].any(axis=2), met.centres, 1)
        cast = Cast((rows, columns), tuple(kinds), 1.0, 1, maze, turns_early=False)
        return Grid(self._path, cast, tuple(map(order.index, range(channels))), self._channels_first)
