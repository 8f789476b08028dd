"""The experiments of scores.py, in the words and figures of their own reports."""

from statistics import median

from cgp_gym.bench import Comparison
from cgp_gym.bench.report.overview import overviews
from cgp_gym.bench.report.summary import summarise
from publishing.markdown import RESULTS, bullets, rounded, table, title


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


def each_seed(name, timed=True):
    rows = [
        [
            title(section.spec.env_id) * (entry is section.entries[0]),
            f"{section.spec.timesteps:,}" * (entry is section.entries[0]),
            f"`{entry.name}`",
            f"**{rounded(median(entry.scores))}**",
            "; ".join(map(rounded, entry.scores)),
            *[entry.seconds] * timed,
            entry.size if entry.results[0].size else "",
        ]
        for section in summarise(finished(name))
        for entry in section.entries
    ]
    return table(["", "Steps", "Agent", "Median", "Each seed", *["Seconds"] * timed, "Size"], rows)


def atari_100k_table():
    return aggregates("atari-100k")


def atari_100k_games_table():
    return each_game("atari-100k")


def atari_57_table():
    return aggregates("atari-57")


def atari_57_games_table():
    return each_game("atari-57")


def suite_ablation_table():
    return aggregates("ablation")


def five_games_table():
    return each_seed("five-games")


def control_suite_table():
    return each_seed("control")


def cartpole_table():
    return each_seed("cartpole", timed=False)
