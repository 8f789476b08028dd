"""The time until a policy reaches a score, for the default agent and for PPO: python benchmarks/wall_time.py

Each run has one thread, whose CPU seconds are counted. PPO has RL Zoo's settings. It is stopped once it has
had `PATIENCE` times the seconds that CGP took on that task, which is enough to tell which is faster.
"""

import json
import multiprocessing
import time
import tomllib
from concurrent.futures import ProcessPoolExecutor
from importlib.resources import files
from pathlib import Path
from statistics import median

import gymnasium as gym
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize

from cgp_gym import CGPAgent, evaluate

# The score, CGP's budget and the number of seeds.
TASKS = {"LunarLander-v3": (240, 1_000_000, 2), "Hopper-v5": (2_400, 2_000_000, 2)}
LOOKS, PATIENCE = 40, 2.1


class Stopwatch:
    """A callback that tests the policy now and then, off the clock, and ends learning at the score."""

    def __init__(self, policy, task, most_seconds):
        self.policy, self.task, self.most_seconds = policy, task, most_seconds
        self.looks, self.reached, self.began = 0, False, time.process_time()

    @property
    def seconds(self):
        return time.process_time() - self.began

    def __call__(self, *_):
        score, budget, _ = TASKS[self.task]
        if self.policy.num_timesteps * LOOKS >= (self.looks + 1) * budget:
            self.looks, stopped = self.policy.num_timesteps * LOOKS // budget, time.process_time()
            glance = evaluate(self.policy, gym.make(self.task), episodes=2, seed=2 * self.looks).mean
            # The best of many short tests is lucky, so only new episodes count.
            if glance >= 0.9 * score:
                tested = evaluate(self.policy, gym.make(self.task), episodes=20, seed=2 * self.looks + 1).mean
                self.reached = tested >= score
            self.began += time.process_time() - stopped
        return not self.reached and self.seconds < self.most_seconds


def zoo_ppo(task, seed):
    zoo = tomllib.loads(files("cgp_gym.bench.agents").joinpath("zoo.toml").read_text("utf-8"))
    settings = zoo["ppo"][task.split("-")[0]]
    env = make_vec_env(task, settings.pop("n_envs"), seed)
    if settings.pop("normalize", False):
        env = VecNormalize(env, gamma=settings["gamma"])
    if name := settings.get("policy_kwargs", {}).get("activation_fn"):
        settings["policy_kwargs"]["activation_fn"] = getattr(torch.nn, name)
    return PPO("MlpPolicy", env, seed=seed, device="cpu", **settings)


def measure(agent, task, seed, most_seconds=float("inf")):
    torch.set_num_threads(1)
    policy = CGPAgent(task, seed=seed) if agent == "cgp" else zoo_ppo(task, seed)
    watch = Stopwatch(policy, task, most_seconds)
    policy.learn(TASKS[task][1] * (1 if agent == "cgp" else 100), watch)
    row = {"task": task, "score": TASKS[task][0], "agent": agent, "seed": seed, "reached": watch.reached}
    row |= {"seconds": round(watch.seconds, 1), "steps": policy.num_timesteps}
    print(row, flush=True)
    return row


if __name__ == "__main__":
    runs = [(task, seed) for task, (_, _, seeds) in TASKS.items() for seed in range(seeds)]
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        rows = [job.result() for job in [pool.submit(measure, "cgp", *run) for run in runs]]
        limits = {task: PATIENCE * median(r["seconds"] for r in rows if r["task"] == task) for task in TASKS}
        rows += [job.result() for job in [pool.submit(measure, "ppo", *run, limits[run[0]]) for run in runs]]
    Path(__file__).parent.joinpath("results/wall_time.json").write_text(json.dumps(rows, indent=1) + "\n")
