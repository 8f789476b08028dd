"""The whole state of a run."""

import copy
import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from cgp_gym.basics.checks import whole
from cgp_gym.basics.fingerprints import code_fingerprint
from cgp_gym.envs import EnvSettings, EnvSource
from cgp_gym.envs.spaces import SpaceRecord
from cgp_gym.program.genome import Genome, compact
from cgp_gym.program.kind import ProgramKind
from cgp_gym.program.wiring import Wiring
from cgp_gym.rollout.episode import DEFAULT_STEP_CAP
from cgp_gym.rollout.trial import Rules, Trial
from cgp_gym.search.strategy import Standing, Strategy
from cgp_gym.training.testimony import Testimony

_TRIAL_STEPS = 3_000
_KEPT_PROGRAMS = 8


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
        search: The strategy's state.
        champion: The program that the agent plays, compact. Its fitness is NaN until an episode is ranked.
        given: The programs that the search began with.
        queue: Batches that the strategy has asked for and not been told of, oldest first.
        asked: How many batches it has asked for, which picks the randomness for the next.
        told: How many it has been told of.
        inherited_timesteps: Steps spent before the counters began: by earlier calls, or by `start_from`.
        origin: A fingerprint of the program that the user gave it to start from.
        code: A fingerprint of the user's features and functions when the budget began.
        recent: The return and length of the last episodes, for the log.
        sizes: The best programs found at each size, compact.
    """

    seed: int
    strategy: Strategy[Any]
    env: EnvSettings
    observation_space: SpaceRecord
    action_space: SpaceRecord
    wiring: Wiring
    search: Any
    champion: Standing
    given: list[Genome] = field(default_factory=list)
    budget: Budget | None = None
    queue: list[list[Trial]] = field(default_factory=list)
    asked: int = 0
    told: int = 0
    timesteps: int = 0
    evaluations: int = 0
    inherited_timesteps: int = 0
    origin: str | None = None
    recent: list[tuple[float, int]] = field(default_factory=list)
    log_folder: str | None = None
    testimony: Testimony = field(default_factory=Testimony)
    code: str | None = None
    sizes: list[Standing] = field(default_factory=list)

    @staticmethod
    def new(source: EnvSource, strategy: Strategy[Any], program: ProgramKind, seed: int) -> "Run":
        wiring = first_wiring(source, program)
        spaces = SpaceRecord.of(source.env.observation_space), SpaceRecord.of(source.env.action_space)
        idle = _untested(program.idle(len(wiring.actions.names)))
        return Run(
            seed,
            strategy,
            source.settings,
            *spaces,
            wiring,
            strategy.start([]),
            idle,
            inherited_timesteps=program.prior_timesteps,
        )

    @property
    def program(self) -> ProgramKind:
        return self.wiring.kind

    @property
    def has_program(self) -> bool:
        return self.budget is not None or bool(self.given)

    @property
    def lifetime_timesteps(self) -> int:
        return self.inherited_timesteps + self.timesteps

    def best_programs(self) -> list[Genome]:
        """The champion and its nearest rivals, or the given programs until one has played."""
        rivals = [one.genome for one in self.strategy.standings(self.search)[:_KEPT_PROGRAMS]]
        return list(dict.fromkeys(compact(genome, self.wiring.functions) for genome in rivals or self.given))

    @property
    def has_scores(self) -> bool:
        return bool(self.champion.episodes or self.testimony.witnesses)

    def rests_on_code(self, source: EnvSource) -> bool:
        """Whether its episodes depend on more than its settings show."""
        return not source.is_stock_game or bool(self.program.own_code)

    @property
    def has_other_code(self) -> bool:
        return self.code is not None and self.code != code_fingerprint(self.program.own_code)

    def can_go_stale(self, source: EnvSource) -> bool:
        return self.has_scores and self.rests_on_code(source)

    def rules(self, source: EnvSource) -> Rules:
        return Rules(self.wiring, source.step_limit or DEFAULT_STEP_CAP, source.is_atari)

    def begin(self, budget: Budget, source: EnvSource, reset_counters: bool) -> Budget:
        """Starts on a new budget, whose first steps will test any scores that it takes over."""
        if (
            self._was_only_a_trial(budget)
            and not (wiring := first_wiring(source, self.program)).senses.fitted
        ):
            self.wiring = wiring
            self.restart_from([])
        # Scores from another environment say nothing of this one.
        if source.settings != self.env:
            self.forget_scores()
        self.testimony = Testimony(self.testimony.witnesses, due=0 if self.can_go_stale(source) else None)
        self.env, self.budget, self.queue = source.settings, budget, []
        self.code = code_fingerprint(self.program.own_code)
        if reset_counters:
            self.inherited_timesteps += self.timesteps
            self.timesteps, self.evaluations, self.recent = 0, 0, []
        return budget

    def _was_only_a_trial(self, budget: Budget) -> bool:
        """Whether the warm-up so far was so short that its inputs would hold a far longer run back."""
        spent = self.lifetime_timesteps if budget.in_steps else self.evaluations
        return (
            self.origin is None and 0 < self.lifetime_timesteps < _TRIAL_STEPS and budget.total >= 20 * spent
        )

    def successor(
        self, source: EnvSource, strategy: Strategy[Any], program: ProgramKind | None, seed: int
    ) -> "Run":
        """A new run that starts from this one's champion, with its inputs and action decoding."""
        self.check_spaces(source)
        for name in (
            ("kind", "actions", "input_names", "action_names", "features", "sight") if program else ()
        ):
            if getattr(program, name, None) != getattr(self.program, name, None):
                raise ValueError(
                    f"start_from keeps that agent's inputs and actions, and `program` has another {name}. "
                    "Leave `program` out, or change a copy of that agent's."
                )
        run = Run.new(source, strategy, program or self.program, seed)
        for node in self.champion.genome.nodes:
            if run.program.table.get(node.function) != self.program.table[node.function]:
                raise ValueError(
                    f"That agent's program uses your {node.function!r}. List it in `functions` too."
                )
        run.inherited_timesteps = self.lifetime_timesteps
        run.adopt(replace(self.wiring, kind=run.program), self.champion.genome)
        return run

    def adopt(self, wiring: Wiring, genome: Genome) -> None:
        """Starts the search from a program that the user chose."""
        self.wiring, self.origin = wiring, f"{zlib.crc32(repr(genome).encode()):08x}"
        self.code = code_fingerprint(self.program.own_code)
        self.restart_from([genome])

    def forget_scores(self) -> None:
        self.restart_from(self.best_programs())

    def restart_from(self, programs: Sequence[Genome]) -> None:
        """Forgets the population and its scores, and builds on these programs. The first is the champion."""
        self.given = [compact(genome, self.wiring.functions) for genome in programs]
        self.search, self.queue, self.sizes = self.strategy.start(list(self.given)), [], []
        self.testimony = replace(self.testimony, witnesses=(), due=None, partly=False)
        self.champion = _untested(
            self.given[0] if programs else self.program.idle(len(self.wiring.actions.names))
        )

    def with_program(self, genome: Genome, wiring: Wiring | None = None) -> "Run":
        """A finished copy that plays this genome. It keeps the counters and drops the search's state."""
        run = replace(self, budget=copy.copy(self.budget), recent=[], log_folder=None)
        run.adopt(wiring or self.wiring, genome)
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

    def check_fit(self) -> None:
        """Refuses a loaded run whose parts contradict each other."""
        senses, decoder = self.wiring.senses, self.wiring.actions
        if self.budget and not 0 <= self.budget.spent <= self.budget.total:
            raise ValueError("the budget is overspent")
        if decoder.decode(np.zeros(len(decoder.names))) not in self.action_space.space():
            raise ValueError("the actions do not fit their space")
        if self.program.replays and senses.features is None:
            observation = self.observation_space.space().sample()
            self.wiring.player(self.champion.genome, always_reads=True).outputs(observation)


def first_wiring(source: EnvSource, program: ProgramKind) -> Wiring:
    decoder = program.decoder(source.env.action_space, source.action_meanings)
    return Wiring(program, program.first_senses(source.env.observation_space, source.shows_ram), decoder)


def _untested(genome: Genome) -> Standing:
    return Standing(genome, math.nan, 0)
