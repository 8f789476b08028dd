import pytest

from cgp_gym import CGPAgent, evaluate, make_env


def test_another_action_set_is_refused():
    agent = CGPAgent(make_env("ALE/MsPacman-v5", obs="ram", max_frames=40), seed=0).learn(50)
    with pytest.raises(ValueError, match=r"Discrete\(9\) and the environment's is Discrete\(18\)"):
        evaluate(agent, agent.env_settings.make(full_action_space=True), episodes=1)
    assert evaluate(agent, agent.env_settings.make(), episodes=1).lengths == [10]


def test_saved_settings_serve_as_the_environment(cartpole):
    settings = cartpole.env_settings
    assert evaluate(cartpole, settings, episodes=2) == evaluate(cartpole, "CartPole-v1", episodes=2)
    assert CGPAgent(settings, seed=0).learn(3_000).explain() == cartpole.explain()


def test_one_episode_shows_no_spread(cartpole):
    assert "±" not in str(evaluate(cartpole, "CartPole-v1", episodes=1))
