"""All of a program's inputs: its perceptions, one after another."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from cgp_gym.basics.arrays import Floats, Integers
from cgp_gym.perception.features import FeatureFunction, feature_values
from cgp_gym.perception.interface import Input, Perception, Reader, member
from cgp_gym.text.module import Module
from cgp_gym.text.names import Namer


class Use(NamedTuple):
    """A perception, where its values lie among all, and a map from the inputs that are read to its own."""

    part: Perception
    values: slice
    read: dict[int, int]


@dataclass(frozen=True, eq=False)
class Senses:
    """With `features`, the parts read that function's result. Until the warm-up, `fitted` is false."""

    parts: tuple[Perception, ...] = ()
    features: FeatureFunction | None = None
    fitted: bool = True

    @cached_property
    def inputs(self) -> list[Input]:
        return [one for part in self.parts for one in part.inputs]

    @cached_property
    def names(self) -> tuple[str, ...]:
        """A different name for each input."""
        namer = Namer()
        return tuple(namer(one.name) for one in self.inputs)

    @cached_property
    def labels(self) -> list[str]:
        """What text calls each input. Those that show one quantity in different units share a label."""
        namer, labels = Namer(), {}
        quantities = [(part.kind, part.path, k) for part in self.parts for k in range(len(part.inputs))]
        for quantity, one in zip(quantities, self.inputs, strict=True):
            if quantity not in labels:
                labels[quantity] = namer(one.name)
        return [labels[quantity] for quantity in quantities]

    def with_unscaled(self) -> "Senses":
        """Also gives every quantity in its own units. The inputs that it has keep their places."""
        covered = {(part.kind, part.path) for part in self.parts if part.unscaled() is part}
        added = [part.unscaled() for part in self.parts if (part.kind, part.path) not in covered]
        return replace(self, parts=(*self.parts, *added)) if added else self

    def with_fitted(self, fitted: "Senses") -> "Senses":
        """Adds what the warm-up found. The inputs that it has keep their places."""
        return replace(
            fitted, parts=(*self.parts, *(part for part in fitted.parts if part not in self.parts))
        )

    @cached_property
    def _blocks(self) -> list[slice]:
        ends = np.cumsum([len(part.inputs) + part.memory for part in self.parts], dtype=int).tolist()
        return [slice(begin, end) for begin, end in zip([0, *ends], ends, strict=False)]

    @property
    def width(self) -> int:
        """The length of the array that `read` writes: each part's inputs, and then its memory."""
        return self._blocks[-1].stop if self.parts else 0

    @cached_property
    def slots(self) -> Integers:
        """Where each input lies in that array."""
        pairs = zip(self.parts, self._blocks, strict=True)
        return np.array([block.start + k for part, block in pairs for k in range(len(part.inputs))], np.int64)

    def uses(self, read: Iterable[int]) -> Iterator[Use]:
        """Each part that gives some of these inputs."""
        begin, wanted = 0, sorted(read)
        for part, block in zip(self.parts, self._blocks, strict=True):
            if own := {index: index - begin for index in wanted if 0 <= index - begin < len(part.inputs)}:
                yield Use(part, block, own)
            begin += len(part.inputs)

    @cached_property
    def _readers(self) -> list[tuple[Perception, Reader, slice]]:
        return [(part, part.reader(), block) for part, block in zip(self.parts, self._blocks, strict=True)]

    @cached_property
    def _feature_names(self) -> list[str]:
        return [one.name for one in self.parts[0].inputs]

    @cached_property
    def read(self) -> Reader:
        """Reads one observation into an array of `width` values."""
        readers, features = self._readers, self.features
        if len(readers) == 1 and not self.parts[0].path and not features:
            return readers[0][1]

        def read(observation: Any, values: Floats) -> None:
            if features:
                observation = feature_values(features(observation), self._feature_names)
            for part, read_part, block in readers:
                read_part(member(observation, part.path), values[block])

        return read

    def read_batch(self, observations: Any, values: Floats) -> None:
        """The same for a row of values each. A batch of Dict or Tuple observations has batched members."""
        if features := self.features:
            found = (features(_single(observations, i)) for i in range(len(values)))
            observations = np.array([feature_values(one, self._feature_names) for one in found])
        for part, read_part, block in self._readers:
            observed = member(observations, part.path)
            if part.reads_batches:
                read_part(observed, values[:, block])
            else:
                for one, row in zip(observed, values, strict=True):
                    read_part(one, row[block])

    def export(self, module: Module, read: Iterable[int]) -> dict[int, str]:
        """Writes a variable for each of these inputs, and returns their names."""
        uses = list(self.uses(read))
        sources: dict[int, str] = {}
        if self.features:
            module.parameters["features"] = "the feature function"
            module.init.append("self.features = features")
        if self.features and uses:
            values = f"{module.carry(feature_values)}(self.features(observation), {self._feature_names!a})"
            module.act.append(f"observation = {values}")
        for part, _, own in uses:
            observed = "observation" + "".join(
                f"[{k if isinstance(k, str) else int(k)!a}]" for k in part.path
            )
            sources.update(zip(own, part.export(module, observed, list(own.values())), strict=True))
        names = {index: module.name(self.inputs[index].name) for index in sources}
        for index, name in names.items():
            given = self.inputs[index].name
            module.act.append(f"{name} = {sources[index]}" + (f"  # {given!a}" if name != given else ""))
        return names

    def __getstate__(self) -> dict[str, Any]:
        # Readers hold work buffers, which a worker makes for itself.
        return {"parts": self.parts, "features": self.features, "fitted": self.fitted}


def _single(batch: Any, index: int) -> Any:
    if isinstance(batch, dict):
        return {key: _single(inner, index) for key, inner in batch.items()}
    return tuple(_single(inner, index) for inner in batch) if isinstance(batch, tuple) else batch[index]
