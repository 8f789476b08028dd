"""`cgp-gym compare`."""

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from cgp_gym.cli.options import EpsilonGreedy, EpsilonRepeat, NoopMax, Sticky

_ENVS = (
    "Ids, with spaces; a suite: atari-100k, atari-5, atari-57 or control; a .toml file; "
    "or a folder of results, to report them again."
)


def compare(
    envs: Annotated[list[str], Argument(help=_ENVS, show_default=False)],
    agents: Annotated[
        str | None,
        Option(
            help="Any of cgp, blind, reimpl, reeval, tourn, neat, linear, dqn, ppo, random, constant.",
            show_default="cgp,dqn",
        ),
    ] = None,
    games: Annotated[str | None, Option(help="A part of a suite, such as Pong,Boxing.")] = None,
    timesteps: Annotated[int | None, Option(help="Each run's budget.", show_default="100000")] = None,
    seeds: Annotated[int | None, Option(help="Runs of each agent.", show_default="5")] = None,
    out: Annotated[Path, Option(help="The experiment's folder.")] = Path("results"),
    sticky: Sticky = None,
    noop_max: NoopMax = None,
    epsilon_repeat: EpsilonRepeat = None,
    epsilon_greedy: EpsilonGreedy = None,
    obs: Annotated[str | None, Option(help="Atari: rgb, grayscale or ram.", show_default="rgb")] = None,
    frame_skip: Annotated[int | None, Option(help="Atari: frames a step.", show_default="4")] = None,
    max_pool: Annotated[
        bool | None, Option(help="Atari: pool the last two frames.", show_default="on")
    ] = None,
    max_frames: Annotated[int | None, Option(help="The episode cap.", show_default="108000")] = None,
    episodes: Annotated[int | None, Option(help="Test episodes for each run.", show_default="20")] = None,
    eval_seed: Annotated[int | None, Option(help="Picks the test episodes.", show_default="0")] = None,
    curve_points: Annotated[int | None, Option(help="Evaluations in a curve.", show_default="10")] = None,
    curve_episodes: Annotated[int | None, Option(help="Episodes in each of them.", show_default="5")] = None,
    workers: Annotated[int, Option("--workers", "--n-workers", help="Runs at a time; -1 is all cores.")] = -1,
    backend: Annotated[str, Option(help="process or ray.")] = "process",
    dry_run: Annotated[bool, Option("--dry-run", help="Only list the runs and their cost.")] = False,
) -> None:
    """Train and score agents under identical randomness. The same command again resumes."""
    from cgp_gym import bench
    from cgp_gym.bench.suites import suite_named

    files = [name for name in envs if name.lower().endswith(".toml")]
    if len(files) > 1:
        raise ValueError(f"Give one experiment file at a time, not {' and '.join(files)}.")
    flags = _given(
        envs=[name for name in envs if name not in files] or None,
        agents=agents,
        games=games,
        timesteps=timesteps,
        seeds=seeds,
        noise=_given(
            sticky=sticky, noop_max=noop_max, epsilon_repeat=epsilon_repeat, epsilon_greedy=epsilon_greedy
        ),
        obs=obs,
        frame_skip=frame_skip,
        max_pool=max_pool,
        max_frames=max_frames,
        episodes=episodes,
        eval_seed=eval_seed,
        curve_points=curve_points,
        curve_episodes=curve_episodes,
    )
    if len(envs) == 1 and not suite_named(envs) and Path(envs[0], "runs").is_dir():
        if set(flags) > {"envs", "noise"} or flags["noise"] or dry_run:
            raise ValueError(f"{envs[0]} is a folder of results. To add runs to it, pass it as --out.")
        return bench.Comparison.load(envs[0]).report()
    experiment = bench.Experiment.from_toml(files[0], **flags) if files else bench.Experiment.of(flags)
    try:
        comparison = bench.compare(experiment, out=out, n_workers=workers, backend=backend, dry_run=dry_run)
    except (KeyboardInterrupt, SystemExit):
        print("Stopped. Run the same command again to resume.", file=sys.stderr)
        raise
    if comparison.failures:
        raise Exit(1)


def _given(**flags: Any) -> dict[str, Any]:
    return {name: value for name, value in flags.items() if value is not None}
