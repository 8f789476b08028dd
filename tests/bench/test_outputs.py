import base64
import csv
import re
import runpy
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from stable_baselines3 import A2C
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from typer.testing import CliRunner

from cgp_gym.bench import compare
from cgp_gym.cli import app

ODD_NAME = '=1+1,"<b>$\\x$[/]../'


def a2c(task):
    return A2C("MlpPolicy", task.make_env(), seed=task.seed, n_steps=64).learn(task.timesteps, task.callback)


@pytest.fixture(scope="module")
def comparison(tmp_path_factory):
    agents = {"cgp": {}, "a2c": a2c, ODD_NAME: {"base": "random"}, "broken": lambda task: "<i>"}
    small = {"timesteps": 200, "seeds": 2, "episodes": 3, "curve_points": 2, "curve_episodes": 1}
    out = tmp_path_factory.mktemp("out")
    return compare("CartPole-v1", agents=agents, max_frames=40, out=out, n_workers=1, **small)


def rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_the_csv_has_a_row_for_each_run_and_no_formula(comparison):
    table = rows(comparison.out / "results.csv")
    assert [(row["agent"], row["status"], row["steps"]) for row in table[::2]] == [
        ("cgp", "done", "200"),
        ("a2c", "done", "200"),
        ("'" + ODD_NAME, "done", "0"),
        ("broken", "failed", ""),
    ]
    assert [float(row["score"]) for row in table[:2]] == comparison.scores("CartPole-v1", "cgp")
    assert len(list(comparison.out.glob("runs/CartPole-v1/*/result.json"))) == 6
    assert len({tuple(result.episode_seeds) for result in comparison.results}) == 1


def test_scores_of_a_misspelt_name_are_refused(comparison):
    assert comparison.scores("CartPole-v1", "broken") == []
    with pytest.raises(ValueError, match="Did you mean 'a2c'"):
        comparison.scores("CartPole-v1", "A2C")
    with pytest.raises(ValueError, match="Did you mean 'CartPole-v1'"):
        comparison.scores("CartPole-v0", "cgp")


def test_tensorboard_holds_the_same_curves_under_one_tag(comparison):
    points = rows(comparison.out / "curves.csv")
    for agent in ("cgp", "a2c"):
        events = EventAccumulator(str(comparison.out / "tensorboard/CartPole-v1" / f"{agent}_seed0")).Reload()
        listed = [float(row["score"]) for row in points if (row["agent"], row["seed"]) == (agent, "0")]
        logged = [(event.step, event.value) for event in events.Scalars("eval/mean_reward")]
        assert logged == list(zip((100, 200), listed, strict=True))


def test_the_page_stands_alone_and_keeps_names_as_text(comparison):
    page = (comparison.out / "report.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;$" in page
    assert "<b>$" not in page
    assert "<i>" not in page
    sources = re.findall(r'(?:src|href)="([^"]*)"', page)
    assert [source.split(",")[0] for source in sources] == ["data:image/svg+xml;base64"] * 3
    boxes = ElementTree.fromstring(base64.b64decode(sources[0].split(",")[1]))
    assert ODD_NAME in boxes.itertext()
    for words in ("too few runs (needs 3)", "too few runs for a test", "broken on CartPole-v1, seed 1"):
        assert words in page


def test_the_command_prints_a_table_and_fails_if_a_run_did(tmp_path):
    file = tmp_path / "experiment.toml"
    file.write_text("[agents.random]\n[agents.dqn]\npolicy_kwargs.layers = 2")
    flags = ["--timesteps", "50", "--seeds", "1", "--sticky", "0.5", "--workers", "1", "--out", str(tmp_path)]
    result = CliRunner().invoke(app, ["compare", str(file), "CartPole-v1", *flags])
    assert result.exit_code == 1
    done, failed = rows(tmp_path / "results.csv")
    assert re.search(rf"random +1 +{float(done['score']):.1f}", result.stdout)
    assert done["sticky"] == "0.5"
    assert "layers" in failed["error"]


def test_a_missing_extra_is_named_before_any_run(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "stable_baselines3", None)
    with pytest.raises(ImportError, match=r"stable_baselines3.*cgp_gym\[baselines\]"):
        compare("CartPole-v1", out=tmp_path)
    assert not list(tmp_path.iterdir())


def test_the_command_line_and_a_dry_run_load_no_heavy_library(tmp_path):
    code = (
        "import sys, cgp_gym.cli, cgp_gym.bench as bench;"
        "bench.compare('CartPole-v1', dry_run=True, verbose=0);"
        "print(*{'torch', 'pandas', 'ray', 'matplotlib'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True, cwd=tmp_path).split() == []


@pytest.mark.filterwarnings("ignore::cgp_gym.BudgetWarning")
def test_the_example_trains_both_agents_into_one_folder(tmp_path, monkeypatch, capsys):
    script = Path(__file__).parents[2] / "examples/side_by_side.py"
    monkeypatch.setattr(sys, "argv", [str(script), "256", str(tmp_path)])
    runpy.run_path(str(script))
    assert re.findall(r"(\w+): .* over 20 episodes, after 256 steps", capsys.readouterr().out) == [
        "CGP",
        "DQN",
    ]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["CGP_1", "DQN_1"]
