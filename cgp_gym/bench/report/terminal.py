"""The tables that end `cgp-gym compare`."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from rich.console import Group, RenderableType
from rich.text import Text

from cgp_gym.bench.records import RunFailure, RunFolder, RunResult
from cgp_gym.bench.report.overview import overviews
from cgp_gym.bench.report.parts import Part
from cgp_gym.bench.report.summary import Section, summarise

# Beyond this many games, one table for all replaces a table for each.
_MOST_GAME_TABLES = 4


def terminal_summary(outcomes: Sequence[RunResult | RunFailure], out: Path) -> Group:
    shown: list[RenderableType] = []
    found = overviews(outcomes)
    many = [one for one in found if len(one.games) > _MOST_GAME_TABLES]
    gathered = {result.spec.env_id for one in many for result in one.results}
    for section in summarise(outcomes):
        if section.spec.env_id not in gathered:
            shown.append(_part(section).table())
        for entry in section.scored:
            if any(result.steps > entry.spec.timesteps for result in entry.results):
                shown.append(Text(f"{entry.name} overspent its {entry.spec.timesteps:,} steps."))
    for part in (*(one.scores for one in many), *(one.aggregates for one in found)):
        shown += [part.table(), *map(Text, part.footnotes)]
    return Group(*shown, *last_lines((one for one in outcomes if isinstance(one, RunFailure)), out))


def last_lines(failures: Iterable[RunFailure], out: Path) -> Iterator[Text]:
    for failure in failures:
        yield Text(
            f"Failed: {failure.spec}. {failure.error}\n  See {RunFolder(out, failure.spec.path).error}"
        )
    yield Text(f"Report: {out / 'report.html'}")


def _part(section: Section) -> Part:
    rows = [
        (one.name, one.runs, one.mean, one.iqm, one.interval, one.steps, one.seconds)
        if one.results
        else (one.name, one.runs, "failed")
        for one in section.entries
    ]
    header = ("Agent", "Runs", "Mean ± SD", "IQM", "95% interval", "Steps", "Seconds")
    return Part(section.spec.env_id, "", header, rows)
