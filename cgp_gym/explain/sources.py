"""Where in the observation each of a program's inputs comes from."""

from collections.abc import Iterable, Iterator

from cgp_gym.perception.observed import Part, ScalarInputs
from cgp_gym.perception.things import FIELDS, Things
from cgp_gym.program.player import Wiring


def parts_read(wiring: Wiring, indices: Iterable[int]) -> Iterator[tuple[Part, dict[int, int]]]:
    """Each part that gives some of these inputs, with a map from their indices to its own."""
    if not isinstance(wiring.inputs, ScalarInputs):
        return
    begin, wanted = 0, sorted(indices)
    for part in wiring.inputs.parts:
        if own := {index: index - begin for index in wanted if 0 <= index - begin < len(part.hints)}:
            yield part, own
        begin += len(part.hints)


def thing_and_field(index: int) -> tuple[int, str]:
    """What one of the inputs of a `Things` describes."""
    thing, field = divmod(index, len(FIELDS))
    return thing, list(FIELDS)[field]


def thing_names(part: Things) -> list[str]:
    return [*(thing.name for thing in part.things), "nearest"]
