"""Environments and small tools that these tests share with their worker processes."""

import io
import os
import time
from pathlib import Path

import gymnasium as gym
import numpy as np

from cgp_gym import CGPAgent, make_env


class RamReward(gym.Wrapper):
    """Pays for the console's state, so that in a very short game every action still shows in the score."""

    def step(self, action):
        observation, _, *rest = self.env.step(action)
        return observation, float(self.unwrapped.ale.getRAM().sum() % 7), *rest


def short_boxing():
    return RamReward(make_env("ALE/Boxing-v5", max_frames=40))


def short_cartpole():
    return gym.make("CartPole-v1", max_episode_steps=60)


class SensorError(Exception):
    def __init__(self, sensor, reading):
        super().__init__(f"sensor {sensor} read {reading}")
        self.sensor = sensor


PLAIN, SLOW, RAISES, CRASHES, CRASHES_ONCE, ENDLESS, STUCK = range(7)


def seed_of(behaviour, length):
    return 1000 * behaviour + length


class Scripted(gym.Env):
    """Half the seed says how long an episode is and how it goes. Each reward is the process id."""

    observation_space = gym.spaces.Box(-1, 1, (1,))
    action_space = gym.spaces.Discrete(2)

    def __init__(self, folder=None):
        self.folder = folder
        self.note("built")

    def note(self, event):
        if self.folder:
            with Path(self.folder, event).open("a") as file:
                print(os.getpid(), file=file)

    def reset(self, *, seed=None, options=None):
        self.behaviour, self.left = divmod(seed // 2, 1000)
        self.note(f"began-{seed // 2}")
        return np.zeros(1, np.float32), {}

    def step(self, action):
        self.left -= self.behaviour != ENDLESS
        time.sleep({SLOW: 0.01, ENDLESS: 0.01, STUCK: 600}.get(self.behaviour, 0))
        if not self.left and self.behaviour == RAISES:
            raise SensorError("left", -3)
        if not self.left and self.behaviour == CRASHES:
            os._exit(9)
        if not self.left and self.behaviour == CRASHES_ONCE and not noted(self.folder, "crashed"):
            self.note("crashed")
            os._exit(9)
        return np.zeros(1, np.float32), float(os.getpid()), not self.left, False, {}

    def close(self):
        self.note("closed")


def noted(folder, event):
    path = Path(folder, event)
    return [int(line) for line in path.read_text().split()] if path.exists() else []


def saved(agent):
    buffer = io.BytesIO()
    agent.save(buffer)
    return buffer.getvalue()


def loaded(content, env):
    return CGPAgent.load(io.BytesIO(content), env)


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return bool(condition())
