"""`predict`: playing the champion on one observation or a batch, with memory passed in or carried."""

from typing import Any

import numpy as np

from cgp_gym.basics.arrays import Floats
from cgp_gym.envs.spaces import SpaceRecord
from cgp_gym.program.genome import Genome
from cgp_gym.program.player import Player, Wiring

# As in Stable-Baselines3, a tuple of arrays with one row for each environment.
State = tuple[Floats, ...]


class Predictor:
    def __init__(
        self, wiring: Wiring, genome: Genome, observations: SpaceRecord, actions: SpaceRecord
    ) -> None:
        self.wiring, self.genome = wiring, genome
        self._observations, self._dtype = observations, np.asarray(actions.first).dtype
        self._player = Player(wiring, genome)
        self._fresh = self._player.machine.memory()
        self._carried: State | None = None

    def pure(self, observation: Any, state: State | None, episode_start: Any) -> tuple[Any, State]:
        singles, batched = self._observations.split(observation)
        return self._act(singles, batched, state, episode_start)

    def carrying(self, observation: Any, episode_start: Any) -> tuple[Any, State]:
        singles, batched = self._observations.split(observation)
        state = self._carried if self._carried and len(self._carried[0]) == len(singles) else None
        action, self._carried = self._act(singles, batched, state, episode_start)
        return action, (self._carried[0].copy(),)

    def _act(
        self, singles: list[Any], batched: bool, state: State | None, episode_start: Any
    ) -> tuple[Any, State]:
        shape = (len(singles), len(self._fresh))
        memories = np.zeros(shape) if state is None else np.array(state[0], np.float64)
        if memories.shape != shape:
            raise ValueError(
                f"The state has shape {memories.shape}, and this program on this batch needs {shape}. "
                "Pass the state that the last call returned, or None after learning."
            )
        if episode_start is not None:
            starts = np.asarray(episode_start, bool).ravel()
            if len(starts) not in (1, len(singles)):
                raise ValueError(
                    f"episode_start has {len(starts)} flags for {len(singles)} observations. Pass one each."
                )
            memories[np.broadcast_to(starts, len(singles))] = 0
        actions = []
        for single, memory in zip(singles, memories, strict=True):
            self._player.machine.restore(memory)
            actions.append(self._player.act(single))
            memory[:] = self._player.machine.memory()
        return np.array(actions if batched else actions[0], self._dtype)[()], (memories,)
