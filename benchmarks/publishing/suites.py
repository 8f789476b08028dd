"""The experiments of scores.py, in the words and figures of their own reports."""

import json
from statistics import median

from scipy.stats import wilcoxon

from cgp_gym.bench import Comparison
from cgp_gym.bench.aggregates import CLEAR_LEAD, aggregate
from cgp_gym.bench.report.overview import overviews
from cgp_gym.bench.report.summary import summarise
from publishing.markdown import RESULTS, bullets, rounded, table, title

_GAMES = ("Asteroids", "Boxing", "Ms. Pac-Man", "Pong", "Space Invaders")
# Cofala et al. (2020), Table 1, and the DQN baselines of google/dopamine.
PUBLISHED_ATARI = {
    heading: dict(zip(_GAMES, scores, strict=True))
    for heading, scores in (
        ("The paper's best (published)", ("3,312", "11.1", "1,156", "", "650")),
        ("DQN, 10M frames (published)", ("424", "37.3", "2,187", "-4.9", "663")),
        ("DQN, 199M frames (published)", ("698", "78.0", "3,402", "", "1,794")),
    )
}
# PPO or DQN in RL Baselines3 Zoo's benchmark.
ZOO = {"CartPole-v1": "500", "Acrobot-v1": "-77", "Pendulum-v1": "-172", "LunarLander-v3": "242"}
ZOO |= {"Swimmer-v5": "282", "Hopper-v5": "2,410", "HalfCheetah-v5": "5,819"}


def finished(name):
    """Refuses a published figure that is not from the emulator's own wheel, or that leaves a failure out."""
    comparison = Comparison.load(RESULTS / name)
    assert not comparison.failures, comparison.failures
    assert all(one.versions["emulator"].startswith("unmodified wheel") for one in comparison.results)
    return sorted(comparison.results, key=lambda one: one.spec.agent != "cgp")


def aggregates(name):
    [overview] = overviews(finished(name))
    part = overview.aggregates
    text = table(part.header, part.rows) + "\n\n" + bullets(part.footnotes)
    return text.replace("*", "\\*")


def each_game(name):
    [overview] = overviews(finished(name))
    return table(overview.scores.header, overview.scores.rows)


def each_seed(name, published=()):
    """`published` pairs a column's heading with its scores by task."""
    rows = [
        [
            title(section.spec.env_id) * (entry is section.entries[0]),
            f"{section.spec.timesteps:,}" * (entry is section.entries[0]),
            f"`{entry.name}`",
            f"**{rounded(median(entry.scores))}**",
            "; ".join(map(rounded, entry.scores)),
            entry.size if entry.results[0].size else "",
            *(
                scores.get(title(section.spec.env_id), "") * (entry is section.entries[0])
                for _, scores in published
            ),
        ]
        for section in summarise(finished(name))
        for entry in section.entries
    ]
    return table(["", "Steps", "Agent", "Median", "Each seed", "Size", *dict(published)], rows)


def side_by_side(results):
    """A row for each game and a column for each agent, with every seed's score."""
    sections = summarise(results)
    rows = [
        [title(section.spec.env_id), *("; ".join(map(rounded, entry.scores)) for entry in section.entries)]
        for section in sections
    ]
    return table(["", *(f"`{entry.name}`" for entry in sections[0].entries)], rows)


def beside_default(name, default):
    without = finished(name)
    games = {one.spec.env_id for one in without}
    return side_by_side(
        [one for one in finished(default) if one.spec.agent == "cgp" and one.spec.env_id in games] + without
    )


def headline_table():
    [overview] = overviews(finished("atari-100k"))
    rows = [[row[0].replace("*", " (published)"), *row[2:5]] for row in overview.aggregates.rows]
    shown = ("cgp", "blind", "SPR", "DreamerV3", "BBF")
    return table(["", "Median", "IQM", "Mean"], [row for row in rows if row[0].split()[0] in shown])


def atari_100k_table():
    return aggregates("atari-100k")


def atari_100k_games_table():
    return each_game("atari-100k")


def ablation_table():
    default = aggregate(finished("atari-100k"))["cgp"]

    def figures(found):
        return [f"{one:.2f}" for one in (found.median, found.iqm, found.mean)]

    rows = [["`cgp`", *figures(default), "", "", ""]]
    for name, found in aggregate(finished("ablation")).items():
        gaps = [median(runs) - median(default.scores[game]) for game, runs in found.scores.items()]
        counts = (str(sum(sign * gap >= CLEAR_LEAD for gap in gaps)) for sign in (-1, 1))
        rows.append([f"`{name}`", *figures(found), *counts, f"{wilcoxon(gaps).pvalue:.2g}"])
    return table(["", "Median", "IQM", "Mean", "Games worse", "Games better", "p"], rows)


def no_routes_table():
    return beside_default("no-routes", "atari-100k")


def no_motion_table():
    return beside_default("no-motion", "five-games")


def new_games_table():
    return side_by_side(finished("new-games"))


def wall_time_table():
    runs = json.loads((RESULTS / "wall_time.json").read_text(encoding="utf-8"))

    def cell(task, agent):
        return "; ".join(
            f"{'' if run['reached'] else 'not in '}{run['seconds']:,.0f} s ({run['steps'] / 1e6:.2f}M steps)"
            for run in runs
            if (run["task"], run["agent"]) == (task, agent)
        )

    scores = {run["task"]: run["score"] for run in runs}
    rows = [[task, f"{score:,}", cell(task, "cgp"), cell(task, "ppo")] for task, score in scores.items()]
    return table(["", "Score", "`cgp`, each seed", "PPO, each seed"], rows)


def five_games_table():
    return each_seed("five-games", PUBLISHED_ATARI.items())


def control_table():
    return each_seed("control", [("RL Zoo (published)", ZOO)])


def cartpole_table():
    return each_seed("cartpole")
