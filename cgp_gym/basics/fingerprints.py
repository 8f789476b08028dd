"""Telling whether a user's code is still the code that earned a score."""

import dis
import hashlib
import importlib
import importlib.util
import logging
import re
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import is_dataclass
from functools import cache, cached_property, partial
from pathlib import Path
from types import BuiltinFunctionType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

# What Python, `abc` and pickle keep in a class for themselves.
_BOOKKEEPING = re.compile(
    r"_abc_impl|__(dict|doc|module|weakref|annotat\w+|firstlineno|slotnames|orig_bases|dataclass_fields)__"
)
_DEEPEST = 120


def fingerprint(value: object) -> str:
    """A checksum of a function, a class or any object, that is the same in every process.

    It covers the user's own code with all that the code refers to: helpers, classes, constants, defaults,
    closures and the state of objects. Comments and line numbers do not count, and installed libraries count
    by name.
    """
    return _Walk(value).digest


def code_fingerprint(value: object) -> str | None:
    """As `fingerprint`, but None for plain data, in containers or in a library's dataclasses."""
    walk = _Walk(value)
    return walk.digest if walk.met_code else None


def own_modules(value: object) -> set[str]:
    """The names of the user's modules whose code the value holds or refers to."""
    return _Walk(value).modules


class _Walk:
    def __init__(self, value: object) -> None:
        self.met_code = False
        self.modules: set[str] = set()
        self._path: set[int] = set()
        # Each object is kept, so that no other can get its id.
        self._known: dict[int, tuple[object, str]] = {}
        self.digest = self._of(value)

    def _of(self, value: Any) -> str:
        if type(value) in (type(None), bool, int, float, complex, str):
            return repr(value)
        if id(value) in self._path or len(self._path) > _DEEPEST:
            return "again"
        if id(value) not in self._known:
            self._path.add(id(value))
            checksum = hashlib.sha256()
            for part in self._parts(value):
                checksum.update(part if isinstance(part, bytes) else ascii(self._of(part)).encode())
            self._path.discard(id(value))
            self._known[id(value)] = value, checksum.hexdigest()[:16]
        return self._known[id(value)][1]

    def _parts(self, value: Any) -> Iterable[Any]:
        kind = type(value)
        if kind is bytes:
            return [value]
        if kind in (list, tuple):
            return list(value)
        if kind in (set, frozenset):
            return sorted(map(self._of, value))
        if kind is dict:
            return list(value.items())
        if isinstance(value, np.ndarray | np.generic):
            return str(value.dtype), value.shape, value.tolist() if value.dtype.hasobject else value.tobytes()
        if isinstance(value, CodeType):
            return _code_parts(value)
        if isinstance(value, type):
            return self._class_parts(value)
        if isinstance(value, ModuleType):
            own = _is_own(vars(value))
            return [{k: v for k, v in vars(value).items() if k[:2] != "__"} if own else value.__name__]
        if isinstance(value, FunctionType):
            return self._function_parts(value)
        return self._object_parts(value)

    def _class_parts(self, kind: type) -> Iterable[Any]:
        module = sys.modules.get(kind.__module__)
        if module is not None and not _is_own(vars(module)):
            return kind.__module__, kind.__qualname__
        self.met_code = True
        self.modules.add(kind.__module__)
        return kind.__bases__, sorted((k, v) for k, v in vars(kind).items() if not _BOOKKEEPING.fullmatch(k))

    def _function_parts(self, function: FunctionType) -> Iterator[Any]:
        self.met_code = True
        code, scope = function.__code__, function.__globals__
        held = []
        for cell in function.__closure__ or ():
            # A cell is empty until its variable is first set.
            with suppress(ValueError):
                held.append(cell.cell_contents)
        if not _is_own(scope):
            # A library's decorator may hold a function of the user's.
            yield from (
                scope.get("__name__"),
                code.co_qualname,
                held if "<locals>" in code.co_qualname else 0,
            )
            return
        self.modules.add(str(scope.get("__name__")))
        names = sorted({name for inner in _nested(code) for name in inner.co_names})
        yield from (code, function.__defaults__, function.__kwdefaults__, vars(function))
        for value in (*held, *_referred_to(code, scope)):
            if isinstance(value, ModuleType) and _is_own(vars(value)):
                self.modules.add(value.__name__)
            yield _used_part(value, names, ())

    def _object_parts(self, value: Any) -> Iterable[Any]:
        if isinstance(value, MethodType | BuiltinFunctionType):
            # Such as `random.choice`, which belongs to a generator that each process seeds anew.
            home = sys.modules.get(type(value.__self__).__module__)
            name = getattr(value, "__name__", "")
            if home and getattr(home, name, None) is value and not _is_own(vars(home)):
                return home, name
        if isinstance(value, MethodType):
            return value.__func__, value.__self__
        if isinstance(value, partial):
            return value.func, value.args, value.keywords
        if isinstance(value, property):
            return value.fget, value.fset
        if isinstance(value, cached_property):
            return [value.func]
        if isinstance(value, staticmethod | classmethod):
            return [value.__func__]
        if isinstance(value, logging.Logger):
            return ()
        # Only a dataclass shows all that it holds in a record of settings.
        self.met_code |= not is_dataclass(value)
        # Some objects cannot be pickled, such as locks and open files, and count by their class.
        with suppress(Exception):
            if "__wrapped__" in getattr(value, "__dict__", ()):
                return type(value), value.__wrapped__
            if hasattr(type(value), "detach") and hasattr(type(value), "cpu"):
                # A pickled tensor holds its address.
                return [value.detach().cpu().numpy()]
            if isinstance(value, Mapping) and not hasattr(value, "__dict__"):
                return type(value), dict(value)
            pieces = value.__reduce_ex__(4)
            if isinstance(pieces, str):
                return type(value), pieces
            # The first piece only rebuilds, and the fourth and fifth are iterators over any contents.
            state = _without_caches(value, pieces[2]) if len(pieces) > 2 else None
            return type(value), pieces[1], state, *(list(items or ()) for items in pieces[3:5])
        return type(value), getattr(value, "__dict__", None)


