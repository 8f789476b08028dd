"""Playing one episode for people to watch, in a video or a window."""

import math
import os
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import Any, SupportsFloat

import gymnasium as gym
import numpy as np
from ale_py.env import AtariEnv

from cgp_gym.basics.checks import set_whole
from cgp_gym.basics.seeds import test_seeds
from cgp_gym.envs import EnvLike, EnvSource
from cgp_gym.evaluation.game_score import own_score
from cgp_gym.explain.overlay import Overlay
from cgp_gym.explain.viewers import Viewer, video_file, window
from cgp_gym.perception.interface import Frame, Perception, member
from cgp_gym.program.wiring import Wiring
from cgp_gym.rollout.episode import DEFAULT_STEP_CAP, play
from cgp_gym.training.run import Run
from cgp_gym.wrappers.stack import Env

_ATARI_FPS, _DEFAULT_FPS = 60, 30


@dataclass(frozen=True, kw_only=True)
class Clip:
    """Which steps of which episode to show, and how large.

    Attributes:
        seed: The episode is the first that `evaluate` plays with this seed.
        start: The first step to show.
        length: How many steps to show. None is all the rest.
        every: Keeps one frame in this many, at the same speed.
        scale: Enlarges or shrinks the picture. None makes it about 400 pixels.
    """

    seed: int = 0
    start: int = 0
    length: int | None = None
    every: int = 1
    scale: float | None = None

    def __post_init__(self) -> None:
        for name, least in (("seed", 0), ("start", 0), ("every", 1)):
            set_whole(self, name, least)
        if self.length is not None:
            set_whole(self, "length", 1)
        if self.scale is not None and not (isinstance(self.scale, Real) and 0.05 <= self.scale <= 16):
            raise ValueError(f"scale must be a number from 0.05 to 16, but got {self.scale!r}.")


@dataclass(frozen=True)
class Watched:
    """The score and the steps from the start of the episode to the end of the clip."""

    score: float
    steps: int
    frames: int


def watch_run(
    run: Run, env: EnvSource | EnvLike | None, video: str | os.PathLike[str] | None, render: bool, clip: Clip
) -> Watched:
    """Without `env` the environment is rebuilt from the run's settings. With no viewer it only plays."""
    with ExitStack() as stack:
        source = env if isinstance(env, EnvSource) else EnvSource(run.env.make if env is None else env)
        if source is not env:
            stack.callback(source.close)
        source.refresh()
        run.check_spaces(source)
        game = source.env
        if _needs_renderer(run.wiring, source):
            game = stack.enter_context(source.settings.make(render_mode="rgb_array"))
            if not any("camera" in name for name in source.settings.gym_kwargs):
                _follow_robot(game)
        fps = _ATARI_FPS if source.is_atari else game.metadata.get("render_fps") or _DEFAULT_FPS
        fps /= source.frames_per_step * clip.every
        viewers = [] if video is None else [stack.enter_context(video_file(Path(video), fps))]
        if render:
            viewers.append(stack.enter_context(window(source.settings.id or "cgp_gym", fps)))
        show = _Show(stack.enter_context(own_score(game)), run, clip, viewers)
        end = None if clip.length is None else clip.start + clip.length
        play(show, show.act, test_seeds(clip.seed, 1)[0], source.step_limit or DEFAULT_STEP_CAP, end)
        if show.steps <= clip.start:
            raise ValueError(f"start is {clip.start:,}, but the episode ended after {show.steps:,} steps.")
    return Watched(show.score, show.steps, show.frames)


def _pictured(wiring: Wiring) -> Perception | None:
    """The first perception that looks at an image."""
    return next((part for part in wiring.senses.parts if type(part).picture is not Perception.picture), None)


def _needs_renderer(wiring: Wiring, source: EnvSource) -> bool:
    has_picture = source.is_atari or _pictured(wiring) is not None
    can_render = source.settings.can_make and "rgb_array" in source.env.metadata.get("render_modes", ())
    return not has_picture and can_render and source.env.render_mode != "rgb_array"


def _follow_robot(env: Env) -> None:
    """Gymnasium's default camera for a MuJoCo task may stay behind while the robot runs off."""
    robot: Any = env.unwrapped
    if hasattr(robot, "mujoco_renderer"):
        with suppress(KeyError):
            robot.mujoco_renderer.camera_id = robot.model.camera("track").id


def _camera(wiring: Wiring, env: Env) -> Callable[[Any], Frame]:
    """What the program sees if that is an image, so that markers fit it. Otherwise what there is to see."""
    if (part := _pictured(wiring)) is not None:
        return lambda observation: np.asarray(part.picture(member(observation, part.path)))
    if isinstance(base := env.unwrapped, AtariEnv):
        return lambda _: base.ale.getScreenRGB()
    if env.render_mode == "rgb_array":
        return lambda _: np.asarray(env.render(), np.uint8)[..., :3]
    return lambda _: np.zeros((1, 320, 3), np.uint8)


class _Show(gym.Wrapper[Any, Any, Any, Any]):
    """Draws each step of the clip, and ends the episode when a viewer has seen enough."""

    def __init__(self, env: Env, run: Run, clip: Clip, viewers: list[Viewer]) -> None:
        super().__init__(env)
        wiring, genome = run.wiring, run.champion.genome
        self._player, self._decoder, self._camera = (
            wiring.player(genome),
            wiring.actions,
            _camera(wiring, env),
        )
        self._overlay = Overlay(wiring, genome, _pictured(wiring), clip.scale) if viewers else None
        self._clip, self._viewers, self._wanted = clip, viewers, True
        self.score, self.steps, self.frames = 0.0, 0, 0

    def act(self, observation: Any) -> Any:
        action = self._decoder.decode(self._player.outputs(observation))
        elapsed = self.steps - self._clip.start
        if self._overlay and elapsed >= 0 and elapsed % self._clip.every == 0:
            inputs, name = self._player.values, self._decoder.describe(action)
            frame = self._overlay.frame(self._camera(observation), inputs, self.steps, self.score, name)
            for viewer in self._viewers:
                self._wanted &= viewer(frame)
            self.frames += 1
        return action

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        self.score += math.fsum(np.ravel(np.asarray(reward)))
        self.steps += 1
        return observation, reward, terminated, truncated or not self._wanted, info
