"""An environment's attributes in a form that can be compared, without those that its steps assign."""

import dis
import inspect
import io
import logging
import pickle
import random
import zlib
from collections import deque
from collections.abc import Hashable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from itertools import pairwise
from types import CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np
from ale_py.env import AtariEnv

from cgp_gym.envs.alterations import atari_alterations
from cgp_gym.envs.private import BOOKKEEPING
from cgp_gym.envs.recorders import only_watches
from cgp_gym.wrappers.stack import Env, layers

# A layer's number, with 0 for the environment itself, and then names, as in (0, "world", "gravity").
Place = tuple[Any, ...]
Snapshot = dict[Place, Hashable]

_UNPLAYED = frozenset({*BOOKKEEPING, "env", "spec", "_cached_spec", "metadata", "_metadata"})
_RENDERING = frozenset({"render_mode", "mujoco_renderer"})
_GROWING = frozenset({"append", "appendleft", "extend", "add", "pop", "popleft", "remove", "clear"})
_OPAQUE = (np.random.Generator, np.random.RandomState, random.Random, io.IOBase, logging.Logger, ModuleType)
_SCALARS = (type(None), bool, int, float, str, np.generic)
_EMPTY_CELL = CellType()
_DEEPEST, _MOST_KEYS, _MOST_NUMBERS = 4, 64, 1 << 20


def numbered_layers(env: Env) -> list[Env]:
    """The layers that can change an episode, by their numbers."""
    return [layer for layer in reversed(list(layers(env))) if not only_watches(layer)]


def snapshot(env: Env, *, beyond_resets: bool = False) -> Snapshot:
    """With `beyond_resets` it also leaves out whatever a reset may assign, if only now and then."""
    called = frozenset({"step", "render", "close", *(["reset"] if beyond_resets else [])})
    found: Snapshot = {}
    stack = {id(layer) for layer in layers(env)}
    for number, layer in enumerate(numbered_layers(env)):
        if isinstance(layer, AtariEnv):
            found |= {(number, name): value for name, value in atari_alterations(layer).items()}
        else:
            _walk(layer, (number,), called, frozenset(), stack, found)
    return found


def shared_numbers(env: Env) -> list[str]:
    """The numbers and words that its steps and resets read from classes and from modules' globals."""
    found = []
    for layer in numbered_layers(env):
        kind: type = type(layer)
        for scope, name in _shared_places(kind):
            value = scope.get(name)
            values = value.values() if type(value) is dict and len(value) <= _MOST_KEYS else [value]
            found += [repr(one) for one in values if isinstance(one, _SCALARS)]
    return found


@cache
def _shared_places(kind: type) -> list[tuple[Mapping[str, Any], str]]:
    used, assigned = _reach(kind, frozenset({"step", "reset"}))
    places: list[tuple[Mapping[str, Any], str]] = []
    for name in used - assigned:
        for scope in (vars(base) for base in kind.__mro__ if name in vars(base)):
            places.append((scope, name))
            if isinstance(method := scope[name], FunctionType):
                places += [(method.__globals__, read) for read in method.__code__.co_names]
    return [(scope, name) for scope, name in places if name in scope and not callable(scope[name])]


def differing(one: Snapshot, other: Snapshot, state: Iterable[Place] = ()) -> set[Place]:
    """The places that differ, apart from those in and below `state`."""
    state = set(state)
    places = {place for place, _ in one.items() ^ other.items()}
    return {place for place in places if not any(place[:end] in state for end in range(2, len(place) + 1))}


def _walk(
    value: Any,
    place: Place,
    called: frozenset[str],
    assigned: frozenset[str],
    above: set[int],
    found: Snapshot,
) -> None:
    kind: type = type(value)
    members = _members(value) if len(place) <= _DEEPEST else None
    if members is None:
        found[place] = _digest(value)
        return
    found[place] = kind.__qualname__, tuple(members) if kind is dict else ()
    if kind is not dict:
        called, written = _reach(kind, called)
        assigned |= written
    for name, member in members.items():
        if (
            name not in assigned
            and name not in _UNPLAYED
            and name not in _RENDERING
            and id(member) not in above
        ):
            _walk(member, (*place, name), called, assigned, above | {id(value)}, found)


