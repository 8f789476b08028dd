"""Sending an environment to worker processes whole, or not at all."""

import io
import pickle
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any
from weakref import WeakValueDictionary

import cloudpickle
from ale_py.env import AtariEnv
from gymnasium.utils import EzPickle

from cgp_gym.envs.ids import Registrations
from cgp_gym.envs.probing import behaviour
from cgp_gym.envs.recorders import diverted, files_in_use, name_videos_apart
from cgp_gym.envs.snapshot import Place, Snapshot, differing, numbered_layers, snapshot
from cgp_gym.envs.streams import BUILDING_SEED, seeded_globals
from cgp_gym.wrappers.stack import Env, layers

REMEDY = (
    "Pass a function that makes the environment with all of its changes, as in "
    "CGPAgent(lambda: MyWrapper(gym.make(...)), n_workers=2), or use n_workers=1."
)
# What a reset sets up, such as a connection, is each copy's own.
_lasting = partial(snapshot, beyond_resets=True)
# A worker that is sent the same recipe with other changes keeps the environment that it has.
_BUILT: WeakValueDictionary[bytes, Env] = WeakValueDictionary()


@dataclass(frozen=True)
class Parcel:
    """Builds the environment in any process.

    Attributes:
        recipe: The pickled environment, or a pickled function that makes it.
        changes: The pickled attributes, by place, that the recipe alone would get wrong.
        files: Those that the original writes.
    """

    recipe: bytes
    changes: bytes
    files: frozenset[str]
    register: Registrations

    def __call__(self) -> Env:
        env = _BUILT.get(self.recipe)
        if env is None:
            self.register()
            env = _BUILT[self.recipe] = _unpacked(self.recipe, self.files, keep_files=True)
            name_videos_apart(env)
        stack = numbered_layers(env)
        for (number, name), value in pickle.loads(self.changes).items():
            vars(stack[number])[name] = value
        return env


class Shipper:
    """Packs `env` as it is at each call. `function`, if given, has just made it."""

    def __init__(self, env: Env, function: Callable[[], Env] | None) -> None:
        self._env, self._function = env, function
        self._as_built = None if function is None else _lasting(env)
        self._state: set[Place] = set()
        self._carried: set[Place] = set()
        self._register: Registrations | None = None

    def parcel(self) -> Parcel:
        env, files, recipe = self._env, files_in_use(self._env), self.recipe()
        reference = _snapshot_of_copy(recipe, files) if self._as_built is None else self._as_built
        if {place[:2] for place in differing(_lasting(env), reference, self._state)} - self._carried:
            before = _lasting(env)
            behaviour(env)
            self._state |= differing(_lasting(env), before)
        self._carried |= {place[:2] for place in differing(_lasting(env), reference, self._state)}
        if self._register is None:
            self._register = Registrations([env.unwrapped.spec.id] if env.unwrapped.spec else [])
        return Parcel(recipe, self._changes(), files, self._register)

    def recipe(self) -> bytes:
        """It holds the globals of a script's classes and functions too."""
        try:
            return _pickled(self._function or self._env, self._env)
        except Exception as error:  # A user's __getstate__ can raise anything.
            if self._function is None:
                raise cannot_send(f"it cannot be pickled ({error})") from error
            raise ValueError(
                f"The function that makes the environment cannot be sent to workers ({error}). "
                "Create such objects inside the function, or use n_workers=1."
            ) from error

    def _changes(self) -> bytes:
        stack = dict(enumerate(numbered_layers(self._env)))
        names = ", ".join(sorted({str(place[-1]) for place in self._carried}))
        refusal = cannot_send(f"a copy would lose the later change to {names}")
        # An emulator reads its settings only as it starts.
        if any(isinstance(stack.get(place[0]), AtariEnv) for place in self._carried):
            raise refusal
        try:
            changes = {(number, name): vars(stack[number])[name] for number, name in sorted(self._carried)}
            return _pickled(changes, self._env, without_layers=True)
        except Exception as error:
            raise refusal from error


def cannot_send(cause: str) -> ValueError:
    return ValueError(f"The environment cannot be sent to workers: {cause}. {REMEDY}")


def _pickled(value: object, env: Env, without_layers: bool = False) -> bytes:
    stack: dict[int, Any] = {id(layer): layer for layer in layers(env)}
    monitors = {id(one.results_writer): one for one in stack.values() if getattr(one, "results_writer", None)}

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, part: Any) -> Any:
            if without_layers and id(part) in stack:
                raise ValueError("It would act on a copy of its environment.")
            if (monitor := monitors.get(id(part))) is None:
                return super().reducer_override(part)
            # A file does not pickle, so a Monitor's writer is built again.
            header = {"t_start": monitor.t_start, "env_id": str(monitor.spec and monitor.spec.id)}
            return type(part), (part.file_handler.name, header, tuple(part.logger.fieldnames[3:]))

    content = io.BytesIO()
    Pickler(content).dump(value)
    return content.getvalue()


def _unpacked(recipe: bytes, files: frozenset[str], keep_files: bool) -> Env:
    with diverted(files, keep=keep_files), seeded_globals(BUILDING_SEED):
        content = pickle.loads(recipe)
        env: Env = content if hasattr(content, "unwrapped") else content()
    return env


def _snapshot_of_copy(recipe: bytes, files: frozenset[str]) -> Snapshot:
    try:
        copy = _unpacked(recipe, files, keep_files=False)
    except Exception as error:
        raise cannot_send(f"it cannot be pickled ({error})") from error
    found = _lasting(copy)
    # Only a constructor can have opened something. A plain copy may share what its original holds.
    if isinstance(copy.unwrapped, EzPickle):
        copy.unwrapped.close()
    return found
