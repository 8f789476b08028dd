"""`cgp-gym train`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from cgp_gym.cli.look import Merge, Player, Rename, corrected
from cgp_gym.cli.options import (
    EpsilonGreedy,
    EpsilonRepeat,
    FrameSkip,
    MaxPool,
    NoopMax,
    Obs,
    Sticky,
    with_noise,
)
from cgp_gym.cli.programs import InputsFrom, open_program


def train(
    env_id: Annotated[str, Argument(help="A Gymnasium id, such as ALE/Boxing-v5.", show_default=False)],
    out: Annotated[
        Path, Option(help="The run's folder: agent.zip and TensorBoard logs.", show_default=False)
    ],
    timesteps: Annotated[int | None, Option(help="The budget in steps.")] = None,
    evaluations: Annotated[int | None, Option(help="The budget in episodes.")] = None,
    strategy: Annotated[str, Option(help="racing, reimpl, reeval or tourn.")] = "racing",
    program: Annotated[str, Option(help="auto or wilson2018.")] = "auto",
    seed: Annotated[int | None, Option(help="Fixes the run. Without it one is drawn and printed.")] = None,
    workers: Annotated[int, Option("--workers", "--n-workers", help="Processes; -1 is all cores.")] = 1,
    backend: Annotated[str, Option(help="process or ray.")] = "process",
    start_from: Annotated[Path | None, Option(help="A saved agent, or a program as text.")] = None,
    inputs_from: InputsFrom = None,
    merge: Merge = None,
    player: Player = None,
    rename: Rename = None,
    sticky: Sticky = None,
    noop_max: NoopMax = None,
    epsilon_repeat: EpsilonRepeat = None,
    epsilon_greedy: EpsilonGreedy = None,
    obs: Obs = "rgb",
    frame_skip: FrameSkip = 4,
    max_pool: MaxPool = True,
    max_frames: Annotated[int, Option(help="The episode cap.")] = 108_000,
    test_episodes: Annotated[int, Option(min=0, help="New episodes to score the result on.")] = 10,
) -> None:
    """Evolve a program. The same command again resumes a run that was stopped."""
    from cgp_gym.envs import Noise, make_env
    from cgp_gym.evaluation.scoring import evaluate
    from cgp_gym.explain.looking import look
    from cgp_gym.program.scalar import ScalarProgram
    from cgp_gym.resumable import train_resumably

    if inputs_from is not None and start_from is None:
        raise ValueError("--inputs-from goes with a program's text. Add --start-from.")
    noise = with_noise(Noise(), sticky, noop_max, epsilon_repeat, epsilon_greedy)
    env = make_env(
        env_id, noise=noise, obs=obs, frame_skip=frame_skip, max_pool=max_pool, max_frames=max_frames
    )
    with env:
        settings: str | ScalarProgram = program
        if merge or player or rename:
            if program != "auto" or start_from is not None:
                raise ValueError("--merge, --player and --rename need --program auto, and no --start-from.")
            # The names must be those that `look` printed, whatever noise the run has.
            with make_env(env_id, obs=obs, frame_skip=frame_skip, max_pool=max_pool) as plain:
                settings = ScalarProgram(sight=corrected(look(plain, seed=seed or 0), merge, player, rename))
        first = start_from and open_program(start_from, env, inputs_from)
        try:
            agent = train_resumably(
                env,
                out,
                total_timesteps=timesteps,
                total_evaluations=evaluations,
                strategy=strategy,
                program=settings,
                seed=seed,
                start_from=first,
                n_workers=workers,
                backend=backend,
                progress_bar=True,
            )
        except (KeyboardInterrupt, SystemExit):
            print("Stopped. Run the same command again to resume.", file=sys.stderr)
            raise
        print(agent.explain())
        print(f"\nSaved {out / 'agent.zip'}: seed {agent.seed}, {agent.num_timesteps:,} steps, ", end="")
        print(f"{agent.num_evaluations:,} episodes, {agent.active_nodes} active nodes.")
        if agent.lifetime_timesteps > agent.num_timesteps:
            print(f"With what it started from, it cost {agent.lifetime_timesteps:,} steps.")
        if first and first.explain() == agent.explain():
            print("The program is still the one that it started from: no other proved better.")
        if test_episodes:
            print(f"Test score: mean {evaluate(agent, env, episodes=test_episodes)}")
