"""The scheduler, on real worker processes."""

import gc
import os
import signal
import subprocess
import sys
import threading
import traceback
from functools import partial
from pathlib import Path

import gymnasium as gym
import pytest

from cgp_gym import CGPAgent
from cgp_gym.envs import EnvSource
from cgp_gym.rollout.backends import make_evaluator
from cgp_gym.rollout.backlog import MAX_DEATHS, Backlog
from cgp_gym.rollout.failure import Failure
from cgp_gym.rollout.outcome import Outcome
from cgp_gym.rollout.processes import ProcessPool
from cgp_gym.rollout.scheduler import ParallelEvaluator
from cgp_gym.rollout.worker import Reply
from tests.rollout import games
from tests.rollout.games import Scripted, SensorError, eventually, is_running, noted, saved, seed_of

pytestmark = pytest.mark.filterwarnings("ignore::cgp_gym.BudgetWarning")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("notes")


@pytest.fixture(scope="module")
def shared_worker(folder):
    evaluator = ParallelEvaluator(partial(Scripted, folder), ProcessPool(1))
    yield evaluator
    evaluator.close()


@pytest.fixture
def worker(shared_worker):
    """With a single worker, whatever holds it up shows."""
    yield shared_worker
    shared_worker.abandon()


@pytest.fixture
def worker_id(worker, rules, trials):
    def ask():
        worker.submit(rules, trials(1), None)
        return int(worker.next_outcome(None).score)

    return ask


def test_the_queue_is_played_while_the_driver_is_away(worker, rules, trials, folder):
    worker.submit(rules, trials(seed_of(games.SLOW, 11), seed_of(games.SLOW, 12), 13), None)
    assert eventually(lambda: noted(folder, "began-13"))
    assert [worker.next_outcome(None).steps for _ in range(3)] == [11, 12, 13]


def test_an_error_waits_for_its_turn_and_keeps_its_type_and_traceback(worker, rules, trials, folder):
    seed = seed_of(games.RAISES, 5)
    worker.submit(rules, trials(7, seed, 8), 100)
    assert eventually(lambda: noted(folder, "began-8"))
    assert worker.next_outcome(100).steps == 7
    with pytest.raises(SensorError, match=r"^sensor left read -3$") as caught:
        worker.next_outcome(93)
    assert caught.value.sensor == "left"
    assert "".join(traceback.format_exception(caught.value)).count('raise SensorError("left", -3)') == 1
    assert len(noted(folder, f"began-{seed}")) == 1


def test_an_error_past_the_budget_is_never_raised(worker, rules, trials, folder):
    seed = seed_of(games.RAISES, 6)
    worker.submit(rules, trials(seed, 9), 100)
    assert eventually(lambda: noted(folder, "began-9"))
    outcome = worker.next_outcome(5)
    assert (outcome.steps, outcome.ending) == (5, "cut")


def test_an_episode_in_play_stops_at_what_is_left_of_the_budget(worker, rules, trials, folder):
    seed = seed_of(games.ENDLESS, 1)
    worker.submit(rules, trials(seed), 3_000)
    assert eventually(lambda: noted(folder, f"began-{seed}"))
    assert 20 < worker.next_outcome(20).steps < 3_000


@pytest.mark.parametrize(("behaviour", "survives"), [(games.ENDLESS, True), (games.STUCK, False)])
def test_abandoned_work_makes_way(worker, worker_id, rules, trials, folder, behaviour, survives):
    before, seed = worker_id(), seed_of(behaviour, 2)
    worker.submit(rules, trials(seed, 77), None)
    assert eventually(lambda: noted(folder, f"began-{seed}"))
    worker.abandon()
    worker.submit(rules, trials(4), None)
    assert worker.next_outcome(None).steps == 4
    assert (worker_id() == before) == survives


def test_a_worker_has_one_thread_for_mathematics_and_ignores_stop_signals(worker_id):
    pid = worker_id()
    assert b"OPENBLAS_NUM_THREADS=1" in Path(f"/proc/{pid}/environ").read_bytes().split(b"\0")
    os.kill(pid, signal.SIGINT)
    os.kill(pid, signal.SIGTERM)
    assert worker_id() == pid


def test_a_dead_worker_is_replaced_and_its_episodes_replayed(worker, rules, trials, folder):
    worker.submit(rules, trials(3, seed_of(games.CRASHES_ONCE, 4), 5), None)
    assert [worker.next_outcome(None).steps for _ in range(3)] == [3, 4, 5]
    assert len(noted(folder, "crashed")) == 1


