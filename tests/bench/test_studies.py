import csv
from dataclasses import replace
from statistics import fmean

import numpy as np
import pytest
from typer.testing import CliRunner

from cgp_gym import CGPAgent, Noise, evaluate
from cgp_gym.bench import DeterminismDesign, SelectionDesign, run_study
from cgp_gym.bench.studies import selection
from cgp_gym.bench.studies.cofala import CLAIMS, TABLE_1
from cgp_gym.bench.studies.ranking import Sweeps, findings
from cgp_gym.bench.studies.verdicts import FAILED, HELD, NOT_RUN, OPEN, Scores, Verdict, judge, overall
from cgp_gym.cli import app
from cgp_gym.evaluation.auditing import Condition

CONDITIONS = DeterminismDesign(levels=[0.05]).conditions


def command(line):
    return CliRunner().invoke(app, ["study", *line.split()])


def rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_without_flags_a_study_is_the_whole_design(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert command("selection --dry-run").output == f"{SelectionDesign()}\n"
    assert command("determinism --dry-run").output == f"{DeterminismDesign()}\n"
    assert str(SelectionDesign()).startswith("120 runs")
    assert str(DeterminismDesign()).startswith("62 games, 124 runs")
    assert "30 runs" in command("selection --games ms_pacman,ALE/Boxing-v5 --runs 5 --dry-run").output
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("selection --games Boxin", "ALE/Boxing-v5"),
        ("selection --strategies turn", "Did you mean 'tourn'"),
        ("selection --runs 0", "runs must be"),
        ("determinism --games CartPole-v1", "on Atari"),
        ("determinism --learner dqn", "cgp, neat"),
        ("determinism --frames 3", "frames must be"),
    ],
)
def test_bad_flags_are_named(line, message):
    assert message in str(command(f"{line} --dry-run").exception)


def test_the_selection_study_reports_each_runs_own_scores(tmp_path):
    line = "selection --games Boxing --strategies reimpl,tourn --runs 1 --evaluations 16 --episodes 2"
    line += f" --max-frames 40 --workers 1 --out {tmp_path}"
    done = command(line)
    assert done.exit_code == 0, done.output
    agent = CGPAgent.load(tmp_path / "runs/ALE_Boxing-v5/tourn_seed0/agent.zip")
    assert (agent.num_evaluations, agent.program.kind) == (16, "wilson2018")
    assert agent.env_settings.noise == Noise(sticky=0.25)
    row = rows(tmp_path / "scores.csv")[1]
    assert row["champion_episodes"] == "1"
    assert float(row["evolution"]) == agent.fitness
    assert float(row["test"]) == evaluate(agent, agent.env_settings.make(), episodes=2).mean
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "49.0 ± 24.1" in page
    assert page.count(OPEN) == 4
    assert f"Of the paper&#39;s {len(CLAIMS)} claims, the games or strategies of 6 were not run" in page
    assert "standard deviations from the published" not in page
    design = SelectionDesign(
        games="Boxing", strategies="tourn", runs=1, evaluations=16, episodes=2, max_frames=40
    )
    [result] = run_study(design, out=tmp_path, verbose=0).results
    placed = selection.report(SelectionDesign(), [replace(result, returns=[22.0, 50.0])]).findings[-1]
    assert placed == "tourn on Boxing tests at 36.0, +2.0 standard deviations from the published 8.4 ± 13.8."
    assert "2 done, 2 to do" in command(f"{line} --runs 2 --dry-run").output


