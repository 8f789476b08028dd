"""Stable-Baselines3's models get their true scores as they are usually set up."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.wrappers import (
    AtariPreprocessing,
    FlattenObservation,
    FrameStackObservation,
    ReshapeObservation,
    TransformObservation,
)
from stable_baselines3 import A2C, DQN, SAC
from stable_baselines3.common.atari_wrappers import AtariWrapper
from stable_baselines3.common.env_util import make_atari_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnvWrapper, VecFrameStack, VecNormalize

from cgp_gym import audit, evaluate
from cgp_gym.bench import compare
from cgp_gym.bench.agents.trivial import ConstantPolicy
from cgp_gym.wrappers import StickyActions

IDLE = ConstantPolicy(0)
# Torch takes seconds to load its first optimiser, and these models never train.
UNTRAINABLE = {"device": "cpu", "seed": 0, "policy_kwargs": {"optimizer_class": lambda *_, **__: None}}


def as_in_training(env):
    atari = AtariWrapper(env, noop_max=0)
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
    scaled = TransformObservation(bare, lambda observation: vector.normalize_obs(observation), None)
    assert evaluate(model, scaled, episodes=1).mean == result.mean
    with pytest.raises(ValueError, match="may scale observations too"):
        evaluate(model, TransformObservation(bare, lambda observation: observation / 2, None))
    assert audit(model, bare, episodes=1, levels=[0.1]).returns["none"] == result.returns
    agents = {"own": lambda _: model}
    compared = compare(
        "Pendulum-v1", agents=agents, max_frames=30, episodes=1, seeds=1, out=tmp_path, n_workers=1, verbose=0
    )
    assert compared.scores("Pendulum-v1", "own") == result.returns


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
        (lambda _: gym.make("PongNoFrameskip-v4"), "must build on"),
        (lambda env: DummyVecEnv([lambda: env]), "must return a Gymnasium environment"),
    ],
)
def test_an_audit_refuses_wrappers_that_would_falsify_it(wrap, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        audit(IDLE, gym.make("PongNoFrameskip-v4"), wrap=wrap, out=tmp_path / "audit.json")


def stacked(env):
    return VecFrameStack(env, 3)


def scaled(env):
    return VecNormalize(env, norm_reward=False)


def reloaded(model, path, **options):
    model.save(path / "model.zip")
    return type(model).load(path / "model.zip", device="cpu", **options)


class NoOptimiser(dict):
    def __init__(self, *_, **__):
        pass

    def state_dict(self):
        return {}

    def load_state_dict(self, state, strict):
        pass


def after_some_play(algorithm, env):
    """A model with all that playing leaves in it. It is stopped before its first update."""
    settings = {"n_steps": 100} if algorithm is A2C else {"learning_starts": 100, "buffer_size": 100}
    if algorithm is SAC:
        settings["ent_coef"] = 0.1
    network = {"optimizer_class": NoOptimiser, "net_arch": [8]}
    policy = "MultiInputPolicy" if isinstance(env.observation_space, gym.spaces.Dict) else "MlpPolicy"
    model = algorithm(policy, env, device="cpu", seed=0, policy_kwargs=network, **settings)
    return model.learn(99, lambda *_: model.num_timesteps < 50)


def as_dict():
    space = gym.spaces.Dict(state=pendulum().observation_space)
    return TransformObservation(pendulum(), lambda observation: {"state": observation}, space)


@pytest.mark.parametrize("build", [pendulum, as_dict])
@pytest.mark.parametrize("order", [[stacked], [scaled], [scaled, stacked], [stacked, scaled]])
def test_vector_wrappers_are_found_on_the_model_or_demanded(order, build, tmp_path):
    vector = DummyVecEnv([build])
    for wrap in order:
        vector = wrap(vector)
    model = after_some_play(A2C, vector)
    if scaled in order:
        model.get_vec_normalize_env().training = False
    result = evaluate(model, build(), episodes=2)
    for seed, score in zip(result.seeds, result.returns, strict=True):
        vector.seed(seed)
        assert score == pytest.approx(evaluate_policy(model, vector, 1, warn=False)[0], abs=1e-4)

    loaded = reloaded(model, tmp_path)
    assert evaluate(loaded, vector, episodes=2).returns == result.returns
    with pytest.raises(ValueError, match=r"VecNormalize\.load|shape"):
        evaluate(loaded, build())
    if build is pendulum:
        assert audit(loaded, vector, episodes=2, levels=[0.1]).returns["none"] == result.returns


@pytest.mark.parametrize(
    ("algorithm", "env_id"), [(A2C, "CartPole-v1"), (DQN, "CartPole-v1"), (SAC, "MountainCarContinuous-v0")]
)
def test_only_a_model_that_lost_its_statistics_is_refused(algorithm, env_id, tmp_path):
    def build():
        return gym.make(env_id, max_episode_steps=40)

    plain = after_some_play(algorithm, DummyVecEnv([build]))
    assert evaluate(reloaded(plain, tmp_path), build, episodes=1) == evaluate(plain, build, episodes=1)

    model = after_some_play(algorithm, vector := scaled(DummyVecEnv([build])))
    loaded = reloaded(model, tmp_path)
    for test in (evaluate, audit):
        with pytest.raises(ValueError, match=r"trained under VecNormalize.*VecNormalize\.load"):
            test(loaded, build())
    with pytest.raises(ValueError, match="VecNormalize is new"):
        evaluate(loaded, scaled(DummyVecEnv([build])))
    by_hand = TransformObservation(build(), vector.normalize_obs, None)
    assert evaluate(loaded, by_hand, episodes=1).returns == evaluate(model, build, episodes=1).returns


def test_a_stack_that_hides_the_scaling_and_an_unknown_vector_wrapper_are_refused():
    class Negated(VecEnvWrapper):
        def reset(self):
            return -self.venv.reset()

        def step_wait(self):
            observation, *rest = self.venv.step_wait()
            return -observation, *rest

    model = after_some_play(A2C, stacked(scaled(DummyVecEnv([pendulum]))))
    with pytest.raises(ValueError, match="Leave out your frame stack"):
        evaluate(model, FlattenObservation(FrameStackObservation(pendulum(), 3)))
    with pytest.raises(ValueError, match="Negated may change what the model sees"):
        evaluate(after_some_play(A2C, Negated(DummyVecEnv([pendulum]))), pendulum())
