import io
import json
import shutil
import signal
import subprocess
import sys
import time
import warnings
from pathlib import Path

import gymnasium as gym
import pytest
from filelock import FileLock

from cgp_gym import CGPAgent, Noise, ScalarProgram, __version__, audit, evaluate, make_env
from cgp_gym.cli import main

CHAMPION = Path(__file__).parents[1] / "examples/champions/cartpole.zip"


@pytest.fixture
def command(monkeypatch, capsys, tmp_path):
    """Runs a command line in this process. Gives its output, or its error message."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("warnings.formatwarning", warnings.formatwarning)

    def run(line):
        monkeypatch.setattr(sys, "argv", ["cgp-gym", *line.split()])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code or capsys.readouterr().out

    return run


def test_train_then_evaluate_gives_what_python_gives(command):
    line = "train ALE/Boxing-v5 --strategy tourn --program wilson2018 --evaluations 20 --out run"
    output = command(f"{line} --max-frames 200 --noop-max 5 --test-episodes 2")
    agent = CGPAgent.load("run/agent.zip")
    assert agent.explain() in output
    assert agent.num_evaluations == 20
    assert agent.env_settings.noise == Noise(sticky=0.25, noop_max=5)

    result = json.loads(command("evaluate run/agent.zip --episodes 3 --seed 4 --json"))
    assert result["returns"] == evaluate(agent, agent.env_settings.make(), episodes=3, seed=4).returns
    assert "sticky=0.0, noop_max=5" in command("evaluate run/agent.zip --episodes 1 --sticky 0")


@pytest.mark.parametrize(
    "change",
    [
        "--timesteps 999",
        "--seed 2",
        "--strategy tourn",
        "--sticky 0.1",
        "--max-frames 50",
        "--start-from run/agent",
    ],
)
def test_other_settings_never_overwrite_a_run(command, tmp_path, change):
    line = "train CartPole-v1 --timesteps 500 --seed 1 --out run --test-episodes 0"
    command(line)
    before = (tmp_path / "run/agent.zip").read_bytes()
    assert "different settings" in command(f"{line} {change}")
    assert "500 steps" in command(line)
    assert (tmp_path / "run/agent.zip").read_bytes() == before


@pytest.mark.parametrize("name", ["format2-vector-finished", "format1-vector-racing"])
def test_a_run_folder_of_the_first_release_goes_on(command, tmp_path, name):
    old = CGPAgent.load(fixture := Path(__file__).parent / f"fixtures/{name}.zip")
    (tmp_path / "run").mkdir()
    (tmp_path / "run/agent.zip").write_bytes(fixture.read_bytes())
    line = f"train {old.env_settings.id} --timesteps {old.budget.total} --out run --test-episodes 0"
    noise = (
        f"--{name.replace('_', '-')} {value}" for name, value in vars(old.env_settings.noise).items() if value
    )
    assert f"{old.budget.total:,} steps" in command(" ".join([line, *noise]))


def test_a_printed_program_finds_its_own_agent_or_is_refused(command, tmp_path, monkeypatch):
    for folder, steps in (("a", 30), ("b", 20)):
        CGPAgent.from_text("action_1 = obs_2 + obs_3", make_env("CartPole-v1", max_frames=steps)).save(
            tmp_path / folder / "agent.zip"
        )
    monkeypatch.chdir(tmp_path / "a")
    (tmp_path / "rule.txt").write_text(command("explain agent.zip"))
    monkeypatch.chdir(tmp_path / "b")
    assert "mean 30.0" in command("evaluate ../rule.txt --episodes 2")
    (tmp_path / "a/agent.zip").unlink()
    assert "not there" in command("train CartPole-v1 --timesteps 100 --out run --start-from ../rule.txt")


def test_two_commands_cannot_share_a_folder(command, tmp_path):
    (tmp_path / "run").mkdir()
    with FileLock(tmp_path / "run/.lock"):
        assert "Another process" in command("train CartPole-v1 --timesteps 50 --out run")


def test_the_same_command_resumes_after_sigterm(command, tmp_path):
    line = "train CartPole-v1 --timesteps 150000 --out run --test-episodes 0"
    with subprocess.Popen(
        [sys.executable, "-m", "cgp_gym.cli", *line.split()], stderr=subprocess.PIPE
    ) as process:
        while not (tmp_path / "run/agent.zip").exists() and process.poll() is None:
            time.sleep(0.02)
        time.sleep(0.3)
        process.send_signal(signal.SIGTERM)
        assert b"again to resume" in process.communicate()[1]
    assert process.returncode == 143
    stopped = CGPAgent.load("run/agent.zip")
    assert stopped.num_timesteps < 150_000

    command(line)
    finished, whole = (
        CGPAgent.load("run/agent.zip"),
        CGPAgent("CartPole-v1", seed=stopped.seed).learn(150_000),
    )
    assert (finished.explain(), finished.num_evaluations) == (whole.explain(), whole.num_evaluations)
    assert [path.name for path in tmp_path.glob("run/CGP_*")] == ["CGP_1"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train ALE/Boxin-v5 --timesteps 5 --out run", "ALE/Boxing-v5"),
        ("train CartPole-v1 --out run", "needs a budget"),
        ("train CartPole-v1 --timesteps 5 --sticky 25 --out run", "from 0 to 1"),
        ("evaluate missing.zip", "no saved agent"),
    ],
)
def test_mistakes_get_one_line_and_leave_nothing(command, tmp_path, line, message):
    error = command(line)
    assert message in error
    assert "\n" not in error
    assert not list(tmp_path.iterdir())


def test_a_file_is_not_taken_for_the_folder(command, tmp_path):
    (tmp_path / "agent.zip").touch()
    assert "Name the run's folder" in command("train CartPole-v1 --timesteps 5 --out agent.zip")


def test_a_package_that_gymnasium_misses_gets_one_line(command, monkeypatch):
    def make():
        raise gym.error.DependencyNotInstalled("Box2D is not installed")

    monkeypatch.setitem(gym.registry, "Lander-v0", gym.envs.registration.EnvSpec("Lander-v0", make))
    assert command("train Lander-v0 --timesteps 5 --out run") == "Error: Box2D is not installed"


@pytest.fixture
def saved(tmp_path):
    """An agent under three names, another run's agent, and a script. Gives a reader of every file."""
    shutil.copy(CHAMPION, tmp_path / "agent.zip")
    (tmp_path / "link.gif").symlink_to("agent.zip")
    (tmp_path / "twin.zip").hardlink_to(tmp_path / "agent.zip")
    shutil.copy(CHAMPION.with_name("boxing.zip"), tmp_path / "other.zip")
    (tmp_path / "other.svg").symlink_to("other.zip")
    (tmp_path / "train.py").write_text("import cgp_gym")
    (tmp_path / "paper.pdf").write_text("%PDF-1.7")
    return lambda: {path.name: path.read_bytes() for path in tmp_path.iterdir()}


