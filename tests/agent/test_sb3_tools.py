"""Stable-Baselines3's own tools and TensorBoard's own reader, unchanged."""

import csv
import io
import sys

import gymnasium as gym
import numpy as np
import pytest
from stable_baselines3 import PPO
from stable_baselines3.common import callbacks
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.logger import configure
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, VecTransposeImage
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from cgp_gym import CGPAgent, evaluate, make_env


class Recorder(callbacks.BaseCallback):
    def __init__(self):
        super().__init__()
        self.rows, self.events = [], []

    def _on_training_start(self):
        self.events.append(self.locals["total_timesteps"])

    def _on_step(self):
        self.rows.append((self.num_timesteps, self.locals["rewards"][0], self.locals["dones"][0]))
        return True

    def _on_training_end(self):
        self.events.append("end")


def content(agent):
    file = io.BytesIO()
    agent.save(file)
    return file.getvalue()


def read(folder):
    return EventAccumulator(str(folder), {"scalars": 0}).Reload()


@pytest.mark.parametrize("n_workers", [1, 2])
def test_a_list_of_callbacks(n_workers, tmp_path):
    recorder = Recorder()
    evaluator = callbacks.EvalCallback(
        Monitor(gym.make("CartPole-v1")), n_eval_episodes=2, eval_freq=50, log_path=tmp_path, verbose=0
    )
    saver = callbacks.CheckpointCallback(save_freq=130, save_path=tmp_path, name_prefix="cgp")
    with CGPAgent("CartPole-v1", seed=0, n_workers=n_workers) as agent:
        agent.learn(1_000, [recorder, evaluator, saver, callbacks.ProgressBarCallback()])

    assert [step for step, *_ in recorder.rows] == list(range(1, 1_001))
    assert sum(reward for _, reward, _ in recorder.rows) == 1_000
    assert recorder.events == [1_000, "end"]
    assert np.load(tmp_path / "evaluations.npz")["timesteps"].tolist() == list(range(50, 1_001, 50))
    # The first of these was saved in the warm-up, the others in mid-batch.
    for step in (130, 520, 910):
        saved = CGPAgent.load(tmp_path / f"cgp_{step}_steps.zip", "CartPole-v1")
        assert saved.num_timesteps < step
        assert content(saved.learn()) == content(agent)


@pytest.mark.parametrize("n_workers", [1, 2])
def test_stopping_callbacks(n_workers, tmp_path):
    stop = callbacks.StopTrainingOnRewardThreshold(100)
    env = Monitor(gym.make("CartPole-v1"))
    watch = callbacks.EvalCallback(env, stop, eval_freq=500, best_model_save_path=tmp_path, verbose=0)
    with CGPAgent("CartPole-v1", seed=0, strategy="tourn", n_workers=n_workers) as agent:
        agent.learn(200_000, callbacks.CallbackList([watch]))
        assert agent.num_timesteps < 200_000
        assert evaluate(CGPAgent.load(tmp_path / "best_model"), "CartPole-v1", episodes=5).mean > 60

        replayed = len(agent._run.testimony.witnesses)
        agent.learn(total_evaluations=1_000, callback=callbacks.StopTrainingOnMaxEpisodes(20))
        assert agent.num_evaluations == replayed + 30


def test_evaluate_policy_takes_the_agent(cartpole, boxer):
    envs = make_vec_env("CartPole-v1", n_envs=3, seed=4)
    returns, _ = evaluate_policy(cartpole, envs, n_eval_episodes=3, return_episode_rewards=True)
    expected = []
    for seed in (4, 5, 6):
        env = gym.make("CartPole-v1")
        (observation, _), steps, over = env.reset(seed=seed), 0, False
        cartpole.reset()
        while not over:
            observation, _, terminated, truncated, _ = env.step(cartpole.predict(observation)[0])
            steps, over = steps + 1, terminated or truncated
        expected.append(steps)
    assert sorted(returns) == sorted(expected)

    frames = VecTransposeImage(DummyVecEnv([lambda: Monitor(make_env("ALE/Boxing-v5", max_frames=200))]))
    assert evaluate_policy(boxer, frames, n_eval_episodes=1, return_episode_rewards=True)[1] == [50]


def test_evaluate_takes_an_sb3_model():
    result = evaluate(PPO("MlpPolicy", "FrozenLake-v1", seed=0), "FrozenLake-v1", episodes=3)
    assert len(result.returns) == 3
    assert set(result.returns) <= {0, 1}


def test_get_env_set_env_and_set_logger(tmp_path):
    vec_env = make_vec_env("CartPole-v1")
    agent = CGPAgent("CartPole-v1", seed=0)
    assert isinstance(agent.get_env(), DummyVecEnv)
    agent.set_env(vec_env)
    agent.set_logger(configure(str(tmp_path), ["csv", "tensorboard"]))
    agent.learn(2_000)
    assert agent.get_env() is vec_env
    assert vec_env.envs[0].get_total_steps() == 2_000
    assert (
        list(csv.DictReader((tmp_path / "progress.csv").read_text().splitlines()))[-1]["time/total_timesteps"]
        == "2000"
    )
    assert read(tmp_path).Scalars("cgp/fitness")[-1].step == 2_000


def test_tensorboard_has_sb3s_tags_and_folders(tmp_path):
    recorder = Recorder()
    watch = callbacks.EvalCallback(
        Monitor(gym.make("CartPole-v1")), eval_freq=1_000, n_eval_episodes=1, verbose=0
    )
    agent = CGPAgent("CartPole-v1", seed=0, tensorboard_log=tmp_path).learn(2_000, [recorder, watch])
    log = read(tmp_path / "CGP_1")
    last = {tag: log.Scalars(tag)[-1].value for tag in log.Tags()["scalars"]}
    ends = [step for step, _, done in recorder.rows if done]

    assert {"rollout/ep_rew_mean", "time/fps", "eval/mean_reward", "cgp/champion_episodes"} <= last.keys()
    assert last["cgp/fitness"] == pytest.approx(agent.fitness)
    assert (last["cgp/active_nodes"], last["cgp/evaluations"]) == (agent.active_nodes, agent.num_evaluations)
    assert 0 < last["cgp/diversity"] <= 1
    assert last["rollout/ep_len_mean"] == pytest.approx(np.diff(ends)[-100:].mean(), rel=0.2)
    text = log.Tensors("cgp/program/text_summary")[-1].tensor_proto.string_val[0].decode()
    assert agent.explain().splitlines()[0] in text

    agent.learn(500, reset_num_timesteps=False).learn(500).learn(500, tb_log_name="other")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["CGP_1", "CGP_2", "other_1"]
    steps = [event.step for event in read(tmp_path / "CGP_1").Scalars("time/fps")]
    assert steps == sorted(set(steps))
    assert steps[-1] == 2_500
    assert 2_000 in steps


def test_logging_every_n_steps_leaves_the_run_alone(cartpole, tmp_path):
    agent = CGPAgent("CartPole-v1", seed=0, tensorboard_log=tmp_path)
    agent.learn(3_000, callbacks.LogEveryNTimesteps(50), log_interval=None)
    steps = [event.step for event in read(tmp_path / "CGP_1").Scalars("time/fps")]
    assert steps == list(range(50, 3_001, 50))
    assert (agent.explain(), agent.num_evaluations) == (cartpole.explain(), cartpole.num_evaluations)


def test_get_env_names_the_missing_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "stable_baselines3.common.vec_env", None)
    with pytest.raises(ImportError, match=r"cgp_gym\[baselines\]"):
        CGPAgent("CartPole-v1").get_env()
