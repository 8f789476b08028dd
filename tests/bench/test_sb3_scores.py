"""Stable-Baselines3's models get their true scores as they are usually set up."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.wrappers import (
    AtariPreprocessing,
    FrameStackObservation,
    ReshapeObservation,
    TransformObservation,
)
from stable_baselines3 import A2C
from stable_baselines3.common.atari_wrappers import AtariWrapper
from stable_baselines3.common.env_util import make_atari_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack, VecNormalize

from cgp_gym import AlteredScoreWarning, audit, evaluate
from cgp_gym.bench import compare
from cgp_gym.bench.agents.trivial import ConstantPolicy
from cgp_gym.wrappers import StickyActions

IDLE = ConstantPolicy(0)
# Torch takes seconds to load its first optimiser, and these models never train.
UNTRAINABLE = {"device": "cpu", "seed": 0, "policy_kwargs": {"optimizer_class": lambda *_, **__: None}}


def as_in_training(env):
    atari = AtariWrapper(env, noop_max=0, terminal_on_life_loss=False)
    return FrameStackObservation(ReshapeObservation(atari, (84, 84)), 4, padding_type="zero")


def pendulum():
    return gym.make("Pendulum-v1", max_episode_steps=30)


def normalised_model(build=pendulum):
    env = VecNormalize(DummyVecEnv([build]), training=False)
    env.norm_reward, env.obs_rms.mean, env.obs_rms.var = False, np.array([1, -1, 2]), np.full(3, 0.01)
    return A2C("MlpPolicy", env, **UNTRAINABLE)


def test_a_model_sees_what_its_vec_normalize_would_show(tmp_path):
    model, bare = normalised_model(), pendulum()
    vector = model.get_vec_normalize_env()
    result = evaluate(model, bare, episodes=1)
    vector.seed(result.seeds[0])
    assert result.mean == pytest.approx(evaluate_policy(model, vector, 1, warn=False)[0], abs=1e-3)
    with pytest.warns(UserWarning, match="TransformObservation is taken"):
        assert (
            evaluate(model, TransformObservation(bare, vector.normalize_obs, None), episodes=1).mean
            == result.mean
        )
    assert audit(model, bare, episodes=1, levels=[0.1]).returns["none"] == result.returns
    agents = {"own": lambda _: model}
    compared = compare(
        "Pendulum-v1", agents=agents, max_frames=30, episodes=1, seeds=1, out=tmp_path, n_workers=1, verbose=0
    )
    assert compared.scores("Pendulum-v1", "own") == result.returns
    with pytest.raises(ValueError, match="own statistics are applied"):
        audit(model, vector)


@pytest.mark.filterwarnings("error")
def test_a_wrapper_from_training_is_not_taken_for_the_scaling():
    def copied():
        return TransformObservation(pendulum(), np.copy, None)

    plain = evaluate(normalised_model(), pendulum(), episodes=1)
    assert evaluate(normalised_model(copied), copied(), episodes=1).returns == plain.returns


def test_the_manuals_wrappers_show_what_sb3s_show():
    theirs = VecFrameStack(make_atari_env("PongNoFrameskip-v4", seed=0, wrapper_kwargs={"noop_max": 0}), 4)
    ours = as_in_training(gym.make("PongNoFrameskip-v4"))
    assert np.array_equal(theirs.reset()[0].transpose(2, 0, 1), ours.reset(seed=0)[0])
    for action in [2, 3, 1] * 10:
        assert np.array_equal(theirs.step([action])[0][0].transpose(2, 0, 1), ours.step(action)[0])


@pytest.mark.filterwarnings("error::cgp_gym.AlteredScoreWarning")
@pytest.mark.parametrize("game", ["Pong", "MsPacman"])
def test_an_audit_counts_rewards_that_wrappers_clip_or_swallow(game):
    env = gym.make(f"{game}NoFrameskip-v4", max_num_frames_per_episode=640)
    bare, through = (audit(IDLE, env, wrap=wrap, episodes=2, levels=[0.1]) for wrap in (None, as_in_training))
    reaching = audit(
        IDLE, env, wrap=lambda e: FrameStackObservation(e.unwrapped, 2), episodes=2, levels=[0.1]
    )
    assert reaching.returns == bare.returns
    for condition in ("none", "noop_max=499"):
        assert through.returns[condition] == bare.returns[condition] != [0, 0]


@pytest.mark.parametrize(
    ("wrap", "message"),
    [
        (AtariWrapper, r"adds noise \(NoopResetEnv \(30\)\).*noop_max=0"),
        (AtariPreprocessing, "adds noise"),
        (lambda env: StickyActions(env, 0.1), "adds noise"),
        (lambda env: AtariWrapper(env, noop_max=0), "lost life"),
        (lambda env: AtariPreprocessing(env, noop_max=0, terminal_on_life_loss=True), "lost life"),
        (lambda _: gym.make("PongNoFrameskip-v4"), "must build on"),
        (lambda env: DummyVecEnv([lambda: env]), "must return a Gymnasium environment"),
    ],
)
def test_an_audit_refuses_wrappers_that_would_falsify_it(wrap, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        audit(IDLE, gym.make("PongNoFrameskip-v4"), wrap=wrap, out=tmp_path / "audit.json")


def test_evaluate_says_when_returns_are_not_the_games_score():
    env = make_atari_env("PongNoFrameskip-v4", env_kwargs={"max_num_frames_per_episode": 100})
    with pytest.warns(AlteredScoreWarning, match="ClipRewardEnv and EpisodicLifeEnv"):
        evaluate(IDLE, env, episodes=1)
