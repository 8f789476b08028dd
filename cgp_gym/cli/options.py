"""Options that several commands share."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

from typer import Option

if TYPE_CHECKING:
    from cgp_gym.envs import Noise

Obs = Annotated[str, Option(help="Atari: rgb, grayscale or ram.")]
FrameSkip = Annotated[int, Option(help="Atari: frames a step.")]
MaxPool = Annotated[bool, Option(help="Atari: show the maximum of the last two frames.")]
Sticky = Annotated[float | None, Option(help="Chance, each frame, that the last action is held.")]
NoopMax = Annotated[int | None, Option(help="Most NOOP frames played at the start.")]
EpsilonRepeat = Annotated[float | None, Option(help="Chance that an action runs one frame more.")]
EpsilonGreedy = Annotated[float | None, Option(help="Chance, each frame, of a random action.")]


def with_noise(
    base: "Noise",
    sticky: float | None,
    noop_max: int | None,
    epsilon_repeat: float | None,
    epsilon_greedy: float | None,
) -> "Noise":
    """The base with the flags that were given."""
    return replace(
        base,
        sticky=base.sticky if sticky is None else sticky,
        noop_max=base.noop_max if noop_max is None else noop_max,
        epsilon_repeat=base.epsilon_repeat if epsilon_repeat is None else epsilon_repeat,
        epsilon_greedy=base.epsilon_greedy if epsilon_greedy is None else epsilon_greedy,
    )
