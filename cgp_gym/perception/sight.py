"""`Sight`: what an agent sees, for a person to look at, try out and correct."""

import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields, is_dataclass, replace
from functools import reduce
from typing import Any

import numpy as np
from gymnasium import spaces

from cgp_gym.basics.files import PathLike
from cgp_gym.envs.spaces import SpaceRecord
from cgp_gym.perception.interface import Perception
from cgp_gym.perception.objects import recasting
from cgp_gym.perception.objects.scene import Scene
from cgp_gym.perception.senses import Senses
from cgp_gym.perception.sheet import save_sheet


class Sight:
    """The named inputs that programs get from an environment. `look` and `agent.sight` give one.

    >>> sight = look(env).renamed(white="ball")  # doctest: +SKIP
    >>> agent = CGPAgent(env, program=ScalarProgram(sight=sight))  # doctest: +SKIP

    Printing it lists the things. `renamed`, `merged` and `with_player` return a new one.

    Attributes:
        timesteps: The steps of play that it was fitted to. An agent counts them in `lifetime_timesteps`.
    """

    def __init__(
        self,
        senses: Senses,
        space: SpaceRecord,
        outputs: int,
        timesteps: int,
        samples: Callable[[], Sequence[Any]] | None = None,
    ) -> None:
        self.senses, self.timesteps = senses, timesteps
        self._space, self._outputs, self._samples = space, outputs, samples
        self.reset()

    @property
    def things(self) -> dict[str, str]:
        """Each thing's name, and what it is to the player. Observations of plain numbers have none."""
        casts = [part.cast for part in self.senses.parts if isinstance(part, Scene)]
        return {thing: cast.meaning(thing) for cast in casts for thing in cast.members}

    @property
    def names(self) -> tuple[str, ...]:
        """The name of every input."""
        return self.senses.names

    def reset(self) -> None:
        """Forgets the observations so far, from which `read` tells how things move."""
        self._values = np.zeros(self.senses.width)

    def read(self, observation: Any) -> dict[str, float]:
        """Every input by name, in the units that `explain` shows. Give it observations in order."""
        batch, size = self._space.as_batch(observation)
        if size not in (None, 1):
            raise ValueError(f"read takes one observation, but got a batch of {size}.")
        self.senses.read_batch(batch, self._values[None])
        found = zip(self.names, self.senses.inputs, self._values[self.senses.slots].tolist(), strict=True)
        return {name: value * one.scale + one.centre for name, one, value in found}

    def save(self, path: PathLike) -> None:
        """Draws sample frames to a .png file, with every thing outlined and named."""
        scene = self._scene("draw")
        if self._samples is None:
            raise ValueError("This copy of the sight has no frames. Draw the one that look returned.")
        save_sheet(path, scene, self._samples)

    def renamed(self, names: Mapping[str, str] | None = None, /, **more: str) -> "Sight":
        """With new names for things, as in `renamed(white="ball")`."""
        scene = self._scene("rename")
        return self._with(scene, recasting.renamed(scene, {**(names or {}), **more}))

    def merged(self, *things: str, name: str | None = None) -> "Sight":
        """With these things as one, which is called `name` or else as the first is."""
        scene = self._scene("merge")
        return self._with(scene, recasting.merged(scene, things, name))

    def with_player(self, thing: str) -> "Sight":
        """With this thing as the player. What was taken for the player becomes `former_player`."""
        scene = self._scene("pick from")
        return self._with(scene, recasting.with_player(scene, thing))

    def check_observations(self, space: spaces.Space[Any]) -> None:
        """Raises `ValueError` unless it was fitted to observations of this space."""
        if not self._space.matches(SpaceRecord.of(space)):
            raise ValueError(
                f"The sight was fitted to observations in {self._space.space()}, and this environment's "
                f"are in {space}. Call look on the environment as you will learn on it."
            )

    def check_outputs(self, names: Sequence[str]) -> None:
        """Raises `ValueError` unless it was fitted with as many outputs, as it notes which of them steer."""
        if len(names) != self._outputs:
            raise ValueError(
                f"The sight was fitted with {self._outputs} outputs, and this program has {len(names)}. "
                "Call look(env, program=...) with the environment and settings that you will learn with."
            )

    def _scene(self, verb: str) -> Scene:
        for part in self.senses.parts:
            if isinstance(part, Scene):
                return part
        raise ValueError(
            f"There are no things to {verb}: this sight reads no screen or grid as objects. "
            "Its `names` lists the inputs, and look(env) fits a new one."
        )

    def _with(self, old: Perception, new: Perception) -> "Sight":
        senses = replace(self.senses, parts=tuple(new if part is old else part for part in self.senses.parts))
        return Sight(senses, self._space, self._outputs, self.timesteps, self._samples)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sight) and hash(self) == hash(other)

    def __hash__(self) -> int:
        return _checksum(self.senses.parts)

    def __str__(self) -> str:
        width = max(map(len, self.things), default=0)
        lines = [f"{thing:{width}}  {meaning}" for thing, meaning in self.things.items()]
        others = [
            name
            for name, one in zip(self.names, self.senses.inputs, strict=True)
            if one.thing not in self.things
        ]
        if lines:
            measures = dict.fromkeys(one.measure for one in self.senses.inputs if one.thing in self.things)
            lines.append(f"Each has the inputs NAME_{', _'.join(map(str, measures))}.")
        return "\n".join(lines + [f"Inputs: {', '.join(others)}."] * bool(others))

    def __repr__(self) -> str:
        return f"<Sight {hash(self):08x} of {', '.join(self.things) or f'{len(self.names)} inputs'}>"

    def __getstate__(self) -> dict[str, Any]:
        # Workers need no pictures.
        return vars(self) | {"_samples": None, "_values": np.zeros(self.senses.width)}


def _checksum(value: Any, start: int = 0) -> int:
    """Of dataclasses and tuples that hold arrays. It is the same after saving, which may turn 1 into 1.0."""
    if is_dataclass(value):
        value = tuple(getattr(value, one.name) for one in fields(value))
    if isinstance(value, tuple):
        return reduce(lambda so_far, one: _checksum(one, so_far), value, zlib.crc32(b"(", start))
    is_numeric = isinstance(value, np.ndarray | int | float)
    return zlib.crc32(np.asarray(value, np.float64).tobytes() if is_numeric else repr(value).encode(), start)
