"""Names for a program's symbols that stay apart from each other, whatever users call their inputs."""

import keyword
import unicodedata
from collections.abc import Iterable

from cgp_gym.text.expression import STEP


class Namer:
    """Hands out each name once. A repeat gets a number."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = set(taken)

    def __call__(self, wanted: str) -> str:
        name, count = wanted, 1
        while name in self._taken:
            count += 1
            name = f"{wanted}_{count}"
        self._taken.add(name)
        return name


def quoted(name: str) -> str:
    """A name as it is, or in quotes if it could be taken for part of a formula."""
    plain = name.isidentifier() and not keyword.iskeyword(name) and name not in (STEP, "previous")
    # Python reads an identifier in its normal form.
    plain = plain and unicodedata.is_normalized("NFKC", name)
    return name if plain else repr(name)
