"""Each study's design as data. The defaults are the whole experiment."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import ClassVar

from cgp_gym.basics.checks import check_name, set_whole
from cgp_gym.bench.experiment import Experiment
from cgp_gym.bench.games import classic_games, game_ids
from cgp_gym.bench.outputs import Outputs
from cgp_gym.bench.plan import Job, plan
from cgp_gym.bench.task import Task, Trained
from cgp_gym.envs import Noise
from cgp_gym.evaluation.auditing.conditions import LEVELS, Condition, checked_levels, sweep_conditions
from cgp_gym.evaluation.auditing.sweep import audit
from cgp_gym.evaluation.policies import Policy

STRATEGIES = ("reimpl", "reeval", "tourn")
TRAINING_NOISE = {"memorizing": Noise(sticky=0), "randomized": Noise(sticky=0, epsilon_greedy=0.005)}


@dataclass(frozen=True, kw_only=True)
class _Design:
    name: ClassVar[str]
    title: ClassVar[str]
    columns: ClassVar[tuple[str, ...]]
    agents: ClassVar[tuple[str, ...]]

    games: Sequence[str]
    runs: int
    episodes: int = 20
    frame_skip: int = 4
    max_pool: bool = True
    max_frames: int = 18_000

    def __post_init__(self) -> None:
        object.__setattr__(self, "games", game_ids(self.games))
        set_whole(self, "runs", 1, 10_000)
        for name in ("episodes", "frame_skip", "max_frames"):
            set_whole(self, name, 1)

    @property
    def outputs(self) -> Outputs:
        heads = {"scores.csv": ",".join(self.columns[:6]), "report.html": f"<title>{self.title}</title>"}
        return Outputs(f"{self.name} study", heads)

    def _experiment(self) -> Experiment:
        return Experiment(
            self.games,
            seeds=self.runs,
            episodes=self.episodes,
            frame_skip=self.frame_skip,
            max_pool=self.max_pool,
            max_frames=self.max_frames,
            curve_points=1,
        )


@dataclass(frozen=True, kw_only=True)
class SelectionDesign(_Design):
    """Cofala, Elend and Kramer: each strategy on each game, with sticky actions.

    Attributes:
        games: Names or ids.
        runs: Runs of each strategy on each game.
        evaluations: Each run's budget in episodes.
        episodes: Test episodes for each run.
        program: "wilson2018", as in the paper, or "auto".
        strategies: Any of "reimpl", "reeval" and "tourn".
        frame_skip, max_pool, max_frames: As in `make_env`. The paper does not state them. Programs act on
            every frame, as in Wilson's code, which the paper builds on.
    """

    name, agents = "selection", STRATEGIES
    title = "Selection in CGP, after Cofala, Elend and Kramer (2020)"
    columns = ("env", "strategy", "seed", "evolution", "test", "evaluations", "steps", "champion_episodes")

    games: Sequence[str] = ("Asteroids", "Boxing", "MsPacman", "SpaceInvaders")
    runs: int = 10
    frame_skip: int = 1
    max_pool: bool = False
    strategies: Sequence[str] = STRATEGIES
    evaluations: int = 10_000
    program: str = "wilson2018"

    def __post_init__(self) -> None:
        super().__post_init__()
        # A warm-up may take the first.
        set_whole(self, "evaluations", 2)
        check_name(self.program, ("wilson2018", "auto"), "program")
        given = self.strategies
        names = [name.strip() for name in given.split(",")] if isinstance(given, str) else list(given)
        for name in names or [""]:
            check_name(name, STRATEGIES, "strategy")
        object.__setattr__(self, "strategies", tuple(name for name in STRATEGIES if name in names))

    def jobs(self) -> list[Job]:
        experiment = replace(
            self._experiment(),
            agents={name: {"program": self.program} for name in self.strategies},
            timesteps=None,
            evaluations=self.evaluations,
            noise=Noise(sticky=0.25),
        )
        return plan(experiment)

    def __str__(self) -> str:
        runs = len(self.games) * len(self.strategies) * self.runs
        return (
            f"{counted(runs, 'run')}: {', '.join(self.strategies)} on {counted(len(self.games), 'game')}, "
            f"{self.runs} of each.\n"
            f"Training: {self.evaluations:,} evaluations a run, {runs * self.evaluations:,} in all.\n"
            f"Testing: {counted(self.episodes, 'episode')} a run, {runs * self.episodes:,} in all."
        )


@dataclass(frozen=True, kw_only=True)
class DeterminismDesign(_Design):
    """Hausknecht and Stone: on each game a memorizing and a randomized agent, tested under every noise.

    Attributes:
        games: Names or ids. The default is ALE's 62 classic games.
        runs: Runs of each agent on each game. Their scores are averaged.
        learner: "cgp" or "neat".
        frames: Each run's budget in emulator frames.
        episodes: Test episodes for each run and condition.
        levels: The probabilities of ε-greedy, ε-repeat and sticky actions.
        frame_skip, max_pool, max_frames: As in `make_env`.
    """

    name, agents = "determinism", tuple(TRAINING_NOISE)
    title = "Determinism in Atari, after Hausknecht and Stone (2015)"
    columns = ("env", "agent", "seed", "condition", "score", "episodes")

    games: Sequence[str] = field(default_factory=classic_games)
    runs: int = 1
    learner: str = "cgp"
    frames: int = 1_000_000
    levels: str | Sequence[float] = LEVELS

    def __post_init__(self) -> None:
        super().__post_init__()
        check_name(self.learner, ("cgp", "neat"), "learner")
        set_whole(self, "frames", self.frame_skip)
        object.__setattr__(self, "levels", checked_levels(self.levels))

    @property
    def conditions(self) -> list[Condition]:
        return sweep_conditions(checked_levels(self.levels))

    def jobs(self) -> list[Job]:
        # The sweep gives the scores, so the runner's own test is kept to one episode.
        shared = replace(self._experiment(), timesteps=self.frames // self.frame_skip, episodes=1)
        return [
            self._with_sweep(job)
            for name, noise in TRAINING_NOISE.items()
            for job in plan(replace(shared, agents={name: {"base": self.learner}}, noise=noise))
        ]

    def _with_sweep(self, job: Job) -> Job:
        sweep = {"episodes": self.episodes, "levels": list(self.levels)}
        return replace(
            job,
            spec=replace(job.spec, settings=job.spec.settings | {"sweep": sweep}),
            learner=replace(job.learner, train=partial(self._train_and_sweep, job.learner.train)),
        )

    def _train_and_sweep(self, train: Callable[[Task], Trained | Policy], task: Task) -> Trained:
        trained = train(task)
        assert isinstance(trained, Trained)
        with task.testing():
            swept = audit(
                trained.policy,
                task.env,
                episodes=self.episodes,
                levels=self.levels,
                out=task.folder / "audit.json",
            )
        return replace(trained, details=trained.details | {"sweep": swept.returns})

    def __str__(self) -> str:
        runs, conditions = len(self.games) * len(TRAINING_NOISE) * self.runs, len(self.conditions)
        return (
            f"{counted(len(self.games), 'game')}, {runs:,} runs of {self.learner}: "
            f"{self.runs} memorizing and {self.runs} randomized on each game.\n"
            f"Training: {self.frames:,} frames a run, {runs * self.frames:,} in all.\n"
            f"Testing: {conditions} conditions of up to {counted(self.episodes, 'episode')} a run, "
            f"up to {runs * conditions * self.episodes:,} episodes in all."
        )


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
