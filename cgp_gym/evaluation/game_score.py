"""Reading a game's own score and its own end from below the wrappers, whatever those report."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from copy import deepcopy
from typing import Any

import gymnasium as gym
from ale_py.env import AtariEnv
from gymnasium.wrappers import TimeLimit

from cgp_gym.wrappers.stack import Env, Step, layers


@contextmanager
def own_score(env: Env, game: Env | None = None) -> Iterator[Env]:
    """`env`, paying the rewards of `game`, which is one of its layers. The wrappers are restored afterwards.

    On Atari the game is always the emulator, and no wrapper but a time limit ends an episode before it does.
    Elsewhere, without `game`, the wrappers' rewards are the task, and `env` stays as it is.
    """
    is_atari = isinstance(env.unwrapped, AtariEnv)
    bottom = env.unwrapped if is_atari else game or env
    stack: list[Any] = list(layers(env))
    wrappers = stack[: stack.index(bottom)][::-1]
    if not wrappers:
        yield env
        return
    below: Env = (keeper := _Scorekeeper(bottom))
    with ExitStack() as undo:
        for wrapper in wrappers:
            undo.callback(setattr, wrapper, "env", wrapper.env)
            wrapper.env = below
            # Gymnasium's AtariPreprocessing would also cut its frame skip short.
            if is_atari and vars(wrapper).get("terminal_on_life_loss"):
                undo.callback(setattr, wrapper, "terminal_on_life_loss", True)
                wrapper.terminal_on_life_loss = False
            # Above every wrapper, as the next one may act on an end too.
            below = _WholeGame(wrapper, keeper) if is_atari else wrapper
        yield _OwnRewards(below, keeper)


class _Inserted(gym.Wrapper[Any, Any, Any, Any]):
    """A layer that the wrapper above does not notice, even if it reaches for attributes of the one below."""

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "env"), name)

    @property
    def spec(self) -> Any:  # type: ignore[override]
        return self.env.spec


class _Scorekeeper(_Inserted):
    """Sees every step of the game, also those that a wrapper takes in its `reset`."""

    def __init__(self, game: Env) -> None:
        super().__init__(game)
        self.emulator: Any = game.ale if isinstance(game, AtariEnv) else None
        self.unpaid, self.resets, self._frame = 0.0, 0, 0
        self.terminated = self.truncated = False

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, Any]:
        start = self.env.reset(seed=seed, options=options)
        self.unpaid, self.resets, self._frame = 0.0, self.resets + 1, self._frame_now()
        self.terminated = self.truncated = False
        return start

    def step(self, action: Any) -> Step:
        if self.resets:
            self.check_saw_all()
        observation, reward, terminated, truncated, info = self.env.step(action)
        self.unpaid, self._frame = self.unpaid + float(reward), self._frame_now()
        if self.emulator is not None:
            terminated, truncated = self.terminated or terminated, self.truncated or truncated
        self.terminated, self.truncated = terminated, truncated
        return observation, reward, terminated, truncated, info

    def check_saw_all(self) -> None:
        if not self.resets or self._frame != self._frame_now():
            raise ValueError(
                "A wrapper reaches past the layers below it, so the game's score cannot be followed. Make it "
                "call self.env.reset and self.env.step, and not self.unwrapped.step or ale.act."
            )

    def _frame_now(self) -> int:
        return 0 if self.emulator is None else int(self.emulator.getEpisodeFrameNumber())


class _WholeGame(_Inserted):
    """Passes on the game's end and time limits, and drops any other end that the wrapper below reports."""

    def __init__(self, wrapper: Env, keeper: _Scorekeeper) -> None:
        super().__init__(wrapper)
        self._keeper, self._truncates_lives = keeper, False

    def step(self, action: Any) -> Step:
        keeper = self._keeper
        lives = keeper.emulator.lives()
        observation, reward, _, truncated, info = self.env.step(action)
        if truncated and not keeper.truncated:
            self._truncates_lives |= keeper.emulator.lives() < lives and not isinstance(self.env, TimeLimit)
            keeper.truncated = not self._truncates_lives
        return observation, reward, keeper.terminated, keeper.truncated, info


class _OwnRewards(_Inserted):
    """The outermost layer, which pays what the scorekeeper has seen."""

    def __init__(self, env: Env, keeper: _Scorekeeper) -> None:
        super().__init__(env)
        self._keeper = keeper

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, Any]:
        resets = self._keeper.resets
        start = self.env.reset(seed=seed, options=options)
        if self._keeper.resets == resets and self._keeper.emulator is not None:
            # A life-loss wrapper starts a new game only after it has seen the old one end.
            self._keeper.terminated = True
            self.env.step(deepcopy(self.action_space).sample())
            start = self.env.reset(seed=seed, options=options)
        return start

    def step(self, action: Any) -> Step:
        keeper, resets = self._keeper, self._keeper.resets
        observation, _, terminated, truncated, info = self.env.step(action)
        if keeper.resets != resets:
            raise ValueError(
                "A wrapper started a new game inside step, so an episode would not be one game. Leave it out."
            )
        keeper.check_saw_all()
        reward, keeper.unpaid = keeper.unpaid, 0.0
        return observation, reward, terminated, truncated, info
