"""The exported module while it is being put together."""

import builtins
import keyword
import re
import textwrap
from collections.abc import Iterable

from cgp_gym.perception.part import Path
from cgp_gym.text.names import Namer

_OWN_NAMES = "self np math observation step decide painted collections base64 zlib Thing ACTIONS RANGES"


class Draft:
    """Top-level blocks, and the lines of the three methods of `Policy`."""

    def __init__(self) -> None:
        self.imports: list[str] = []
        self.constants: list[str] = []
        self.definitions: list[str] = []
        self.init: list[str] = []
        self.reset: list[str] = []
        self.act: list[str] = []
        self._namer = Namer([*keyword.kwlist, *dir(builtins), *_OWN_NAMES.split()])

    def name(self, wanted: str) -> str:
        """An unused identifier that is as close to any text as can be."""
        name = re.sub(r"[^A-Za-z0-9]+", "_", wanted).strip("_")[:40]
        return self._namer(name if name[:1].isalpha() else f"input_{name}".rstrip("_"))

    def define(self, source: str) -> None:
        if source.strip() not in self.definitions:
            self.definitions.append(source.strip())

    def source(self, docstring: str, parameters: str) -> str:
        policy = "class Policy:\n" + "\n\n".join(
            textwrap.indent(f"def {signature}:\n{textwrap.indent(chr(10).join(body), '    ')}", "    ")
            for signature, body in (
                (f"__init__({parameters})", [*self.init, "self.reset()"]),
                ("reset(self)", ['"""Call this at the start of each episode."""', *self.reset]),
                ("act(self, observation)", self.act),
            )
        )
        imports = "\n".join(f"import {module}" for module in sorted(set(self.imports)))
        head = [f'"""{docstring}"""', imports, "import numpy as np", "\n".join(self.constants)]
        return "\n\n\n".join(["\n\n".join(filter(None, head)), *self.definitions, policy]) + "\n"


def member_source(path: Path) -> str:
    return "observation" + "".join(f"[{key if isinstance(key, str) else int(key)!r}]" for key in path)


def listed(items: Iterable[str]) -> str:
    """A list on one line if it is short, and otherwise with an item on each."""
    items = list(items)
    line = f"[{', '.join(items)}]"
    return line if len(line) <= 80 else "[\n" + "".join(f"    {item},\n" for item in items) + "]"
