"""One seed gives one saved file, however the episodes were played."""

from functools import cache
from itertools import count, product

import gymnasium as gym
import pytest

from cgp_gym import CGPAgent
from cgp_gym.envs import EnvSource
from cgp_gym.rollout.backends import make_evaluator
from tests.rollout.games import eventually, loaded, saved, short_boxing, short_cartpole

pytestmark = pytest.mark.filterwarnings("ignore::cgp_gym.BudgetWarning")

STEPS = {short_boxing: 405, short_cartpole: 1_501}
CASES = list(product(["racing", "reimpl", "reeval", "tourn"], ["steps", "evaluations"]))
each_game = pytest.mark.parametrize("game", STEPS)


@cache
def env_of(game):
    return game()


def learned(game, strategy, unit, seed=3, **options):
    budget = {"total_timesteps": STEPS[game]} if unit == "steps" else {"total_evaluations": 34}
    return CGPAgent(env_of(game), strategy=strategy, seed=seed).learn(**budget, **options)


@cache
def alone(game, strategy, unit):
    return saved(learned(game, strategy, unit))


def check_every_case(game, backend, monkeypatch):
    expected = {case: alone(game, *case) for case in CASES}
    assert len(set(expected.values())) == len(CASES)
    # The same workers serve all cases, which also shows that no run leaks into the next.
    evaluator = make_evaluator(EnvSource(game), backend, 2)
    monkeypatch.setattr("cgp_gym.agent.make_evaluator", lambda *_: evaluator)
    try:
        assert eventually(lambda: len(evaluator._dispatcher.ready) == 2)
        assert [case for case in CASES if saved(learned(game, *case)) != expected[case]] == []
    finally:
        evaluator.close()


@each_game
def test_two_workers(game, monkeypatch, capfd):
    check_every_case(game, "process", monkeypatch)
    assert "leaked" not in capfd.readouterr().err


def test_workers_follow_a_change_between_calls():
    def two_stages(n_workers):
        env = short_cartpole()
        with CGPAgent(env, seed=0, n_workers=n_workers).learn(2_000) as agent:
            env.unwrapped.force_mag *= -1
            return saved(agent.learn(2_000))

    assert two_stages(2) == two_stages(1)


def test_a_new_copy_leaves_what_the_users_environment_holds(tmp_path):
    class Tidy(gym.Wrapper):
        def close(self):
            (tmp_path / "closed").touch()

    with CGPAgent(Tidy(short_cartpole()), seed=0, n_workers=2).learn(500) as agent:
        agent.get_env().envs[0].unwrapped.force_mag = 5
        agent.learn(500)
        assert not list(tmp_path.iterdir())


@each_game
@pytest.mark.parametrize(("strategy", "unit"), CASES)
def test_stopped_loaded_and_finished(game, strategy, unit):
    steps = count()
    stopped = learned(game, strategy, unit, callback=lambda *_: next(steps) < 250)
    assert stopped.budget.left > 0
    assert saved(loaded(saved(stopped), env_of(game)).learn()) == alone(game, strategy, unit)


@each_game
def test_ray(game, cluster, monkeypatch):
    check_every_case(game, "ray", monkeypatch)


def test_ray_loses_a_node_in_mid_run(cluster):
    """It comes last, since the cluster is one node short afterwards."""
    import ray

    steps, options = count(), {"strategy": "racing", "seed": 3}
    expected = saved(CGPAgent(short_cartpole, **options).learn(6_000))

    def lose_a_node(*_):
        if next(steps) == 1_000:
            assert eventually(lambda: len(agent._evaluator._dispatcher.ready) == 2)
            cluster.remove_node(next(iter(cluster.worker_nodes)), allow_graceful=False)
        return True

    # The user's own connection, which the agent must leave open.
    ray.init()
    try:
        # One worker more than the cluster has CPUs.
        with CGPAgent(short_cartpole, n_workers=3, backend="ray", **options) as agent:
            assert saved(agent.learn(6_000, callback=lose_a_node)) == expected
        assert not cluster.worker_nodes
        assert ray.is_initialized()

        holder = ray.util.placement_group([{"CPU": 1}])
        assert holder.wait(60)
        assert eventually(lambda: "CPU" not in ray.available_resources())
        with CGPAgent(short_cartpole, n_workers=-1, backend="ray", **options) as without_a_free_cpu:
            assert saved(without_a_free_cpu.learn(6_000)) == expected
    finally:
        ray.shutdown()
