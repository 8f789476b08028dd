"""Several programs that play one game in turns."""

from collections.abc import Sequence
from typing import Any

from cgp_gym.basics.arrays import Floats
from cgp_gym.program.genome import Genome
from cgp_gym.program.wiring import Wiring


class Relay:
    """Plays like one program. Each starts with its own memory, and takes over what the senses remember."""

    def __init__(self, wiring: Wiring, genomes: Sequence[Genome], turn: int) -> None:
        self._players = [wiring.player(genome, always_reads=True) for genome in genomes]
        self._turn, self._steps = turn, 0
        self.values = self._players[0].values

    def outputs(self, observation: Any) -> Floats:
        index, step = divmod(self._steps, self._turn)
        self._steps += 1
        player = self._players[index]
        if not step:
            player.values[:] = self.values
            self.values = player.values
        return player.outputs(observation)

    def hide_start(self, seed: int) -> None:
        for player in self._players:
            player.hide_start(seed)
