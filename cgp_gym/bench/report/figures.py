"""The report's plots, as SVG images that the page can hold inside itself."""

import base64
import io
import textwrap
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from cgp_gym.bench.records import Point
from cgp_gym.bench.report.overview import Overview
from cgp_gym.bench.report.parts import Part
from cgp_gym.bench.report.summary import Entry, Section

_Reading = Callable[[Point], float]
# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#888888")
_STYLE: Any = {
    "text.parse_math": False,
    "text.usetex": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "cgp_gym",
    "axes.spines.top": False,
    "axes.spines.right": False,
}


def colour(index: int) -> str:
    return _COLOURS[index % len(_COLOURS)]


def as_image(draw: Callable[[Axes], None], size: tuple[float, float] = (5.2, 3.4)) -> str:
    """A data address for an `img` element."""
    buffer = io.BytesIO()
    with mpl.rc_context(_STYLE), warnings.catch_warnings():
        # The browser draws the text, with its own fonts.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=size, layout="constrained")
        draw(figure.add_subplot())
        figure.savefig(buffer, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(buffer.getvalue()).decode()


def curves_by_frames(section: Section) -> str:
    def draw(axes: Axes) -> None:
        _draw_curves(axes, section, lambda point: point.steps * section.spec.frames_per_step)
        axes.set_xlabel("Training frames")
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))

    return as_image(draw)


def curves_by_seconds(section: Section) -> str:
    def draw(axes: Axes) -> None:
        _draw_curves(axes, section, lambda point: point.seconds)
        axes.set_xlabel("Training wall time (seconds)")

    return as_image(draw)


def box_plot(section: Section) -> str:
    def draw(axes: Axes) -> None:
        rows = range(len(section.scored))
        scores = [entry.scores for entry in section.scored]
        # Matplotlib 3.10 renamed the argument.
        flat: Any = {"orientation": "horizontal"} if mpl.__version_info__ >= (3, 10) else {"vert": False}
        axes.boxplot(
            scores, positions=rows, widths=0.5, showfliers=False, medianprops={"color": "black"}, **flat
        )
        for row, (entry, shade) in enumerate(_coloured(section)):
            axes.plot(entry.scores, [row] * len(entry.scores), "o", color=shade, alpha=0.7)
        axes.set_yticks(rows, [textwrap.fill(entry.name, 28, max_lines=2) for entry in section.scored])
        axes.invert_yaxis()
        axes.set_xlabel("Test score")

    return as_image(draw, (10.4, 0.9 + 0.4 * len(section.scored)))


def profiles(overview: Overview) -> Part:
    def draw(axes: Axes) -> None:
        levels = np.linspace(-0.25, 2, 451)
        lines = [
            axes.plot(levels, found.profile(levels), color=colour(index), drawstyle="steps-post")[0]
            for index, found in enumerate(overview.agents.values())
        ]
        axes.legend(
            lines, [textwrap.shorten(name, 40) or name[:40] for name in overview.agents], frameon=False
        )
        axes.set(xlabel="Human-normalised score", ylabel="Share of runs above it", ylim=(-0.02, 1.02))

    note = "A curve that lies above another everywhere belongs to the better agent, by any threshold."
    return Part("Performance profile", note, images={"Performance profile": as_image(draw)})


def _draw_curves(axes: Axes, section: Section, position: _Reading) -> None:
    def spent(point: Point) -> int:
        return point.episodes if section.spec.evaluations else point.steps

    for entry, shade in _coloured(section):
        curves = [result.curve for result in entry.results]
        # Runs may record unevenly, so all are read where the one with most points was, and at their ends.
        marks = [spent(point) for point in max(curves, key=len)]
        marks[-1] = max(spent(curve[-1]) for curve in curves)
        x = np.mean([_at(marks, curve, spent, position) for curve in curves], axis=0)
        y = np.array([_at(marks, curve, spent, lambda point: point.score) for curve in curves])
        axes.plot(x, y.mean(axis=0), "o-", color=shade, markersize=3.5, clip_on=False)
        if len(marks) == 1:
            axes.axhline(y.mean(), color=shade, linestyle=":")
        else:
            axes.fill_between(x, y.min(axis=0), y.max(axis=0), color=shade, alpha=0.15, linewidth=0)
    axes.set_xlim(left=0)
    axes.set_ylabel("Evaluation score")


def _at(marks: list[int], curve: list[Point], spent: _Reading, value: _Reading) -> Any:
    return np.interp(marks, [spent(point) for point in curve], [value(point) for point in curve])


def _coloured(section: Section) -> Iterator[tuple[Entry, str]]:
    return ((entry, colour(index)) for index, entry in enumerate(section.entries) if entry.results)
