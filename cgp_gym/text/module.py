"""An exported Python module while it is being put together."""

import base64
import builtins
import keyword
import re
import textwrap
import zlib
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cgp_gym.text.names import Namer
from cgp_gym.text.primitives import PRIMITIVES
from cgp_gym.text.quoting import UnquotableError, quoted_source

_OWN_NAMES = ("self", "observation", "step", "reset", "act", "decide", "Policy", "ACTIONS", "RANGES")
_MODULES = ("np", "math", "collections", "base64", "zlib")
_LONGEST_LISTED_ARRAY = 60


class Module:
    """Top-level blocks, and the parameters and lines of the three methods of `Policy`."""

    def __init__(self) -> None:
        self.imports = {"import numpy as np"}
        self.constants: list[str] = []
        self.definitions: list[str] = []
        # The user's code that the module cannot carry, by the parameter that takes it.
        self.parameters: dict[str, str] = {}
        self.init: list[str] = []
        self.reset: list[str] = []
        self.act: list[str] = []
        self._carried = {"np": "import numpy as np"}
        self._taken = {*keyword.kwlist, *dir(builtins), *_OWN_NAMES}
        self._namer = Namer([*self._taken, *_MODULES, *PRIMITIVES])

    def name(self, wanted: str) -> str:
        """An unused identifier that is as close to any text as can be."""
        name = re.sub(r"[^A-Za-z0-9]+", "_", wanted).strip("_")[:40]
        name = self._namer(name if name[:1].isalpha() else f"input_{name}".rstrip("_"))
        self._taken.add(name)
        return name

    def carry(self, function: Callable[..., Any]) -> str:
        """Copies in a function's source, and that of all it uses. Returns its name there."""
        own = getattr(function, "__name__", "")
        name = own if own.isidentifier() else self._namer("function")
        statements = quoted_source(name, function)
        for bound, statement in statements.items():
            if bound in self._taken or self._carried.get(bound, statement) != statement:
                raise UnquotableError(f"the module has another use for the name {bound}")
        for bound, statement in statements.items():
            if bound in self._carried:
                continue
            self._carried[bound] = statement
            self._namer(bound)
            if statement.startswith(("import ", "from ")):
                self.imports.add(statement)
            else:
                (self.definitions if statement.startswith("def ") else self.constants).append(statement)
        return name

    def array(self, wanted: str, array: NDArray[Any]) -> str:
        """Defines a constant array, and returns its name. A large one is packed."""
        name, dtype = self.name(wanted.upper()), array.dtype.newbyteorder("<")
        if array.size <= _LONGEST_LISTED_ARRAY and np.isfinite(array).all():
            value = f"np.array({array.ravel().tolist()}, {dtype.name!r})"
        else:
            self.imports |= {"import base64", "import zlib"}
            packed = base64.b64encode(zlib.compress(array.astype(dtype).tobytes(), 9)).decode()
            lines = "".join(f'    "{packed[at : at + 100]}"\n' for at in range(0, len(packed), 100))
            value = f"np.frombuffer(zlib.decompress(base64.b64decode(\n{lines})), {dtype.str!r})"
        self.constants.append(f"{name} = {value}" + (f".reshape{array.shape}" if array.ndim != 1 else ""))
        return name

    def source(self) -> str:
        methods = (
            (f"__init__({', '.join(['self', *self.parameters])})", [*self.init, "self.reset()"]),
            ("reset(self)", ['"""Call this at the start of each episode."""', *self.reset]),
            ("act(self, observation)", self.act),
        )
        policy = "class Policy:\n" + "\n\n".join(
            textwrap.indent(f"def {signature}:\n{textwrap.indent(chr(10).join(body), '    ')}", "    ")
            for signature, body in methods
        )
        needs = "".join(f" Give Policy {what} that it was trained with." for what in self.parameters.values())
        head = [f'"""A policy evolved by cgp_gym.{needs}"""', "\n".join(sorted(self.imports))]
        top = "\n\n".join(filter(None, [*head, "\n".join(self.constants)]))
        return "\n\n\n".join([top, *self.definitions, policy]) + "\n"


def listed(items: Iterable[str]) -> str:
    """A list on one line if it is short, and otherwise with an item on each."""
    items = list(items)
    line = f"[{', '.join(items)}]"
    return line if len(line) <= 80 else "[\n" + "".join(f"    {item},\n" for item in items) + "]"
