"""The manual's examples run as they are written."""

import re
import runpy
from pathlib import Path

import pytest

from cgp_gym import evaluate

DOCS = Path(__file__).parents[1] / "docs"


@pytest.fixture
def follow(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def follow(page):
        blocks = re.findall(r"```python\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL)
        (tmp_path / "page.py").write_text("\n\n".join(blocks), encoding="utf-8")
        return runpy.run_path(str(tmp_path / "page.py"))

    return follow


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_page_on_perception_learns_with_its_own_names(follow):
    assert "ball_dy" in follow("perception.md")["agent"].sight.names


def test_the_tutorial_ends_with_a_better_rule_and_its_export(follow):
    names = follow("tutorial.md")
    exported = runpy.run_path("shop_policy.py")["Policy"]()
    evolved, rule, export = (
        evaluate(one, names["Shop"]()) for one in (names["agent"], names["rule"], exported)
    )
    assert export.returns == evolved.returns
    assert evolved.mean > rule.mean + 30


def test_the_page_on_extending(follow):
    assert "def sinc" in follow("extending.md")["agent"].rewritten("action = sinc(obs_2)").to_python()


def test_the_page_on_writing_programs(follow):
    assert "0.7 * obs_3" in follow("writing-programs.md")["tweaked"].explain()
