import math
import warnings

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.wrappers import TransformReward

from cgp_gym import (
    BudgetWarning,
    CGPAgent,
    MixedProgram,
    Noise,
    Racing,
    ScalarProgram,
    Tournament,
    evaluate,
    make_env,
)
from tests.agent.tasks import Ledger, signed_cue

STRATEGIES = ["racing", "reimpl", "reeval", "tourn"]


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("budget", [1, 7, 1_234])
def test_a_step_budget_is_spent_exactly_and_leaves_a_program(strategy, budget):
    env = Ledger(gym.make("CartPole-v1"))
    agent = CGPAgent(env, strategy=strategy, seed=0).learn(budget)
    assert env.steps == agent.num_timesteps == budget
    assert len(env.seeds) == agent.num_evaluations
    assert agent.predict(np.zeros(4))[0] in env.action_space


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("budget", [1, 4, 47])
def test_an_evaluation_budget_counts_every_episode(strategy, budget):
    env = Ledger(gym.make("CartPole-v1"))
    agent = CGPAgent(env, strategy=strategy, seed=0).learn(total_evaluations=budget)
    assert len(env.seeds) == agent.num_evaluations == budget
    assert env.steps == agent.num_timesteps


@pytest.mark.parametrize("program", ["auto", "wilson2018"])
@pytest.mark.parametrize("strategy", ["racing", "tourn"])
def test_every_emulator_frame_is_counted(program, strategy):
    env = make_env("ALE/Pong-v5", max_frames=200)
    frames = []

    class Frames(gym.Wrapper):
        def step(self, action):
            before = self.unwrapped.ale.getEpisodeFrameNumber()
            result = self.env.step(action)
            frames.append(self.unwrapped.ale.getEpisodeFrameNumber() - before)
            return result

    CGPAgent(Frames(env), program=program, strategy=strategy, seed=0).learn(900)
    assert sum(frames) == 4 * 900


def test_learning_never_plays_a_seed_that_evaluate_can():
    env = Ledger(gym.make("CartPole-v1"))
    agent = CGPAgent(env, seed=0).learn(3_000)
    training, env.seeds = env.seeds, []
    for seed in range(3):
        evaluate(agent, env, episodes=5, seed=seed)
    assert {seed % 2 for seed in training} == {1}
    assert {seed % 2 for seed in env.seeds} == {0}
    assert len(set(env.seeds)) == 15


def test_cartpole_is_solved_in_ten_thousand_steps():
    agents = [CGPAgent(gym.make("CartPole-v1"), seed=seed).learn(10_000) for seed in range(20, 27)]
    assert np.median([evaluate(agent, "CartPole-v1", episodes=5).mean for agent in agents]) >= 475
    assert max(agent.active_nodes for agent in agents) <= 20


def test_a_second_call_builds_on_the_first_and_counts_as_sb3_does():
    agent = CGPAgent(signed_cue(), seed=0).learn(4_000)
    assert agent.fitness == 20
    assert agent.learn(50, reset_num_timesteps=False).num_timesteps == 4_050
    assert agent.learn(50).num_timesteps == 50
    assert evaluate(agent, signed_cue(), episodes=3).mean == 20


def test_scores_from_another_environment_are_forgotten():
    agent = CGPAgent("CartPole-v1", seed=0).learn(10_000)
    assert agent.fitness > 100
    agent.set_env(make_env("CartPole-v1", max_frames=30))
    assert agent.learn(600).fitness <= 30


def test_a_run_cannot_be_finished_under_other_noise():
    agent = CGPAgent("CartPole-v1", seed=0).learn(2_000, callback=lambda *_: False)
    agent.set_env(make_env("CartPole-v1", noise=Noise(epsilon_greedy=0.5)))
    with pytest.raises(ValueError, match="cannot be finished"):
        agent.learn()


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_a_search_can_start_from_a_saved_program(strategy, tmp_path):
    teacher = CGPAgent(signed_cue(), seed=0).learn(4_000)
    teacher.save(tmp_path / "teacher")
    pupil = CGPAgent(signed_cue(), strategy=strategy, seed=1, start_from=tmp_path / "teacher")
    assert pupil.explain() == teacher.explain()
    assert math.isnan(pupil.fitness)
    assert pupil.learn(400).fitness == 20
    assert (pupil.num_timesteps, pupil.learn(100).lifetime_timesteps) == (400, 4_500)


