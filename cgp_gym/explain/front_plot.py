"""The plot of score against size."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from cgp_gym.basics.extras import import_viz
from cgp_gym.basics.files import replacing

_FORMATS = ("png", "svg", "pdf")


def check_plot(path: Path) -> Any:
    """Raises before any episode is played, and returns Matplotlib's module of figures."""
    if path.suffix.lower()[1:] not in _FORMATS:
        raise ValueError(f"A plot is a .png, .svg or .pdf file, but got {path}.")
    return import_viz("matplotlib.figure", "The plot")


def plot_front(points: Sequence[tuple[int, float]], own_size: int, path: Path) -> None:
    """Each point is a size and a score. The agent's own size is marked."""
    figure = check_plot(path).Figure(figsize=(5.5, 3.6), layout="constrained")
    axes = figure.subplots()
    axes.plot(*zip(*points, strict=True), "o-", color="#0072b2", drawstyle="steps-post")
    axes.axvline(own_size, color="#888888", linestyle=":", zorder=0, label="The agent's own size")
    axes.set(
        xlabel="Active nodes", ylabel="Mean return on new episodes", title="The best program of each size"
    )
    axes.xaxis.get_major_locator().set_params(integer=True, min_n_ticks=1)
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside lower right", frameon=False)
    with replacing(path) as partial:
        figure.savefig(partial, format=path.suffix.lower()[1:], dpi=150)
