"""`cgp-gym look`, and the corrections to a sight that it shares with `cgp-gym train`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from cgp_gym.basics.printing import printable
from cgp_gym.cli.options import FrameSkip, MaxPool, Obs
from cgp_gym.cli.outputs import check_outputs, sign

if TYPE_CHECKING:
    from cgp_gym.perception.sight import Sight

Merge = Annotated[list[str] | None, Option(help="Things to make one, as in red,pink=ghost. Can be repeated.")]
Player = Annotated[str | None, Option(help="The thing that is the player, if another was taken for it.")]
Rename = Annotated[list[str] | None, Option(help="A new name, as in white=ball. Can be repeated.")]


def look(
    env_id: Annotated[str, Argument(help="A Gymnasium id, such as ALE/Boxing-v5.", show_default=False)],
    out: Annotated[Path | None, Option(help="A .png file for frames with every thing outlined.")] = None,
    seed: Annotated[int, Option(help="Fixes the random play.")] = 0,
    merge: Merge = None,
    player: Player = None,
    rename: Rename = None,
    obs: Obs = "rgb",
    frame_skip: FrameSkip = 4,
    max_pool: MaxPool = True,
) -> None:
    """List and draw the things that an agent would see, before any training."""
    from cgp_gym.envs import make_env
    from cgp_gym.explain import looking

    check_outputs(None, out=out)
    with make_env(env_id, obs=obs, frame_skip=frame_skip, max_pool=max_pool) as env:
        sight = corrected(looking.look(env, seed=seed), merge, player, rename)
    print(printable(str(sight)))
    if out is not None:
        sight.save(out)
        sign(out)
        print(printable(f"Saved {out}"))


def corrected(
    sight: "Sight", merge: list[str] | None, player: str | None, rename: list[str] | None
) -> "Sight":
    """Merges first, then picks the player, then renames."""
    for group in merge or ():
        things, _, name = group.partition("=")
        sight = sight.merged(*map(str.strip, things.split(",")), name=name.strip() or None)
    if player is not None:
        sight = sight.with_player(player)
    pairs = [pair.split("=") for option in rename or () for pair in option.split(",")]
    if any(len(pair) != 2 for pair in pairs):
        raise ValueError(f"--rename takes OLD=NEW, as in white=ball, but got {' '.join(rename or ())!r}.")
    return sight.renamed({old.strip(): new.strip() for old, new in pairs}) if pairs else sight
