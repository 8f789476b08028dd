"""What a network sees of the shared environment. Training and testing use the same `View.see`."""

from collections.abc import Iterator
from functools import reduce
from operator import getitem
from typing import Any

import numpy as np
from ale_py.env import AtariEnv
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete, Space, Tuple, flatdim, flatten

from cgp_gym.wrappers.stack import Env

_SIDE, _STACK = 84, 4
_SMALLEST_SCREEN = 36
# The keys that lead from an observation to one of its arrays.
_Keys = tuple[Any, ...]


class View:
    """The observation as it is, for the spaces that Stable-Baselines3 reads rightly."""

    def __init__(self, env: Env) -> None:
        self.space: Space[Any] = env.observation_space
        self.description, self.has_screen = shown_by(env), False

    @property
    def network(self) -> str:
        return (
            "MultiInputPolicy"
            if isinstance(self.space, Dict)
            else "CnnPolicy"
            if self.has_screen
            else "MlpPolicy"
        )

    @property
    def sight_bytes(self) -> int:
        return sum(
            int(np.prod(leaf.shape or ())) * np.dtype(leaf.dtype).itemsize for _, leaf in _leaves(self.space)
        )

    def see(self, observation: Any, last_sight: Any) -> Any:
        """`last_sight` is what this returned a step ago, or None at an episode's start."""
        return observation


class RamView(View):
    def __init__(self, env: Env) -> None:
        super().__init__(env)
        self.space = Box(0, 1, self.space.shape, np.float32)
        self.description += ", scaled to the unit range"

    def see(self, observation: Any, last_sight: Any) -> Any:
        return observation.astype(np.float32) / 255


class SortedView(View):
    """Any nest of spaces, as a stack of small frames for each screen, and one vector for all the rest."""

    def __init__(self, env: Env) -> None:
        super().__init__(env)
        leaves = list(_leaves(self.space))
        screens = [(keys, leaf) for keys, leaf in leaves if _is_screen(leaf)]
        self._screens = {f"screen_{k}": (keys, _Frames(leaf)) for k, (keys, leaf) in enumerate(screens)}
        self._others = [(keys, leaf) for keys, leaf in leaves if not _is_screen(leaf)]
        self._parts: dict[str, Space[Any]] = {name: one.space for name, (_, one) in self._screens.items()}
        if self._others:
            size = sum(flatdim(leaf) for _, leaf in self._others)
            self._parts["numbers"] = Box(-np.inf, np.inf, (size,), np.float32)
        self.space = Dict(self._parts) if len(self._parts) > 1 else next(iter(self._parts.values()))
        self.has_screen = bool(screens)
        words = [f"as {frames.description}" for _, frames in self._screens.values()]
        self.description += ", " + " and ".join(dict.fromkeys(words + ["flattened"] * bool(self._others)))

    def see(self, observation: Any, last_sight: Any) -> Any:
        sight, is_dict = {}, len(self._parts) > 1
        for name, (keys, frames) in self._screens.items():
            before = last_sight[name] if is_dict and last_sight is not None else last_sight
            sight[name] = frames.see(reduce(getitem, keys, observation), before)
        if self._others:
            rows = [_as_row(leaf, reduce(getitem, keys, observation)) for keys, leaf in self._others]
            sight["numbers"] = np.concatenate(rows, dtype=np.float32)
        return sight if is_dict else next(iter(sight.values()))


