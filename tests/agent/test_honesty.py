"""Ways in which a fitness could flatter, or a run be lost."""

import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.wrappers import TransformReward

from cgp_gym import CGPAgent, Evaluation, Racing, ScalarProgram, evaluate
from cgp_gym.perception.numbers import fit_numbers
from tests.agent.tasks import Catch, signed_cue


class LatePenalty(gym.Env):
    """Seven first actions end the game at -1. The eighth waits 1,500 steps and then loses 100."""

    observation_space, action_space = spaces.Box(-1, 1, (1,)), spaces.Discrete(8)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = 0
        return self.np_random.uniform(-1, 1, 1).astype(np.float32), {}

    def step(self, action):
        self.steps += 1
        reward = -1 if self.steps == 1 and action != 7 else -100 * (self.steps == 1_500)
        return np.zeros(1, np.float32), reward, reward < 0, False, {}


def pure_noise():
    env = signed_cue(length=1)
    return TransformReward(env, lambda _: env.np_random.normal())


def test_a_stall_does_not_hide_a_late_penalty():
    agent = CGPAgent(LatePenalty(), seed=0).learn(30_000)
    assert agent.fitness == evaluate(agent, LatePenalty(), episodes=3).mean == -1


def test_a_short_run_on_pure_noise_is_not_flattered():
    fitnesses = [CGPAgent(pure_noise(), seed=seed).learn(total_evaluations=80).fitness for seed in range(20)]
    assert abs(np.mean(fitnesses)) < 0.3


def test_a_call_that_ranks_nothing_changes_nothing():
    for seed in range(4):
        agent = CGPAgent("CartPole-v1", seed=seed).learn(4_000)
        before = agent.explain(), agent.fitness
        assert (agent.learn(1).explain(), agent.fitness) == before


@pytest.mark.parametrize("strategy", ["racing", "reimpl"])
def test_scores_do_not_outlive_a_wrapper_of_the_same_name(strategy):
    agent = CGPAgent(TransformReward(signed_cue(), lambda r: 100 * r), strategy=strategy, seed=0).learn(1_000)
    agent.set_env(TransformReward(signed_cue(), lambda r: r))
    assert agent.learn(500).fitness <= 20


@pytest.mark.parametrize("in_place", [False, True])
def test_scores_do_not_outlive_a_changed_attribute(in_place):
    env = gym.make("CartPole-v1")
    agent = CGPAgent(env, seed=0).learn(10_000)
    assert agent.fitness > 100
    changed = env if in_place else gym.make("CartPole-v1")
    changed.unwrapped.force_mag = 0
    agent.set_env(changed)
    assert agent.learn(1_000).fitness < 100


@pytest.mark.parametrize("kind", [np.float32, lambda reward: np.array([reward])])
def test_equal_episodes_are_never_dropped_whatever_the_rewards_type(kind):
    endings = set()
    agent = CGPAgent(TransformReward(signed_cue(length=100), lambda _: kind(-0.1)), seed=0)
    agent.learn(5_000, lambda local, _: endings.add(local["infos"][0].get("ending")))
    assert endings == {None, "finished"}


def test_a_number_that_stood_still_keeps_a_sane_scale():
    assert fit_numbers((), ["goal"], np.full((200, 1), 0.7123)).scale[0] == 1


def test_a_tiny_first_call_does_not_leave_a_long_run_blind():
    agent = CGPAgent(Catch(), seed=0).learn(5).learn(10_000)
    assert evaluate(agent, Catch(), episodes=5).mean >= 28


def test_features_are_matched_by_name(tmp_path):
    program = ScalarProgram(features=lambda o: {"noise": o[0], "side": o[1]})
    CGPAgent(signed_cue(), program=program, seed=0).learn(3_000).save(tmp_path / "agent")
    turned = CGPAgent.load(tmp_path / "agent", features=lambda o: {"side": o[1], "noise": o[0]})
    assert evaluate(turned, signed_cue(), episodes=3).mean == 20
    with pytest.raises(ValueError, match="keys"):
        evaluate(CGPAgent.load(tmp_path / "agent", features=lambda o: {"a": 0, "b": 0}), signed_cue())


