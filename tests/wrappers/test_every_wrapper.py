import doctest
import pickle
import sys

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils.env_checker import check_env

from cgp_gym.wrappers import EpsilonGreedy, EpsilonRepeat, NoopStarts, StickyActions

ACTION_WRAPPERS = [StickyActions, EpsilonRepeat, EpsilonGreedy]
NOISES = {
    "sticky": lambda env: StickyActions(env, 0.4),
    "repeat": lambda env: EpsilonRepeat(env, 0.4),
    "overwrite": lambda env: EpsilonGreedy(env, 0.4),
    "insert": lambda env: EpsilonGreedy(env, 0.4, mode="insert"),
    "noops": lambda env: NoopStarts(env, 30, noop_action=1),
}
each_noise = pytest.mark.parametrize("wrap", NOISES.values(), ids=NOISES)


def trace(env, seed):
    env.reset(seed=seed)
    return [env.step(step % 3)[0].tolist() for step in range(40)]


@each_noise
@pytest.mark.filterwarnings("ignore:.*different from the unwrapped")
def test_passes_gymnasiums_checker(wrap):
    check_env(wrap(gym.make("MountainCar-v0")), skip_render_check=True)


@each_noise
def test_rebuilds_from_its_spec_and_from_a_pickle(wrap):
    env = wrap(gym.make("MountainCar-v0"))
    expected = trace(env, 5)
    assert expected != trace(gym.make("MountainCar-v0"), 5)
    assert trace(gym.make(EnvSpec.from_json(env.spec.to_json())), 5) == expected
    assert trace(pickle.loads(pickle.dumps(env)), 5) == expected


@each_noise
def test_the_seed_decides_the_noise_and_unseeded_resets_continue_it(wrap, tape):
    env = wrap(tape())

    def two_episodes(seed):
        episodes = []
        for reset_seed in (seed, None):
            env.reset(seed=reset_seed)
            for step in range(40):
                env.step(step % 4)
            episodes.append(env.unwrapped.actions)
        return episodes

    first = two_episodes(0)
    assert two_episodes(1) != first
    assert two_episodes(0) == first
    assert first[0] != first[1]


@each_noise
def test_leaves_the_environments_generators_alone(wrap, tape):
    def next_draws(env):
        env.action_space.seed(0)
        env.reset(seed=0)
        for _ in range(50):
            env.step(0)
        return env.np_random.random(), [env.action_space.sample() for _ in range(20)]

    assert next_draws(wrap(tape())) == next_draws(tape())


def test_adding_one_noise_changes_no_other_draw(tape, executed):
    def repeats(env):
        return [len(report) for report in executed(EpsilonRepeat(env, 0.5), [0] * 600)]

    assert repeats(EpsilonGreedy(NoopStarts(StickyActions(tape(), 0.5), 9), 0.5)) == repeats(tape())


@pytest.mark.parametrize("inner", ["repeat", "insert"])
def test_stacked_noises_are_independent(tape, executed, inner):
    env = EpsilonGreedy(NOISES[inner](tape()), 0.4, mode="insert")
    first_steps = [len(executed(env, [0], seed)[0]) for seed in range(400)]
    assert np.mean(np.equal(first_steps, 1)) == pytest.approx(0.6 * 0.6, abs=0.07)


@pytest.mark.parametrize("wrapper", ACTION_WRAPPERS)
def test_probability_zero_changes_nothing(wrapper):
    assert trace(wrapper(gym.make("MountainCar-v0"), 0), 3) == trace(gym.make("MountainCar-v0"), 3)


@pytest.mark.parametrize("wrapper", ACTION_WRAPPERS)
@pytest.mark.parametrize("value", [-0.1, 25, float("nan"), "0.1", None, True])
def test_refuses_what_is_no_probability(wrapper, value, tape):
    with pytest.raises(ValueError, match=f"from 0 to 1.*got {value!r}"):
        wrapper(tape(), value)


class Scribbler(gym.Env):
    """Notes the numbers in each action, and then overwrites them in place."""

    observation_space = gym.spaces.Discrete(1)

    def __init__(self, action_space):
        self.action_space, self.received = action_space, []

    def reset(self, *, seed=None, options=None):
        return 0, {}

    def step(self, action):
        self.received.append(gym.spaces.flatten(self.action_space, action).tolist())
        scribble(action)
        return 0, 0.0, False, False, {}


def scribble(action):
    if isinstance(action, np.ndarray):
        action[:] = 99
        return
    for member in action.values() if isinstance(action, dict) else action:
        scribble(member)


BOX = gym.spaces.Box(0, 1, (2,))


@pytest.mark.parametrize("name", NOISES)
@pytest.mark.parametrize("space", [BOX, gym.spaces.Dict(arm=gym.spaces.Tuple([BOX, BOX]), grip=BOX)])
def test_an_action_changed_in_place_is_neither_replayed_nor_reported(name, space):
    space.seed(0)
    inner, noop = Scribbler(space), space.sample()
    env = NoopStarts(inner, 3, 3, noop) if name == "noops" else NOISES[name](inner)
    scribble(noop)
    env.reset(seed=0)
    reports = []
    for _ in range(40):
        reports += env.step(action := space.sample())[4].get("executed_actions", ())
        scribble(action)
    assert np.max(inner.received) <= 1
    if name != "noops":
        assert [gym.spaces.flatten(space, action).tolist() for action in reports] == inner.received


@pytest.mark.parametrize("wrapper", [*ACTION_WRAPPERS, NoopStarts])
def test_docstring_example_is_true(wrapper):
    results = doctest.testmod(sys.modules[wrapper.__module__])
    assert results.attempted
    assert not results.failed