def _without_caches(value: object, state: Any) -> Any:
    """An object is the same before and after its cached properties are first read."""
    if type(state) is not dict:
        return state
    kind = type(value)
    return {k: v for k, v in state.items() if not isinstance(getattr(kind, str(k), None), cached_property)}


def _code_parts(code: CodeType) -> Iterable[Any]:
    arguments = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    return code.co_code, code.co_exceptiontable, code.co_consts, code.co_names, arguments


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _referred_to(code: CodeType, scope: dict[str, Any]) -> Iterator[Any]:
    """The globals that the code reads, and the user's own modules that it imports."""
    for inner in _nested(code):
        steps = [one for one in dis.get_instructions(inner) if one.opname != "EXTENDED_ARG"]
        for index, step in enumerate(steps):
            if step.opname in ("LOAD_GLOBAL", "LOAD_NAME") and step.argval in scope:
                yield scope[step.argval]
            elif step.opname == "IMPORT_NAME":
                level, members = (one.argval for one in steps[index - 2 : index])
                yield from _own_modules("." * level + step.argval, members or (), scope.get("__package__"))


def _own_modules(name: str, members: Iterable[str], package: str | None) -> Iterator[ModuleType]:
    # If an import fails here, so will the function.
    with suppress(Exception):
        name = importlib.util.resolve_name(name, package)
        top = importlib.util.find_spec(name.partition(".")[0])
        places = [top.origin] if top and top.origin else (top and top.submodule_search_locations) or ()
        if not all(map(is_installed, places)):
            importlib.__import__(name, fromlist=tuple(members))
            yield sys.modules[name]


def _used_part(value: Any, names: list[str], within: tuple[ModuleType, ...]) -> Any:
    """Of a module of the user's, only the members that the code names. Anything else counts whole."""
    if not isinstance(value, ModuleType) or not _is_own(vars(value)):
        return value
    members = {} if value in within else vars(value)
    return {name: _used_part(members[name], names, (*within, value)) for name in names if name in members}


def _is_own(scope: Mapping[str, Any]) -> bool:
    """Whether these are the globals of a script, a notebook or a module that is not installed."""
    name = str(scope.get("__name__"))
    if name.partition(".")[0] in (__name__.partition(".")[0], *sys.builtin_module_names):
        return False
    if place := scope.get("__file__") or next(iter(scope.get("__path__", ())), None):
        return name == "__main__" or not is_installed(place)
    # Compiled libraries make submodules without a file.
    parent = sys.modules.get(name.rpartition(".")[0])
    return name not in sys.stdlib_module_names and (parent is None or _is_own(vars(parent)))


@cache
def is_installed(file: str) -> bool:
    libraries = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    path = Path(file).resolve()
    places = (Path(__file__).resolve().parents[1], *(Path(folder).resolve() for folder in libraries))
    return file in ("built-in", "frozen") or any(map(path.is_relative_to, places))
