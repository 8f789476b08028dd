"""`CGPAgent`, the facade with Stable-Baselines3's interface."""

import math
import secrets
import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from types import EllipsisType
from typing import Any, Self

from gymnasium import spaces

from cgp_gym.basics.checks import whole
from cgp_gym.basics.files import PathLike
from cgp_gym.envs import EnvLike, EnvSettings, EnvSource
from cgp_gym.evaluation.scoring import warn_of_cap
from cgp_gym.explain.front import front_of
from cgp_gym.explain.graph import dot_source
from cgp_gym.explain.looking import sight_of
from cgp_gym.explain.notebook import notebook_views
from cgp_gym.explain.pruning import Pruning, prune_run
from cgp_gym.explain.watching import Clip, Watched, watch_run
from cgp_gym.imitation.course import imitating
from cgp_gym.perception.features import FeatureFunction
from cgp_gym.perception.sight import Sight
from cgp_gym.program import languages
from cgp_gym.program.assembling import assemble
from cgp_gym.program.functions import Function
from cgp_gym.program.genome import Genome
from cgp_gym.program.kind import ProgramKind
from cgp_gym.program.listing import listing_of
from cgp_gym.program.prediction import Predictor, State
from cgp_gym.program.wiring import Wiring
from cgp_gym.rollout.backends import check_backend, make_evaluator
from cgp_gym.rollout.evaluator import Evaluator
from cgp_gym.search.strategy import Strategy
from cgp_gym.text.latex import latex_text
from cgp_gym.text.plain import plain_text
from cgp_gym.training.adopting import adopt_text
from cgp_gym.training.callbacks import Callbacks
from cgp_gym.training.catalogue import resolve_program, resolve_strategy
from cgp_gym.training.logs import Logger
from cgp_gym.training.loop import Training
from cgp_gym.training.reporting import Reporter, open_logger
from cgp_gym.training.resuming import OtherEnvironmentError, comparable_settings, resume
from cgp_gym.training.run import Budget, Run
from cgp_gym.training.schema import OwnCode, saved_state
from cgp_gym.training.storage import Place, Stamp, load_run, save_run, set_aside


