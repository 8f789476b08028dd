"""The experiments behind the published scores: python benchmarks/scores.py atari-100k control

Each is a call to `compare`, into benchmarks/results/NAME, and resumes if it was stopped. Git keeps each run's
result.json and nothing else. `python benchmarks/tables.py` turns those files into the docs' tables.
"""

import argparse
from pathlib import Path

from cgp_gym.bench import compare

RESULTS = Path(__file__).parent / "results"
EXPERIMENTS = {
    "atari-100k": {"envs": "atari-100k", "seeds": 3},
    "atari-57": {"envs": "atari-57", "agents": "cgp", "seeds": 1},
    "five-games": {
        "envs": "atari-57",
        "games": "Asteroids,Boxing,MsPacman,Pong,SpaceInvaders",
        "agents": "cgp",
        "seeds": 3,
        "max_frames": 18_000,
        "episodes": 20,
    },
    "ablation": {
        "envs": "atari-100k",
        "seeds": 1,
        "agents": {
            "cgp": {},
            "blind": {},
            "no_forecast": {"base": "cgp", "strategy": {"forecast": False}},
            "no_scouting": {"base": "cgp", "strategy": {"scout": 0}},
            "no_racing": {"base": "tourn"},
            "no_joystick": {"base": "cgp", "program": {"actions": "argmax"}},
        },
    },
    "control": {"envs": "control", "agents": "cgp", "curve_points": 1},
    # At the budget for which RL Zoo tuned DQN.
    "cartpole": {"envs": "CartPole-v1", "agents": "cgp,dqn,ppo,random", "timesteps": 50_000},
}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="+", choices=EXPERIMENTS)
    parser.add_argument("--workers", type=int, default=-1, help="runs at a time")
    parser.add_argument("--seeds", type=int, help="fewer or more runs of each agent")
    parser.add_argument("--games", help="a part of a suite, such as Pong,Boxing")
    arguments = parser.parse_args()
    chosen = {name: value for name in ("seeds", "games") if (value := getattr(arguments, name))}
    done = [
        compare(**EXPERIMENTS[name] | chosen, out=RESULTS / name, n_workers=arguments.workers)
        for name in arguments.names
    ]
    raise SystemExit(any(comparison.failures for comparison in done))


if __name__ == "__main__":
    main()