def test_the_determinism_study_sweeps_both_agents_and_resumes(tmp_path):
    design = DeterminismDesign(
        games="Pong", learner="neat", frames=400, levels=[0.05], episodes=1, max_frames=40
    )
    study = run_study(design, out=tmp_path, n_workers=1, verbose=0)
    assert not study.failures
    assert [(one.spec.agent, one.spec.env.noise, one.steps) for one in study.results] == [
        ("memorizing", Noise(sticky=0), 100),
        ("randomized", Noise(sticky=0, epsilon_greedy=0.005), 100),
    ]
    assert [row["condition"] for row in rows(tmp_path / "scores.csv")] == [c.name for c in CONDITIONS] * 2
    assert study.findings[0].startswith("No noise comes out best")
    assert "All scores were equal on Pong" in study.findings[1]
    assert (tmp_path / "report.html").read_text(encoding="utf-8").count("<img") == 4
    with pytest.raises(ValueError, match="episodes is 1 there and 2 here"):
        run_study(replace(design, episodes=2), out=tmp_path, dry_run=True, verbose=0)


def test_the_published_table_adds_up():
    for cell in TABLE_1.values():
        assert cell.evolution - cell.test == pytest.approx(cell.difference, abs=0.8)


@pytest.mark.parametrize(
    ("relation", "runs", "lead", "evaluations", "word"),
    [
        ("above", 5, 100, 1_000, HELD),
        ("above", 5, -100, 1_000, FAILED),
        ("above", 3, 100, 10_000, OPEN),
        ("above", 10, 0.5, 10_000, OPEN),
        ("significantly above", 10, 0.5, 10_000, FAILED),
        ("significantly above", 10, 0.5, 1_000, OPEN),
        ("no different", 10, 0.5, 10_000, HELD),
        ("no different", 9, 0.5, 10_000, OPEN),
        ("no different", 5, 100, 1_000, FAILED),
        ("above", 0, 0, 10_000, NOT_RUN),
    ],
)
def test_a_claim_is_judged_by_its_evidence(relation, runs, lead, evaluations, word):
    claim = CLAIMS[0]._replace(first=("tourn", "test"), relation=relation, second=("reimpl", "test"))
    cells = {
        (name, "Boxing"): [Scores(0, run + shift) for run in range(runs)]
        for name, shift in (("tourn", lead), ("reimpl", 0))
    }
    assert judge(claim, "Boxing", cells, SelectionDesign(evaluations=evaluations)).word == word


@pytest.mark.parametrize(
    ("words", "text"),
    [
        ([HELD, HELD], "held"),
        ([HELD, FAILED], "did not hold on B; held on A"),
        ([OPEN, HELD, NOT_RUN, HELD], "held on B, D; cannot be told at this size on A; not run on C"),
    ],
)
def test_a_verdict_is_given_only_for_the_games_that_earned_it(words, text):
    assert overall(dict(zip("ABCD", map(Verdict, words), strict=False))) == text


def test_the_best_noise_hurts_the_memorizer_and_spares_the_other():
    # No noise, NOOPs, ε-greedy, ε-repeat, sticky, random, frozen.
    game = np.array([[10, 0, 0, 2, 9, 0, 10], [6, 1, 3, 6, 6, 0, 0]])
    scores = np.array([game * scale - 7 for scale in (1, 2, 30, 400, 5, 6, 0)], float)
    sweeps = Sweeps(list("ABCDEFG"), CONDITIONS, scores)
    cost = sweeps.cost(Condition("epsilon_repeat", 0.05))
    assert fmean(cost[:, 0]) == pytest.approx(6 / 7 * 8 / game.std())
    assert not cost[:, 1].any()
    best, _, claim, flat = findings(sweeps)
    assert best.startswith("The best noise here is ε-repeat 0.05.")
    # Six games that all agree give p = 2 / 64, and six pairs of noises could have been picked.
    assert "over ε-greedy 0.05 is not significant (p = 0.19, corrected for the 6 pairs" in best
    assert "is significant" in findings(Sweeps(list("ABCDEFGHI"), CONDITIONS, scores[[0] * 9]))[0]
    assert "it leads ε-greedy" in claim
    assert "equal on G," in flat
    assert "cannot be tested" in findings(Sweeps(["A"], CONDITIONS, scores[:1]))[0]
