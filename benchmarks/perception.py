"""How often `look` has the player where OCAtari has it, on the Atari-57 games, and what reading costs.

    python -m venv /tmp/ocatari && /tmp/ocatari/bin/pip install ocatari==2.2.1 ale-py
    python benchmarks/perception.py /tmp/ocatari/bin/python

OCAtari pins NumPy, so it has an environment of its own. The frames come from new games of random play.
"""

import argparse
import json
import subprocess
import time
from pathlib import Path
from random import Random

import numpy as np

from cgp_gym import look, make_env
from cgp_gym.basics.seeds import test_seeds
from cgp_gym.bench.suites import SUITES

STEPS, EPISODE_STEPS, MEAN_HOLD, TOLERANCE = 2_000, 1_000, 6, 8
HERE = Path(__file__).parent


def play(env, read, seed):
    """Each episode's RAM states, and the CPU seconds that the emulator and `read` took."""
    rng, seeds, episodes, seconds = Random(seed), iter(test_seeds(seed, STEPS)), [], np.zeros(2)
    action = 0
    while (left := STEPS - sum(map(len, episodes))) > 0:
        read(env.reset(seed=next(seeds))[0], True)
        episodes.append(states := [])
        for _ in range(min(left, EPISODE_STEPS)):
            action = rng.randrange(env.action_space.n) if rng.random() < 1 / MEAN_HOLD else action
            began = time.process_time()
            observation, _, terminated, truncated, _ = env.step(action)
            stepped = time.process_time()
            read(observation, False)
            seconds += stepped - began, time.process_time() - stepped
            states.append(env.unwrapped.ale.getRAM().tolist())
            if terminated or truncated:
                break
    return episodes, seconds


def measure(env_id, seed, oracle):
    with make_env(env_id) as env:
        sight, places = look(env, seed=seed), []
        senses, (rows, columns, _) = sight.senses, env.observation_space.shape
        values, slots = np.zeros(senses.width), senses.slots[[sight.names.index(f"player_{a}") for a in "xy"]]

        def read(observation, is_first):
            if is_first:
                values[:] = 0
            senses.read(observation, values)
            if not is_first:
                places.append(values[slots])

        episodes, (stepping, reading) = play(env, read, seed)
    game = env_id.removeprefix("ALE/").removesuffix("-v5")
    print(json.dumps([game, episodes]), file=oracle.stdin, flush=True)
    misses = []
    for place, boxes in zip(places, json.loads(oracle.stdout.readline()), strict=False):
        # A box's far edges are outside it. Boxes off the screen are not a player that anyone could see.
        centres = [(x + (width - 1) / 2, y + (height - 1) / 2) for x, y, width, height in boxes]
        if centres := [(x, y) for x, y in centres if 0 <= x < columns and 0 <= y < rows]:
            seen = (place * columns + (columns, rows)) / 2
            misses.append(np.hypot(*(centres - seen).T).min())
    return {
        "game": game,
        "seed": seed,
        "found": "not found" not in sight.things["player"],
        "frames": len(misses),
        "within": round(float(np.mean(np.array(misses) <= TOLERANCE)), 3) if misses else None,
        "reading": round(reading / stepping, 3),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("python", help="an interpreter that can import ocatari")
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--out", type=Path, default=HERE / "results/perception.json")
    arguments, results = parser.parse_args(), []
    command, pipes = (
        [arguments.python, "-I", HERE / "oracle.py"],
        dict.fromkeys(("stdin", "stdout"), subprocess.PIPE),
    )
    with subprocess.Popen(command, text=True, **pipes) as oracle:
        for seed in range(arguments.seeds):
            for env_id in SUITES["atari-57"]["envs"]:
                results.append(json.dumps(measure(env_id, seed, oracle)))
                print(results[-1], flush=True)
    arguments.out.write_text("[\n" + ",\n".join(results) + "\n]\n", encoding="utf-8")
