"""What an agent is given to train with, and what it hands back."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from random import Random
from typing import Any

import gymnasium as gym
from ale_py.env import AtariEnv

from cgp_gym.basics.seeds import generator, training_seed
from cgp_gym.bench.progress import add_line, read_progress
from cgp_gym.bench.records import Point, RunFolder, RunSpec
from cgp_gym.bench.stalls import StallCounter
from cgp_gym.evaluation.policies import Policy
from cgp_gym.evaluation.scoring import Evaluation, evaluate
from cgp_gym.training.logs import Logger
from cgp_gym.wrappers.stack import Env

_PROGRESS_SECONDS = 2.0


@dataclass(frozen=True)
class Trained:
    """What an agent's function may return in place of a bare policy, to fill in the report's columns.

    Attributes:
        policy: Anything with SB3's `predict`, which takes the shared environment's own observations.
        observes: What it sees of them, in words.
        size, size_unit: The model's size, such as 4,610 parameters.
        device: Where it trained, such as "cpu".
        program: The policy as text, if it can be read.
        details: Anything else that JSON can hold, for `result.json`.
    """

    policy: Policy
    observes: str = "not stated"
    size: int | None = None
    size_unit: str = "parameters"
    device: str = "not stated"
    program: str | None = None
    details: dict[str, Any] = field(default_factory=dict)


class Task:
    """One run, as its agent sees it. An agent of your own is a function of this that returns a policy:

        def a2c(task):
            model = A2C("MlpPolicy", task.make_env(), seed=task.seed)
            return model.learn(task.timesteps, callback=task.callback)

    Attributes:
        seed: The run's seed.
        settings: The agent's other keys, as in `{"base": a2c, "gamma": 0.9}`.
        timesteps: The budget.
        evaluations: If set, the budget is this many episodes instead, and `episodes` counts them.
        steps: The steps taken so far in all environments from `make_env`.
        folder: The run's own folder, for checkpoints and the model.
        env: The shared environment. It does not count steps, so train on `make_env()` instead.
    """

    def __init__(
        self, spec: RunSpec, settings: Mapping[str, Any], build: Callable[[], Env], files: RunFolder
    ) -> None:
        self.timesteps, self.seed, self.settings, self.folder = (
            spec.timesteps,
            spec.seed,
            dict(settings),
            files.path,
        )
        self.evaluations = spec.evaluations
        self.steps = self.episodes = 0
        self.curve: list[Point] = []
        self.evaluation_seconds = 0.0
        self.env = build()
        self._scoring, self._build, self._files = spec.scoring, build, files
        self._made: list[Env] = []
        self._resumed_at, self._has_saved = 0, False
        self._started = self._saved_at = time.perf_counter()

    def make_env(self) -> Env:
        """A copy of the shared environment that counts its steps and never plays a test episode."""
        with self.untimed():
            self._made.append(_TrainingEnv(self._build(), self, generator(self.seed, 2, len(self._made))))
        return self._made[-1]

    def record(self, policy: Policy) -> None:
        """Adds a point to the learning curve if one is due. Call it as often as you like."""
        last = self._stretch(self.curve[-1]) if self.curve else 0
        if last < self._stretch(self) < self._scoring.curve_points:
            result = self.evaluate(policy, self._scoring.curve_episodes)
            self.add_point(result.returns, result.lengths)

    def callback(self, local_names: dict[str, Any], _: dict[str, Any]) -> bool:
        """For `learn(callback=task.callback)`: records the curve, and stops at the budget."""
        self.record(local_names["self"])
        return self.steps < self.timesteps

    def count(self, steps: int, episodes: int = 0) -> None:
        """Sets `steps` and `episodes`, for an agent that counts its own."""
        self.steps, self.episodes = steps, episodes
        if time.perf_counter() - self._saved_at > _PROGRESS_SECONDS:
            self._save_progress()

    def resume(self, steps: int) -> None:
        """Picks up the curve and the clock, for an agent that has loaded a checkpoint from that step."""
        earlier = read_progress(self._files)
        self.steps = self._resumed_at = steps
        self.curve = [
            point for point in earlier.curve if point.steps <= steps and point.steps < self.timesteps
        ]
        # Getting back to that step, as by playing a warm-up again, is not more training.
        self._started = time.perf_counter() - earlier.seconds

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self._started

    @contextmanager
    def untimed(self) -> Iterator[None]:
        """Leaves a block, such as an import, out of the training time."""
        seconds = self.seconds
        try:
            yield
        finally:
            self._started = time.perf_counter() - seconds

    @cached_property
    def logger(self) -> Logger:
        """Writes to the run's TensorBoard folder. SB3's `set_logger` takes it."""
        with self.untimed():
            return Logger(self._files.logs, self._resumed_at)

    @contextmanager
    def testing(self) -> Iterator[None]:
        """Counts a block's time as evaluation, and not as training."""
        began = time.perf_counter()
        with self.untimed():
            yield
        self.evaluation_seconds += time.perf_counter() - began

    def evaluate(self, policy: Policy, episodes: int) -> Evaluation:
        with self.testing():
            return evaluate(policy, self._test_env, episodes=episodes, seed=self._scoring.eval_seed)

    @property
    def stalled(self) -> int:
        """How many of all test episodes so far have stalled."""
        with self.untimed():
            return self._test_env.stalled if isinstance(self._test_env, StallCounter) else 0

    def add_point(self, returns: list[float], lengths: list[int]) -> None:
        self.curve.append(Point(self.steps, self.seconds, sum(returns) / len(returns), self.episodes))
        self.logger.record("eval/mean_reward", self.curve[-1].score)
        self.logger.record("eval/mean_ep_length", sum(lengths) / len(lengths))
        self.logger.dump(self.steps)
        self._save_progress(self.curve[-1])

    def close(self) -> None:
        for resource in (self.env, *self._made, vars(self).get("_test_env"), vars(self).get("logger")):
            if resource is not None:
                resource.close()

    @cached_property
    def _test_env(self) -> Env:
        env = self._build()
        return StallCounter(env) if isinstance(env.unwrapped, AtariEnv) else env

    def _stretch(self, moment: "Point | Task") -> int:
        spent = moment.episodes if self.evaluations else moment.steps
        return spent * self._scoring.curve_points // (self.evaluations or self.timesteps)

    def _save_progress(self, point: Point | None = None) -> None:
        if not self._has_saved:
            # This line voids the points that an earlier attempt made after its checkpoint.
            add_line(self._files, self._resumed_at, self.seconds, self.episodes)
            self._has_saved = True
        seconds, score = (point.seconds, point.score) if point else (self.seconds, None)
        add_line(self._files, self.steps, seconds, self.episodes, score)
        self._saved_at = time.perf_counter()


class _TrainingEnv(gym.Wrapper[Any, Any, Any, Any]):
    def __init__(self, env: Env, task: Task, seeds: Random) -> None:
        super().__init__(env)
        self._task, self._seeds = task, seeds

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, Any]:
        if seed is None:
            seed = training_seed(self._seeds)
        elif seed % 2 == 0:
            # Even seeds belong to `evaluate`.
            seed = training_seed(generator(seed, 3))
        return self.env.reset(seed=seed, options=options)

    def step(self, action: Any) -> Any:
        self._task.count(self._task.steps + 1)
        return self.env.step(action)