class _Frames:
    """A grey or RGB screen as its last four grey frames. Other channels, such as a stack's, are all kept."""

    def __init__(self, screen: Space[Any]) -> None:
        assert isinstance(screen, Box)
        self._scale = (
            255 / float(screen.high.max()) if screen.dtype != np.uint8 or screen.high.max() == 1 else 1
        )
        self._axes = _screen_axes(screen.shape)
        self._planes = int(np.prod(screen.shape)) // int(np.prod([screen.shape[axis] for axis in self._axes]))
        self._stacks = self._planes in (1, 3)
        self.space = Box(0, 255, (_STACK if self._stacks else self._planes, _SIDE, _SIDE), np.uint8)
        planes = f"the last {_STACK} grey frames" if self._stacks else f"{self._planes} planes"
        self.description = f"{planes} at {_SIDE}×{_SIDE}"

    def see(self, screen: Any, last_sight: Any) -> Any:
        import cv2

        image = np.moveaxis(np.asarray(screen), self._axes, (0, 1))
        image = image.reshape(*image.shape[:2], -1)
        image = np.ascontiguousarray(
            image if self._scale == 1 else (image * self._scale).clip(0, 255), np.uint8
        )
        planes = [cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)] if self._planes == 3 else np.moveaxis(image, 2, 0)
        sight = np.zeros(self.space.shape, np.uint8)
        if self._stacks and last_sight is not None:
            sight[:-1] = last_sight[1:]
        sight[-len(planes) :] = [
            cv2.resize(one, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA) for one in planes
        ]
        return sight


def view_of(env: Env) -> View:
    """Raises for a space that holds anything but numbers."""
    space = env.observation_space
    if _shows_ram(env):
        return RamView(env)
    members = list(space.values()) if isinstance(space, Dict) else [space]
    # Torch takes a dictionary's keys as the names of modules.
    named_well = not isinstance(space, Dict) or all(_is_module_name(key) for key in space)
    return View(env) if named_well and all(map(_is_plain, members)) else SortedView(env)


def shown_by(env: Env) -> str:
    space = env.observation_space
    if not isinstance(space, Box):
        return f"the observation, {space}"
    if _is_screen(space):
        rows, columns = (space.shape[axis] for axis in _screen_axes(space.shape))
        kind = {1: "grey screen", 3: "RGB screen"}.get(space.low.size // (rows * columns), "screens")
        return f"the {rows}×{columns} {kind}"
    return "the console's RAM" if _shows_ram(env) else f"the observation's {space.low.size} numbers"


def _leaves(space: Space[Any], keys: _Keys = ()) -> Iterator[tuple[_Keys, Space[Any]]]:
    if isinstance(space, Dict | Tuple):
        for key, member in space.spaces.items() if isinstance(space, Dict) else enumerate(space.spaces):
            yield from _leaves(member, (*keys, key))
    elif isinstance(space, Box | Discrete | MultiDiscrete | MultiBinary):
        yield keys, space
    else:
        raise ValueError(
            f"A network cannot read the observation space {space}. Turn it into numbers with "
            "gymnasium.wrappers.TransformObservation, or leave this agent out."
        )


def _as_row(space: Space[Any], value: Any) -> Any:
    """Categories become one-hot."""
    return flatten(space, np.asarray(value, space.dtype)[()])


def _is_plain(space: Space[Any]) -> bool:
    if isinstance(space, Discrete):
        return bool(space.start == 0)
    return isinstance(space, Box) and len(space.shape) == 1 and np.issubdtype(space.dtype, np.floating)


def _is_module_name(key: object) -> bool:
    taken = ("clear", "cpu", "float", "items", "keys", "pop", "to", "training", "type", "update", "values")
    return isinstance(key, str) and key.isidentifier() and key not in taken


def _shows_ram(env: Env) -> bool:
    space = env.observation_space
    return isinstance(env.unwrapped, AtariEnv) and space.dtype == np.uint8 and space.shape == (128,)


def _screen_axes(shape: tuple[int, ...]) -> tuple[int, ...]:
    """The first two neighbouring axes that are long enough for rows and columns, if there are such."""
    first = next((k for k in range(len(shape) - 1) if min(shape[k : k + 2]) >= _SMALLEST_SCREEN), None)
    return () if first is None else (first, first + 1)


def _is_screen(space: Space[Any]) -> bool:
    if not isinstance(space, Box) or not _screen_axes(space.shape):
        return False
    return space.dtype == np.uint8 or (
        not space.low.any() and space.high.min() == space.high.max() in (1, 255)
    )
