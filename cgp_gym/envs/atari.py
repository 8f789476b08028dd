"""ALE's environment with noise on every frame, pooling, and resets that do not reload the ROM."""

import operator
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from ale_py import ALEInterface, ALEState, LoggerMode
from ale_py.env import AtariEnv
from gymnasium.utils import EzPickle

from cgp_gym.envs.console import Console
from cgp_gym.envs.noise import Noise, add_noise
from cgp_gym.envs.private import (
    atari_actions,
    atari_frame_skip,
    atari_info,
    atari_observation,
    atari_setup,
    constructor_keywords,
)
from cgp_gym.envs.screen import Screen

ObsType = Literal["rgb", "grayscale", "ram"]
_STOCK_ONLY_ARGUMENTS = ("continuous", "continuous_action_threshold", "sound_obs")

# AtariEnv sets this level too, but only after its first emulator has printed a banner.
ALEInterface.setLoggerMode(LoggerMode.Error)


class NoisyAtariEnv(AtariEnv):
    """What `make_env` builds for a game. It takes `AtariEnv`'s arguments, and those of `Noise`."""

    def __init__(
        self,
        game: str,
        *,
        mode: int | None = None,
        difficulty: int | None = None,
        obs_type: ObsType = "rgb",
        frameskip: int | tuple[int, int] = 4,
        repeat_action_probability: float = 0.25,
        full_action_space: bool = False,
        max_num_frames_per_episode: int | None = None,
        render_mode: Literal["human", "rgb_array"] | None = None,
        noop_max: int = 0,
        epsilon_repeat: float = 0,
        epsilon_greedy: float = 0,
        max_pool: bool = False,
    ) -> None:
        self.noise = noise = Noise(repeat_action_probability, noop_max, epsilon_repeat, epsilon_greedy)
        self.max_pool = max_pool
        self._power_on: ALEState | None = None
        super().__init__(
            game,
            mode=mode,
            difficulty=difficulty,
            obs_type=obs_type,
            frameskip=frameskip,
            repeat_action_probability=0.0,
            full_action_space=full_action_space,
            max_num_frames_per_episode=max_num_frames_per_episode,
            render_mode=render_mode,
        )
        own_arguments = {
            "repeat_action_probability": repeat_action_probability,
            "noop_max": noop_max,
            "epsilon_repeat": epsilon_repeat,
            "epsilon_greedy": epsilon_greedy,
            "max_pool": max_pool,
        }
        stock_arguments = {
            k: v for k, v in constructor_keywords(self).items() if k not in _STOCK_ONLY_ARGUMENTS
        }
        EzPickle.__init__(self, **(stock_arguments | own_arguments))

        # ALE reads this only when a ROM loads. Until then it just tells other code that the game is sticky.
        self.ale.setFloat("repeat_action_probability", repeat_action_probability)
        if noise.sticky and _reset_draws_randomness(self.ale):
            # Such a game's start depends on the seed, so it keeps ALE's own stickiness and reloads.
            noise = replace(noise, sticky=0)
            self.load_game()
        else:
            self._power_on = self.ale.cloneState(include_rng=True)

        self._action_count = len(atari_actions(self))
        self._console = Console(self.ale, atari_actions(self))
        self._frames = add_noise(self._console, noise, random_actions=self._action_count)
        self._screen = None if obs_type == "ram" else Screen(self.ale, grayscale=obs_type == "grayscale")

    def load_game(self) -> None:
        """Put the console in the state that loading the ROM leaves."""
        if self._power_on is not None:
            self.ale.restoreState(self._power_on)
            return
        try:
            super().load_game()
        except RuntimeError as error:
            game, mode, difficulty = (atari_setup(self)[name] for name in ("game", "mode", "difficulty"))
            if mode is None and difficulty is None:
                raise
            raise ValueError(
                f"{game} has the modes {self.ale.getAvailableModes()} and the difficulties "
                f"{self.ale.getAvailableDifficulties()}; got mode={mode} and difficulty={difficulty}."
            ) from error

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, Any]:
        _, info = super().reset(seed=seed, options=options)
        _, noise_info = self._frames.reset(seed=seed)
        return atari_observation(self), {**info, **atari_info(self), **noise_info}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, Any]:
        action = operator.index(action)
        if not 0 <= action < self._action_count:
            raise ValueError(f"This game's actions are 0 to {self._action_count - 1}; got {action}.")
        skip = atari_frame_skip(self)
        frames = skip if isinstance(skip, int) else int(self.np_random.integers(*skip))
        play: Any = self._frames.step

        # Frames after the end change nothing, but ALE draws for them, and so the next game depends on them.
        reward = 0.0
        for _ in range(frames - 1):
            reward += play(action)[1]
        if self._screen is not None and self.max_pool and frames > 1:
            self._console.watched = self._screen
            reward += play(action)[1]
            self._console.watched = None
            observation = self._console.previous_frame
            np.maximum(observation, self._screen.current(), out=observation)
        else:
            reward += play(action)[1]
            observation = self.ale.getRAM() if self._screen is None else self._screen.current().copy()

        terminated = self.ale.game_over(with_truncation=False)
        return observation, reward, terminated, self.ale.game_truncated(), atari_info(self)


def _reset_draws_randomness(ale: ALEInterface) -> bool:
    """Whether the game's reset plays frames through ALE's sticky actions, as a few do to pass a menu."""
    before = ale.cloneState(include_rng=True)
    without_generator = ale.cloneState()
    ale.reset_game()
    ale.restoreState(without_generator)
    after = ale.cloneState(include_rng=True)
    ale.restoreState(before)
    return after.serialize() != before.serialize()
