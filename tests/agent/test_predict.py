import gymnasium as gym
import numpy as np
import pytest

from cgp_gym import (
    CGPAgent,
    IdenticalEpisodesWarning,
    Noise,
    ScalarProgram,
    evaluate,
    make_env,
)
from cgp_gym.program.genome import Genome, Node
from tests.agent.tasks import Ledger


@pytest.fixture
def alternating(cartpole):
    """Plays 1, 0, 1, 0 from the start of an episode."""
    run = cartpole._run.with_program(Genome((Node("wave", (-1, -1, -1), 1.0),), (0,)))
    return CGPAgent._of(run, 1, "process", None, 0)


def test_the_agent_carries_memory_until_it_is_cleared(alternating):
    still = np.zeros(4)
    assert [alternating.predict(still)[0] for _ in range(3)] == [1, 0, 1]
    assert alternating.predict(still, episode_start=np.array([True]))[0] == 1
    alternating.reset()
    assert alternating.predict(still)[0] == 1


def test_with_a_state_the_call_is_pure(alternating):
    still = np.zeros(4)
    alternating.predict(still)
    first, state = alternating.predict(still, state=None)
    assert [first, *(alternating.predict(still, state=state)[0] for _ in range(2))] == [1, 0, 0]
    assert alternating.predict(still)[0] == 0


def test_each_row_of_a_batch_has_its_own_memory(alternating):
    _, state = alternating.predict(np.zeros((3, 4)), state=None)
    actions, _ = alternating.predict(np.zeros((3, 4)), state, np.array([False, True, False]))
    assert actions.tolist() == [0, 1, 0]


def test_one_discrete_action_is_a_numpy_scalar(cartpole):
    assert isinstance(cartpole.predict([0, 0, 0, 0])[0], np.integer)


# In training, default programs begin with a clock and a memory that the seed draws.
MEMORYLESS = ScalarProgram(functions=["constant", "negate", "scale", "blend", "switch", "guard"])


@pytest.mark.parametrize("program", [MEMORYLESS, "wilson2018"])
def test_predict_plays_the_episode_that_training_played(program):
    env = Ledger(make_env("ALE/Boxing-v5", max_frames=1_200))
    agent = CGPAgent(env, program=program, seed=3).learn(3_000)
    champion = next(m for m in agent._run.search.pool if m.genome == agent._run.champion.genome)
    for seed, expected in zip(champion.seeds, champion.returns, strict=True):
        (observation, _), score, over = env.reset(seed=seed), 0, False
        agent.reset()
        while not over:
            observation, reward, terminated, truncated, _ = env.step(agent.predict(observation)[0])
            score, over = score + reward, terminated or truncated
        assert score == expected


def test_images_may_come_channels_first(boxer):
    frame = make_env("ALE/Boxing-v5").reset(seed=0)[0]
    _, usual = boxer.predict(frame, state=None)
    _, turned = boxer.predict(frame.transpose(2, 0, 1)[None], state=None)
    np.testing.assert_array_equal(usual[0], turned[0])


@pytest.mark.parametrize(
    ("observation", "message"),
    [
        (np.zeros(5), r"shape \(5,\).*\(4,\)"),
        ((np.zeros(4), {}), "info"),
        ("abcd", "numbers"),
        (None, "numbers"),
    ],
)
def test_a_wrong_observation_is_named(cartpole, observation, message):
    with pytest.raises(ValueError, match=message):
        cartpole.predict(observation)


def test_evaluate_agrees_with_a_plain_loop(alternating):
    env = make_env("CartPole-v1")
    result = evaluate(alternating, env, episodes=4, seed=5)
    lengths = []
    for seed in result.seeds:
        env.reset(seed=seed)
        lengths.append(next(t + 1 for t in range(500) if env.step(1 - t % 2)[2]))
    assert result.lengths == result.returns == lengths
    assert (result.mean, result.std) == (np.mean(lengths), np.std(lengths))
    assert evaluate(alternating, env, episodes=2, seed=5).returns == lengths[:2]
    assert not result.identical


def test_evaluate_says_when_all_episodes_are_one(boxer):
    with pytest.warns(IdenticalEpisodesWarning):
        result = evaluate(boxer, make_env("ALE/Boxing-v5", noise=Noise(sticky=0), max_frames=400), episodes=2)
    assert "identical" in str(result)


class Timed(gym.Env):
    """Pays for action 0 during the first steps, and for action 1 after them. Nothing shows the time."""

    observation_space, action_space = gym.spaces.Box(-1, 1, (1,)), gym.spaces.Discrete(2)

    def __init__(self, early, length):
        self.early, self.length = early, length

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = 0
        return np.float32([self.np_random.uniform(-1, 1)]), {}

    def step(self, action):
        self.steps += 1
        reward = float(action == (self.steps > self.early))
        return np.float32([self.np_random.uniform(-1, 1)]), reward, self.steps == self.length, False, {}


@pytest.mark.parametrize(("early", "length"), [(1, 3), (4, 11), (20, 51)])
def test_default_programs_need_not_be_told_that_an_episode_began(early, length):
    env = Timed(early, length)
    agent = CGPAgent(env, seed=0).learn(total_evaluations=600)
    test, total = evaluate(agent, env, episodes=30), 0
    for seed in test.seeds:
        (observation, _), over = env.reset(seed=seed), False
        while not over:
            observation, reward, over, _, _ = env.step(agent.predict(observation)[0])
            total += reward
    # evaluate starts a clock at 0, where learning and this loop meet it at any phase.
    has_clock = "step %" in agent.explain()
    assert total / 30 == pytest.approx(agent.fitness if has_clock else test.mean, rel=0.1)


@pytest.mark.parametrize("seed", range(4))
def test_knowing_the_time_is_an_option(seed):
    program = ScalarProgram(functions=["constant", "wave", "negate", "after"])
    agent = CGPAgent(Timed(20, 51), program=program, seed=seed).learn(total_evaluations=600)
    assert evaluate(agent, Timed(20, 51), episodes=3).mean > 45
