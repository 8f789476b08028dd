"""Printing to an output that may lack characters, as a pipe on Windows or an ASCII log does."""

import codecs
import sys
from typing import IO, TYPE_CHECKING, Any, cast

if TYPE_CHECKING:
    from rich.console import Console

# The name of an encoding error handler, which spells a missing character out in ASCII.
SPELL_OUT = "cgp_gym.spell_out"
_SPELLINGS = {"±": "+/-", "×": "x", "−": "-", "–": "-", "…": "~", "µ": "u", "ε": "epsilon", "λ": "lambda"}


def _spell_out(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeEncodeError):
        raise error
    missing = error.object[error.start : error.end]
    return "".join(_SPELLINGS.get(one) or ascii(one)[1:-1] for one in missing), error.end


codecs.register_error(SPELL_OUT, _spell_out)


def printable(text: str) -> str:
    """The text, with the characters that standard output lacks spelled out."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return text.encode(encoding, SPELL_OUT).decode(encoding)


def terminal(**options: Any) -> "Console":
    """A rich console on standard output, which no character can crash. Standard error needs no such care."""
    from rich.console import Console

    return Console(file=cast(IO[str], _ForgivingOutput()), **options)


class _ForgivingOutput:
    def write(self, text: str) -> None:
        print(printable(text), end="")

    def flush(self) -> None:
        print(end="", flush=True)

    def isatty(self) -> bool:
        return sys.stdout is not None and sys.stdout.isatty()

    @property
    def encoding(self) -> str | None:
        return getattr(sys.stdout, "encoding", None)
