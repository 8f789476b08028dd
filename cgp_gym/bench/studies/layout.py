"""A study's report as data, from which the page, the CSV file and the terminal's summary are made."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rich.console import Group
from rich.text import Text

from cgp_gym.bench.records import RunFailure, RunResult
from cgp_gym.bench.report.page import render
from cgp_gym.bench.report.parts import Part
from cgp_gym.bench.report.sheets import sheet
from cgp_gym.bench.report.terminal import last_lines
from cgp_gym.bench.studies.designs import DeterminismDesign, SelectionDesign


@dataclass(frozen=True)
class Report:
    findings: list[str]
    parts: list[Part]
    scores: list[dict[str, Any]]

    def files(
        self,
        design: SelectionDesign | DeterminismDesign,
        results: list[RunResult],
        failures: list[RunFailure],
    ) -> dict[str, str]:
        notes = Counter(note for result in results for note in result.notes)
        page = render("study.html", results, report=self, design=design, failures=failures, notes=notes)
        return {"scores.csv": sheet(design.columns, self.scores), "report.html": page}

    def summary(self, failures: Sequence[RunFailure], out: Path) -> Group:
        tables = (part.table() for part in self.parts if part.in_terminal)
        return Group(*tables, *map(Text, self.findings), *last_lines(failures, out))
