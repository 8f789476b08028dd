import re

import gymnasium as gym
import pytest

from cgp_gym.envs import Noise, make_env


@pytest.mark.parametrize(
    ("env_id", "advice"),
    [
        ("ALE/Boxng-v5", "Did you mean 'ALE/Boxing-v5'"),
        ("Boxing-v5", "Did you mean 'ALE/Boxing-v5'"),
        ("ms_pacman", "Did you mean 'ALE/MsPacman-v5'"),
        ("cartpole", "'CartPole-v1'"),
        ("Zzzzzz-v0", "pprint_registry"),
        ("", "pprint_registry"),
        ("PongDeterministic-v4", 'make_env("ALE/Pong-v5", noise=Noise(sticky=0))'),
        ("ALE/Pong-ram-v5", 'make_env("ALE/Pong-v5", obs="ram")'),
        ("Pong-ramNoFrameskip-v0", 'make_env("ALE/Pong-v5", obs="ram", frame_skip=1)'),
        ("no_such_module:Game-v0", "Install it"),
        (None, "is a string"),
    ],
)
def test_a_bad_id_gets_advice(env_id, advice):
    with pytest.raises(ValueError, match=re.escape(advice)):
        make_env(env_id)


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ({"obs": "pixels"}, "'rgb', 'grayscale' or 'ram'"),
        ({"sticky": 0.25}, "noise=Noise(sticky=...)"),
        ({"noop_max": 30}, "noise=Noise(noop_max=...)"),
        ({"noise": 0.25}, "Noise(sticky=0.25)"),
        ({"frame_skip": 0}, "frame_skip must be"),
        ({"frame_skip": (3, 3)}, "high end must be"),
        ({"max_frames": 0}, "max_frames must be"),
        ({"repeat_action_probability": 0.25}, "Pass noise=Noise(sticky=...)"),
        ({"frameskip": 4}, "Pass frame_skip=..."),
        ({"continuous": True}, "use gym.make"),
        ({"mode": 99}, "has the modes [0, 1]"),
    ],
)
def test_a_bad_argument_gets_advice(arguments, advice):
    with pytest.raises(ValueError, match=re.escape(advice)):
        make_env("ALE/Pong-v5", **arguments)


@pytest.mark.parametrize("name", ["sticky", "noop_max", "epsilon_repeat", "epsilon_greedy"])
@pytest.mark.parametrize("value", [-1, 1.5, float("nan"), "1"])
def test_noise_refuses_bad_values(name, value):
    with pytest.raises(ValueError, match=f"{name} must be .*got {value!r}"):
        Noise(**{name: value})


def test_other_ids_play_as_in_gymnasium(episode):
    assert episode(make_env("CartPole-v1"), 0) == episode(gym.make("CartPole-v1"), 0)


def test_other_ids_get_noise_per_step(episode):
    game = episode(make_env("MountainCar-v0", noise=Noise(epsilon_repeat=1)), 0, steps=200)
    assert [step[1] for step in game[1:]] == [-2.0] * 100


def test_noop_starts_need_a_noop():
    with pytest.raises(ValueError, match="noop_action"):
        make_env("CartPole-v1", noise=Noise(noop_max=3))


@pytest.mark.parametrize(
    ("env_id", "arguments", "steps"),
    [
        ("MountainCar-v0", {"max_frames": 30}, 30),
        ("MountainCar-v0", {"max_frames": 300}, 200),
        ("MountainCar-v0", {"max_frames": 300, "max_episode_steps": 400}, 300),
        ("CliffWalking-v1", {"max_frames": 30}, 30),
    ],
)
def test_the_lower_step_limit_stands(env_id, arguments, steps, episode):
    assert len(episode(make_env(env_id, **arguments), 0, steps=500)) - 1 == steps
