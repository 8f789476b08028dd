"""The scores of version 0.1's search, beside published ones."""

import json

import numpy as np
from scipy.stats import sem

from cgp_gym.bench.studies.cofala import TABLE_1
from publishing.markdown import RESULTS, rounded, table, title

GAMES = ("Boxing", "MsPacman", "Asteroids", "SpaceInvaders")
MORE_GAMES = ("Pong", "Breakout", "Seaquest", "DemonAttack")
CONTROL = {"CartPole-v1": 10_000, "Acrobot-v1": 100_000, "MountainCar-v0": 120_000, "Pendulum-v1": 200_000}
VARIANTS = ["default", "with_crossover", "with_niching", "no_screening", "no_early_stopping"]
VARIANTS += ["no_joystick", "no_racing", "ram_inputs"]
RUNS = [json.loads(path.read_text()) for path in sorted(RESULTS.glob("scores/*.json"))]
ORDER = sorted(GAMES)
# Published: Cofala et al. (2020), Table 1, and the DQN baselines of google/dopamine.
PAPER = {game: max(cell.test for (_, played), cell in TABLE_1.items() if played == game) for game in ORDER}
DQN_10M = dict(zip(ORDER, (424, 37.3, 2187, 663), strict=True))
DQN_10M |= {"Pong": -4.9, "Breakout": 21.5, "Seaquest": 299.6, "DemonAttack": 1503.1}
DQN_199M = dict(zip(ORDER, (698, 78, 3402, 1794), strict=True))
PUBLISHED = {
    "The paper's best (published)": PAPER,
    "DQN, 10M frames (published)": DQN_10M,
    "DQN, 199M frames (published)": DQN_199M,
}


def runs(suite, task, variant="default"):
    found = [r for r in RUNS if (r["suite"], r["variant"]) == (suite, variant) and task in r["env"]["id"]]
    return sorted(found, key=lambda run: run["seed"])


def each(found, key="mean"):
    return "; ".join(f"{run[key]}" if key == "active_nodes" else rounded(run[key]) for run in found)


def median(found):
    return rounded(np.median([run["mean"] for run in found]))


def with_error(run):
    error = sem(run["returns"])
    return f"**{rounded(run['mean'])}** ± {error:.{int(error < 10)}f}"


def atari_table(details):
    medians = ["**cgp_gym, 5M frames**", *(f"**{median(runs('main', game))}**" for game in ORDER)]
    published = [[label, *(rounded(scores[game]) for game in ORDER)] for label, scores in PUBLISHED.items()]
    return table(["", *map(title, ORDER)], [medians, *details, *published])


def headline_table():
    return atari_table([])


def main_table():
    found = [runs("main", game) for game in ORDER]
    gaps = [np.median([abs(run["fitness"] / run["mean"] - 1) for run in some]) for some in found]
    return atari_table(
        [
            ["Seeds 0, 1 and 2", *map(each, found)],
            ["Their `fitness`", *(each(some, "fitness") for some in found)],
            ["Its median gap from the test score", *(f"{gap:.0%}" for gap in gaps)],
            ["Their active nodes", *(each(some, "active_nodes") for some in found)],
        ]
    )


def longer_table():
    rows = [
        [
            title(game),
            *(with_error(runs(suite, game)[0]) for suite in ("main", "longer")),
            rounded(run["fitness"]),
            str(run["active_nodes"]),
            rounded(DQN_199M[game]),
        ]
        for game in GAMES[:2]
        for run in runs("longer", game)
    ]
    header = ["", "5M frames", "20M frames", "Its `fitness`", "Active nodes", "DQN, 199M frames (published)"]
    return table(header, rows)


def more_games_table():
    rows = [
        [
            title(game),
            with_error(run),
            rounded(run["fitness"]),
            str(run["active_nodes"]),
            rounded(DQN_10M[game]),
        ]
        for game in MORE_GAMES
        for run in runs("more_games", game)
    ]
    return table(["", "Test score ± SE", "`fitness`", "Active nodes", "DQN, 10M frames (published)"], rows)


def control_table():
    rows = [
        [task, f"{steps:,}", f"**{median(runs('control', task))}**", each(runs("control", task))]
        for task, steps in CONTROL.items()
    ]
    return table(["Task", "Steps", "Median", "Seeds 0 to 9"], rows)


def ablation_table():
    rows = []
    for variant in VARIANTS:
        found = [runs("ablation", game, variant) for game in GAMES[:2]]
        means = [rounded(np.mean([run["mean"] for run in some])) for some in found]
        rows.append(
            [f"`{variant}`", *(f"**{m}** ({each(some)})" for m, some in zip(means, found, strict=True))]
        )
    return table(["Variant", *map(title, GAMES[:2])], rows)
