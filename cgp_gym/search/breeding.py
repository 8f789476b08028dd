"""Making racing's newcomers, and keeping its pool from filling with near copies."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from cgp_gym.program.actions import Behaviour
from cgp_gym.program.genome import Genome
from cgp_gym.search.pool import Member
from cgp_gym.search.probe import Probe, difference, fingerprint
from cgp_gym.search.space import ProgramSpace
from cgp_gym.search.strategy import Situation

_ATTEMPTS = 30
_LEAST_CHANGE = 0.01


class Breeder:
    """Screens what it makes on the probe, if that has rows, and notes it there as tried."""

    def __init__(self, situation: Situation, pool: list[Member], probe: Probe) -> None:
        self._space, self._rng, self._pool, self._probe = situation.space, situation.rng, pool, probe
        self._known = {member.genome for member in pool} | {trial.genome for trial in situation.pending}

    def sketch(self, branching: float) -> Genome:
        return self._new(lambda: self._space.sketch(self._rng, self._probe.rows, branching), None)

    def child(self, tournament: int, crossover: float) -> Genome:
        space, rng = self._space, self._rng
        parent = self._pool[min(rng.randrange(len(self._pool)) for _ in range(tournament))].genome

        def vary() -> Genome:
            if rng.random() < crossover:
                return space.crossed(parent, rng.choice(self._pool).genome, rng)
            return space.edited(parent, rng, self._probe.rows)

        return self._new(vary, parent)

    def _new(self, make: Callable[[], Genome], parent: Genome | None) -> Genome:
        rows, space = self._probe.rows, self._space
        old = space.behaviour(parent, rows) if parent and rows is not None else None
        # A parent from a saved agent may be over the limit, and must still have children.
        limit = max(space.max_active, len(parent.nodes) if parent else 0)
        fallback = parent
        for _ in range(_ATTEMPTS):
            genome = make()
            if len(genome.nodes) > limit:
                continue
            fallback = genome
            if genome in self._known:
                continue
            if rows is None:
                break
            behaviour = space.behaviour(genome, rows)
            if fingerprint(behaviour) in self._probe.tried:
                continue
            if old is None or difference(behaviour, old) >= _LEAST_CHANGE:
                self._probe.tried.append(fingerprint(behaviour))
                fallback = self._trimmed(genome, behaviour, rows)
                break
        genome = fallback or Genome((), (-1,) * len(space.wiring.actions.names))
        self._known.add(genome)
        return genome

    def _trimmed(self, genome: Genome, behaviour: Behaviour, rows: NDArray[np.float32]) -> Genome:
        """Tries to shed nodes that decide nothing, before the program has played."""
        for _ in range(len(genome.nodes) // 3):
            shorter = self._space.shortened(genome, self._rng)
            if shorter != genome and np.array_equal(self._space.behaviour(shorter, rows), behaviour):
                genome = shorter
        return genome


def by_niche(
    ranked: list[Member], space: ProgramSpace, rows: NDArray[np.float32], radius: float, places: int
) -> list[Member]:
    """Moves a member to the back when its niche is already full of better ones."""
    niches: list[tuple[Behaviour, list[Member]]] = []
    front: list[Member] = []
    back: list[Member] = []
    for member in ranked:
        behaviour = space.behaviour(member.genome, rows)
        niche = next((held for leader, held in niches if difference(leader, behaviour) < radius), None)
        if niche is None:
            niches.append((behaviour, niche := []))
        niche.append(member)
        (front if len(niche) <= places else back).append(member)
    return front + back
