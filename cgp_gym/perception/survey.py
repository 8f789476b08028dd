"""The survey of random play, which chooses a perception for each member of the observation and fits it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from cgp_gym.perception.features import FeatureFunction, feature_values
from cgp_gym.perception.fitting.grids import GridRecorder, may_be_grid
from cgp_gym.perception.fitting.screens import ScreenRecorder
from cgp_gym.perception.interface import Path, Perception, Play, Recorder, member
from cgp_gym.perception.numbers import NumberRecorder
from cgp_gym.perception.screen import Screen, find_screen, looks_like_pictures
from cgp_gym.perception.senses import Senses

MAX_INPUTS = 4_096
_GLIMPSE_EVERY = 50
_REDUCE = "reduce it with ScalarProgram(features=your_function)"


class Survey:
    """Collects observations of random play. Creating one checks the space and the names."""

    def __init__(
        self,
        space: spaces.Space[Any],
        features: FeatureFunction | None = None,
        names: Sequence[str] | None = None,
        shows_ram: bool = False,
    ) -> None:
        self._features, self._names = features, names
        self._recorders: dict[Path, Recorder] = {}
        leaves = {} if features else dict(_leaves(space, ()))
        sizes = {path: int(np.prod(leaf.shape or ())) for path, leaf in leaves.items()}
        # A name for every number says that none of them is a pixel.
        named = names is not None and len(names) == sum(sizes.values())
        screens = {path: s for path, leaf in leaves.items() if not named and (s := find_screen(leaf))}
        grids = {path: leaf for path, leaf in leaves.items() if names is None and may_be_grid(leaf)}
        count = sum(size for path, size in sizes.items() if path not in screens)
        if count > MAX_INPUTS:
            raise ValueError(
                f"The observation has {count:,} numbers and the limit is {MAX_INPUTS:,}. "
                f"Give images finite bounds, or {_REDUCE}."
            )
        if names is not None and not features and len(names) != count:
            raise ValueError(
                f"input_names has {len(names)} names, and the observation has {count} numbers outside any "
                "image. Give one name for each; things in images are named by their colour."
            )
        stem, given = "ram" if shows_ram else "obs", iter(names or ())
        for path, screen in screens.items():
            leaf, things = leaves.pop(path), ScreenRecorder(path, screen)
            fits = count + sizes[path] <= MAX_INPUTS
            table = NumberRecorder(path, _cell_names(stem, path, leaf)) if fits else None
            is_picture = table is None and leaf.dtype == np.uint8
            self._recorders[path] = things if is_picture else _PictureOrTable(screen, things, table)
        for path, leaf in leaves.items():
            own = [next(given, name) for name in _cell_names(stem, path, leaf)]
            self._recorders[path] = NumberRecorder(path, own, leaf, shows_ram and leaf.dtype == np.uint8)
        for path, leaf in grids.items():
            self._recorders[path] = GridRecorder(path, leaf.shape or (), self._recorders[path])

    @property
    def has_screen(self) -> bool:
        """As far as the observations so far show."""
        return any(
            one.seems_picture if isinstance(one, _PictureOrTable) else not isinstance(one, NumberRecorder)
            for one in self._recorders.values()
        )

    def add(self, observation: Any) -> None:
        if self._features:
            found = self._features(observation)
            if self._names is None:
                count = len(feature_values(found))
                keys = found if isinstance(found, Mapping) else (f"feature_{i}" for i in range(count))
                self._names = [str(key) for key in keys]
            self._recorders = self._recorders or {(): NumberRecorder((), self._names)}
            observation = feature_values(found, self._names)
        for path, recorder in self._recorders.items():
            recorder.add(member(observation, path))

    def unfitted(self) -> Senses | None:
        """The inputs in their own units, if they are known without play. Features need one observation."""
        parts: list[Perception] = []
        for recorder in self._recorders.values():
            if not isinstance(recorder, NumberRecorder):
                return None
            parts += recorder.unfitted()
        return Senses(tuple(parts), self._features, fitted=False)

    def senses(self, play: Play) -> Senses:
        parts = (part for recorder in self._recorders.values() for part in recorder.fit(play))
        return Senses(tuple(parts), self._features)


class _PictureOrTable:
    """A space with two long axes may hold either, and only its values tell which."""

    def __init__(self, screen: Screen, picture: Recorder, table: Recorder | None) -> None:
        self._screen, self._picture, self._table = screen, picture, table
        self._glimpses: list[Any] = []
        self._count = 0

    def add(self, observed: Any) -> None:
        self._count += 1
        if self._count < 4 or self._count % _GLIMPSE_EVERY == 0:
            self._glimpses.append(self._screen.image(observed).copy())
        self._picture.add(observed)
        if self._table:
            self._table.add(observed)

    @property
    def seems_picture(self) -> bool:
        return bool(self._glimpses) and looks_like_pictures(np.array(self._glimpses), self._table is not None)

    def fit(self, play: Play) -> Sequence[Perception]:
        if self.seems_picture:
            return self._picture.fit(play)
        if self._table is None:
            raise ValueError(
                f"The observation is a table of over {MAX_INPUTS:,} numbers, and looks like no image. "
                f"If it is one, give it as uint8. Otherwise {_REDUCE}."
            )
        return self._table.fit(play)


def _cell_names(stem: str, path: Path, space: spaces.Space[Any]) -> list[str]:
    """`obs_2` in a vector, and `obs_2_5` in a table. A Dict's keys take the place of `obs`."""
    keys = path if path and isinstance(path[0], str) else (stem, *path)
    shape = space.shape or ()
    cells = np.ndindex(*shape) if np.prod(shape) > 1 else [()]
    return ["_".join(map(str, (*keys, *cell))) for cell in cells]


def _leaves(space: spaces.Space[Any], path: Path) -> Iterator[tuple[Path, spaces.Space[Any]]]:
    if isinstance(space, spaces.Dict | spaces.Tuple):
        members = space.spaces.items() if isinstance(space, spaces.Dict) else enumerate(space.spaces)
        for key, inner in members:
            yield from _leaves(inner, (*path, key))
    elif isinstance(space, spaces.Box | spaces.Discrete | spaces.MultiDiscrete | spaces.MultiBinary):
        yield path, space
    elif path and isinstance(path[0], str):
        raise ValueError(
            f"The observation's {path[0]!r} holds a {type(space).__name__}, and programs read only numbers. "
            "Leave it out with gymnasium.wrappers.FilterObservation(env, keys_to_keep), or turn observations "
            "into numbers with ScalarProgram(features=your_function)."
        )
    else:
        raise ValueError(
            f"The observation space {space} is not supported. Use Box, Discrete, MultiDiscrete, MultiBinary, "
            "Tuple or Dict, or turn observations into numbers with ScalarProgram(features=your_function)."
        )
