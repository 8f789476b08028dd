"""The docs' tables are what the committed result files give, so those files also keep opening."""

import runpy
from pathlib import Path

BENCHMARKS = Path(__file__).parents[1] / "benchmarks"


def test_every_table_matches_the_result_files(monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)
    tables = runpy.run_path(str(BENCHMARKS / "tables.py"))
    texts = [page.read_text(encoding="utf-8") for page in tables["PAGES"]]
    assert any("_table -->" in text for text in texts)
    assert [tables["filled"](text) for text in texts] == texts
