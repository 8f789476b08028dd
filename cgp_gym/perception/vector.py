"""Inputs from numbers: vectors, RAM, categories, and the results of a user's feature function."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from cgp_gym.basics.arrays import Floats
from cgp_gym.perception.part import Hint, Path, Reader

FeatureFunction = Callable[[Any], Any]


@dataclass(frozen=True, eq=False)
class Numbers:
    """Each number of a flattened member, as `(value - centre) / scale`."""

    path: Path
    names: tuple[str, ...]
    centre: Floats
    scale: Floats
    weights: Floats
    kind: Literal["numbers"] = "numbers"

    @cached_property
    def hints(self) -> list[Hint]:
        return [Hint(*pair) for pair in zip(self.names, self.weights.tolist(), strict=True)]

    def reader(self) -> Reader:
        centre, scale = self.centre, self.scale

        def read(observation: Any, inputs: Floats) -> None:
            np.divide(np.asarray(observation).ravel() - centre, scale, inputs)

        return read


@dataclass(frozen=True)
class Categories:
    """For each value that a number of a flattened member can take, 1 if it has that value and else 0."""

    path: Path
    stems: tuple[str, ...]
    starts: tuple[int, ...]
    sizes: tuple[int, ...]
    kind: Literal["categories"] = "categories"

    @cached_property
    def hints(self) -> list[Hint]:
        return [
            Hint(f"{stem}_is_{start + k}".replace("_is_-", "_is_minus"), min(1.0, 4 / size))
            for stem, start, size in zip(self.stems, self.starts, self.sizes, strict=True)
            for k in range(size)
        ]

    def reader(self) -> Reader:
        number = np.repeat(np.arange(len(self.sizes)), self.sizes)
        value = np.concatenate(
            [np.arange(n) + start for start, n in zip(self.starts, self.sizes, strict=True)]
        )

        def read(observation: Any, inputs: Floats) -> None:
            inputs[:] = np.asarray(observation).ravel()[number] == value

        return read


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


def feature_values(features: Any, names: Sequence[str] | None = None) -> Floats:
    """What a feature function returned, a mapping or a sequence, as numbers in a steady order."""
    if isinstance(features, Mapping):
        by_name = {str(key): value for key, value in features.items()}
        if names is not None and by_name.keys() != set(names):
            raise ValueError(f"The feature function returned the keys {list(by_name)}. Return {list(names)}.")
        features = [by_name[name] for name in names or by_name]
    try:
        values = np.asarray(features, np.float64).ravel()
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"The feature function returned {features!r:.80}. Return numbers, in a sequence or a dict."
        ) from error
    if features is None or not len(values) or (names is not None and len(values) != len(names)):
        wanted = "at least one" if names is None else f"{len(names)}, one for each input name, at every step"
        raise ValueError(f"The feature function returned {features!r:.80}. Return numbers: {wanted}.")
    return values
