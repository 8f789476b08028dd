"""How a network's actions become the environment's. SB3 takes only flat spaces that start at 0."""

from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete, MultiBinary, MultiDiscrete, Space

# A new policy draws its outputs from a unit normal, which explores a range of about this half-width.
_NARROWEST, _WIDEST = 0.25, 5.0
_NO_BOUND = 1e9


class Controls:
    """`space` is what the network is offered, and `action` turns one of those into the environment's."""

    def __init__(self, actions: Space[Any]) -> None:
        self._actions = actions
        self.space: Space[Any]
        self._offset: Any = 0
        self._gain: Any = 1
        if isinstance(actions, Discrete):
            self.space, self._offset = Discrete(int(actions.n)), actions.start
        elif isinstance(actions, MultiDiscrete):
            self.space, self._offset = MultiDiscrete(actions.nvec.ravel()), actions.start.ravel()
        elif isinstance(actions, MultiBinary):
            self.space = MultiBinary(int(np.prod(actions.shape)))
        elif isinstance(actions, Box):
            self.space = self._fitted_box(actions)
        else:
            raise ValueError(
                f"A network cannot act in the space {actions}. Offer Discrete, MultiDiscrete, MultiBinary or "
                "Box with gymnasium.wrappers.TransformAction, or leave this agent out."
            )

    def action(self, chosen: Any) -> Any:
        actions = self._actions
        value = (self._offset + self._gain * np.ravel(chosen)).reshape(actions.shape or ())
        if isinstance(actions, Box):
            whole = not np.issubdtype(actions.dtype, np.floating)
            return np.asarray(
                (np.rint(value) if whole else value).clip(actions.low, actions.high), actions.dtype
            )
        return value.astype(actions.dtype)[()]

    def _fitted_box(self, box: Box) -> Box:
        """An axis that a new policy could not explore, as from 100 to 200, is offered as -1 to 1."""
        low, high = (bound.ravel().astype(float) for bound in (box.low, box.high))
        bounded = (np.abs(low) < _NO_BOUND) & (np.abs(high) < _NO_BOUND)
        nearest = np.clip(0, low, high)
        low, high = low.clip(-_NO_BOUND), high.clip(None, _NO_BOUND)
        half = (high - low) / 2
        rescaled = bounded & (half > 0) & ((nearest != 0) | (half < _NARROWEST) | (half > _WIDEST))
        self._offset, self._gain = np.where(rescaled, low + half, nearest), np.where(rescaled, half, 1)
        low, high = (((bound - self._offset) / self._gain).astype(np.float32) for bound in (low, high))
        return Box(low, high)
