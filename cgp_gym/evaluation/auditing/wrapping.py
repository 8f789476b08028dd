"""The user's wrappers in an audit: they may change what the policy sees, but not the noise or the score."""

from collections.abc import Callable
from typing import Any

import gymnasium as gym

from cgp_gym.envs.effects import life_loss_layers, noise_layers
from cgp_gym.wrappers.stack import Env, Step, layers

Wrap = Callable[[Env], Env]


def wrapped(game: Env, wrap: Wrap) -> Env:
    """`wrap(game)`, paying the game's own rewards."""
    till = _Till(game)
    env = wrap(game)
    if not isinstance(env, gym.Env):
        raise ValueError(
            f"wrap must return a Gymnasium environment, but gave {type(env).__name__}. "
            "Use Gymnasium's wrappers, such as FrameStackObservation for VecFrameStack."
        )
    if game not in layers(env):
        raise ValueError("wrap must build on the environment that it is given, which holds the noise.")
    if added := [name for name in noise_layers(env) if name not in noise_layers(game)]:
        raise ValueError(
            f"wrap adds noise ({', '.join(added)}), so no condition would be free of it. "
            "Leave it out, as with AtariWrapper(env, noop_max=0)."
        )
    if cutting := life_loss_layers(env):
        raise ValueError(
            f"wrap ends episodes at a lost life ({', '.join(cutting)}), and an audit scores whole games. "
            "Leave that out, as with AtariWrapper(env, terminal_on_life_loss=False)."
        )
    return _Payout(env, till)


class _Till:
    """Collects every reward, also those of steps that a wrapper takes in its `reset`.

    It is no layer of its own, as wrappers may reach for the attributes of the one below them.
    """

    def __init__(self, game: Env) -> None:
        self.owed = 0.0
        self._reset, self._step = game.reset, game.step
        vars(game).update(reset=self.reset, step=self.step)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, Any]:
        self.owed = 0.0
        return self._reset(seed=seed, options=options)

    def step(self, action: Any) -> Step:
        step = self._step(action)
        self.owed += float(step[1])
        return step


class _Payout(gym.Wrapper[Any, Any, Any, Any]):
    def __init__(self, env: Env, till: _Till) -> None:
        super().__init__(env)
        self._till = till

    def step(self, action: Any) -> Step:
        observation, _, terminated, truncated, info = self.env.step(action)
        reward, self._till.owed = self._till.owed, 0.0
        return observation, reward, terminated, truncated, info
