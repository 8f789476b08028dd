"""`cgp-gym study`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option, Typer

if TYPE_CHECKING:
    from cgp_gym.bench.studies.study import Design

study = Typer(help="Repeat a paper's experiment. The same command again resumes.", no_args_is_help=True)

Episodes = Annotated[int, Option(help="Episodes in each test.")]
FrameSkip = Annotated[int, Option(help="Frames a step.")]
MaxPool = Annotated[bool, Option(help="Pool the last two frames.")]
MaxFrames = Annotated[int, Option(help="The episode cap.")]
Out = Annotated[Path, Option(help="The study's folder.")]
Workers = Annotated[int, Option("--workers", "--n-workers", help="Runs at a time; -1 is all cores.")]
Backend = Annotated[str, Option(help="process or ray.")]
DryRun = Annotated[bool, Option("--dry-run", help="Only count the work.")]


@study.command()
def selection(
    games: Annotated[
        str, Option(help="Names or ids, with commas.")
    ] = "Asteroids,Boxing,MsPacman,SpaceInvaders",
    strategies: Annotated[str, Option(help="Any of the paper's three.")] = "reimpl,reeval,tourn",
    runs: Annotated[int, Option("--runs", "--seeds", help="Runs of each strategy on each game.")] = 10,
    evaluations: Annotated[int, Option(help="Each run's budget in episodes.")] = 10_000,
    program: Annotated[str, Option(help="wilson2018 or auto.")] = "wilson2018",
    episodes: Episodes = 20,
    frame_skip: FrameSkip = 1,
    max_pool: MaxPool = False,
    max_frames: MaxFrames = 18_000,
    out: Out = Path("results/selection"),
    workers: Workers = -1,
    backend: Backend = "process",
    dry_run: DryRun = False,
) -> None:
    """Cofala, Elend and Kramer (2020): do re-evaluation and tournaments improve CGP?"""
    from cgp_gym.bench import SelectionDesign

    design = SelectionDesign(
        games=games,
        strategies=strategies,
        runs=runs,
        evaluations=evaluations,
        program=program,
        episodes=episodes,
        frame_skip=frame_skip,
        max_pool=max_pool,
        max_frames=max_frames,
    )
    _run(design, out, workers, backend, dry_run)


@study.command()
def determinism(
    games: Annotated[
        str | None, Option(help="Names or ids, with commas.", show_default="the classic 62")
    ] = None,
    learner: Annotated[str, Option(help="cgp or neat.")] = "cgp",
    runs: Annotated[int, Option("--runs", "--seeds", help="Runs of each agent on each game.")] = 1,
    frames: Annotated[int, Option(help="Each run's budget in emulator frames.")] = 1_000_000,
    levels: Annotated[str, Option(help="The noises' probabilities.")] = "0.005,0.05,0.25",
    episodes: Episodes = 20,
    frame_skip: FrameSkip = 4,
    max_pool: MaxPool = True,
    max_frames: MaxFrames = 18_000,
    out: Out = Path("results/determinism"),
    workers: Workers = -1,
    backend: Backend = "process",
    dry_run: DryRun = False,
) -> None:
    """Hausknecht and Stone (2015): which noise derails a memorizing agent, and spares a robust one?"""
    from cgp_gym.bench import DeterminismDesign
    from cgp_gym.bench.games import classic_games

    design = DeterminismDesign(
        games=classic_games() if games is None else games,
        learner=learner,
        runs=runs,
        frames=frames,
        levels=levels,
        episodes=episodes,
        frame_skip=frame_skip,
        max_pool=max_pool,
        max_frames=max_frames,
    )
    _run(design, out, workers, backend, dry_run)


def _run(design: "Design", out: Path, workers: int, backend: str, dry_run: bool) -> None:
    from cgp_gym.bench import run_study

    try:
        done = run_study(design, out=out, n_workers=workers, backend=backend, dry_run=dry_run)
    except (KeyboardInterrupt, SystemExit):
        print("Stopped. Run the same command again to resume.", file=sys.stderr)
        raise
    if done.failures:
        raise Exit(1)
