"""A comparison's outputs: the CSV files, the page, and the terminal's tables."""

from collections.abc import Sequence

from cgp_gym.bench.records import RunFailure, RunResult
from cgp_gym.bench.report.overview import overviews
from cgp_gym.bench.report.page import render
from cgp_gym.bench.report.sheets import curves_sheet, results_sheet
from cgp_gym.bench.report.summary import summarise
from cgp_gym.bench.report.terminal import terminal_summary

__all__ = ["report_files", "terminal_summary"]


def report_files(outcomes: Sequence[RunResult | RunFailure]) -> dict[str, str]:
    """Each file's name and text."""
    from cgp_gym.bench.report import figures

    results = [one for one in outcomes if isinstance(one, RunResult)]
    parts = []
    for overview in overviews(outcomes):
        parts += [overview.aggregates, figures.profiles(overview), overview.scores]
    return {
        "results.csv": results_sheet(outcomes),
        "curves.csv": curves_sheet(results),
        "report.html": render(
            "comparison.html", results, sections=summarise(outcomes), figures=figures, parts=parts
        ),
    }
