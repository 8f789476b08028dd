"""`cgp-gym play`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from cgp_gym.cli.outputs import check_outputs, sign
from cgp_gym.cli.programs import EnvId, InputsFrom, ProgramPath, open_program


def play(
    agent: ProgramPath,
    video: Annotated[Path | None, Option(help="Record to this .gif or .mp4.")] = None,
    render: Annotated[bool, Option("--render", help="Show the episode in a window.")] = False,
    seed: Annotated[int, Option(help="Picks the episode.")] = 0,
    start: Annotated[int, Option(help="The first step to show.")] = 0,
    length: Annotated[int | None, Option(help="How many steps to show. Without it, all.")] = None,
    every: Annotated[int, Option(help="Keep one frame in this many.")] = 1,
    scale: Annotated[float | None, Option(help="Enlarge or shrink the picture.")] = None,
    env_id: EnvId = None,
    inputs_from: InputsFrom = None,
) -> None:
    """Play one episode. It shows the score, the action and markers on what the program reads."""

    check_outputs(agent, video=video)
    watched = open_program(agent, env_id, inputs_from).play(
        video, render=render, seed=seed, start=start, length=length, every=every, scale=scale
    )
    if video is not None:
        sign(video)
    print(f"Score {watched.score:g} after {watched.steps:,} steps.")
    if video is not None:
        size = video.expanduser().stat().st_size
        print(f"Wrote {watched.frames:,} frames to {video} ({size / 1000:,.0f} kB).")
    elif not render:
        print("To see it, add --render or --video out.gif.")
