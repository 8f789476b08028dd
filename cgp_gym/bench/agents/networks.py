"""neat-python's population and networks, fitted to a program's inputs and outputs."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any, ClassVar

import neat
import numpy as np

from cgp_gym.basics.arrays import Floats
from cgp_gym.basics.files import write_file
from cgp_gym.basics.seeds import generator
from cgp_gym.bench.agents.weighted import Weighted
from cgp_gym.program.wiring import Wiring

# With all of a screen's inputs connected, a new network's outputs would saturate.
_FIRST_CONNECTIONS_PER_OUTPUT = 8


class Network(Weighted):
    def __init__(self, genome: Any, config: Any, wiring: Wiring) -> None:
        super().__init__(wiring)
        self._network = neat.nn.FeedForwardNetwork.create(genome, config)

    def outputs(self, inputs: Floats) -> Floats:
        return np.array(self._network.activate(inputs.tolist()))

    @property
    def connections(self) -> int:
        return sum(len(links) for *_, links in self._network.node_evals)

    @property
    def text(self) -> str:
        names = dict(zip(self._network.input_nodes, self.wiring.senses.names, strict=True))
        names |= zip(self._network.output_nodes, self.wiring.actions.names, strict=True)
        lines = []
        for node, _, _, bias, _, links in self._network.node_evals:
            terms = "".join(
                f" {'-' if weight < 0 else '+'} {abs(weight):.3g} * {names.get(origin, f'hidden{origin}')}"
                for origin, weight in links
            )
            lines.append(f"{names.get(node, f'hidden{node}')} = clip({bias:.3g}{terms}, -1, 1)")
        return "\n".join(lines)


class NeatPopulation:
    """neat-python reads its settings from a file, put at `path`."""

    shares_seed: ClassVar[bool] = False
    champion_played: ClassVar[bool] = True

    def __init__(self, wiring: Wiring, size: int, seed: int, path: Path) -> None:
        inputs = len(wiring.senses.names)
        template = files("cgp_gym.bench.agents").joinpath("neat.ini").read_text(encoding="utf-8")
        settings = template.format(
            population=size,
            inputs=inputs,
            outputs=len(wiring.actions.names),
            connected=_FIRST_CONNECTIONS_PER_OUTPUT / max(inputs, _FIRST_CONNECTIONS_PER_OUTPUT),
        )
        write_file(path, settings)
        self._config = neat.Config(
            neat.DefaultGenome, BoundedReproduction, neat.DefaultSpeciesSet, neat.DefaultStagnation, path
        )
        self._wiring, self._random_state = wiring, generator(seed, 6).getstate()
        with self._own_randomness():
            self._population = neat.Population(self._config)
        self.networks = self._expressed()

    def breed(self, scores: list[float]) -> Weighted:
        def assign(genomes: list[tuple[int, Any]], config: Any) -> None:
            for (_, genome), score in zip(genomes, scores, strict=True):
                genome.fitness = score

        with self._own_randomness():
            self._population.run(assign, 1)
        best, self.networks = self.networks[scores.index(max(scores))], self._expressed()
        return best

    def _expressed(self) -> list[Network]:
        return [
            Network(genome, self._config, self._wiring) for genome in self._population.population.values()
        ]

    @contextmanager
    def _own_randomness(self) -> Iterator[None]:
        """neat-python draws from Python's global generator, which other code may use too."""
        outside = random.getstate()
        random.setstate(self._random_state)
        try:
            yield
        finally:
            self._random_state = random.getstate()
            random.setstate(outside)


class BoundedReproduction(neat.DefaultReproduction):  # type: ignore[misc]
    """neat-python's own raises when many small species overfill the population."""

    @staticmethod
    def compute_spawn(fitnesses: list[float], previous: list[int], total: int, least: int) -> list[int]:
        sizes: list[int] = neat.DefaultReproduction.compute_spawn(fitnesses, previous, total, least)
        while sum(sizes) > total:
            sizes[sizes.index(max(sizes))] -= 1
        return sizes