def _members(value: Any) -> dict[str, Any] | None:
    """What an object holds by name, or None if it counts as one value."""
    if type(value) is dict:
        return value if len(value) <= _MOST_KEYS and all(type(key) is str for key in value) else None
    if isinstance(value, (*_SCALARS, *_OPAQUE, FunctionType, MethodType, type, list, dict, tuple, set)):
        return None
    if hasattr(type(value), "thisown"):
        # Box2D's objects may outlive their memory, and only a world is safe to read.
        return {"gravity": tuple(value.gravity)} if type(value).__name__ == "b2World" else {}
    return None if hasattr(type(value), "__array__") else getattr(value, "__dict__", None)


def _digest(value: Any) -> Hashable:
    if isinstance(value, _SCALARS):
        return repr(value)
    if isinstance(value, _OPAQUE):
        return type(value).__name__
    if isinstance(value, MethodType):
        return _digest(value.__func__)
    if isinstance(value, FunctionType):
        held = [cell.cell_contents for cell in value.__closure__ or () if cell != _EMPTY_CELL]
        code = value.__code__
        numbers = (
            one for one in (*held, *code.co_consts, *(value.__defaults__ or ())) if isinstance(one, _SCALARS)
        )
        return code.co_code, code.co_names, *map(repr, numbers)
    # Whatever cannot be read counts by its class.
    with suppress(Exception):
        if hasattr(type(value), "__array__") and not (array := np.asarray(value)).dtype.hasobject:
            sample = array.flat[:: array.size // _MOST_NUMBERS + 1] if array.size > _MOST_NUMBERS else array
            return array.shape, array.dtype.str, zlib.crc32(sample.tobytes())
        content = io.BytesIO()
        _PlainPickler(content, value).dump(sorted(value, key=repr) if isinstance(value, set) else value)
        return zlib.crc32(content.getbuffer())
    return type(value).__qualname__


class _PlainPickler(pickle.Pickler):
    """Equal values give equal bytes. An object within a container counts by the numbers that it holds."""

    def __init__(self, file: io.BytesIO, root: object) -> None:
        super().__init__(file)
        self.fast, self._root = True, root

    def reducer_override(self, value: Any) -> Any:
        if value is self._root or isinstance(value, type | deque):
            return NotImplemented
        members = _members(value)
        if members is None:
            return str, (repr(_digest(value)),)
        plain = (*_SCALARS, np.ndarray)
        return str, (repr([_digest(v) for k, v in members.items() if isinstance(v, plain) and k[:1] != "_"]),)


@cache
def _reach(kind: type, called: frozenset[str]) -> tuple[frozenset[str], frozenset[str]]:
    """The names used by the `called` methods and by those that they call, and the names that they assign."""
    used, assigned, waiting = set(called), set(), list(called)
    while waiting:
        name = waiting.pop()
        for method in (vars(base).get(name) for base in kind.__mro__ if name != "__init__"):
            function: Any = getattr(method, "fget", method)
            code = getattr(inspect.unwrap(function), "__code__", None)
            for before, step in pairwise(_instructions(code)):
                if step.opname == "STORE_ATTR":
                    assigned.add(step.argval)
                elif step.opname in ("LOAD_ATTR", "LOAD_METHOD", "LOAD_SUPER_ATTR"):
                    if step.argval in _GROWING and before.opname == "LOAD_ATTR":
                        assigned.add(before.argval)
                    if step.argval not in used:
                        used.add(step.argval)
                        waiting.append(step.argval)
    return frozenset(used), frozenset(assigned)


def _instructions(code: object) -> Iterator[dis.Instruction]:
    if isinstance(code, CodeType):
        yield from dis.get_instructions(code)
        for constant in code.co_consts:
            yield from _instructions(constant)
