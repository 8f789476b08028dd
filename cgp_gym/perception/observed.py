"""All the inputs of a scalar program, and the survey of random play that fits them to an environment."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from gymnasium import spaces

from cgp_gym.basics.arrays import Floats
from cgp_gym.perception.discovery import discover_things
from cgp_gym.perception.film import Film
from cgp_gym.perception.part import Hint, Path, Reader, member
from cgp_gym.perception.screen import find_screen
from cgp_gym.perception.things import Things
from cgp_gym.perception.vector import Categories, FeatureFunction, Numbers, feature_values, fit_numbers

MAX_INPUTS = 4_096
_MAX_CATEGORIES = 512
Part = Numbers | Categories | Things


@dataclass(frozen=True, eq=False)
class ScalarInputs:
    """The parts' inputs, one after another. With `custom`, they read a feature function's result."""

    parts: tuple[Part, ...] = ()
    custom: bool = False
    kind: Literal["scalar"] = "scalar"

    @cached_property
    def hints(self) -> list[Hint]:
        return [hint for part in self.parts for hint in part.hints]

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(hint.name for hint in self.hints)

    def reader(self, features: FeatureFunction | None) -> Reader:
        readers = []
        begin = 0
        for part in self.parts:
            readers.append((part.reader(), part.path, slice(begin, begin + len(part.hints))))
            begin += len(part.hints)
        if len(readers) == 1 and not self.parts[0].path and not self.custom:
            return readers[0][0]

        def read(observation: Any, inputs: Floats) -> None:
            if features is not None:
                observation = feature_values(features(observation), self.names)
            for read_part, path, place in readers:
                read_part(member(observation, path), inputs[place])

        return read


class Survey:
    """Collects observations of random play. Creating one checks the space and the names."""

    def __init__(
        self,
        space: spaces.Space[Any],
        features: FeatureFunction | None = None,
        names: Sequence[str] | None = None,
        shows_ram: bool = False,
    ) -> None:
        self._features, self._names, self._stem = features, names, "ram" if shows_ram else "obs"
        self._leaves = {} if features else dict(_leaves(space, ()))
        self._screens = {path: screen for path, leaf in self._leaves.items() if (screen := find_screen(leaf))}
        self._films = {path: Film() for path in self._screens}
        self._samples: dict[Path, list[Floats]] = {p: [] for p in self._leaves if p not in self._screens}
        self._controls: list[Floats] = []
        count = sum(int(np.prod(self._leaves[path].shape or ())) for path in self._samples)
        if count > MAX_INPUTS:
            raise ValueError(
                f"The observation has {count:,} numbers and the limit is {MAX_INPUTS:,}. Give images finite "
                "bounds, or reduce it with ScalarProgram(features=your_function)."
            )
        if names is not None and not features and len(names) != count:
            raise ValueError(
                f"input_names has {len(names)} names, and the observation has {count} numbers outside any "
                "image. Give one name for each; things in images are named by their colour."
            )

    @property
    def has_screen(self) -> bool:
        return bool(self._screens)

    def add(self, observation: Any, controls: Floats) -> None:
        """Notes an observation and the program outputs that were played on it."""
        self._controls.append(controls)
        if self._features:
            found = self._features(observation)
            if self._names is None:
                count = len(feature_values(found))
                keys = found if isinstance(found, Mapping) else (f"feature_{i}" for i in range(count))
                self._names = [str(key) for key in keys]
            self._samples.setdefault((), []).append(feature_values(found, self._names))
            return
        for path, film in self._films.items():
            film.add(self._screens[path].frame(member(observation, path)))
        for path, samples in self._samples.items():
            samples.append(np.array(member(observation, path), np.float64).ravel())

    def inputs(self) -> ScalarInputs:
        if self._features:
            return ScalarInputs((fit_numbers((), self._names or (), np.array(self._samples[()])),), True)
        parts: list[Part] = [
            discover_things(path, self._screens[path], film, np.array(self._controls))
            for path, film in self._films.items()
        ]
        given = iter(self._names or ())
        for path, samples in self._samples.items():
            leaf = self._leaves[path]
            stem = "_".join(
                str(key) for key in (path if path and isinstance(path[0], str) else (self._stem, *path))
            )
            count = len(samples[0])
            names = [next(given, f"{stem}_{i}" if count > 1 else stem) for i in range(count)]
            parts.append(
                fit_numbers(path, names, np.array(samples), self._stem == "ram" and leaf.dtype == np.uint8)
            )
            if isinstance(leaf, spaces.Discrete | spaces.MultiDiscrete):
                sizes = np.ravel(leaf.n if isinstance(leaf, spaces.Discrete) else leaf.nvec).tolist()
                if sum(sizes) <= _MAX_CATEGORIES:
                    parts.append(
                        Categories(path, tuple(names), tuple(np.ravel(leaf.start).tolist()), tuple(sizes))
                    )
        return ScalarInputs(tuple(parts))


def _leaves(space: spaces.Space[Any], path: Path) -> Iterator[tuple[Path, spaces.Space[Any]]]:
    if isinstance(space, spaces.Dict | spaces.Tuple):
        members = space.spaces.items() if isinstance(space, spaces.Dict) else enumerate(space.spaces)
        for key, inner in members:
            yield from _leaves(inner, (*path, key))
    elif isinstance(space, spaces.Box | spaces.Discrete | spaces.MultiDiscrete | spaces.MultiBinary):
        yield path, space
    else:
        raise ValueError(
            f"The observation space {space} is not supported. Use Box, Discrete, MultiDiscrete, MultiBinary, "
            "Tuple or Dict, or turn observations into numbers with ScalarProgram(features=your_function)."
        )
