"""Runs grouped by environment and agent, with their figures worded once for the page and the terminal."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from statistics import fmean, median, stdev

from cgp_gym.basics.scores import number
from cgp_gym.bench.records import RunFailure, RunResult, RunSpec, by_agent
from cgp_gym.bench.statistics import FEWEST_FOR_INTERVAL, bootstrap_interval, interquartile_mean, mann_whitney


@dataclass
class Entry:
    """One agent's runs on one environment. Its figures need at least one result."""

    name: str
    spec: RunSpec
    results: list[RunResult] = field(default_factory=list)
    failures: list[RunFailure] = field(default_factory=list)

    @property
    def scores(self) -> list[float]:
        return [result.score for result in self.results]

    @property
    def runs(self) -> str:
        done = len(self.results)
        return f"{done} of {done + len(self.failures)}" if self.failures else str(done)

    @property
    def mean(self) -> str:
        spread = f" ± {number(stdev(self.scores))}" if len(self.scores) > 1 else ""
        return number(fmean(self.scores)) + spread

    @property
    def iqm(self) -> str:
        return number(interquartile_mean(self.scores))

    @property
    def interval(self) -> str:
        ends = bootstrap_interval(self.scores)
        return " to ".join(map(number, ends)) if ends else f"too few runs (needs {FEWEST_FOR_INTERVAL})"

    @property
    def steps(self) -> str:
        return _span(result.steps for result in self.results)

    @property
    def seconds(self) -> str:
        return f"{fmean(result.seconds for result in self.results):,.1f}"

    @property
    def size(self) -> str:
        sizes = [result.size for result in self.results if result.size is not None]
        return f"{_span(sizes)} {self.results[0].size_unit}" if sizes else "not stated"

    @property
    def time_per_action(self) -> str:
        return f"{1e6 * median(result.seconds_per_action for result in self.results):,.1f} µs"

    @property
    def notes(self) -> dict[str, list[int]]:
        """Each note, with the seeds that it is about."""
        seeds: dict[str, list[int]] = {}
        for result in self.results:
            for note in result.notes:
                seeds.setdefault(note, []).append(result.spec.seed)
        return seeds


@dataclass
class Section:
    """One environment under one protocol. `spec` is that of any of its runs, for what they all share."""

    spec: RunSpec
    entries: list[Entry]

    @property
    def scored(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.results]

    @property
    def has_repeats(self) -> bool:
        return any(len(entry.results) > 1 for entry in self.entries)

    @property
    def failures(self) -> list[RunFailure]:
        return [failure for entry in self.entries for failure in entry.failures]

    @property
    def tests(self) -> list[tuple[str, str, list[str] | None]]:
        """Each pair's names, and its share of wins, U and p if there are runs enough."""
        rows = []
        for first, second in combinations(self.scored, 2):
            test = mann_whitney(first.scores, second.scores)
            cells = [f"{test.wins:.0%}", f"{test.u:g}", f"{test.p:.2g}"] if test else None
            rows.append((first.name, second.name, cells))
        return rows


def summarise(outcomes: Sequence[RunResult | RunFailure]) -> list[Section]:
    grouped: dict[object, list[RunResult | RunFailure]] = {}
    for outcome in outcomes:
        grouped.setdefault((outcome.spec.env_id, outcome.spec.protocol), []).append(outcome)
    return [
        Section(group[0].spec, [_entry(name, runs) for name, runs in by_agent(group).items()])
        for group in grouped.values()
    ]


def _entry(name: str, runs: list[RunResult | RunFailure]) -> Entry:
    results = [one for one in runs if isinstance(one, RunResult)]
    return Entry(name, runs[0].spec, results, [one for one in runs if isinstance(one, RunFailure)])


def _span(counts: Iterable[int]) -> str:
    ordered = sorted(counts)
    return f"{ordered[0]:,}" + (f" to {ordered[-1]:,}" if ordered[0] != ordered[-1] else "")
