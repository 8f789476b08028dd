"""The determinism study's report: the z-score figures, and what each noise costs either agent."""

from functools import partial
from statistics import fmean
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from cgp_gym.basics.scores import number
from cgp_gym.bench.games import short_name
from cgp_gym.bench.records import RunResult
from cgp_gym.bench.report.figures import as_image, colour
from cgp_gym.bench.report.parts import Part
from cgp_gym.bench.studies.designs import TRAINING_NOISE, DeterminismDesign, counted
from cgp_gym.bench.studies.layout import Report
from cgp_gym.bench.studies.ranking import Sweeps, findings
from cgp_gym.evaluation.auditing.conditions import NO_NOISE, RANDOM, TITLES, Kind


def report(design: DeterminismDesign, results: list[RunResult]) -> Report:
    rows = [
        dict(
            zip(
                design.columns,
                (one.spec.env_id, one.spec.agent, one.spec.seed, name, fmean(returns), len(returns)),
                strict=True,
            )
        )
        for one in results
        for name, returns in one.details["sweep"].items()
    ]
    sweeps = _gathered(design, rows)
    if not sweeps.games:
        return Report(["No game has a finished run of both agents."], [], rows)
    kinds = dict.fromkeys(condition.kind for condition in sweeps.conditions if condition.level)
    figures = Part(
        "Z-scores under each noise",
        f"Each box covers {counted(len(sweeps.games), 'game')}, a dot each. A game's scores are "
        "standardised over all its results in that figure. Random play is ε-greedy at 1. The first three "
        "figures follow the paper's.",
        images={f"Z-scores under {TITLES[kind]}": as_image(partial(_draw, sweeps, kind)) for kind in kinds},
    )
    return Report(findings(sweeps), [_costs(sweeps), figures, _raw_scores(sweeps)], rows)


def _gathered(design: DeterminismDesign, rows: list[dict[str, Any]]) -> Sweeps:
    """Means over runs, for the games on which both agents have one."""
    runs: dict[tuple[str, str, str], list[float]] = {}
    for row in rows:
        runs.setdefault((row["env"], row["agent"], row["condition"]), []).append(row["score"])
    games = [
        game for game in design.games if all((game, agent, NO_NOISE.name) in runs for agent in TRAINING_NOISE)
    ]
    conditions = design.conditions
    scores = [
        [[fmean(runs[game, agent, one.name]) for one in conditions] for agent in TRAINING_NOISE]
        for game in games
    ]
    return Sweeps([short_name(game) for game in games], conditions, np.array(scores))


def _costs(sweeps: Sweeps) -> Part:
    rows = []
    for condition in sweeps.conditions[1:]:
        cost = sweeps.cost(condition)
        figures = (f"{value:z.2f}" for value in (*cost.mean(axis=0), sweeps.margin(condition)))
        hurt = " / ".join(map(str, (cost > 1e-9).sum(axis=0)))
        rows.append((str(condition), *figures, hurt))
    return Part(
        "What each noise costs",
        "A cost is the fall from the agent's score without noise, in standard deviations of all that game's "
        "results, averaged over games. The best noise has the largest margin: the memorizing agent's cost "
        "less the randomized one's. The last column counts the games on which each agent lost score. The "
        "last two rows are references. A memorizing agent that loses much with its observation frozen has "
        "learned more than a sequence. Leads are tested over games with Wilcoxon's signed-rank test, "
        "corrected for having picked the two from all noises and levels.",
        ("Condition", "Memorizing", "Randomized", "Margin", "Games hurt"),
        rows,
        in_terminal=True,
    )


def _raw_scores(sweeps: Sweeps) -> Part:
    rows = [
        (game, agent, *map(number, scores))
        for game, by_agent in zip(sweeps.games, sweeps.scores.tolist(), strict=True)
        for agent, scores in zip(TRAINING_NOISE, by_agent, strict=True)
    ]
    header = ("Game", "Agent", *map(str, sweeps.conditions))
    return Part("Scores", "Mean raw returns, over episodes and runs.", header, rows, labels=2)


def _draw(sweeps: Sweeps, kind: Kind, axes: Axes) -> None:
    shown = [NO_NOISE, *(one for one in sweeps.conditions if one.kind == kind), RANDOM]
    z = sweeps.z(shown)
    for index, agent in enumerate(TRAINING_NOISE):
        places, shade = np.arange(len(shown)) + 0.36 * index - 0.18, colour(index)
        drawn = axes.boxplot(
            z[:, index],
            positions=places,
            widths=0.3,
            showfliers=False,
            patch_artist=True,
            boxprops={"facecolor": "white" if index else f"{shade}55", "edgecolor": shade},
            medianprops={"color": "black"},
        )
        drawn["boxes"][0].set_label(agent)
        axes.plot(
            np.tile(places, len(z)), z[:, index].ravel(), ".", color=shade, alpha=0.6, markersize=4, zorder=3
        )
    levels = [str(one) if kind == "noop_max" else f"{one.level:g}" for one in shown[1:-1]]
    axes.set_xticks(range(len(shown)), ["none", *levels, "random"])
    axes.set(xlabel=TITLES[kind], ylabel="Z-score")
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, frameon=False)