PRUNE = "--prune --episodes 2 --max-steps 4000"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("explain agent --python agent.zip", "this command reads"),
        ("explain agent.zip --python other.zip", "a saved agent"),
        ("explain agent.zip --python train.py", "not an exported program"),
        ("explain agent.zip --graph paper.pdf", "not made by this command"),
        ("explain agent.zip --front paper.pdf", "not made by this command"),
        ("look CartPole-v1 --out paper.pdf", "not made by this command"),
        ("play agent --video paper.pdf", "not made by this command"),
        ("explain agent.zip --graph other.svg", "a saved agent"),
        ("explain agent.zip --graph a.dot --python sub/../a.dot", "its own file"),
        (f"explain agent.zip {PRUNE} --save agent", "this command reads"),
        (f"explain agent {PRUNE} --save twin.zip", "this command reads"),
        (f"explain agent.zip {PRUNE} --save other", "holds something else"),
        (f"explain agent.zip {PRUNE} --save new --python new.zip", "its own file"),
        ("play agent --video link.gif", "this command reads"),
        ("evaluate agent --audit --episodes 1 --out agent.zip", "not an audit"),
        ("evaluate agent --audit --episodes 1 --out train.py", "not an audit"),
    ],
)
def test_no_command_replaces_its_input_or_other_work(command, saved, line, message):
    before = saved()
    assert message in command(line)
    assert saved() == before


def test_a_command_can_write_its_own_outputs_again(command, saved):
    line = f"explain agent {PRUNE} --save small --python policy.py --graph graph.dot"
    first = command(line), saved()
    assert {"small.zip", "policy.py", "graph.dot"} <= set(first[1])
    assert (command(line), saved()) == first


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_no_output_needs_utf8(command, saved, encoding, monkeypatch):
    def output_of(write):
        with monkeypatch.context() as patch:
            patch.setattr(sys, "stdout", io.TextIOWrapper(output := io.BytesIO(), encoding))
            write()
            sys.stdout.flush()
            return output.getvalue().decode(encoding)

    agent, env = CGPAgent.load("agent.zip"), make_env("CartPole-v1", max_frames=20)
    assert "over 2 episodes" in output_of(lambda: print(evaluate(agent, env, episodes=2)))
    assert "| epsilon-greedy 0.1 " in output_of(lambda: print(audit(agent, env, episodes=2, levels=[0.1])))
    line = "train CartPole-v1 --timesteps 200 --test-episodes 2 --out 角"
    assert r"Saved \u89d2/agent.zip" in output_of(lambda: command(line))


def test_the_version(command):
    assert command("--version") == f"cgp-gym {__version__}\n"


def test_a_printed_program_can_be_edited_scored_played_and_trained(command, tmp_path):
    program = ScalarProgram(input_names=["position", "speed", "angle", "spin"])
    agent = CGPAgent.from_text(
        "action_1 = angle + 0.5 * spin", make_env("CartPole-v1", max_frames=90), program=program
    )
    agent.learn(700).rewritten("action_1 = angle - 0.5 * spin").save("named")
    (tmp_path / "mine.txt").write_text(
        command("explain named").replace("- 0.5", "+ 0.5"), "utf-8-sig", newline="\r\n"
    )
    assert json.loads(command("evaluate mine.txt --episodes 2 --json"))["returns"] == [90, 90]
    assert "Score 500 " in command("play mine.txt --env CartPole-v1")
    line = "train CartPole-v1 --start-from mine.txt --timesteps 600 --out run --test-episodes 1"
    for output in (command(line), command(line)):
        assert "it cost 1,300 steps" in output
        assert "mean 500" in output


def test_a_typed_program_needs_its_environment_and_is_told_its_mistakes(command, tmp_path):
    (tmp_path / "mine.txt").write_text("action_1 = obs_2 + 0.5 * obs_3")
    assert "Add --env" in command("evaluate mine.txt")
    assert "mean 500" in command("evaluate mine.txt --env CartPole-v1 --episodes 1")
    assert "mine.txt: Line 1" in command("train MountainCar-v0 --start-from mine.txt --timesteps 9 --out run")
    (tmp_path / "mine.txt").write_text("action_1 = obs_2", "utf-16")
    assert "Save it as UTF-8" in command("play mine.txt --env CartPole-v1")


def test_explain_plots_the_front(command):
    assert "is a .png, .svg or .pdf" in command(f"explain {CHAMPION} --front front.txt")
    assert "node(s) scores 500.0" in command(f"explain {CHAMPION} --front front.png --episodes 1")
    assert Path("front.png").read_bytes().startswith(b"\x89PNG")
