"""`CGPAgent`, the facade with Stable-Baselines3's interface."""

import math
import os
import secrets
from pathlib import Path
from types import EllipsisType
from typing import Any, Self

from cgp_gym.attributes import RunAttributes
from cgp_gym.basics.checks import whole
from cgp_gym.envs import EnvLike, EnvSource
from cgp_gym.evaluation.scoring import warn_of_cap
from cgp_gym.explain.pruning import Pruning, prune_run
from cgp_gym.explain.reading import Reading
from cgp_gym.perception.vector import FeatureFunction
from cgp_gym.program.prediction import Predictor, State
from cgp_gym.program.settings import ProgramSettings, resolve_program
from cgp_gym.rollout.backends import check_backend, make_evaluator
from cgp_gym.rollout.evaluator import Evaluator
from cgp_gym.search import AnyStrategy, resolve_strategy
from cgp_gym.training.callbacks import Callbacks
from cgp_gym.training.logs import Logger
from cgp_gym.training.loop import Training
from cgp_gym.training.reporting import Reporter, open_logger, warn_of_small_budget
from cgp_gym.training.run import Budget, Run
from cgp_gym.training.storage import Place, Stamp, load_run, save_run, set_aside

PathLike = str | os.PathLike[str]


class CGPAgent(RunAttributes, Reading):
    """Evolves a small program that plays an environment.

    Args:
        env: A Gymnasium environment, an id, a function that makes one, or a `DummyVecEnv` of one.
        strategy: "racing", the paper's "reimpl", "reeval" or "tourn", or a strategy object.
        program: "auto", "wilson2018", a `ScalarProgram` or a `MixedProgram`.
        n_workers: Processes that play episodes; -1 is all cores. The result does not depend on it.
        backend: "process", or "ray" for a cluster.
        seed: Fixes the whole run. None draws one, which `agent.seed` then shows.
        tensorboard_log: The folder that holds the runs' log folders.
        verbose: 1 prints each log record.
        start_from: An agent, or the path of one, whose program and inputs the search starts from.
    """

    def __init__(
        self,
        env: EnvLike,
        *,
        strategy: str | AnyStrategy = "racing",
        program: str | ProgramSettings = "auto",
        n_workers: int = 1,
        backend: str = "process",
        seed: int | None = None,
        tensorboard_log: PathLike | None = None,
        verbose: int = 0,
        start_from: "CGPAgent | PathLike | None" = None,
    ) -> None:
        self._configure(n_workers, backend, tensorboard_log, verbose)
        chosen, settings = resolve_strategy(strategy), resolve_program(program)
        seed = secrets.randbits(32) if seed is None else whole("seed", seed, 0)
        self._source: EnvSource | None = EnvSource(env)
        if start_from is None:
            self._run = Run.new(self._source, chosen, settings, seed)
        else:
            features = getattr(settings, "features", None)
            earlier = (
                start_from
                if isinstance(start_from, CGPAgent)
                else CGPAgent.load(start_from, features=features)
            )
            self._run = earlier._learned().successor(
                self._source, chosen, None if program == "auto" else settings, seed
            )

    def _configure(
        self, n_workers: int, backend: str, tensorboard_log: PathLike | None, verbose: int
    ) -> None:
        check_backend(backend, n_workers)
        self.n_workers, self.backend = n_workers, backend
        self.tensorboard_log, self.verbose = tensorboard_log, verbose
        self.logger: Any = Logger()
        self._custom_logger = False
        self._source = None
        self._vec_env: Any = None
        self._evaluator: Evaluator | None = None
        self._reporter: Reporter | None = None
        self._predictor: Predictor | None = None
        self._warned = self._env_replaced = False
        # The files that it was loaded from or has written, which a checkpoint may replace.
        self._own_files: set[Stamp] = set()
        self.pruning: Pruning | None = None

    def learn(
        self,
        total_timesteps: int | None = None,
        callback: Any = None,
        log_interval: int | None = 1,
        tb_log_name: str = "CGP",
        reset_num_timesteps: bool = True,
        progress_bar: bool = False,
        *,
        total_evaluations: int | None = None,
        checkpoint: PathLike | None = None,
    ) -> Self:
        """Spends exactly `total_timesteps` steps, or `total_evaluations` episodes.

        With neither, it finishes the call that was stopped or saved in mid-run. The file `checkpoint` is kept
        up to date meanwhile. Ctrl-C and SIGTERM save to it, and then end the program as they usually do.
        """
        run, source = self._run, self._source
        if source is None:
            raise ValueError(
                "This agent has no environment to learn on. Use CGPAgent.load(path, env) or set_env."
            )
        budget = Budget.of(total_timesteps, total_evaluations)
        callbacks = Callbacks(callback, self)
        log_interval = None if log_interval is None else whole("log_interval", log_interval, 1)
        if self._evaluator is None:
            self._evaluator = make_evaluator(source, self.backend, self.n_workers)
        else:
            self._evaluator.renew(source.factory)
        budget = self._begin(budget, source, tb_log_name, reset_num_timesteps, checkpoint)
        interval = log_interval if self._custom_logger or self.logger.dir or self.verbose else None
        self._reporter = reporter = Reporter(run, budget, callbacks, self.logger, interval, progress_bar)
        try:
            with reporter.progress:
                end = run.timesteps + budget.left if budget.in_steps else math.inf
                callbacks.start(
                    total_timesteps=end, total_evaluations=total_evaluations, tb_log_name=tb_log_name
                )
                Training(run, budget, source, self._evaluator, reporter).learn(lambda: self._keep(checkpoint))
                callbacks.end()
        finally:
            self._reporter = None
            if not self._custom_logger:
                self.logger.close()
        if reporter.capped:
            warn_of_cap()
        if not self._warned and not budget.left:
            self._warned = warn_of_small_budget(run, source)
        return self

    def _begin(
        self, new: Budget | None, source: EnvSource, log_name: str, reset: bool, checkpoint: PathLike | None
    ) -> Budget:
        """Takes on the budget. If the log or the checkpoint cannot be written, the run stays as it was."""
        run, before = self._run, vars(self._run).copy()
        try:
            budget = run.begin(new, source.settings, self._env_replaced, reset)
            if not self._custom_logger:
                parent = None if self.tensorboard_log is None else Path(self.tensorboard_log)
                name = log_name if new or not run.log_folder else None
                self.logger = open_logger(run, parent, name, reset and name is not None, self.verbose)
            if checkpoint is not None:
                set_aside(checkpoint, self._own_files)
            self._keep(checkpoint)
        except OSError:
            vars(run).update(before)
            raise
        # Finishing a stopped call keeps its scores, so the next budget must still forget them.
        self._env_replaced &= new is None
        return budget

    def _keep(self, checkpoint: PathLike | None) -> None:
        if checkpoint is not None:
            if not self._custom_logger:
                self.logger.flush()
            self.save(checkpoint)

    def predict(
        self,
        observation: Any,
        state: State | EllipsisType | None = ...,
        episode_start: Any = None,
        deterministic: bool = True,
    ) -> tuple[Any, State]:
        """The action for one observation or a batch, and the program's memory after it.

        With `state` passed, None included, the call is pure. With it left out the agent carries the memory
        itself, until `episode_start` or `reset()` clears it. Programs are always deterministic.
        """
        run, predictor = self._learned(), self._predictor
        if predictor is None or predictor.wiring is not run.wiring or predictor.genome != run.champion.genome:
            predictor = Predictor(run.wiring, run.champion.genome, run.observation_space, run.action_space)
            self._predictor = predictor
        if state is ...:
            return predictor.carrying(observation, episode_start)
        return predictor.pure(observation, state, episode_start)

    def reset(self) -> None:
        """Clears the memory that `predict` carries."""
        self._predictor = None

    def prune(
        self, env: EnvLike | None = None, *, episodes: int = 10, max_steps: int = 500_000, verbose: int = 1
    ) -> Self:
        """A new agent without what does not matter in play. Its `pruning` has the nodes and the scores."""
        run, report = prune_run(self._learned(), self._source if env is None else env, episodes, max_steps)
        pruned = self._of(run, self.n_workers, self.backend, self.tensorboard_log, self.verbose)
        pruned._source, pruned.pruning = self._source, report
        if verbose:
            print(report)
        return pruned

    def save(self, path: Place) -> None:
        """Writes the whole search state. A failed save leaves any earlier file whole."""
        self._own_files.add(save_run(self._run, path))

    @classmethod
    def load(
        cls,
        path: Place,
        env: EnvLike | None = None,
        *,
        n_workers: int = 1,
        backend: str = "process",
        tensorboard_log: PathLike | None = None,
        verbose: int = 0,
        features: FeatureFunction | None = None,
    ) -> Self:
        """Opens a saved agent. Without `env` it can predict and explain; with it, it can also learn.

        It logs where it did before if that folder exists. `features` is the function of a
        `ScalarProgram(features=...)`, which files cannot hold.
        """
        run, stamp = load_run(path)
        run.attach_features(features)
        if tensorboard_log is None and run.log_folder and Path(run.log_folder).is_dir():
            tensorboard_log = Path(run.log_folder).parent
        agent = cls._of(run, n_workers, backend, tensorboard_log, verbose)
        agent._own_files.add(stamp)
        if env is not None:
            agent.set_env(env)
        return agent

    @classmethod
    def _of(
        cls, run: Run, n_workers: int, backend: str, tensorboard_log: PathLike | None, verbose: int
    ) -> Self:
        agent = cls.__new__(cls)
        agent._configure(n_workers, backend, tensorboard_log, verbose)
        agent._run = run
        return agent

    def _learned(self) -> Run:
        if not self._run.has_program:
            raise ValueError(
                "This agent has no program yet. Call learn first, or open one with CGPAgent.load."
            )
        return self._run

    def set_env(self, env: EnvLike, force_reset: bool = True) -> None:
        """Sets the environment for later `learn` calls. Its spaces must be the same.

        Call it also after changing the environment in place, so that the scores from before are forgotten.
        """
        source = EnvSource(env)
        self._run.check_spaces(source)
        self.close()
        if self._source is not None:
            self._env_replaced |= not (self._source.is_stock_game and source.is_stock_game)
        self._source, self._vec_env = source, None

    def get_env(self) -> Any:
        """The environment as SB3's `DummyVecEnv`, or None if there is none."""
        if self._vec_env is None and self._source is not None:
            self._vec_env = self._source.as_vec_env()
        return self._vec_env

    env = property(get_env)

    def get_vec_normalize_env(self) -> None:
        """Always None: running normalisers are refused."""

    def set_logger(self, logger: Any) -> None:
        """Logs through an SB3 logger, in place of `tensorboard_log` and `verbose`."""
        self.logger, self._custom_logger = logger, True

    def dump_logs(self) -> None:
        """Writes a log record now, if the agent is learning. SB3's `LogEveryNTimesteps` calls this."""
        if self._reporter is not None:
            self._reporter.log()

    def close(self) -> None:
        """Ends the workers. The agent still predicts, and `learn` starts new ones."""
        if self._evaluator is not None:
            self._evaluator.close()
            self._evaluator = None

    def __getstate__(self) -> dict[str, Any]:
        """A copy gets no workers and no open log."""
        unshared = {"_evaluator": None, "_reporter": None, "_predictor": None, "_vec_env": None}
        return vars(self) | unshared | {"logger": Logger(), "_custom_logger": False}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    @property
    def num_timesteps(self) -> int:
        """Every step spent: all candidates, repeated episodes and the warm-up."""
        return self._run.timesteps + (self._reporter.replayed_steps if self._reporter else 0)
