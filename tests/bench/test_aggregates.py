from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

from cgp_gym import CGPAgent, Noise
from cgp_gym.bench import Comparison, Experiment, RunFailure, compare
from cgp_gym.bench.agents.blind import nothing
from cgp_gym.bench.agents.trivial import ConstantPolicy
from cgp_gym.bench.aggregates import aggregate_of
from cgp_gym.bench.published import games_with, human_normalised, published_on
from cgp_gym.bench.statistics import mann_whitney
from cgp_gym.cli import app


def test_the_figures_are_rliables():
    levels = np.random.RandomState(1).lognormal(-1, 1, (1, 26))
    runs = np.round(levels + np.random.RandomState(2).normal(0, 0.3, (5, 26)), 3)
    found = aggregate_of({str(game): column.tolist() for game, column in enumerate(runs.T)})
    # From rliable 1.2.0: its three metrics, get_interval_estimates with 20,000 resamples, and its profile.
    assert [found.median, found.iqm, found.mean] == pytest.approx([0.3673, 0.4557272727, 0.563])
    theirs = [[0.2973, 0.4864], [0.3946, 0.5181], [0.5142, 0.6117]]
    assert np.allclose(list(found.intervals.values()), theirs, atol=0.004)
    assert found.profile([0, 0.25, 1]) == pytest.approx([0.8384615385, 0.6538461538, 0.2230769231])


def test_stalls_and_the_blind_control_are_counted_by_game():
    scores = {"A": [8.0, 8.0], "B": [0.3, 0.5], "C": [-0.2, -0.2], "D": [0.1, 0.1]}
    found = aggregate_of(scores, ["A", "C"], {"A": [0.0], "B": [0.38], "C": [0.0]})
    assert found.without_stalls["mean"] == pytest.approx((0 + 0.4 - 0.2 + 0.1) / 4)
    assert (found.above_blind, found.below_blind, found.intervals) == (1, 1, {})


@pytest.mark.parametrize(("name", "median"), [("SPR", 0.396), ("BBF", 0.917), ("IRIS", 0.289)])
def test_published_rows_give_their_papers_medians(name, median):
    [row] = [one for one in published_on(games_with("spr"), 400_000) if one.name == name]
    found = aggregate_of({game: [human_normalised(game, score)] for game, score in row.scores.items()})
    assert found.median == pytest.approx(median, abs=0.001)


@pytest.mark.parametrize(
    ("suite", "count", "steps", "cap"),
    [
        ("atari-100k", 26, 100_000, 18_000),
        ("atari-5", 5, 1_250_000, 108_000),
        ("atari-57", 57, 1_250_000, 108_000),
    ],
)
def test_a_suite_names_its_games_and_protocol(suite, count, steps, cap):
    experiment = Experiment.of({"envs": suite})
    assert (len(experiment.envs), experiment.timesteps, experiment.max_frames) == (count, steps, cap)
    assert experiment.noise == Noise(sticky=0.25)
    seeds = experiment.seed_list
    assert mann_whitney(seeds, [100 + seed for seed in seeds]).p < 0.05


def test_a_suite_can_be_cut_down_and_overridden(tmp_path):
    options = {"agents": "random", "seeds": 1, "dry_run": True, "verbose": 0, "out": tmp_path}
    runs = compare("control", games="Pendulum-v1,CartPole", **options).runs
    assert [(run.env_id, run.timesteps) for run in runs] == [
        ("Pendulum-v1", 200_000),
        ("CartPole-v1", 10_000),
    ]
    assert compare("control", games="CartPole", timesteps=7, **options).runs[0].timesteps == 7
    with pytest.raises(ValueError, match="Did you mean 'Pong'"):
        compare("atari-100k", games="pong", **options)
    with pytest.raises(ValueError, match="runs by itself"):
        compare(["atari-5", "ALE/Pong-v5"], **options)


def test_a_suite_reports_aggregates_stalls_and_published_rows(tmp_path):
    agents = {"idle": lambda task: ConstantPolicy(0), "blind": {}}
    small = {"timesteps": 150, "max_frames": 200, "episodes": 1, "seeds": 1, "n_workers": 1, "verbose": 0}
    comparison = compare("atari-100k", games="Breakout,Pong", agents=agents, out=tmp_path, **small)
    idle = comparison.aggregate()["idle"]
    assert idle.scores["Breakout"] == [pytest.approx(-1.7 / 28.8)]
    assert "Breakout" in idle.stalled
    assert list(comparison.aggregate("Pong")["idle"].scores) == ["Pong"]
    assert comparison.results[0].versions["emulator"].startswith("unmodified wheel")
    blind = CGPAgent.load(tmp_path / "runs/ALE_Pong-v5/blind_seed0/agent.zip", features=nothing)
    screens = np.random.default_rng(0).integers(256, size=(8, 210, 160, 3), dtype=np.uint8)
    assert len(set(blind.predict(screens, None)[0].tolist())) == 1
    printed = " ".join(CliRunner().invoke(app, ["compare", str(tmp_path)]).output.split())
    for words in ("idle is above blind by 0.05 on 0 of 2", "idle stalls to the cap on Breakout", "SPR*"):
        assert words in printed
        assert words in (tmp_path / "report.html").read_text(encoding="utf-8")
    first, *rest = comparison.results
    mixed = Comparison.of(tmp_path, [replace(first, spec=replace(first.spec, timesteps=9)), *rest])
    with pytest.raises(ValueError, match="differ in budget"):
        mixed.aggregate()
    with pytest.raises(ValueError, match="failed, and leaving a run out"):
        Comparison.of(tmp_path, [RunFailure(first.spec, "no luck"), *rest]).aggregate()
