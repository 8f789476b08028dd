"""`predict`: playing the champion on one observation or a batch, with memory passed in or carried."""

from typing import Any

import numpy as np

from cgp_gym.basics.arrays import Floats
from cgp_gym.envs.spaces import SpaceRecord
from cgp_gym.program.genome import Genome
from cgp_gym.program.wiring import Wiring

# As in Stable-Baselines3, a tuple of arrays with one row for each environment.
State = tuple[Floats, ...]


class Predictor:
    def __init__(
        self, wiring: Wiring, genome: Genome, observations: SpaceRecord, actions: SpaceRecord
    ) -> None:
        self.wiring, self.genome = wiring, genome
        self._observations, self._dtype = observations, np.asarray(actions.first).dtype
        self._player = wiring.player(genome)
        self._carried: State | None = None

    def pure(self, observation: Any, state: State | None, episode_start: Any) -> tuple[Any, State]:
        return self._act(*self._observations.as_batch(observation), state, episode_start)

    def carrying(self, observation: Any, episode_start: Any) -> tuple[Any, State]:
        batch, size = self._observations.as_batch(observation)
        state = self._carried if self._carried and len(self._carried[0]) == (size or 1) else None
        action, self._carried = self._act(batch, size, state, episode_start)
        return action, (self._carried[0].copy(),)

    def _act(
        self, batch: Any, size: int | None, state: State | None, episode_start: Any
    ) -> tuple[Any, State]:
        count = 1 if size is None else size
        shape = (count, self._player.memory_size)
        memories = np.zeros(shape) if state is None else np.array(state[0], np.float64, order="C")
        if memories.shape != shape:
            raise ValueError(
                f"The state has shape {memories.shape}, and this program on this batch needs {shape}. "
                "Pass the state that the last call returned, or None after learning."
            )
        if episode_start is not None:
            starts = np.asarray(episode_start, bool).ravel()
            if len(starts) not in (1, count):
                raise ValueError(
                    f"episode_start has {len(starts)} flags for {count} observations. Pass one each."
                )
            memories[starts.repeat(count) if len(starts) < count else starts] = 0
        outputs, decoder = self._player.batch_outputs(batch, memories), self.wiring.actions
        actions = decoder.decode(outputs[0]) if size is None else decoder.decode_batch(outputs)
        return np.asarray(actions, self._dtype)[()], (memories,)
