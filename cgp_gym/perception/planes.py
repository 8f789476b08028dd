"""The inputs of a mixed-type program: the screen's three colour planes."""

from dataclasses import dataclass
from typing import Any, Literal

from gymnasium import spaces

from cgp_gym.perception.part import Hint
from cgp_gym.perception.screen import Screen, find_screen


@dataclass(frozen=True)
class Planes:
    screen: Screen
    shape: tuple[int, int]
    kind: Literal["planes"] = "planes"

    @property
    def names(self) -> tuple[str, ...]:
        return ("red", "green", "blue")

    @property
    def hints(self) -> list[Hint]:
        return [Hint(name) for name in self.names]


def find_planes(space: spaces.Space[Any]) -> Planes:
    screen = find_screen(space)
    if screen is None or "c" not in screen.layout or not isinstance(space, spaces.Box):
        raise ValueError(
            f'program="wilson2018" reads RGB images, and the observation space is {space}. '
            'Use program="auto", or on Atari obs="rgb".'
        )
    rows, columns, _ = screen.frame(space.low).shape
    return Planes(screen, (rows, columns))
