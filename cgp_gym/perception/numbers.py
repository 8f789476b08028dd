"""Inputs from numbers: vectors, tables, RAM, categories, and the results of a feature function."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces

from cgp_gym.basics.arrays import Floats
from cgp_gym.perception.interface import Input, Path, Perception, Play, Reader
from cgp_gym.text.expression import Expression, op, written
from cgp_gym.text.module import Module
from cgp_gym.text.tidy import tidy

_MAX_CATEGORIES = 512


@dataclass(frozen=True, eq=False)
class Numbers(Perception):
    """Each number of a flattened member, as `(value - centre) / scale`."""

    kind: ClassVar[str] = "numbers"
    reads_batches: ClassVar[bool] = True

    path: Path
    names: tuple[str, ...]
    centre: Floats
    scale: Floats
    weights: Floats

    def __post_init__(self) -> None:
        fits = {array.shape for array in (self.centre, self.scale, self.weights)} == {(len(self.names),)}
        if not (fits and np.isfinite(self.centre).all() and (self.scale > 0).all()):
            raise ValueError("the numbers' scaling does not fit their names")

    @cached_property
    def inputs(self) -> list[Input]:
        columns = (self.names, self.weights.tolist(), self.centre.tolist(), self.scale.tolist())
        return [Input(n, w, centre=c, scale=s) for n, w, c, s in zip(*columns, strict=True)]

    def reader(self) -> Reader:
        centre, scale = self.centre, self.scale

        def read(observed: Any, values: Floats) -> None:
            np.divide(np.asarray(observed).reshape(values.shape) - centre, scale, values)

        return read

    def formula(self, index: int, cell: Callable[[int], str]) -> Expression:
        return tidy(op("/", op("-", cell(index), self.inputs[index].centre), self.inputs[index].scale))

    def export(self, module: Module, observed: str, read: Sequence[int]) -> list[str]:
        return _exported(self, module, observed, read)

    def unscaled(self) -> "Numbers":
        is_unscaled = not self.centre.any() and (self.scale == 1).all()
        return self if is_unscaled else unscaled_numbers(self.path, self.names)


def unscaled_numbers(path: Path, names: tuple[str, ...]) -> Numbers:
    """The search never draws these, as its constants suit inputs of about -1 to 1."""
    return Numbers(path, names, np.zeros(len(names)), np.ones(len(names)), np.zeros(len(names)))


@dataclass(frozen=True)
class Categories(Perception):
    """For each value that a number of a flattened member can take, 1 if it has that value and else 0."""

    kind: ClassVar[str] = "categories"
    reads_batches: ClassVar[bool] = True

    path: Path
    stems: tuple[str, ...]
    starts: tuple[int, ...]
    sizes: tuple[int, ...]

    def __post_init__(self) -> None:
        if not len(self.stems) == len(self.starts) == len(self.sizes) or sum(self.sizes) > _MAX_CATEGORIES:
            raise ValueError("the categories do not fit their names")

    @cached_property
    def cases(self) -> list[tuple[int, int]]:
        """For each input, the number that it tests and the value that it tests for."""
        return [(i, self.starts[i] + k) for i, size in enumerate(self.sizes) for k in range(size)]

    @cached_property
    def inputs(self) -> list[Input]:
        return [
            Input(f"{self.stems[i]}_is_{value}".replace("_is_-", "_is_minus"), min(1.0, 4 / self.sizes[i]))
            for i, value in self.cases
        ]

    def reader(self) -> Reader:
        number, value = np.array(self.cases).T

        def read(observed: Any, values: Floats) -> None:
            values[:] = np.asarray(observed).reshape(*values.shape[:-1], -1).take(number, -1) == value

        return read

    def formula(self, index: int, cell: Callable[[int], str]) -> Expression:
        number, value = self.cases[index]
        return op("if", op("==", cell(number), float(value)), 1.0, 0.0)

    def export(self, module: Module, observed: str, read: Sequence[int]) -> list[str]:
        return _exported(self, module, observed, read)


def _exported(part: Numbers | Categories, module: Module, observed: str, read: Sequence[int]) -> list[str]:
    values = module.name("values")
    module.act.append(f"{values} = np.asarray({observed}, float).ravel().tolist()")
    return [written(part.formula(index, lambda cell: f"{values}[{cell}]"), {}, repr) for index in read]


class NumberRecorder:
    def __init__(self, path: Path, names: Sequence[str], space: Any = None, is_ram: bool = False) -> None:
        self._path, self._names, self._space, self._is_ram = path, tuple(names), space, is_ram
        self._samples: list[Floats] = []

    def add(self, observed: Any) -> None:
        self._samples.append(np.array(observed, np.float64).ravel())

    def fit(self, play: Play) -> list[Perception]:
        return [
            fit_numbers(self._path, self._names, np.array(self._samples), self._is_ram),
            *self._categories(),
        ]

    def unfitted(self) -> list[Perception]:
        return [unscaled_numbers(self._path, self._names), *self._categories()]

    def _categories(self) -> list[Categories]:
        space = self._space
        if not isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
            return []
        sizes = np.ravel(space.n if isinstance(space, spaces.Discrete) else space.nvec).tolist()
        if sum(sizes) > _MAX_CATEGORIES:
            return []
        return [Categories(self._path, self._names, tuple(np.ravel(space.start).tolist()), tuple(sizes))]


def fit_numbers(path: Path, names: Sequence[str], samples: Floats, bytes_: bool = False) -> Numbers:
    """Scales each column of the samples to about -1 to 1, with round constants that read well."""
    known = np.ma.masked_invalid(samples)
    mean, spread = known.mean(axis=0).filled(0), known.std(axis=0).filled(0)
    # Rounding gives even a constant some spread.
    spread[spread <= 1e-12 * np.abs(mean)] = 0
    # A number that stood still may yet move, in play better than the warm-up's.
    weights = np.where(spread > 0, 1.0, 0.02)
    if bytes_:
        # One scale for all keeps the difference of two bytes meaningful.
        return Numbers(path, tuple(names), np.full(len(names), 128.0), np.full(len(names), 128.0), weights)
    signs = np.sign(known).mean(axis=0).filled(0)
    centres, scales = [], []
    for middle, width, sign in zip(mean.tolist(), spread.tolist(), signs.tolist(), strict=True):
        # Zero usually means something, as for a velocity, unless the values keep to one side of it.
        far = width > 0 and abs(sign) > 0.9
        centre = round(middle, 1 - int(np.floor(np.log10(width)))) if far else 0.0
        centres.append(centre)
        scales.append(float(f"{2 * np.hypot(width, middle - centre):.0e}") or 1.0)
    return Numbers(path, tuple(names), np.array(centres), np.array(scales), weights)
