"""Running Stable-Baselines3 callbacks, by replaying each batch one step at a time."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from cgp_gym.rollout.outcome import Outcome


class Callbacks:
    """Takes what SB3's `learn` takes: a callback, a list of them, or a function of (locals, globals)."""

    def __init__(self, callback: Any, model: Any) -> None:
        given = (
            [] if callback is None else list(callback) if isinstance(callback, list | tuple) else [callback]
        )
        self._objects = [one for one in given if hasattr(one, "init_callback") and not isinstance(one, type)]
        self._functions = [one for one in given if one not in self._objects]
        for function in self._functions:
            if isinstance(function, type) or not callable(function):
                raise ValueError(
                    f"callback must be a BaseCallback object, a function or a list, but got {function!r}."
                )
        self._model = model
        self._locals: dict[str, Any] = {"self": model}

    def __bool__(self) -> bool:
        return bool(self._objects or self._functions)

    def start(self, **known: Any) -> None:
        self._locals.update(known)
        for callback in self._objects:
            callback.init_callback(self._model)
            callback.on_training_start(self._locals, {})

    def replay(self, outcomes: Sequence[Outcome], show_step: Callable[[int], None]) -> bool:
        """Calls `on_step` once a step, and no more once one of them has returned False."""
        if not self:
            return True
        for callback in self._objects:
            callback.on_rollout_start()
        going = self._steps(outcomes, show_step)
        for callback in self._objects if going else ():
            callback.on_rollout_end()
        return going

    def end(self) -> None:
        for callback in self._objects:
            callback.on_training_end()

    def _steps(self, outcomes: Sequence[Outcome], show_step: Callable[[int], None]) -> bool:
        count = 0
        for outcome in outcomes:
            dones = np.zeros((outcome.steps, 1), bool)
            dones[-1] = outcome.ending != "cut"
            for rewards, done in zip(outcome.rewards[:, None].copy(), dones, strict=True):
                count += 1
                show_step(count)
                episode = (
                    {"episode": {"r": outcome.score, "l": outcome.steps}, "ending": outcome.ending}
                    if done[0]
                    else {}
                )
                self._locals.update(rewards=rewards, dones=done, infos=[episode])
                going = True
                for callback in self._objects:
                    callback.update_locals(self._locals)
                    going = bool(callback.on_step()) and going
                for function in self._functions:
                    going = function(self._locals, {}) not in (False,) and going
                if not going:
                    return False
        return True
