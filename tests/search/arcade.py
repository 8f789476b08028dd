"""A joystick with things to steer by, and a small game with no screen, no player and no lives."""

from dataclasses import dataclass
from itertools import product

import gymnasium as gym
import numpy as np

from cgp_gym import ScalarProgram
from cgp_gym.perception.interface import Input, Perception
from cgp_gym.perception.senses import Senses
from cgp_gym.program.actions import Joystick
from cgp_gym.program.wiring import Wiring
from cgp_gym.search.space import ProgramSpace

MEANINGS = tuple(
    up + side + fire or "NOOP"
    for up in ("", "UP", "DOWN")
    for side in ("", "LEFT", "RIGHT")
    for fire in ("", "FIRE")
)
MEASURES = ("dx", "dy", "distance", "risk", "escape_x", "escape_y", "vx", "vy")


@dataclass(frozen=True)
class Listed(Perception):
    kind = "listed"
    path = ()
    sign: int = 1
    stride: float = 0.0

    @property
    def inputs(self):
        measured = [*product(("red", "blue", "green"), MEASURES), ("player", "vx")]
        return [
            Input(
                f"{thing}_{name}", 1.0, "xy".find(name[-1]), thing, name, sign=self.sign, stride=self.stride
            )
            for thing, name in measured
        ]


def joystick_space(sign=1, stride=0.0, **settings):
    return ProgramSpace(
        Wiring(ScalarProgram(**settings), Senses((Listed(sign, stride),)), Joystick(MEANINGS))
    )


SPACE = joystick_space()
ROWS = np.random.default_rng(0).uniform(-1, 1, (1024, len(SPACE.input_names))).astype(np.float32)


class Ladder(gym.Env):
    """A rung is climbed by pushing up and then down, three steps each at least. Moving sideways can slip."""

    observation_space = gym.spaces.Box(-1, 1, (2,))
    action_space = gym.spaces.Discrete(len(MEANINGS))

    def get_action_meanings(self):
        return list(MEANINGS)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.wanted, self.held, self.steps = "UP", 0, 0
        return self.np_random.uniform(-1, 1, 2).astype(np.float32), {}

    def step(self, action):
        meaning, draws = MEANINGS[action], self.np_random.uniform(-1, 1, 2).astype(np.float32)
        self.steps += 1
        self.held = self.held + 1 if self.wanted in meaning else 0
        if climbed := self.held == 3:
            self.wanted, self.held = "UP" if self.wanted == "DOWN" else "DOWN", 0
        slipped = ("LEFT" in meaning or "RIGHT" in meaning) and draws[0] > 0.99
        return draws, float(climbed), bool(slipped), self.steps == 1_500, {}
