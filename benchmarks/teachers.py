"""The teachers of benchmarks/imitation.py. Each network is trained once, and kept under runs/teachers."""

import tomllib
from importlib.resources import files
from types import SimpleNamespace

import gymnasium as gym
import torch
from gymnasium.envs.box2d.lunar_lander import heuristic
from publishing.markdown import ROOT
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.utils import LinearSchedule
from stable_baselines3.common.vec_env import VecNormalize

FOLDER = ROOT / "runs/teachers"


def lander(env_id):
    env = gym.make(env_id)
    return SimpleNamespace(reset=lambda: None, act=lambda observation: heuristic(env, observation))


def ppo(env_id, timesteps):
    """PPO with RL Zoo's settings for the task, and seed 0."""
    torch.set_num_threads(1)
    zoo = tomllib.loads(files("cgp_gym.bench.agents").joinpath("zoo.toml").read_text("utf-8"))
    settings = {
        name: LinearSchedule(float(value[4:]), 0.0, 1.0) if str(value).startswith("lin_") else value
        for name, value in zoo["ppo"][env_id.split("-")[0]].items()
    }
    weights, statistics = (FOLDER / f"{env_id}-{timesteps}{suffix}" for suffix in (".zip", ".pkl"))
    env, normalised = make_vec_env(env_id, settings.pop("n_envs"), seed=0), settings.pop("normalize", False)
    if not weights.exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        seen = VecNormalize(env, gamma=settings["gamma"]) if normalised else env
        model = PPO("MlpPolicy", seen, seed=0, device="cpu", **settings).learn(timesteps)
        if normalised:
            seen.save(statistics)
        model.save(weights)
    return PPO.load(weights, VecNormalize.load(statistics, env) if normalised else env, device="cpu")