def test_settings_that_would_be_ignored_are_refused(cartpole):
    with pytest.raises(ValueError, match="another actions"):
        CGPAgent("CartPole-v1", program=ScalarProgram(actions="argmax"), start_from=cartpole)
    with pytest.raises(ValueError, match="True or False"):
        Racing(pair=None)


def test_a_script_started_again_keeps_the_old_checkpoint(tmp_path):
    path = tmp_path / "agent.zip"
    CGPAgent("CartPole-v1", seed=0).learn(300, checkpoint=path).learn(200, checkpoint=path)
    old = path.read_bytes()
    with pytest.warns(UserWarning, match="earlier run"):
        CGPAgent("CartPole-v1", seed=0).learn(100, checkpoint=path)
    assert {file.name for file in tmp_path.iterdir()} == {"agent.zip", "agent.old1.zip"}
    assert (tmp_path / "agent.old1.zip").read_bytes() == old


def test_a_second_stage_started_again_keeps_the_old_checkpoint(tmp_path):
    CGPAgent("CartPole-v1", seed=0).learn(300).save(tmp_path / "base")
    CGPAgent.load(tmp_path / "base", "CartPole-v1").learn(400, checkpoint=tmp_path / "tuned")
    old = (tmp_path / "tuned.zip").read_bytes()
    with pytest.warns(UserWarning, match="earlier run"):
        CGPAgent.load(tmp_path / "base", "CartPole-v1").learn(100, checkpoint=tmp_path / "tuned")
    CGPAgent.load(tmp_path / "tuned", "CartPole-v1").learn(100, checkpoint=tmp_path / "tuned.zip")
    assert {file.name for file in tmp_path.iterdir()} == {"base.zip", "tuned.zip", "tuned.old1.zip"}
    assert (tmp_path / "tuned.old1.zip").read_bytes() == old


def test_a_small_score_is_not_rounded_up():
    assert str(Evaluation([1] + [0] * 19, [], [], False, None)).startswith("0.05 ± 0.22 over")
    assert str(Evaluation([-8.991] * 20, [], [], False, None)).startswith("-9.0 ± 0.0 over")


def test_a_checkpoint_knows_its_own_file_by_content(tmp_path):
    path = tmp_path / "run.v1.zip"
    first = CGPAgent("CartPole-v1", seed=1).learn(300, checkpoint=path)
    CGPAgent("CartPole-v1", seed=7).learn(300).save(path)
    with pytest.warns(UserWarning, match="earlier run"):
        first.learn(100, checkpoint=path)
    CGPAgent.load(tmp_path / "run.v1", "CartPole-v1").learn(100, checkpoint=path)
    assert [CGPAgent.load(file).seed for file in sorted(tmp_path.iterdir())] == [7, 1]


def test_a_refused_finish_does_not_excuse_its_old_scores():
    agent = CGPAgent(TransformReward(signed_cue(), lambda r: 100 * r), strategy="reimpl", seed=0)
    agent.learn(1_000, lambda *_: agent.num_timesteps < 500).set_env(
        TransformReward(signed_cue(), lambda r: r)
    )
    with pytest.raises(ValueError, match="no longer play"):
        agent.learn()
    assert agent.learn(500).fitness <= 20


def test_a_call_that_cannot_start_leaves_the_stopped_one(tmp_path):
    agent = CGPAgent("CartPole-v1", seed=0).learn(2_000, lambda *_: False)
    (tmp_path / "folder.zip").mkdir()
    with pytest.raises(OSError, match="Could not save"):
        agent.learn(100, checkpoint=tmp_path / "folder.zip")
    assert agent.learn().num_timesteps == 2_000


def test_an_agent_can_be_returned_from_another_process(cartpole):
    cartpole.predict(np.zeros(4))
    assert pickle.loads(pickle.dumps(cartpole)).explain() == cartpole.explain()


def test_a_fitness_is_not_shown_for_other_features(tmp_path):
    def features(sign):
        return lambda o: {"side": sign * o[1]}

    program = ScalarProgram(features=features(1))
    CGPAgent(signed_cue(), program=program, seed=0).learn(1_500).save(tmp_path / "agent")
    assert CGPAgent.load(tmp_path / "agent", features=features(1)).fitness == 20
    assert np.isnan(CGPAgent.load(tmp_path / "agent", features=features(-1)).fitness)