def test_an_episode_that_always_kills_its_worker_is_an_error(worker, rules, trials, folder):
    seed = seed_of(games.CRASHES, 2)
    worker.submit(rules, trials(6, seed), None)
    assert worker.next_outcome(None).steps == 6
    with pytest.raises(
        RuntimeError, match=rf"died {MAX_DEATHS} times .* seed {2 * seed + 1} \(exit code 9\)"
    ):
        worker.next_outcome(None)


def test_collection_closes_the_environment_and_ends_the_worker(rules, trials, tmp_path):
    evaluator = ParallelEvaluator(partial(Scripted, tmp_path), ProcessPool(1))
    for _ in range(2):
        evaluator.submit(rules, trials(1), None)
        pid = int(evaluator.next_outcome(None).score)
        evaluator.abandon()
    del evaluator
    gc.collect()
    assert not is_running(pid)
    assert noted(tmp_path, "built") == noted(tmp_path, "closed") == [pid]


def test_an_environment_that_workers_cannot_build_raises_its_own_error():
    driver = os.getpid()

    def licensed_for_one_process():
        if os.getpid() != driver:
            raise PermissionError("no second licence")
        return gym.make("CartPole-v1")

    agent = CGPAgent(licensed_for_one_process, n_workers=2)
    with agent, pytest.raises(PermissionError, match="no second licence"):
        agent.learn(2_000)


def test_two_agents_live_side_by_side():
    expected = [saved(CGPAgent("CartPole-v1", seed=seed).learn(900).learn(900)) for seed in (0, 1)]
    with (
        CGPAgent("CartPole-v1", seed=0, n_workers=2) as first,
        CGPAgent("CartPole-v1", seed=1, n_workers=2) as second,
    ):
        first.learn(900)
        second.learn(900)
        first.learn(900).close()
        assert [saved(first), saved(second.learn(900))] == expected


@pytest.mark.parametrize(("seconds", "sizes"), [(1e-4, [4, 2, 1, 1]), (0.5, [1] * 8)])
def test_only_cheap_episodes_travel_together(trials, seconds, sizes):
    backlog = Backlog()
    backlog.add(b"", trials(*range(9)), None)
    backlog.finish(backlog.take(2), Reply([Outcome([0.0])], seconds))
    assert [len(jobs) for jobs in iter(lambda: backlog.take(2), [])] == sizes


def test_an_error_that_cannot_be_pickled_keeps_its_type():
    error = SensorError("left", -3)
    error.lock = threading.Lock()
    with pytest.raises(SensorError, match="sensor left read -3"):
        Failure.of(error).throw()


def test_minus_one_means_the_usable_cores(monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    assert not isinstance(make_evaluator(EnvSource("CartPole-v1"), "process", -1), ParallelEvaluator)


@pytest.mark.parametrize(
    "options",
    [{"n_workers": 0}, {"n_workers": -2}, {"n_workers": 1.5}, {"n_workers": True}, {"backend": "mpi"}],
)
def test_bad_values_are_refused(options):
    [(name, value)] = options.items()
    with pytest.raises(ValueError, match=f"{name} must .* got {value!r}"):
        CGPAgent("CartPole-v1", **options)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(ImportError, match=r"cgp_gym\[ray\]"):
        CGPAgent("CartPole-v1", backend="ray")


def test_one_worker_loads_neither_backend():
    code = "import sys, cgp_gym; cgp_gym.CGPAgent('CartPole-v1').learn(50)"
    code += "; print({'ray', 'loky'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"


@pytest.mark.parametrize("name", ["node.Node.start_api_server", "ray_constants.ENABLE_RAY_CLUSTER"])
def test_a_ray_that_cannot_be_kept_on_loopback_is_never_started(name, monkeypatch):
    ray = pytest.importorskip("ray")
    from cgp_gym.rollout.ray_cluster import Connection

    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    monkeypatch.setattr(ray, "is_initialized", lambda: False)
    monkeypatch.setattr(ray, "init", lambda *_, **__: pytest.fail("Ray was started without its guard"))
    monkeypatch.delattr(f"ray._private.{name}")
    with pytest.raises(RuntimeError, match=r"was not started.*RAY_ADDRESS"):
        Connection().join()
