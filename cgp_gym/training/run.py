"""The whole state of a run. A saved agent is this record and nothing else."""

import copy
import math
import zlib
from dataclasses import dataclass, field, replace
from typing import Any, cast

from cgp_gym.basics.checks import whole
from cgp_gym.envs import EnvSettings, EnvSource
from cgp_gym.envs.spaces import SpaceRecord
from cgp_gym.perception.observed import ScalarInputs, Survey
from cgp_gym.perception.planes import find_planes
from cgp_gym.perception.vector import FeatureFunction
from cgp_gym.program.actions import Decoder, choose_decoder
from cgp_gym.program.genome import Genome, Node, compact
from cgp_gym.program.player import Wiring
from cgp_gym.program.settings import MixedProgram, ProgramSettings, ScalarProgram
from cgp_gym.rollout.trial import Trial
from cgp_gym.search import AnyState, AnyStrategy
from cgp_gym.search.strategy import Standing, Strategy

_TRIAL_STEPS = 3_000


@dataclass
class Budget:
    """One `learn` call's budget, in steps or in episodes, and how much of it is spent."""

    in_steps: bool
    total: int
    spent: int = 0

    @staticmethod
    def of(timesteps: int | None, evaluations: int | None) -> "Budget | None":
        if timesteps is not None and evaluations is not None:
            raise ValueError("Both total_timesteps and total_evaluations were given. Give one budget.")
        if timesteps is not None:
            return Budget(True, whole("The budget total_timesteps", timesteps, 1))
        return (
            None
            if evaluations is None
            else Budget(False, whole("The budget total_evaluations", evaluations, 1))
        )

    def __str__(self) -> str:
        return f"{self.total:,} {'timesteps' if self.in_steps else 'evaluations'}"

    @property
    def left(self) -> int:
        return self.total - self.spent

    @property
    def steps_left(self) -> int | None:
        return self.left if self.in_steps else None

    @property
    def episodes_left(self) -> int | None:
        return None if self.in_steps else self.left


