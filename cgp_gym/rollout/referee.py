"""Stopping an episode of learning early."""

from typing import Any

import numpy as np

from cgp_gym.rollout.outcome import Ending, as_numbers

_GLANCE_STEPS = 50
_FROZEN_STEPS = 500


class Referee:
    """The loop calls it at step `due`. With `cut_frozen` a still screen ends the episode."""

    def __init__(
        self,
        cut_frozen: bool,
        cutoffs: tuple[tuple[int, float], ...] = (),
        patience: int | None = None,
        spared: tuple[int, ...] = (),
    ) -> None:
        self._cutoffs, self._spared = list(reversed(cutoffs)), list(reversed(spared))
        self._patience, self._cut_frozen = patience, cut_frozen
        self._score, self._counted, self._last_reward, self._last_change = 0.0, 0, 0, 0
        self._last_sight: Any = None
        self._schedule(0)

    def __call__(self, rewards: list[Any], lives: list[int], observation: Any) -> Ending | None:
        step, new = len(rewards), as_numbers(rewards[self._counted :])
        self._score += float(new.sum())
        self._counted = step
        if new.any():
            self._last_reward = step
        if self._cutoffs and self._cutoffs[-1][0] == step:
            limit, spared = self._cutoffs.pop()[1], self._spared.pop() if self._spared else 0
            # The margin allows for rewards summed in another order.
            if self._score + 1e-9 * abs(self._score) < limit and (
                not spared or (np.diff(lives) < 0).sum() >= spared
            ):
                return "dropped"
        if self._patience is not None and step - self._last_reward >= self._patience:
            return "stalled"
        if self._cut_frozen and isinstance(observation, np.ndarray):
            if not np.array_equal(observation, self._last_sight):
                self._last_sight, self._last_change = observation.copy(), step
            if step - max(self._last_change, self._last_reward) >= _FROZEN_STEPS:
                return "stalled"
        self._schedule(step)
        return None

    def _schedule(self, step: int) -> None:
        self.due = min(step + _GLANCE_STEPS, self._cutoffs[-1][0] if self._cutoffs else step + _GLANCE_STEPS)
