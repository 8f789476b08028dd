"""Gymnasium spaces as plain records, and checking observations against them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class SpaceRecord:
    """`first` and `second` are a Box's bounds, or the starts and sizes of the discrete kinds."""

    kind: Literal["Box", "Discrete", "MultiDiscrete", "MultiBinary", "Tuple", "Dict", "other"]
    first: NDArray[Any] | None = None
    second: NDArray[Any] | None = None
    keys: tuple[str | int, ...] = ()
    members: tuple["SpaceRecord", ...] = ()

    @staticmethod
    def of(space: spaces.Space[Any]) -> "SpaceRecord":
        if isinstance(space, spaces.Box):
            return SpaceRecord("Box", space.low, space.high)
        if isinstance(space, spaces.Discrete):
            return SpaceRecord("Discrete", np.array(space.start), np.array(space.n))
        if isinstance(space, spaces.MultiDiscrete):
            return SpaceRecord("MultiDiscrete", space.start, space.nvec)
        if isinstance(space, spaces.MultiBinary):
            return SpaceRecord(
                "MultiBinary", np.zeros(space.shape, np.int8), np.full(space.shape, 2, np.int8)
            )
        if isinstance(space, spaces.Dict):
            return SpaceRecord(
                "Dict", keys=tuple(space.keys()), members=tuple(map(SpaceRecord.of, space.values()))
            )
        if isinstance(space, spaces.Tuple):
            return SpaceRecord(
                "Tuple", keys=tuple(range(len(space))), members=tuple(map(SpaceRecord.of, space))
            )
        return SpaceRecord("other")

    def space(self) -> spaces.Space[Any]:
        first, second = self.first, self.second
        if self.kind == "Dict":
            return spaces.Dict([(str(k), m.space()) for k, m in zip(self.keys, self.members, strict=True)])
        if self.kind == "Tuple":
            return spaces.Tuple(member.space() for member in self.members)
        if first is None or second is None:
            return spaces.Space()
        if self.kind == "Box":
            return spaces.Box(first, second, dtype=first.dtype.type)
        if self.kind == "Discrete":
            return spaces.Discrete(int(second), start=int(first), dtype=second.dtype.type)
        if self.kind == "MultiDiscrete":
            return spaces.MultiDiscrete(second, start=first, dtype=second.dtype.type)
        return spaces.MultiBinary(first.shape if first.ndim > 1 else len(first))

    def matches(self, other: "SpaceRecord") -> bool:
        return (
            (self.kind, self.keys) == (other.kind, other.keys)
            and np.array_equal(np.asarray(self.first), np.asarray(other.first))
            and np.array_equal(np.asarray(self.second), np.asarray(other.second))
            and all(a.matches(b) for a, b in zip(self.members, other.members, strict=True))
        )

    def sizes(self) -> dict[tuple[str | int, ...], int]:
        """How many numbers each innermost member holds, in order, by the keys that lead to it."""
        if self.first is not None:
            return {(): self.first.size}
        pairs = zip(self.keys, self.members, strict=True)
        return {(key, *path): size for key, member in pairs for path, size in member.sizes().items()}

    def as_batch(self, observation: Any) -> tuple[Any, int | None]:
        """What was passed to `predict` with a first axis for the batch, and its size: None if it had none."""
        if self.kind == "other":
            return [observation], None
        is_pair = isinstance(observation, tuple) and len(observation) == 2
        expects_pair = self.kind == "Tuple" and len(self.members) == 2 and self.members[1].kind == "Dict"
        if is_pair and isinstance(observation[1], dict) and not expects_pair:
            raise ValueError(
                "This is the (observation, info) pair that reset returns. "
                "Pass the observation alone: observation, info = env.reset()."
            )
        if self.first is None:
            return self._batch_of_members(observation)
        return _batch_of_arrays(observation, self.first.shape)

    def _batch_of_members(self, observation: Any) -> tuple[Any, int | None]:
        if self.kind == "Dict":
            fits = isinstance(observation, Mapping) and all(key in observation for key in self.keys)
        else:
            fits = isinstance(observation, tuple | list | np.ndarray) and len(observation) == len(self.keys)
        pairs = zip(self.keys, self.members, strict=True) if fits else ()
        parts = {key: member.as_batch(observation[key]) for key, member in pairs}
        if len(sizes := {size for _, size in parts.values()}) != 1:
            raise ValueError(
                f"Expected a {self.kind} observation with the members {list(self.keys)}, all single or all "
                f"batches of one size, but got {observation!r:.80}."
            )
        batches = {key: batch for key, (batch, _) in parts.items()}
        return batches if self.kind == "Dict" else tuple(batches.values()), sizes.pop()


def _batch_of_arrays(observation: Any, shape: tuple[int, ...]) -> tuple[Any, int | None]:
    array = np.asarray(observation)
    if array.dtype.kind not in "biuf":
        raise ValueError(
            f"Expected an observation of numbers with shape {shape}, but got {observation!r:.80}."
        )
    batched = array.ndim == len(shape) + 1
    single = array.shape[batched:]
    # Stable-Baselines3 hands over images with their channels first.
    if len(shape) == 3 and single != shape and single == (shape[2], *shape[:2]):
        array = np.moveaxis(array, -3, -1)
    elif single != shape:
        raise ValueError(
            f"The observation has shape {array.shape}, and this agent reads shape {shape} or a batch of "
            "those. Build the environment with the settings and wrappers that it was trained with."
        )
    return (array, len(array)) if batched else (array[None], None)