@dataclass(eq=False)
class Run:
    """Everything that a run's future depends on, apart from the environment itself.

    Attributes:
        champion: The program that the agent plays, compact. Its fitness is NaN until an episode is ranked.
        queue: Batches that the strategy has asked for and not been told of, oldest first.
        asked: How many batches it has asked for, which picks the randomness for the next.
        inherited_timesteps: Steps spent before the counters began: by earlier calls, or by `start_from`.
        origin: A fingerprint of the program that `start_from` gave.
        recent: The return and length of the last episodes, for the log.
    """

    seed: int
    strategy: AnyStrategy
    program: ProgramSettings
    env: EnvSettings
    observation_space: SpaceRecord
    action_space: SpaceRecord
    wiring: Wiring
    search: AnyState
    champion: Standing
    budget: Budget | None = None
    queue: list[list[Trial]] = field(default_factory=list)
    asked: int = 0
    timesteps: int = 0
    evaluations: int = 0
    inherited_timesteps: int = 0
    origin: str | None = None
    recent: list[tuple[float, int]] = field(default_factory=list)
    log_folder: str | None = None

    @staticmethod
    def new(source: EnvSource, strategy: AnyStrategy, program: ProgramSettings, seed: int) -> "Run":
        observations, actions = source.env.observation_space, source.env.action_space
        decoder = choose_decoder(actions, source.action_meanings, program.actions)
        if isinstance(program, MixedProgram):
            wiring, idle = Wiring(find_planes(observations), decoder), Genome((), (-1,) * len(decoder.names))
        else:
            new_survey(source, program)
            wiring, idle = _before_warm_up(program, decoder)
        spaces = SpaceRecord.of(observations), SpaceRecord.of(actions)
        return Run(
            seed, strategy, program, source.settings, *spaces, wiring, strategy.start(), _untested(idle)
        )

    @property
    def searcher(self) -> Strategy[Any]:
        """The strategy, typed to take this run's state."""
        return cast(Strategy[Any], self.strategy)

    @property
    def needs_warm_up(self) -> bool:
        return isinstance(self.wiring.inputs, ScalarInputs) and not self.wiring.inputs.parts

    @property
    def has_program(self) -> bool:
        return self.budget is not None or self.search.first is not None

    def begin(self, budget: Budget | None, env: EnvSettings, replaced: bool, reset_counters: bool) -> Budget:
        """Starts on a new budget, or without one goes on with the last.

        `replaced` says that the environment may differ in ways that its settings do not show.
        """
        if budget is None:
            if self.budget is None:
                raise ValueError(
                    "A new run needs a budget: learn(total_timesteps) or learn(total_evaluations=n)."
                )
            if env != self.env:
                raise ValueError(
                    f"The run began on {self.env} and cannot be finished on {env}. "
                    "Pass the same environment, or give learn a new budget."
                )
            return self.budget
        if isinstance(self.program, ScalarProgram) and self._was_only_a_trial(budget):
            self.wiring, idle = _before_warm_up(self.program, self.wiring.actions)
            self.restart_from(idle)
        # Scores from another environment say nothing of this one.
        if (replaced or env != self.env) and self.has_program:
            self.restart_from(self.champion.genome)
        self.env, self.budget, self.queue = env, budget, []
        if reset_counters:
            self.inherited_timesteps += self.timesteps
            self.timesteps, self.evaluations, self.recent = 0, 0, []
        return budget

    def _was_only_a_trial(self, budget: Budget) -> bool:
        """Whether the warm-up so far was so short that its inputs would hold a far longer run back."""
        steps = self.inherited_timesteps + self.timesteps
        spent = steps if budget.in_steps else self.evaluations
        return self.origin is None and 0 < steps < _TRIAL_STEPS and budget.total >= 20 * spent

    def successor(
        self, source: EnvSource, strategy: AnyStrategy, program: ProgramSettings | None, seed: int
    ) -> "Run":
        """A new run that starts from this one's champion, with its inputs and action decoding."""
        self.check_spaces(source)
        for name in ("kind", "actions", "input_names", "features") if program else ():
            if getattr(program, name, None) != getattr(self.program, name, None):
                raise ValueError(
                    f"start_from keeps that agent's inputs and actions, and `program` has another {name}. "
                    "Leave `program` out, or change a copy of that agent's."
                )
        run = Run.new(source, strategy, program or self.program, seed)
        run.wiring, run.inherited_timesteps = self.wiring, self.inherited_timesteps + self.timesteps
        run.origin = f"{zlib.crc32(repr(self.champion.genome).encode()):08x}"
        run.restart_from(self.champion.genome)
        return run

    def attach_features(self, features: FeatureFunction | None) -> None:
        """Gives a loaded run its feature function back."""
        custom = isinstance(self.wiring.inputs, ScalarInputs) and self.wiring.inputs.custom
        if custom and features is None:
            raise ValueError(
                "This agent reads a feature function, and files hold no code. "
                "Pass it again: CGPAgent.load(path, features=your_function)."
            )
        if features is not None:
            if not custom or not isinstance(self.program, ScalarProgram):
                raise ValueError("This agent was not trained with a feature function. Leave `features` out.")
            self.program = replace(self.program, features=features)
            self.wiring = replace(self.wiring, features=features)

    def restart_from(self, genome: Genome) -> None:
        """Forgets the population and its scores, and keeps one program to build on."""
        genome = compact(genome, self.wiring.functions)
        self.search = self.strategy.start(None if self.needs_warm_up else genome)
        self.champion, self.queue = _untested(genome), []

    def with_program(self, genome: Genome) -> "Run":
        """A finished copy that plays this genome. It keeps the counters and drops the search's state."""
        run = replace(self, budget=copy.copy(self.budget), recent=[], log_folder=None)
        run.restart_from(genome)
        if run.budget:
            run.budget.total = run.budget.spent
        return run

    def check_spaces(self, source: EnvSource) -> None:
        for name, saved, space in (
            ("observation", self.observation_space, source.env.observation_space),
            ("action", self.action_space, source.env.action_space),
        ):
            if not saved.matches(SpaceRecord.of(space)):
                raise ValueError(
                    f"The environment's {name} space is {space}, and the agent's is {saved.space()}. "
                    f"Build it as it was for training: {self.env}."
                )


def new_survey(source: EnvSource, program: ScalarProgram) -> Survey:
    return Survey(source.env.observation_space, program.features, program.input_names, source.shows_ram)


def _before_warm_up(program: ScalarProgram, decoder: Decoder) -> tuple[Wiring, Genome]:
    """No inputs yet, and a program that needs none."""
    wiring = Wiring(ScalarInputs(custom=program.features is not None), decoder, program.features)
    return wiring, Genome((Node("constant", (-1, -1, -1), 0.0),), (0,) * len(decoder.names))


def _untested(genome: Genome) -> Standing:
    return Standing(genome, math.nan, 0)
