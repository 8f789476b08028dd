"""The random streams that an environment may draw from besides its own `np_random`."""

import random
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.random import mtrand

from cgp_gym.envs.private import swap_generators
from cgp_gym.wrappers.stack import Env, layers

# One seed for every constructor, so that a function gives learning, testing and workers the same environment.
BUILDING_SEED = 0
_STAND_IN = np.random.MT19937(0)
# Whether the global streams are nobody's just now.
_SET_ASIDE = ContextVar("set_aside", default=False)


@contextmanager
def globals_set_aside() -> Iterator[None]:
    """Afterwards `np.random`, `random` and torch are as they were. Episodes within share the cost of that."""
    own, numpy_state = mtrand.get_bit_generator(), np.random.get_state(legacy=False)
    python_state, torch = random.getstate(), _torch_generator()
    torch_state, token = torch and torch.get_state(), _SET_ASIDE.set(True)
    try:
        mtrand.set_bit_generator(_STAND_IN)
        yield
    finally:
        _SET_ASIDE.reset(token)
        mtrand.set_bit_generator(own)
        # Setting a state is slow, and a generator that was put aside has lost only a spare normal deviate.
        if numpy_state["has_gauss"] or own is _STAND_IN:
            np.random.set_state(numpy_state)
        random.setstate(python_state)
        if torch:
            torch.set_state(torch_state)


@contextmanager
def seeded_globals(seed: int) -> Iterator[None]:
    """Seeds `np.random`, `random` and, if it is loaded, torch, and leaves the caller's streams alone."""
    with nullcontext() if _SET_ASIDE.get() else globals_set_aside():
        token = _SET_ASIDE.set(False)
        try:
            np.random.seed(seed % 2**32)
            random.seed(seed)
            if torch := _torch_generator():
                torch.manual_seed(seed)
            yield
        finally:
            _SET_ASIDE.reset(token)


def _torch_generator() -> Any:
    return getattr(sys.modules.get("torch"), "default_generator", None)


@contextmanager
def episode_streams(env: Env, seed: int) -> Iterator[None]:
    """Makes the global streams and the `sample()` of every layer's spaces follow from an episode's seed."""
    stack = list(layers(env))
    acting = _with_members(layer.action_space for layer in stack)
    held = [value for layer in stack for value in vars(layer).values() if isinstance(value, spaces.Space)]
    others = _with_members([*held, *(layer.observation_space for layer in stack)])
    # Actions have a stream to themselves, so that a policy that samples them changes no other draw.
    found = {**others, **acting}
    streams = _Deferred(seed, 1), _Deferred(seed, 2)
    earlier = swap_generators(found.values(), [streams[key in acting] for key in found])
    try:
        with seeded_globals(seed):
            yield
    finally:
        swap_generators(found.values(), earlier)


def _with_members(given: Iterable[spaces.Space[Any]]) -> dict[int, spaces.Space[Any]]:
    found = {id(space): space for space in given}
    for space in list(found.values()):
        for value in vars(space).values():
            if isinstance(value, dict | tuple | spaces.Space):
                inner = value.values() if type(value) is dict else value if type(value) is tuple else [value]
                if members := [one for one in inner if isinstance(one, spaces.Space)]:
                    found |= _with_members(members)
    return found


class _Deferred:
    """A generator that is made at its first draw, since few environments ever sample a space."""

    def __init__(self, *entropy: int) -> None:
        self._entropy = entropy
        self._generator: np.random.Generator | None = None

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if self._generator is None:
            self._generator = np.random.default_rng(self._entropy)
        return getattr(self._generator, name)
