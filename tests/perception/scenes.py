"""Small games whose objects are known exactly."""

import gymnasium as gym
import numpy as np

SKY, GREEN, RED, WHITE, YELLOW, PURPLE = (
    (0, 0, 60),
    (0, 200, 0),
    (220, 0, 0),
    (250, 250, 250),
    (230, 230, 0),
    (150, 0, 220),
)
MEANINGS = ["NOOP", "LEFT", "RIGHT", "UP", "DOWN"]
MOVES = np.array([(0, 0), (-1, 0), (1, 0), (0, -1), (0, 1)])


class Sketch(gym.Env):
    """A screen 120 pixels wide and 100 high. Places are the centres of sprites of odd sizes."""

    observation_space = gym.spaces.Box(0, 255, (100, 120, 3), np.uint8)

    def get_action_meanings(self):
        return MEANINGS[: self.action_space.n]

    @staticmethod
    def paint(frame, place, half_width, half_height, colour):
        x, y = map(int, place)
        frame[max(y - half_height, 0) : y + half_height + 1, max(x - half_width, 0) : x + half_width + 1] = (
            colour
        )


class Rain(Sketch):
    """A green paddle, under a red and white bomb that costs a life and a yellow coin that pays."""

    action_space = gym.spaces.Discrete(3)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.x, self.lives, self.score = 60, 5, 0
        self.bomb, self.coin = self._drop(14), self._drop(50)
        return self.draw(self.x, [self.bomb], [self.coin]), {"lives": self.lives}

    def _drop(self, y=14):
        return np.array([np.clip(self.x + self.np_random.integers(-25, 26), 8, 111), y])

    def step(self, action):
        self.x = np.clip(self.x + 3 * MOVES[action, 0], 9, 111)
        self.bomb, self.coin = self.bomb + np.array([0, 4]), self.coin + np.array([0, 3])
        hit, taken = (abs(x - self.x) <= 9 and 84 <= y <= 92 for x, y in (self.bomb, self.coin))
        self.lives, self.score = self.lives - hit, self.score + taken
        self.bomb = self._drop() if hit or self.bomb[1] > 94 else self.bomb
        self.coin = self._drop() if taken or self.coin[1] > 94 else self.coin
        frame = self.draw(self.x, [self.bomb], [self.coin])
        frame[2:6, 4 : 6 + 2 * self.score % 30] = GREEN
        return frame, float(taken), self.lives == 0, False, {"lives": int(self.lives)}

    def draw(self, x, bombs=(), coins=(), strangers=()):
        frame = np.full((100, 120, 3), SKY, np.uint8)
        for place in bombs:
            self.paint(frame, place, 3, 3, RED)
            self.paint(frame, place, 3, 0, WHITE)
        for place in coins:
            self.paint(frame, place, 1, 1, YELLOW)
        for place in strangers:
            self.paint(frame, place, 2, 2, PURPLE)
        self.paint(frame, (x, 90), 7, 1, GREEN)
        return frame


class Labyrinth(gym.Env):
    """A grid with channels for walls, the player and a prize that moves when it is taken."""

    WALLS = np.array(
        [
            [mark == "#" for mark in row]
            for row in (
                "#########",
                "#...#...#",
                "#.#.#.#.#",
                "#.#...#.#",
                "#.#####.#",
                "#.......#",
                "#########",
            )
        ]
    )
    action_space = gym.spaces.Discrete(5)
    observation_space = gym.spaces.Box(0, 1, (7, 9, 3), bool)

    def get_action_meanings(self):
        return MEANINGS

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.player, self.steps = self._anywhere(), 0
        self.prize = self._anywhere(self.player)
        return self.draw(self.player, self.prize), {}

    def _anywhere(self, but=None):
        free = [(x, y) for y, x in np.argwhere(~self.WALLS).tolist() if (x, y) != but]
        return free[self.np_random.integers(len(free))]

    def step(self, action):
        x, y = (self.player + MOVES[action]).tolist()
        self.player, self.steps = self.player if self.WALLS[y, x] else (x, y), self.steps + 1
        if taken := self.player == self.prize:
            self.prize = self._anywhere(self.player)
        return self.draw(self.player, self.prize), float(taken), False, self.steps == 100, {}

    def draw(self, player, prize):
        grid = np.zeros((7, 9, 3), bool)
        grid[..., 0] = self.WALLS
        grid[player[1], player[0], 1] = grid[prize[1], prize[0], 2] = True
        return grid


class Maze(Labyrinth):
    """The same as a picture, in which a cell is 12 pixels and the player takes three steps to cross one."""

    observation_space = gym.spaces.Box(0, 255, (108, 108, 3), np.uint8)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.at = 12 * np.array(self.player) + 6
        return self.draw(self.player, self.prize), {}

    def step(self, action):
        self.steps += 1
        there = self.at + 4 * MOVES[action]
        corners = (there + np.array([(-6, -6), (5, -6), (-6, 5), (5, 5)])) // 12
        if not self.WALLS[corners[:, 1], corners[:, 0]].any():
            self.at = there
        if taken := np.abs(self.at - 12 * np.array(self.prize) - 6).max() <= 4:
            self.prize = self._anywhere(self.prize)
        return self.draw((self.at - 6) / 12, self.prize), float(taken), False, self.steps == 300, {}

    def draw(self, player, prize):
        frame = np.full((108, 108, 3), SKY, np.uint8)
        frame[:84][self.WALLS.repeat(12, axis=0).repeat(12, axis=1)] = PURPLE
        Sketch.paint(frame, 12 * np.array(prize) + 6, 1, 1, YELLOW)
        Sketch.paint(frame, np.rint(12 * np.array(player) + 6), 4, 4, GREEN)
        return frame


class Replay(gym.Env):
    """Shows whatever `show(rng, step)` returns, whatever the actions."""

    action_space = gym.spaces.Discrete(3)

    def __init__(self, space, show, length=60):
        self.observation_space, self._show, self._length = space, show, length

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = 0
        return self._show(self.np_random, 0), {}

    def step(self, action):
        self.steps += 1
        return self._show(self.np_random, self.steps), 1.0, self.steps >= self._length, False, {}