class CGPAgent:
    """Evolves a small program that plays an environment.

    >>> agent = CGPAgent("CartPole-v1", seed=0).learn(10_000)
    >>> print(agent.explain())  # doctest: +SKIP
    >>> print(evaluate(agent, "CartPole-v1"))  # doctest: +SKIP

    Args:
        env: A Gymnasium environment, an id, a function that makes one, or a `DummyVecEnv` of one.
        strategy: "racing", the paper's "reimpl", "reeval" or "tourn", or a `Strategy` object.
        program: "auto", "wilson2018", a `ScalarProgram` or a `MixedProgram`.
        n_workers: Processes that play episodes; -1 is all cores. The result does not depend on it.
        backend: "process", or "ray" for a cluster.
        seed: Fixes the whole run. None draws one, which `agent.seed` then shows.
        tensorboard_log: The folder that holds the runs' log folders.
        verbose: 1 prints each log record.
        start_from: An agent, or the path of one, whose program and inputs the search starts from. Its steps
            count in `lifetime_timesteps`.
    """

    def __init__(
        self,
        env: EnvLike,
        *,
        strategy: str | Strategy[Any] = "racing",
        program: str | ProgramKind = "auto",
        n_workers: int = 1,
        backend: str = "process",
        seed: int | None = None,
        tensorboard_log: PathLike | None = None,
        verbose: int = 0,
        start_from: "CGPAgent | PathLike | None" = None,
    ) -> None:
        self._configure(n_workers, backend, tensorboard_log, verbose)
        chosen, kind = resolve_strategy(strategy), resolve_program(program)
        seed = secrets.randbits(32) if seed is None else whole("seed", seed, 0)
        self._source: EnvSource | None = EnvSource(env)
        if start_from is None:
            self._run = Run.new(self._source, chosen, kind, seed)
        else:
            earlier = (
                start_from if isinstance(start_from, CGPAgent) else self._to_play(start_from, **kind.own_code)
            )
            self._run = earlier._learned().successor(
                self._source, chosen, None if program == "auto" else kind, seed
            )
        # A state that cannot be saved is better refused now than after learning.
        saved_state(self._run)

    @classmethod
    def from_text(cls, text: str, env: EnvLike, **settings: Any) -> Self:
        """An agent that plays a program as `explain` prints it or as you type it, in the environment's units.

        >>> agent = CGPAgent.from_text("action_1 = obs_2 + 0.5 * obs_3", "CartPole-v1")

        It predicts and saves at once, and `learn` goes on from that program. `settings` are the constructor's
        keywords. On a screen it first plays a warm-up to find the things that have names; to use those that
        another agent found, call that agent's `rewritten`. Nothing in the text is executed.

        Raises:
            ValueError: Naming the line, for an unknown name or construct, or for text that is too large.
        """
        if settings.get("start_from") is not None:
            raise ValueError(
                "The text is the program to start from. To keep an agent's inputs, use its rewritten."
            )
        agent = cls(env, **settings)
        assert agent._source
        adopt_text(agent._run, agent._source, text)
        return agent

    def rewritten(self, text: str) -> Self:
        """A new agent with this one's inputs, environment and settings, whose program is the text.

        >>> tweaked = agent.rewritten(agent.explain().replace("0.5", "0.7"))  # doctest: +SKIP

        It keeps the counters. Its `fitness` is NaN until it learns.
        """
        wiring, genome = assemble(self._learned().wiring, text)
        return self._sibling(self._run.with_program(genome, wiring))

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
        self._sight: Sight | None = None
        self._warned = self._env_differs = self._code_differs = False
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
        """Searches for a better program, from where the last call ended, and returns the agent.

        Give one budget. With none, it finishes a call that was stopped or saved in mid-run.

        Args:
            total_timesteps: Exactly how many steps to take, counting every candidate and the warm-up. Simple
                control tasks need about 10,000, and Atari 100,000 or more.
            callback: A Stable-Baselines3 callback, a function of (locals, globals), or a list of them.
            log_interval: Batches of episodes between log records, or None for no records.
            tb_log_name: The name of the run's folder under `tensorboard_log`.
            reset_num_timesteps: False goes on counting steps, and logging, from the last call.
            progress_bar: Whether to show one.
            total_evaluations: A budget in episodes instead.
            checkpoint: A file to keep up to date. Ctrl-C and SIGTERM save to it before they end the program.
        """
        run, source = self._run, self._source_to_learn_on()
        budget = Budget.of(total_timesteps, total_evaluations)
        callbacks = Callbacks(callback, self)
        log_interval = None if log_interval is None else whole("log_interval", log_interval, 1)
        if self._evaluator is None:
            self._evaluator = make_evaluator(source, self.backend, self.n_workers)
        else:
            self._evaluator.renew(source)
        budget = self._begin(budget, source, tb_log_name, reset_num_timesteps, checkpoint)
        interval = log_interval if self._custom_logger or self.logger.dir or self.verbose else None
        self._reporter = reporter = Reporter(run, budget, callbacks, self.logger, interval, progress_bar)
        try:
            with reporter.progress:
                end = run.timesteps + budget.left if budget.in_steps else math.inf
                known = {"total_evaluations": total_evaluations, "tb_log_name": tb_log_name}
                Training(run, budget, source, self._evaluator, reporter).learn(
                    lambda: callbacks.start(total_timesteps=end, **known), lambda: self._keep(checkpoint)
                )
                callbacks.end()
            if not self._custom_logger:
                self.logger.finish(run.timesteps)
        finally:
            self._reporter = None
            if not self._custom_logger:
                self.logger.close()
        if reporter.capped:
            warn_of_cap()
        if not self._warned and not budget.left:
            self._warned = reporter.tally.warn(run, source)
        return self

    def _begin(
        self, new: Budget | None, source: EnvSource, log_name: str, reset: bool, checkpoint: PathLike | None
    ) -> Budget:
        """Takes on the budget. If the log or the checkpoint cannot be written, the run stays as it was."""
        run, before = self._run, vars(self._run).copy()
        try:
            budget = resume(run, source) if new is None else run.begin(new, source, reset)
            if not self._custom_logger:
                parent = None if self.tensorboard_log is None else Path(self.tensorboard_log)
                name = log_name if new or not run.log_folder else None
                self.logger = open_logger(run, parent, name, reset and name is not None, self.verbose)
            self._keep(checkpoint)
        except OSError:
            vars(run).update(before)
            raise
        except OtherEnvironmentError:
            self._env_differs = True
            raise
        self._env_differs = self._code_differs = False
        return budget

    def _keep(self, checkpoint: PathLike | None) -> None:
        if checkpoint is not None:
            if not self._custom_logger:
                self.logger.flush()
            # Each time, as another job may have been given the same path since.
            set_aside(checkpoint, self._own_files)
            self.save(checkpoint)

    def imitate(self, teacher: Any, total_timesteps: int) -> Self:
        """Learns a program from a teacher, and returns the agent. `learn` goes on from that program.

        >>> student = CGPAgent("CartPole-v1", seed=0).imitate(lambda obs: int(obs[2] + obs[3] > 0), 20_000)

        Programs are fitted to what the teacher does, and would do in their place. The one kept is chosen and
        tuned by return. An agent that has a program keeps its inputs, and that program competes in the last
        race. The counters start again, as in `learn`. It plays in this process, and writes no log.

        Args:
            teacher: A Stable-Baselines3 model, anything else with its `predict`, an exported `Policy`, or a
                function from an observation to an action.
            total_timesteps: Exactly how many steps to take, the teacher's play included.

        Raises:
            ValueError: If the teacher does not fit the environment, or the program is "wilson2018". The agent
                is then unchanged, as after any other error.
        """
        budget = Budget(True, whole("The budget total_timesteps", total_timesteps, 1))
        self._run = imitating(self._run, self._source_to_learn_on(), teacher, budget)
        self._env_differs = self._code_differs = False
        return self

    def _source_to_learn_on(self) -> EnvSource:
        if self._source is None:
            raise ValueError(
                "This agent has no environment to learn on. Use CGPAgent.load(path, env) or set_env."
            )
        self._source.refresh()
        self._run.check_spaces(self._source)
        return self._source

    def predict(
        self,
        observation: Any,
        state: State | EllipsisType | None = ...,
        episode_start: Any = None,
        deterministic: bool = True,
    ) -> tuple[Any, State]:
        """The action for one observation or a batch, and the program's memory after it.

        Args:
            observation: As the environment gives it, or a batch with one more axis in front.
            state: The memory that the last call returned, or None for a new episode. The call is then pure.
                Leave it out, and the agent carries the memory itself.
            episode_start: A flag for each observation, which clears its memory.
            deterministic: Has no effect, as a program has no randomness.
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

    def explain(self, latex: bool = False) -> str:
        """The whole program as formulas in the environment's own units, with notes on what it reads and does.

        `from_text` and `rewritten` take the text back. With `latex` it is an `align*` environment for
        amsmath.
        """
        return (latex_text if latex else plain_text)(listing_of(*self._champion()))

    def to_python(self) -> str:
        """A module that needs only NumPy and defines `Policy`, with `reset()` and `act(observation)`."""
        wiring, genome = self._champion()
        return wiring.python_source(genome)

    def to_c(self) -> str:
        """C99 that defines `policy_reset()` and `policy_act(observation, action)`, for numeric observations.

        Both arguments are arrays of doubles, flattened in the order of the spaces' members.
        """
        return languages.to_c(*self._champion(), self._run.observation_space)

    def to_sympy(self) -> dict[str, Any]:
        """The formulas of `explain` as a SymPy expression for each output, by name, over the inputs' symbols.

        Memory is `previous(x)`. Any term that is remembered follows the outputs.
        """
        return languages.to_sympy(*self._champion())

    def to_dot(self) -> str:
        """The active graph in Graphviz's language. `cgp_gym.explain.render_graph` draws it."""
        return dot_source(*self._champion())

    def play(
        self, video: PathLike | None = None, *, render: bool = False, env: EnvLike | None = None, **clip: Any
    ) -> Watched:
        """Plays one episode with markers on what the program reads, and returns its score, steps and frames.

        Args:
            video: A .gif or .mp4 file to record.
            render: Whether to show it in a window.
            env: The environment, if not the agent's own.
            **clip: `seed` picks the episode, `start` and `length` the steps, `every` keeps one frame in so
                many, and `scale` sizes the picture.
        """
        return watch_run(self._learned(), self._source if env is None else env, video, render, Clip(**clip))

    def prune(
        self, env: EnvLike | None = None, *, episodes: int = 10, max_steps: int = 500_000, verbose: int = 1
    ) -> Self:
        """A new agent without the nodes that do not matter in play. Its `pruning` has the sizes and scores.

        Args:
            env: The environment, if not the agent's own.
            episodes: How many episodes judge each removal. As many new ones give the scores.
            max_steps: The most steps to spend. The new agent counts them.
            verbose: 1 prints the report.
        """
        run, report = prune_run(self._learned(), self._source if env is None else env, episodes, max_steps)
        pruned = self._sibling(run)
        pruned.pruning = report
        if verbose:
            print(report)
        return pruned

    def front(
        self, env: EnvLike | None = None, *, episodes: int = 10, max_steps: int = 500_000
    ) -> list[Self]:
        """The best program found at each size, as new agents, smallest first. This agent is unchanged.

        >>> for small in agent.front(): print(small.active_nodes, small.fitness)  # doctest: +SKIP

        A size is left out where a smaller program played as well, except for this agent's own size. Each
        `fitness` comes from episodes that had no say in the choice, so it need not rise with the size.

        Args:
            env: The environment, if not the agent's own.
            episodes: How many episodes choose the programs. As many new ones give the scores.
            max_steps: The most steps to spend. Each new agent counts all that were spent.
        """
        run, source = self._learned(), self._source if env is None else EnvSource(env)
        agents = list(map(self._sibling, front_of(run, source, episodes, max_steps)))
        for agent in agents:
            agent._source = source
        return agents

    def save(self, path: Place) -> None:
        """Writes the program and the whole search state, to a path or an open binary file.

        A path without a suffix gets `.zip`. A failed save leaves any earlier file whole.
        """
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
        functions: Sequence[str | Function] | None = None,
        strategy: str | Strategy[Any] | None = None,
    ) -> Self:
        """Opens a saved agent. Without `env` it can predict and explain; with it, it can also learn.

        Files hold no code, so pass your own `features`, `functions` or `strategy` again. The other keywords
        are the constructor's. It logs where it did before if that folder exists.

        Raises:
            ValueError: If the file is damaged, foreign or too new, or if your code is missing.
        """
        code = OwnCode(features, functions, None if strategy is None else resolve_strategy(strategy))
        run, stamp = load_run(path, code)
        if tensorboard_log is None and run.log_folder and Path(run.log_folder).is_dir():
            tensorboard_log = Path(run.log_folder).parent
        agent = cls._of(run, n_workers, backend, tensorboard_log, verbose)
        agent._own_files.add(stamp)
        if env is not None:
            agent.set_env(env)
        agent._code_differs = run.has_other_code
        if agent._code_differs:
            warnings.warn(
                "The code that you passed is not what this agent was saved with, so it may act differently. "
                "Its fitness is NaN until it learns again.",
                stacklevel=2,
            )
        return agent

    @classmethod
    def _to_play(cls, path: Place, **code: Any) -> Self:
        """Opens a file for its program alone, which needs no strategy of the user's."""
        return cls._of(load_run(path, OwnCode(**code, to_play=True))[0], 1, "process", None, 0)

    @classmethod
    def _of(
        cls, run: Run, n_workers: int, backend: str, tensorboard_log: PathLike | None, verbose: int
    ) -> Self:
        agent = cls.__new__(cls)
        agent._configure(n_workers, backend, tensorboard_log, verbose)
        agent._run = run
        return agent

    def _sibling(self, run: Run) -> Self:
        """Another agent with this one's environment and settings."""
        agent = self._of(run, self.n_workers, self.backend, self.tensorboard_log, self.verbose)
        agent._source = self._source
        return agent

    def _champion(self) -> tuple[Wiring, Genome]:
        run = self._learned()
        return run.wiring, run.champion.genome

    def _learned(self) -> Run:
        if not self._run.has_program:
            raise ValueError(
                "This agent has no program yet. Call learn first, or open one with CGPAgent.load."
            )
        return self._run

    def set_env(self, env: EnvLike, force_reset: bool = True) -> None:
        """Sets the environment for later `learn` calls. Its spaces must be the same.

        If it plays differently, `learn` notices and scores the programs again.
        """
        source = EnvSource(env)
        self._run.check_spaces(source)
        self.close()
        self._source, self._vec_env, self._env_differs = source, None, False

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

    def _repr_mimebundle_(self, include: object = None, exclude: object = None) -> dict[str, str]:
        return notebook_views(self.explain(), self.to_dot()) if self._run.has_program else {}

    @property
    def num_timesteps(self) -> int:
        """Every step since the counters were reset: all candidates, repeated episodes and the warm-up."""
        return self._run.timesteps + (self._reporter.replayed_steps if self._reporter else 0)

    @property
    def lifetime_timesteps(self) -> int:
        """Every step behind this program, with earlier calls and `start_from`. Report this as its cost."""
        return self._run.inherited_timesteps + self.num_timesteps

    @property
    def num_evaluations(self) -> int:
        """Every episode begun since the counters were reset, the warm-up's included."""
        return self._run.evaluations

    @property
    def fitness(self) -> float:
        """The search's own estimate of the champion's return. For a test score use `evaluate`.

        It is NaN before the champion has played, and when the environment or your code has changed since.
        """
        run, source = self._run, self._source
        if self._code_differs:
            return math.nan
        if source is not None and self._reporter is None:
            source.refresh()
            if self._env_differs or comparable_settings(run, source.settings) != run.env:
                return math.nan
        return math.nan if run.budget and run.testimony.is_due(run.budget.spent) else run.champion.fitness

    @property
    def active_nodes(self) -> int:
        """The size of the program."""
        return len(self._run.champion.genome.nodes)

    @property
    def seed(self) -> int:
        """The seed that was given or drawn."""
        return self._run.seed

    @property
    def strategy(self) -> Strategy[Any]:
        """The strategy, as an object."""
        return self._run.strategy

    @property
    def program(self) -> ProgramKind:
        """The `ScalarProgram` or `MixedProgram` that says which programs are searched."""
        return self._run.program

    @property
    def sight(self) -> Sight:
        """The inputs that its program reads, to list, draw, try on observations or give to another agent."""
        if self._sight is None or self._sight.senses is not self._run.wiring.senses:
            self._sight = sight_of(self._run, self._source)
        return self._sight

    @property
    def budget(self) -> Budget | None:
        """The last `learn` call's budget, with its `total` and how much is `spent`."""
        return replace(self._run.budget) if self._run.budget else None

    @property
    def env_settings(self) -> EnvSettings:
        """The training environment as resolved. `env_settings.make()` builds it again."""
        return self._run.env

    @property
    def observation_space(self) -> spaces.Space[Any]:
        """The training environment's, also on an agent that was loaded without one."""
        return self._run.observation_space.space()

    @property
    def action_space(self) -> spaces.Space[Any]:
        """The training environment's, also on an agent that was loaded without one."""
        return self._run.action_space.space()
