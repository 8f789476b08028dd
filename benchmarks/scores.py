"""The experiments behind the published scores: python benchmarks/scores.py atari-100k control

Each is a call to `compare`, into benchmarks/results/NAME, and resumes if it was stopped. Git keeps each run's
result.json and nothing else. `python benchmarks/tables.py` turns those files into the docs' tables.
"""

import argparse
from pathlib import Path

from cgp_gym.bench import compare
from cgp_gym.bench.games import game_ids
from cgp_gym.bench.suites import SUITES
from cgp_gym.perception.objects.measures import MEASURES

RESULTS = Path(__file__).parent / "results"


def without(*measures):
    kept = [name for name in MEASURES if not name.startswith(measures)]
    return {"base": "cgp", "program": {"measures": kept}}


FIVE_GAMES = {
    "envs": "atari-57",
    "games": "Asteroids,Boxing,MsPacman,Pong,SpaceInvaders",
    "agents": "cgp",
    "seeds": 3,
    "max_frames": 18_000,
    "episodes": 20,
}
NO_MOTION = {"no_motion": without("vx", "vy", "aim", "risk", "escape")}
EXPERIMENTS = {
    "atari-100k": {"envs": "atari-100k", "seeds": 3},
    "atari-57": {"envs": "atari-57", "agents": "cgp", "seeds": 1},
    "five-games": FIVE_GAMES,
    "ablation": {
        "envs": "atari-100k",
        "seeds": 1,
        "agents": {
            "no_forecast": {"base": "cgp", "strategy": {"forecast": False}},
            "no_scouting": {"base": "cgp", "strategy": {"scout": 0}},
            **NO_MOTION,
        },
    },
    "no-motion": FIVE_GAMES | {"games": "Pong,SpaceInvaders", "seeds": 1, "agents": NO_MOTION},
    # No other game of the suite has a maze, so routes change nothing there.
    "no-routes": {
        "envs": "atari-100k",
        "games": "Alien,MsPacman",
        "seeds": 3,
        "agents": {"no_routes": without("route", "safe_route")},
    },
    # Games outside Atari-57, on which nothing was tuned.
    "new-games": {
        **SUITES["atari-100k"],
        "envs": game_ids(
            "AirRaid,Carnival,DonkeyKong,Frogger,Galaxian,Kaboom,KeystoneKapers,Koolaid,LostLuggage,Pacman,"
            "Pooyan,Turmoil"
        ),
        "agents": "cgp,blind,random",
        "seeds": 1,
    },
    "control": {"envs": "control", "agents": "cgp,linear", "curve_points": 1},
    # At the budget for which RL Zoo tuned DQN.
    "cartpole": {"envs": "CartPole-v1", "agents": "cgp,dqn,ppo,random", "timesteps": 50_000},
}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="+", choices=EXPERIMENTS)
    parser.add_argument("--workers", type=int, default=-1, help="runs at a time")
    parser.add_argument("--seeds", type=int, help="fewer or more runs of each agent")
    parser.add_argument("--games", help="a part of a suite, such as Pong,Boxing")
    parser.add_argument("--agents", help="some of its agents, such as cgp,blind")
    arguments = parser.parse_args()
    chosen = {name: value for name in ("seeds", "games") if (value := getattr(arguments, name))}
    done = []
    for name in arguments.names:
        settings = EXPERIMENTS[name] | chosen
        if arguments.agents:
            variants = settings["agents"] if isinstance(settings.get("agents"), dict) else {}
            settings["agents"] = {agent: variants.get(agent, {}) for agent in arguments.agents.split(",")}
        done.append(compare(**settings, out=RESULTS / name, n_workers=arguments.workers))
    raise SystemExit(any(comparison.failures for comparison in done))


if __name__ == "__main__":
    main()
