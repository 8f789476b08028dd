"""A linear policy under CMA-ES, from the `cmaes` package."""

from typing import ClassVar

import numpy as np
from cmaes import CMA

from cgp_gym.basics.arrays import Floats
from cgp_gym.basics.seeds import generator
from cgp_gym.basics.threads import one_thread
from cgp_gym.bench.agents.weighted import Weighted
from cgp_gym.program.wiring import Wiring

# CMA-ES takes time in proportion to the cube of their number.
_MOST_WEIGHTS = 2_000


class Linear(Weighted):
    """Each row holds an output's weights, and then its bias."""

    def __init__(self, weights: Floats, wiring: Wiring) -> None:
        super().__init__(wiring)
        self._rows = weights.reshape(len(wiring.actions.names), -1)

    def outputs(self, inputs: Floats) -> Floats:
        return self._rows[:, :-1] @ inputs + self._rows[:, -1]

    @property
    def connections(self) -> int:
        return self._rows.size


class LinearPopulation:
    shares_seed: ClassVar[bool] = True
    champion_played: ClassVar[bool] = False

    def __init__(self, wiring: Wiring, size: int | None, sigma: float, seed: int) -> None:
        count = len(wiring.actions.names) * (len(wiring.senses.names) + 1)
        if count > _MOST_WEIGHTS:
            raise ValueError(
                f"A linear policy would have {count:,} weights here, and CMA-ES takes {_MOST_WEIGHTS:,} at "
                "most. Leave this agent out, or give the environment fewer observations."
            )
        self._wiring = wiring
        self._search = CMA(
            np.zeros(count), sigma, seed=generator(seed, 6).getrandbits(32), population_size=size
        )
        self._draw()

    def breed(self, scores: list[float]) -> Weighted:
        with one_thread():
            self._search.tell([(weights, -score) for weights, score in zip(self._drawn, scores, strict=True)])
        self._draw()
        return Linear(self._search.mean.copy(), self._wiring)

    def _draw(self) -> None:
        with one_thread():
            self._drawn = [self._search.ask() for _ in range(self._search.population_size)]
        self.networks = [Linear(weights, self._wiring) for weights in self._drawn]