def test_a_small_budget_is_pointed_out_once():
    agent = CGPAgent(gym.make("ALE/Boxing-v5"), seed=0)
    with pytest.warns(BudgetWarning, match=r"about [\d,]+ timesteps"):
        agent.learn(300)
    with warnings.catch_warnings():
        warnings.simplefilter("error", BudgetWarning)
        agent.learn(300)
        CGPAgent("CartPole-v1", seed=0).learn(10_000)


@pytest.mark.parametrize("budget", [{"total_timesteps": 500}, {"total_evaluations": 2}])
def test_an_endless_episode_cannot_hang_learning(budget):
    agent = CGPAgent(signed_cue(length=-1), strategy="reimpl", seed=0)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        agent.learn(**budget)
    assert agent.num_timesteps <= 28_000
    assert any("TimeLimit" in str(w.message) for w in caught) == ("total_evaluations" in budget)


def test_a_game_that_waits_for_a_button_is_cut():
    endings = []
    # Without FIRE the ball is never served.
    program = ScalarProgram(functions=["constant"])
    agent = CGPAgent(make_env("ALE/Breakout-v5"), strategy="reimpl", program=program, seed=0)
    agent.learn(
        total_evaluations=5, callback=lambda local, _: endings.append(local["infos"][0].get("ending"))
    )
    assert "stalled" in endings


def test_the_progress_bar_shows_the_budget_and_time(capsys):
    CGPAgent("CartPole-v1", seed=0).learn(777, progress_bar=True)
    assert "777/777 steps 0:00:" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: CGPAgent("CartPole-v1").learn(), "needs a budget"),
        (lambda: CGPAgent("CartPole-v1").learn(-5), "total_timesteps must be .* -5"),
        (lambda: CGPAgent("CartPole-v1").learn(total_evaluations=0), "total_evaluations must be"),
        (lambda: CGPAgent("CartPole-v1").learn(5, total_evaluations=5), "one budget"),
        (lambda: CGPAgent("CartPole-v1").learn(5, callback="x"), "callback must be"),
        (lambda: CGPAgent("CartPole-v1").predict(np.zeros(4)), "Call learn first"),
        (lambda: CGPAgent("CartPol-v1"), "CartPole-v1"),
        (lambda: CGPAgent("CartPole-v1", strategy="tournament"), "'tourn'"),
        (lambda: CGPAgent("CartPole-v1", program="wilson"), "wilson2018"),
        (lambda: CGPAgent("CartPole-v1", program="wilson2018"), "RGB"),
        (lambda: CGPAgent("CartPole-v1", seed=-1), "seed must be"),
        (lambda: CGPAgent("CartPole-v1", program=ScalarProgram(input_names=["x"])), "4 numbers"),
        (lambda: CGPAgent("CartPole-v1", program=ScalarProgram(actions="joystick")), "joystick"),
        (lambda: CGPAgent(signed_cue(action_space=spaces.Text(3))), "action space .* not supported"),
        (lambda: CGPAgent(type(signed_cue())(spaces.Text(3), None)), "observation space .* not supported"),
        (lambda: CGPAgent(TransformReward(signed_cue(), lambda r: math.nan)).learn(500), "reward of NaN"),
        (lambda: ScalarProgram(functions=["ad"]), "add"),
        (lambda: MixedProgram(node_mutation=1.5), "from 0 to 1"),
        (lambda: Tournament(offspring=2, elites=1, size=4), "size must be"),
        (lambda: Racing(crossover=-1), "crossover must be"),
    ],
)
def test_bad_input_is_named(attempt, message):
    with pytest.raises(ValueError, match=message):
        attempt()
