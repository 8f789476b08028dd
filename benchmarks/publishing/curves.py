"""The default search's learning curves."""

import matplotlib.pyplot as plt
import numpy as np

from publishing.markdown import ROOT, title
from publishing.search import DQN_10M, ORDER, PAPER, runs


def points(run):
    scores = {int(step): np.mean(returns) for step, returns in run["curve"].items()} | {
        run["timesteps"]: run["mean"]
    }
    return [(4e-6 * step, score) for step, score in sorted(scores.items())]


def draw_curves():
    figure, panels = plt.subplots(1, 4, figsize=(12, 3.1), layout="constrained")
    for panel, game in zip(panels, ORDER, strict=True):
        for run in runs("main", game):
            curve = points(run) + [
                p for longer in runs("longer", game) if longer["seed"] == run["seed"] for p in points(longer)
            ]
            panel.plot(*np.transpose(curve), marker="o", markersize=3, label=f"seed {run['seed']}")
        panel.axhline(PAPER[game], color="grey", linestyle=":", label="the paper's best (published)")
        panel.axhline(
            DQN_10M[game], color="black", linestyle="--", linewidth=1, label="DQN at 10M frames (published)"
        )
        panel.set(title=title(game), xlabel="million frames", xscale="log", ylim=(0, None))
        ticks = [0.5, 1, 2, 5] + [10, 20] * bool(runs("longer", game))
        panel.set_xticks(ticks, map(str, ticks))
        panel.minorticks_off()
    panels[0].set_ylabel("test score")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=5, frameon=False)
    figure.savefig(ROOT / "docs/images/curves.png", dpi=100)
