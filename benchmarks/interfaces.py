"""The time of each interface, as a ratio to a yardstick in the same run: python benchmarks/interfaces.py

Run it on an idle machine. The two sides take turns, and each time is the least of its repeats.
"""

import io
import json
import math
import subprocess
import sys
import timeit
import warnings
from functools import partial
from pathlib import Path

import gymnasium as gym
import numpy as np
import torch
from stable_baselines3 import PPO

from cgp_gym import DEFAULT_FUNCTIONS, CGPAgent, Function, ScalarProgram, evaluate, make_env

REPEATS, TURN_SECONDS = 5, 0.05
SMALL, LARGE = "Acrobot-v1", "ALE/Seaquest-v5"


def python(*arguments):
    return partial(subprocess.run, [sys.executable, *arguments], capture_output=True, check=True)


def random_play(env, steps):
    env.action_space.seed(0)
    observations = [env.reset(seed=0)[0]]
    for action in [env.action_space.sample() for _ in range(100)] * (steps // 100):
        observation, _, terminated, truncated, _ = env.step(action)
        observations.append(env.reset()[0] if terminated or truncated else observation)
    return observations[:steps]


def saved(model):
    model.save(file := io.BytesIO())
    return file.getvalue()


def model_cases(env_id):
    """Yields what is timed, its yardstick, and a function for each."""
    env, on_screen = make_env(env_id, max_frames=2_000), env_id == LARGE
    agent = CGPAgent(env, seed=0).learn(20_000)
    ppo = PPO("CnnPolicy" if on_screen else "MlpPolicy", env, n_steps=64, seed=0, device="cpu")
    observations = np.array(random_play(env, 100 if on_screen else 1_000))
    for what, given in (("one", observations[-1]), (f"a batch of {len(observations):,}", observations)):
        calls = (partial(model.predict, given, deterministic=True) for model in (agent, ppo))
        yield f"`predict`, {what}", "PPO's", *calls

    steps = sum(evaluate(agent, env, episodes=3).lengths)
    bare = partial(random_play, env, math.ceil(steps / 100) * 100)
    yield "`evaluate`", "As many bare steps", partial(evaluate, agent, env, episodes=3), bare
    yield "`save`", "PPO's", partial(saved, agent), partial(saved, ppo)
    ours, theirs = saved(agent), saved(ppo)
    yield "`load`", "PPO's", lambda: CGPAgent.load(io.BytesIO(ours)), lambda: PPO.load(io.BytesIO(theirs))

    exec(agent.to_python(), module := {})
    last, text = observations[-1], agent.explain()
    yield (
        "The exported `act`",
        "`predict`",
        partial(module["Policy"]().act, last),
        partial(agent.predict, last),
    )
    for what, call in (
        ("`explain`", agent.explain),
        ("`rewritten`", partial(agent.rewritten, text)),
        ("`to_python`", agent.to_python),
    ):
        yield what, "PPO's `save`", call, partial(saved, ppo)


def learning_cases(env_id, steps):
    def learn(**settings):
        CGPAgent(env_id, seed=1, **settings).learn(steps)

    yield f"`learn({steps:_})`", "As many bare steps", learn, partial(random_play, gym.make(env_id), steps)
    program = ScalarProgram(functions=[*DEFAULT_FUNCTIONS, Function("mine", math.atan, popularity=4)])
    yield "`learn` with a Python function", "Without it", partial(learn, program=program), learn


def long_text_cases():
    """Ten times the text should take about ten times as long."""

    def program(lines):
        body = "".join(
            f"x = max(x, obs_{k % 6}) if obs_{k % 5} > 0.{k} else x - {k} * obs_2\n" for k in range(lines)
        )
        return CGPAgent.from_text(f"x = obs_0\n{body}action = 2 if x > 0 else 0", SMALL)

    yield "`from_text`, 300 lines", "30 lines", partial(program, 300), partial(program, 30)
    yield "`explain`, 900 nodes", "90 nodes", program(300).explain, program(30).explain


def start_up_cases():
    gymnasium = python("-c", "import gymnasium")
    yield (
        "`import cgp_gym.wrappers`",
        "`import gymnasium`",
        python("-c", "import cgp_gym.wrappers"),
        gymnasium,
    )
    yield "`cgp-gym --help`", "`import gymnasium`", python("-m", "cgp_gym.cli", "--help"), gymnasium
    ours, theirs = (
        python("-c", "from cgp_gym import CGPAgent"),
        python("-c", "from stable_baselines3 import PPO"),
    )
    yield "Importing `CGPAgent`", "Importing PPO", ours, theirs


def measure(task, what, yardstick, *calls):
    for call in calls:
        call()
    counts = [math.ceil(TURN_SECONDS / timeit.timeit(call, number=1)) for call in calls]
    turns = [
        [timeit.timeit(c, number=n) / n for c, n in zip(calls, counts, strict=True)] for _ in range(REPEATS)
    ]
    seconds, other = np.min(turns, axis=0).tolist()
    row = {"task": task, "what": what, "yardstick": yardstick, "seconds": seconds, "ratio": seconds / other}
    print(f"{task} {what}: {1e3 * seconds:.3g} ms, {row['ratio']:.2g} times {yardstick}", flush=True)
    return row


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    groups = [
        ("", start_up_cases()),
        *((task, model_cases(task)) for task in (SMALL, LARGE)),
        *((task, learning_cases(task, 20_000)) for task in (SMALL, "Pendulum-v1")),
        ("Blackjack-v1", learning_cases("Blackjack-v1", 1_000)),
        (SMALL, long_text_cases()),
    ]
    rows = [measure(task, *case) for task, cases in groups for case in cases]
    Path(__file__).parent.joinpath("results/interfaces.json").write_text(json.dumps(rows, indent=1) + "\n")
