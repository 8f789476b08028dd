"""The inputs of a mixed-type program: the screen's three colour planes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from gymnasium import spaces

from cgp_gym.perception.interface import Frame, Input, Path, Perception, Reader
from cgp_gym.perception.screen import Screen, find_screen
from cgp_gym.text.module import Module

PLANES = ("red", "green", "blue")


@dataclass(frozen=True)
class Planes(Perception):
    """Its inputs are arrays, so the interpreter takes its `picture` and nothing is read into numbers."""

    kind: ClassVar[str] = "planes"

    screen: Screen
    shape: tuple[int, int]
    path: Path = ()

    @property
    def inputs(self) -> list[Input]:
        return [Input(name) for name in PLANES]

    def reader(self) -> Reader:
        raise TypeError("Colour planes are not numbers.")

    def export(self, module: Module, observed: str, read: Sequence[int]) -> list[str]:
        module.act.append(f"frame = {self.screen.export(module, observed)}")
        return [f"settle(frame[:, :, {index}] / 255)" for index in read]

    def notes(self, read: Sequence[int]) -> list[str]:
        return [
            "Values: each colour is a whole plane of the screen, from 0 to 1. clip keeps within -1 and 1.",
            "An output that is an array counts as its mean.",
        ]

    def picture(self, observed: Any) -> Frame:
        return self.screen.frame(observed)


def find_planes(space: spaces.Space[Any]) -> Planes:
    screen = find_screen(space)
    if screen is None or "c" not in screen.layout or not isinstance(space, spaces.Box):
        raise ValueError(
            f'program="wilson2018" reads RGB images, and the observation space is {space}. '
            'Use program="auto", or on Atari obs="rgb".'
        )
    rows, columns, _ = screen.frame(space.low).shape
    return Planes(screen, (rows, columns))
