"""The archive of the best programs of each size, from which `front` chooses."""

import math
from collections.abc import Iterable, Sequence

from cgp_gym.search.strategy import Standing

_PROOF_EPISODES = 3


def with_standings(archive: Sequence[Standing], new: Iterable[Standing]) -> list[Standing]:
    """Of each size, the best by fitness and the best with a few episodes, as the first may be lucky.

    The genomes must be compact.
    """
    known = {one.genome: one for one in (*archive, *new)}.values()
    kept: dict[tuple[int, bool], Standing] = {}
    for one in sorted(known, key=lambda one: one.fitness if one.episodes else -math.inf):
        kept[len(one.genome.nodes), one.episodes >= _PROOF_EPISODES] = one
    return [kept[key] for key in sorted(kept)]
