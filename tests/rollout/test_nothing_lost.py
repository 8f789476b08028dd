"""Whole programs that are signalled or killed, and then resumed."""

import json
import os
import secrets
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import gymnasium as gym
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.backend.event_processing.event_file_loader import LegacyEventFileLoader

from cgp_gym import CGPAgent
from cgp_gym.training.interrupts import Interrupts
from tests.rollout.games import eventually, is_running, saved

pytestmark = pytest.mark.filterwarnings("ignore::cgp_gym.BudgetWarning")

ROOT = Path(__file__).parents[2]

# It has no `__main__` guard, and its wrapper exists nowhere else, as in a notebook.
SCRIPT = """
import os, sys, time
import gymnasium as gym
from cgp_gym import CGPAgent

class Own(gym.Wrapper):
    def step(self, action):
        if os.path.exists("pause"):
            open("paused", "w").close()
            time.sleep(0.2)
        return self.env.step(action)

def pause(*_):
    if agent.num_timesteps == 1_000:
        open("pause", "w").close()
    return True

agent = CGPAgent(Own(gym.make("CartPole-v1")), seed=0, n_workers=int(sys.argv[1]), backend=sys.argv[2])
agent.learn(8_000, callback=pause, checkpoint="agent.zip")
"""


def session_members(leader):
    members = []
    for entry in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if os.getsid(int(entry.name)) == leader and is_running(entry.name):
                members.append(int(entry.name))
    return members


@pytest.fixture(autouse=True)
def own_ray(monkeypatch):
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    monkeypatch.setenv("RAY_AUTH_TOKEN", secrets.token_hex(16))


@contextmanager
def in_mid_run(folder, n_workers, backend):
    (folder / "script.py").write_text(SCRIPT)
    with subprocess.Popen(
        [sys.executable, "script.py", str(n_workers), backend],
        cwd=folder,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # A shell starts background jobs with Ctrl-C ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            assert eventually(lambda: (folder / "paused").exists() or process.poll() is not None, 120)
            assert process.poll() is None, process.stderr.read()
            yield process
            assert eventually(lambda: not session_members(process.pid))
        finally:
            for pid in session_members(process.pid):
                with suppress(OSError):
                    os.kill(pid, signal.SIGKILL)


def check_resumes(folder):
    class Own(gym.Wrapper):
        pass

    agent = CGPAgent.load(folder / "agent.zip", Own(gym.make("CartPole-v1")))
    assert 1_000 <= agent.num_timesteps < 8_000
    assert saved(agent.learn()) == saved(CGPAgent(Own(gym.make("CartPole-v1")), seed=0).learn(8_000))


@pytest.mark.parametrize(
    ("number", "n_workers", "code", "tracebacks"),
    [(signal.SIGINT, 2, -signal.SIGINT, 1), (signal.SIGTERM, 2, 143, 0), (signal.SIGTERM, 1, 143, 0)],
)
def test_a_signal_to_the_whole_group_saves_and_stops(tmp_path, number, n_workers, code, tracebacks):
    with in_mid_run(tmp_path, n_workers, "process") as process:
        os.killpg(process.pid, number)
        errors = process.communicate(timeout=60)[1]
        assert (process.returncode, errors.count("Traceback")) == (code, tracebacks), errors
    check_resumes(tmp_path)


def test_no_worker_outlives_a_killed_parent(tmp_path):
    with in_mid_run(tmp_path, 2, "process") as process:
        assert len(session_members(process.pid)) >= 3
        process.kill()


def listening_addresses(pids):
    sockets = set()
    for pid in pids:
        for link in Path(f"/proc/{pid}/fd").glob("*"):
            with suppress(OSError):
                sockets.add(str(link.readlink()))
    tables = [path.read_text().splitlines()[1:] for path in Path("/proc/net").glob("tcp*")]
    rows = [line.split() for table in tables for line in table]
    return {row[1].partition(":")[0] for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in sockets}


def test_a_local_ray_cluster_stays_on_loopback_and_saves_on_sigterm(tmp_path):
    pytest.importorskip("ray")
    with in_mid_run(tmp_path, 1, "ray") as process:
        members = session_members(process.pid)
        commands = b"".join(Path(f"/proc/{pid}/cmdline").read_bytes() for pid in members if is_running(pid))
        assert b"raylet" in commands
        assert b"dashboard.py" not in commands
        addresses = listening_addresses(members)
        assert addresses
        # The kernel's spellings of 127.0.0.1, ::ffff:127.0.0.1 and ::1.
        assert addresses <= {"0100007F", "0" * 16 + "FFFF00000100007F", "0" * 24 + "01000000"}
        os.killpg(process.pid, signal.SIGTERM)
        process.communicate(timeout=60)
    check_resumes(tmp_path)


def test_a_signal_waits_while_the_run_changes():
    interrupts, reached = Interrupts(), []

    def change():
        with interrupts, interrupts.changing():
            signal.raise_signal(signal.SIGTERM)
            reached.append("the end")

    with pytest.raises(SystemExit):
        change()
    assert reached
    assert interrupts.intact


def test_kills_at_random_moments_lose_nothing(tmp_path):
    out = tmp_path / "faults.json"
    command = [sys.executable, ROOT / "benchmarks/faults.py", "--kills=4", "--quick", f"--out={out}"]
    subprocess.run(command, check=True)
    kills = json.loads(out.read_text())["kills"]
    assert [kill["same_result"] for kill in kills] == [True] * 4
    assert any(kill["during_save"] for kill in kills)


KILLED_AFTER_ITS_CHECKPOINT = """
import os, signal
from cgp_gym import CGPAgent

def save_then_die(*_):
    if agent.num_timesteps == 2_000:
        agent.save("agent.zip")
    if agent.num_timesteps == 6_000:
        agent.logger.flush()
        os.kill(os.getpid(), signal.SIGKILL)
    return True

agent = CGPAgent("CartPole-v1", seed=0, tensorboard_log=os.path.abspath("runs"))
agent.learn(8_000, callback=save_then_die)
"""


def curve(folder):
    points = EventAccumulator(str(folder)).Reload().Scalars("rollout/ep_rew_mean")
    return [(point.step, point.value) for point in points]


def test_tensorboard_curves_continue_without_a_fold(tmp_path):
    killed = subprocess.run([sys.executable, "-c", KILLED_AFTER_ITS_CHECKPOINT], cwd=tmp_path)
    assert killed.returncode == -signal.SIGKILL
    [events] = (tmp_path / "runs/CGP_1").iterdir()
    agent = CGPAgent.load(tmp_path / "agent.zip", "CartPole-v1")
    assert max(event.step for event in LegacyEventFileLoader(str(events)).Load()) > agent.num_timesteps
    # Event files are read in order of their names, which begin with the time in whole seconds.
    assert eventually(lambda: time.time() >= int(events.name.split(".")[3]) + 1)
    agent.learn()
    CGPAgent("CartPole-v1", seed=0, tensorboard_log=tmp_path / "whole").learn(8_000)
    assert curve(tmp_path / "runs/CGP_1") == curve(tmp_path / "whole/CGP_1")


def test_the_ray_example_resumes(tmp_path):
    pytest.importorskip("ray")
    path = tmp_path / "agent.zip"
    stopped = CGPAgent("ALE/Boxing-v5", seed=0).learn(300, callback=lambda *_: False, checkpoint=path)
    assert stopped.num_timesteps < 300
    subprocess.run([sys.executable, ROOT / "examples/resumable_ray.py", "999", path], check=True)
    assert path.read_bytes() == saved(stopped.learn())
