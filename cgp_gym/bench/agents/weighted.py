"""Policies with weights over the inputs that CGP's default programs read, and populations of them."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, Protocol

import numpy as np

from cgp_gym.basics.arrays import Floats
from cgp_gym.program.actions import Joystick
from cgp_gym.program.wiring import Wiring


class Weighted(ABC):
    """A policy for one observation at a time. Its state is the last inputs, which the next ones build on."""

    def __init__(self, wiring: Wiring) -> None:
        self.wiring = wiring

    @abstractmethod
    def outputs(self, inputs: Floats) -> Floats: ...

    @property
    @abstractmethod
    def connections(self) -> int: ...

    @property
    def text(self) -> str | None:
        """Its formulas, if they are worth reading."""
        return None

    def predict(
        self, observation: Any, state: Any = None, episode_start: Any = None, deterministic: bool = True
    ) -> tuple[Any, Any]:
        senses, actions = self.wiring.senses, self.wiring.actions
        inputs = np.zeros(senses.width) if state is None or np.any(episode_start) else state.copy()
        senses.read(observation, inputs)
        outputs = self.outputs(inputs[senses.slots])
        # A weighted sum would hardly ever fall in the stick's narrow dead zone.
        return actions.decode(outputs.round() if isinstance(actions, Joystick) else outputs), inputs


class Population(Protocol):
    # Whether a generation plays one seed, and not one each.
    shares_seed: ClassVar[bool]
    # Whether `breed` returns the generation's best, whose score is then known.
    champion_played: ClassVar[bool]

    @property
    def networks(self) -> Sequence[Weighted]:
        """The generation in play."""

    def breed(self, scores: list[float]) -> Weighted:
        """Takes a score for each network, moves on to the next generation, and returns its best guess."""
