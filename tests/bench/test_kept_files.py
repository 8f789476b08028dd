"""No experiment replaces or deletes what a user or another run wrote."""

import csv
import shutil
from pathlib import Path

import pytest

from cgp_gym.bench import Comparison, SelectionDesign, compare, run_study
from cgp_gym.bench.agents.trivial import ConstantPolicy
from cgp_gym.bench.progress import add_line, read_progress, spent
from cgp_gym.bench.records import RunFolder

RELEASED = Path(__file__).parents[1] / "fixtures/results-0.1"
SMALL = {"timesteps": 30, "seeds": 1, "episodes": 2, "curve_points": 1, "n_workers": 1, "verbose": 0}
STUDY = {"games": "Pong", "strategies": "reimpl", "runs": 1, "evaluations": 2, "episodes": 1, "max_frames": 8}


def run(out, agents="random", **settings):
    return compare("CartPole-v1", agents=agents, out=out, **SMALL | settings)


def study(out, **changes):
    return run_study(
        SelectionDesign(**STUDY | {"program": "auto"} | changes), out=out, n_workers=1, verbose=0
    )


def contents(folder):
    return {path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def rows(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))


@pytest.mark.parametrize(
    ("start", "name"),
    [
        (run, "results.csv"),
        (run, "curves.csv"),
        (run, "report.html"),
        (run, "runs/CartPole-v1/random_seed0/agent.zip"),
        (study, "scores.csv"),
        (study, "report.html"),
    ],
)
def test_a_users_file_is_in_the_way_before_anything_runs(start, name, tmp_path):
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).write_text("my own")
    with pytest.raises(ValueError, match=r"Move (it|them), or choose another folder"):
        start(tmp_path)
    assert (tmp_path / name).read_text() == "my own"
    assert not list(tmp_path.rglob("result.json"))


def test_a_sheet_that_the_user_added_to_is_kept(tmp_path):
    run(tmp_path)
    run(tmp_path, seeds=2)
    assert not list(tmp_path.glob("*.old*"))
    edited = (tmp_path / "results.csv").read_bytes() + b"my,note\r\n"
    (tmp_path / "results.csv").write_bytes(edited)
    run(tmp_path)
    assert (tmp_path / "results.old1.csv").read_bytes() == edited


def test_a_narrower_call_keeps_the_wider_ones_rows(tmp_path):
    run(tmp_path, {"random": {}, "broken": lambda task: 1 / 0}, seeds=2)
    assert len(run(tmp_path).results) == 1
    run(tmp_path, "constant", timesteps=50)
    table = rows(tmp_path / "results.csv")
    assert sorted(row["agent"] for row in table) == ["broken", "broken", "constant", "random", "random"]
    assert {row["error"] for row in table} == {"", "ZeroDivisionError: division by zero"}
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert page.count("Budget 30 steps") == page.count("Budget 50 steps") == 1


def test_a_study_keeps_its_rows_and_shares_its_folder_with_nothing_else(tmp_path):
    study(tmp_path / "study")
    assert len(study(tmp_path / "study", games="Boxing").results) == 1
    assert [row["env"] for row in rows(tmp_path / "study/scores.csv")] == ["ALE/Boxing-v5", "ALE/Pong-v5"]
    with pytest.raises(ValueError, match="evaluations is 2 there and 3 here"):
        study(tmp_path / "study", games="Freeway", evaluations=3)
    with pytest.raises(ValueError, match="holds a selection study"):
        run(tmp_path / "study")
    with pytest.raises(ValueError, match="not written by a selection study"):
        study(shutil.copytree(RELEASED, tmp_path / "comparison"))


def test_a_failed_runs_files_and_logs_outlive_a_rerun(tmp_path):
    def failing(task):
        (task.folder / "checkpoint").write_text(f"after {task.timesteps}")
        task.logger.record("loss", task.timesteps)
        task.logger.dump(5)
        return ConstantPolicy(0) if task.timesteps < 30 else None

    assert run(tmp_path, {"mine": failing}).failures
    logs = contents(tmp_path / "tensorboard")
    assert run(tmp_path, {"mine": failing}).failures
    assert logs < contents(tmp_path / "tensorboard")
    before = contents(tmp_path / "runs") | contents(tmp_path / "tensorboard")
    assert run(tmp_path, {"mine": failing}, timesteps=3).results
    assert before == contents(tmp_path / "set_aside")


def test_a_folder_of_the_first_release_opens_resumes_and_reports(tmp_path):
    out = shutil.copytree(RELEASED, tmp_path / "out")
    old = Comparison.load(out)
    assert [one.score for one in old.results] == [float(row["score"]) for row in rows(out / "results.csv")]
    same = {"timesteps": 1500, "curve_points": 3, "curve_episodes": 1, "max_frames": 50}
    assert run(out, "cgp,ppo,random", **same).results == old.results
    with pytest.raises(ValueError, match=r"gamma is 0\.98 there and 0\.5 here"):
        run(out, {"ppo": {"gamma": 0.5}}, **same)
    begun = read_progress(RunFolder(out, Path("CartPole-v1/cgp_seed1")))
    resumed = run(out, "cgp", seeds=2, **same).results[1]
    assert (resumed.steps, resumed.curve[0]) == (1500, begun.curve[0])
    assert "cgp (version 0.1)" in (out / "report.html").read_text(encoding="utf-8")
    assert (RELEASED / "report.html").read_bytes() in contents(out)


def test_a_folder_of_the_second_release_is_kept_and_told_from_new_runs(tmp_path):
    out = shutil.copytree(RELEASED.with_name("results-0.2"), tmp_path / "out")
    [old] = Comparison.load(out).results
    results = run(out, "cgp", timesteps=10_000, episodes=20, seeds=2).results
    assert (len(results), results[0]) == (2, old)
    assert "cgp (version 0.2" in (out / "report.html").read_text(encoding="utf-8")


def test_progress_is_only_added_to_so_an_open_reader_is_no_obstacle(tmp_path):
    files = RunFolder(tmp_path, Path("run"))
    files.path.mkdir(parents=True)
    add_line(files, 10, 1.0, 1, score=5.0)
    with files.progress.open("rb") as reader:
        add_line(files, 20, 2.0, 2, score=6.0)
        assert reader.read().count(b"\n") == 2
    with files.progress.open("a") as killed:
        killed.write("\n[30, 3.")
    assert (spent(files, False), spent(files, True)) == (20, 2)
    add_line(files, 15, 4.0, 1)
    assert [point.score for point in read_progress(files).curve] == [5.0]
