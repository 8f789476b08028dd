"""What all parts of a program's inputs have in common."""

from collections.abc import Callable
from typing import Any, NamedTuple

from cgp_gym.basics.arrays import Floats

# The keys that lead from a Dict or Tuple observation to one of its members.
Path = tuple[str | int, ...]
# Writes the inputs for one member. The array still holds those of the previous step, or zeros.
Reader = Callable[[Any, Floats], None]


class Hint(NamedTuple):
    """An input's name, and what the search may assume of it."""

    name: str
    # How readily it is drawn; 0 is never.
    weight: float = 1.0
    # The output that it most likely serves, or -1.
    output: int = -1
    # Inputs of one group describe the same thing; -1 is no group.
    group: int = -1


def member(observation: Any, path: Path) -> Any:
    for key in path:
        observation = observation[key]
    return observation
