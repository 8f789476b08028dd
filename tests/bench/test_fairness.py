import inspect

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium.envs.classic_control import CartPoleEnv
from gymnasium.envs.registration import EnvSpec
from stable_baselines3 import DQN, PPO

from cgp_gym import Noise, make_env
from cgp_gym.bench import Experiment
from cgp_gym.bench.agents.adapters import Adapted, AdaptedPolicy
from cgp_gym.bench.agents.views import view_of
from cgp_gym.bench.agents.zoo import DQN_KEYS, PPO_KEYS
from cgp_gym.bench.plan import plan
from cgp_gym.bench.runner import run_jobs


def run(out, env_id, agent, **settings):
    settings = {"seeds": 1, "episodes": 2, "curve_points": 2, "curve_episodes": 1} | settings
    (result,) = run_jobs(plan(Experiment([env_id], agent, **settings)), out, n_workers=1)
    assert not hasattr(result, "error"), result.trace
    return result


def test_a_network_s_view_changes_nothing_in_the_emulator():
    noise = Noise(sticky=0.25, noop_max=30, epsilon_repeat=0.05, epsilon_greedy=0.05)
    shared, viewed = (
        make_env("ALE/MsPacman-v5", noise=noise),
        Adapted(make_env("ALE/MsPacman-v5", noise=noise)),
    )
    view = view_of(shared)
    sight = view.see(shared.reset(seed=3)[0], None)
    assert np.array_equal(viewed.reset(seed=3)[0], sight)
    rewards = set()
    for action in np.random.default_rng(0).integers(9, size=200):
        screen, reward, *_ = shared.step(action)
        trained_on, clipped, *_ = viewed.step(action)
        states = [env.unwrapped.ale.cloneState().serialize() for env in (shared, viewed)]
        assert states[0] == states[1]
        sight = view.see(screen, sight)
        assert np.array_equal(trained_on, sight)
        rewards.add((reward, clipped))
    assert rewards == {(0, 0), (10, 1)}


def test_pixel_dqn_trains_and_is_tested_on_the_frames_that_it_trained_on(tmp_path):
    settings = {"dqn": {"batch_size": 2, "learning_starts": 20}}
    result = run(tmp_path, "ALE/Boxing-v5", settings, timesteps=30, max_frames=40)
    assert (result.steps, result.lengths, result.size) == (30, [10, 10], 1_693_362)
    assert result.spec.env.noise.sticky == 0.25

    env = make_env("ALE/Boxing-v5")
    policy = AdaptedPolicy(DQN.load(next(tmp_path.rglob("model.zip"))), env)
    screen, _ = env.reset(seed=0)
    _, state = policy.predict(screen, policy.predict(screen)[1], np.array([False]))
    assert [frame.any() for frame in state] == [False, False, True, True]
    assert not policy.predict(screen, state, np.array([True]))[1][:3].any()


def test_a_network_takes_a_tuple_flattened(tmp_path):
    result = run(tmp_path, "Blackjack-v1", {"dqn": {"learning_starts": 20}}, timesteps=30)
    assert result.steps == 30
    assert result.observes.endswith("flattened")


@pytest.fixture
def diary(monkeypatch):
    """The seed and the number of steps of every episode of Watched-v0, in which action 1 earns most."""
    episodes = []

    class Watched(CartPoleEnv):
        def reset(self, *, seed=None, options=None):
            self.episode = [seed, 0]
            # The lowest seeds are those of the replay that identifies an environment.
            episodes.extend([self.episode] * (seed > 1_000))
            return super().reset(seed=seed)

        def step(self, action):
            self.episode[1] += 1
            observation, _, *rest = super().step(action)
            return observation, float(action), *rest

    monkeypatch.setitem(gym.registry, "Watched-v0", EnvSpec("Watched-v0", Watched, max_episode_steps=20))
    return episodes


@pytest.mark.parametrize("agent", ["cgp", "reimpl", "reeval", "tourn", "dqn", "ppo", "constant"])
def test_an_agent_spends_exactly_its_budget_and_never_on_a_test_seed(agent, diary, tmp_path):
    cheap = {"dqn": {"gradient_steps": 1, "policy_kwargs": {}}, "ppo": {"n_epochs": 1, "normalize": True}}
    result = run(tmp_path, "Watched-v0", {agent: cheap.get(agent, {})}, timesteps=103)
    assert result.steps == sum(steps for seed, steps in diary if seed % 2) == 103
    first, second = result.episode_seeds
    on_the_way = [] if agent == "constant" else [first]
    assert [seed for seed, _ in diary if seed % 2 == 0] == [*on_the_way, first, second]
    assert [point.steps for point in result.curve] == [52] * len(on_the_way) + [103]


def test_constant_finds_the_best_action_and_random_spends_nothing(diary, tmp_path):
    assert run(tmp_path, "Watched-v0", ["constant"], timesteps=50).details["action"] == 1
    assert run(tmp_path, "Watched-v0", ["random"], timesteps=50).steps == 0


def test_evaluating_for_the_curve_does_not_change_what_is_learned(tmp_path):
    weights = []
    for points in (1, 4):
        out = tmp_path / str(points)
        run(
            out,
            "CartPole-v1",
            {"ppo": {"n_epochs": 1, "n_envs": 8, "n_steps": 4}},
            timesteps=128,
            curve_points=points,
        )
        model = PPO.load(next(out.rglob("model.zip")))
        assert model._n_updates == 4, "The rollout that ends on the budget is learned from too."
        weights.append(model.policy.parameters_to_vector())
    assert np.array_equal(*weights)


def test_every_accepted_setting_is_one_that_sb3_takes():
    own = {"selection", "explore_in_tests"}
    assert set(DQN_KEYS) - own <= set(inspect.signature(DQN).parameters)
    assert set(PPO_KEYS) - own - {"n_envs", "normalize"} <= set(inspect.signature(PPO).parameters)


def test_torch_has_one_thread_in_this_process_as_in_a_worker(tmp_path):
    seen = set()

    class Watching:
        def predict(self, observation, **_):
            seen.add(("test", torch.get_num_threads()))
            return 0, None

    def train(task):
        seen.add(("training", torch.get_num_threads()))
        return Watching()

    threads = torch.get_num_threads()
    torch.set_num_threads(2)
    try:
        run(tmp_path, "CartPole-v1", {"mine": train})
        assert torch.get_num_threads() == 2
    finally:
        torch.set_num_threads(threads)
    assert seen == {("training", 1), ("test", 1)}
