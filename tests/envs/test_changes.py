"""What a user sets on an environment reaches its copies, or is refused. What play leaves on it is ignored."""

import sys
import time
import types

import cloudpickle
import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.classic_control import CartPoleEnv
from pydantic import TypeAdapter

from cgp_gym.envs import EnvSettings, EnvSource, Registrations, behaviour, make_env

STOCK = ["CartPole-v1", "Acrobot-v1", "Pendulum-v1", "MountainCarContinuous-v0", "FrozenLake-v1", "Taxi-v4"]
STOCK += ["Blackjack-v1", "LunarLander-v3", "BipedalWalker-v3", "HalfCheetah-v5", "Reacher-v5"]


class Corridor(gym.Env):
    """It has every kind of attribute that play leaves behind."""

    observation_space, action_space = gym.spaces.Box(-9, 9, (1,)), gym.spaces.Discrete(2)

    def __init__(self, unseeded=False):
        self.made_at, self.rng = time.perf_counter(), np.random.default_rng()
        self.prizes = np.random.default_rng(None if unseeded else 0).random(19)
        self.rules = types.SimpleNamespace(stride=1, moves=0)
        self.visits, self.wins, self.history, self.side, self.goal = np.zeros(19), 0, [], 0, 8

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.goal = (options or {}).get("goal", self.goal)
        self.place, self.side = 0, int(self.np_random.integers(2))
        return np.zeros(1, np.float32), {}

    def step(self, action):
        self.place = int(np.clip(self.place + self.rules.stride * (2 * action - 1), -9, 9))
        self.rules.moves += 1
        self.visits[self.place] += 1
        if self.place == self.goal:
            self.wins += 1
            self.history.append(self.side)
        return np.float32([self.place]), self.prizes[self.place], self.place == self.goal, False, {}


@pytest.fixture(autouse=True)
def corridor(monkeypatch):
    spec = gym.envs.registration.EnvSpec("Corridor-v0", Corridor, max_episode_steps=9)
    monkeypatch.setitem(gym.registry, spec.id, spec)


def in_worker(source):
    return cloudpickle.loads(cloudpickle.dumps(source.factory()))()


def played(env, seed=4):
    env.reset(seed=seed)
    action = env.action_space.sample() if env.action_space.shape else 1
    for _ in range(40):
        if any(env.step(action)[2:4]):
            break
    return env


@pytest.mark.parametrize("env_id", [*STOCK, "Corridor-v0"])
def test_play_is_no_change(env_id):
    expected = EnvSource(env_id).settings
    source = EnvSource(gym.make(env_id, max_episode_steps=expected.max_frames))
    for seed in range(3):
        assert source.settings == expected
        played(source.env, seed)
        source.refresh()
    assert EnvSource(source.env).settings == expected
    assert behaviour(in_worker(source), 20) == behaviour(expected.make(), 20)


@pytest.mark.parametrize("prepare", [lambda env: env, played])
@pytest.mark.parametrize(
    ("env_id", "name", "value"),
    [
        ("CartPole-v1", "gravity", 100.0),
        ("CartPole-v1", "kinematics_integrator", "semi-implicit"),
        ("Acrobot-v1", "LINK_MASS_2", 3),
        ("LunarLander-v3", "gravity", -3.0),
        ("Corridor-v0", "goal", 2),
    ],
)
def test_settings_carry_numbers_and_words(env_id, name, value, prepare):
    env = prepare(gym.make(env_id))
    setattr(env.unwrapped, name, value)
    as_json = TypeAdapter(EnvSettings)
    settings = as_json.validate_json(as_json.dump_json(EnvSource(env).settings))
    assert settings.attributes == {name: value}
    assert behaviour(settings.make()) == behaviour(env) != behaviour(gym.make(env_id))


def on_the_moon(env):
    env.model.opt.gravity[2] = -1.62


def without_holes(env):
    env.P[0][1] = [(1.0, 15, 1.0, True)]


CHANGES = [
    ("HalfCheetah-v5", "model", on_the_moon),
    ("HalfCheetah-v5", "init_qvel", lambda env: env.init_qvel.fill(1)),
    ("FrozenLake-v1", "P", without_holes),
    ("Corridor-v0", "prizes", lambda env: env.prizes.fill(0)),
    ("Corridor-v0", "rules", lambda env: setattr(env.rules, "stride", 2)),
    ("Acrobot-v1", "_terminal", lambda env: setattr(env, "_terminal", lambda: True)),
]


@pytest.mark.parametrize("prepare", [lambda env: env, played])
@pytest.mark.parametrize("through_function", [False, True])
@pytest.mark.parametrize(("env_id", "name", "change"), CHANGES)
def test_other_changes_reach_workers_and_are_not_rebuilt(env_id, name, change, through_function, prepare):
    source = EnvSource((lambda: gym.make(env_id)) if through_function else gym.make(env_id))
    change(prepare(source.env).unwrapped)
    source.refresh()
    with pytest.raises(ValueError, match=f"a changed {name}.*pass it in"):
        source.settings.make()
    assert behaviour(in_worker(source), 50) == behaviour(source.env, 50) != behaviour(gym.make(env_id), 50)


def test_a_change_that_does_not_pickle_is_refused():
    env = played(gym.make("BipedalWalker-v3"))
    env.unwrapped.world.gravity = (0, -2)
    source = EnvSource(env)
    assert source.settings.custom_parts == ("a changed world",)
    with pytest.raises(ValueError, match=r"change to world\. Pass a function"):
        source.factory()


def test_what_a_constructor_drew_without_a_seed_is_not_rebuilt():
    assert "a changed prizes" in EnvSource(gym.make("Corridor-v0", unseeded=True)).settings.custom_parts


def test_a_replaced_method_of_a_wrapper_is_named():
    env = gym.make("CartPole-v1")
    env.step = env.env.step
    assert EnvSource(env).settings.custom_parts == ("a changed step",)


def test_what_a_reset_opens_stays_with_its_copy():
    class Remote(CartPoleEnv):
        connected = False

        def reset(self, **options):
            if not self.connected:
                self.connected, self.line = True, (number for number in range(9))
            next(self.line)
            return super().reset(**options)

    source = EnvSource(Remote)
    source.env.reset()
    copy = in_worker(source)
    copy.reset()
    assert next(copy.line) == 1


def test_the_faster_game_gives_way_to_a_later_change():
    game = gym.make("ALE/Pong-v5")
    source = EnvSource(game)
    assert source.env is not game
    game.unwrapped.ale.setInt("reward_min", 0)
    source.refresh()
    assert source.env is game
    assert source.settings.custom_parts == ("a changed reward_min",)


def test_a_scripts_ids_travel():
    register = cloudpickle.loads(cloudpickle.dumps(Registrations()))
    del gym.registry["Corridor-v0"]
    register()
    assert make_env("Corridor-v0").spec.max_episode_steps == 9


@pytest.mark.filterwarnings("ignore:.*Overwriting existing videos")
def test_copies_name_their_videos_apart(tmp_path, monkeypatch):
    # RecordVideo only checks that it is there, until it has a video to write.
    monkeypatch.setitem(sys.modules, "moviepy", types.ModuleType("moviepy"))
    source = EnvSource(
        lambda: gym.wrappers.RecordVideo(make_env("CartPole-v1", render_mode="rgb_array"), tmp_path, bool)
    )
    assert len({source.env.name_prefix, in_worker(source).name_prefix, in_worker(source).name_prefix}) == 3
