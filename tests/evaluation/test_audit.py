import json
import shutil
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import pytest
from gymnasium.wrappers import FrameStackObservation
from typer.testing import CliRunner

from cgp_gym import CGPAgent, Noise, audit, evaluate, make_env
from cgp_gym.cli import app

ROOT = Path(__file__).parents[2]
FIRE, RIGHT, LEFT = 1, 2, 3
NOISES = ["noop_max=499", "epsilon_greedy=0.05", "epsilon_repeat=0.05", "sticky=0.05"]


class Reactive:
    def __init__(self, rule):
        self.rule, self.actions = rule, []

    def predict(self, observation, state, episode_start, deterministic):
        self.actions.append(self.rule(observation))
        return self.actions[-1], None


class Replay:
    def __init__(self, actions):
        self.actions = actions

    def predict(self, observation, state, episode_start, deterministic):
        step = state or 0
        return self.actions[step % len(self.actions)], step + 1


def follow_ball(ram):
    gap = int(ram[99]) - int(ram[72]) - 6
    return FIRE if ram[101] == 0 else RIGHT if gap > 6 else LEFT if gap < -6 else 0


def balance(observation):
    return int(observation[2] + 0.5 * observation[3] > 0)


@pytest.fixture(scope="module")
def breakout():
    return make_env("ALE/Breakout-v5", obs="ram", noise=Noise(sticky=0), max_frames=1_600)


def test_a_replayed_sequence_collapses_and_needs_no_screen(breakout):
    player = Reactive(follow_ball)
    recorded = evaluate(player, breakout, episodes=1).mean
    result = audit(Replay(player.actions), breakout, episodes=3, levels=[0.05])
    assert result.returns["none"] == [recorded, recorded]
    assert max(map(result.kept, NOISES)) < 0.4
    assert result.needs_observation == 0


def test_a_reactive_policy_survives_and_needs_the_screen(breakout):
    result = audit(Reactive(follow_ball), breakout, episodes=2, levels=[0.05])
    assert min(map(result.kept, NOISES)) > 0.5
    assert result.needs_observation > 0.8


def test_a_condition_replaces_the_noise_and_a_poor_policy_gets_no_shares():
    env = make_env("CartPole-v1", noise=Noise(epsilon_greedy=0.9), max_frames=60)
    result = audit(Reactive(balance), env, episodes=3, levels=[0.7], seed=4)
    sticky = make_env("CartPole-v1", noise=Noise(sticky=0.7), max_frames=60)
    assert result.returns["sticky=0.7"] == evaluate(Reactive(balance), sticky, episodes=3, seed=4).returns
    assert result.returns["none"] == [60, 60, 60]
    poor = audit(Reactive(lambda _: 0), env, episodes=3, levels=[0.7])
    assert poor.kept("sticky=0.7") is None
    assert "does not clearly beat random play" in str(poor)


def test_it_resumes_and_refuses_the_file_of_another_policy(tmp_path):
    settings = {"env": make_env("CartPole-v1", max_frames=40), "episodes": 3, "levels": [0.1]}
    out, uninterrupted = tmp_path / "audit.json", Reactive(balance)
    whole = audit(uninterrupted, **settings)

    def tiring(observation):
        if len(stopped.actions) > 1_260:
            raise KeyboardInterrupt
        return balance(observation)

    stopped, resumed = Reactive(tiring), Reactive(balance)
    with pytest.raises(KeyboardInterrupt):
        audit(stopped, out=out, **settings)
    assert "6 conditions, 4 to do" in str(audit(resumed, out=out, dry_run=True, **settings))
    assert audit(resumed, out=out, **settings).returns == whole.returns
    # It plays 1,000 steps to recognise the policy, and skips two conditions of 120.
    assert len(resumed.actions) <= len(uninterrupted.actions) + 1_000 - 240
    with pytest.raises(ValueError, match="plays differently"):
        audit(Reactive(lambda _: 0), out=out, **settings)
    with pytest.raises(ValueError, match="seed is 0 there and 1 here"):
        audit(resumed, out=out, seed=1, **settings)


def test_other_levels_add_to_the_file_and_take_nothing_from_it(tmp_path):
    settings = {"env": make_env("CartPole-v1", max_frames=20), "episodes": 1, "out": tmp_path / "audit.json"}
    first, second = (audit(Reactive(balance), levels=[level], **settings) for level in (0.1, 0.2))
    assert "sticky actions 0.1" not in str(second)
    scores = json.loads(settings["out"].read_text())["scores"]
    assert [scores["sticky=0.1"], scores["sticky=0.2"]] == [
        first.score("sticky=0.1"),
        second.score("sticky=0.2"),
    ]


def test_an_exported_policy_scores_as_its_agent_does():
    agent, module = CGPAgent.load(ROOT / "examples/champions/cartpole.zip"), {}
    exec(agent.to_python(), module)
    env = make_env("CartPole-v1", max_frames=60)
    settings = {"episodes": 2, "levels": [0.4]}
    assert audit(module["Policy"](), env, **settings).returns == audit(agent, env, **settings).returns
    with pytest.raises(ValueError, match=r"Pass an instance: Policy\(\)"):
        evaluate(module["Policy"], env)


def test_a_policy_that_acts_is_reset_before_each_episode():
    class Counter:
        def reset(self):
            self.steps = 0

        def act(self, observation):
            self.steps += 1
            return balance(observation) if self.steps < 30 else 0

    lengths = evaluate(Counter(), "CartPole-v1", episodes=3).lengths
    assert all(30 < length < 45 for length in lengths)


def test_policies_that_share_one_short_episode_do_not_share_a_file(tmp_path):
    settings = {"env": "Blackjack-v1", "episodes": 2, "levels": [0.1], "out": tmp_path / "audit.json"}
    audit(Reactive(lambda hand: int(hand[0] < 17)), **settings)
    with pytest.raises(ValueError, match="plays differently"):
        audit(Reactive(lambda hand: int(hand[0] < 16)), **settings)


def test_a_file_with_one_checksum_still_opens(tmp_path):
    out = shutil.copy(ROOT / "tests/fixtures/audit-one-checksum.json", tmp_path)
    settings = {"env": make_env("CartPole-v1", max_frames=40), "episodes": 3, "levels": [0.1]}
    assert (
        audit(Reactive(balance), out=out, **settings).returns == audit(Reactive(balance), **settings).returns
    )
    with pytest.raises(ValueError, match="plays differently"):
        audit(Reactive(lambda _: 0), out=out, **settings)


def test_an_sb3_model_is_audited_through_its_wrappers():
    from stable_baselines3 import A2C

    def stacked(env):
        return FrameStackObservation(env, 2)

    env = stacked(gym.make("CartPole-v1"))
    # Torch takes seconds to load its first optimiser, and this model never trains.
    untrainable = {"optimizer_class": lambda *_, **__: None}
    model = A2C("MlpPolicy", env, seed=0, device="cpu", policy_kwargs=untrainable)
    with pytest.raises(ValueError, match=r"FrameStackObservation.*wrap="):
        audit(model, env)
    result = audit(model, "CartPole-v1", wrap=stacked, episodes=2, levels=[0.1])
    assert result.returns["none"] == evaluate(model, env, episodes=2).returns


def test_the_command_needs_no_extra(tmp_path):
    agent = CGPAgent(make_env("CartPole-v1", max_frames=30), seed=0).learn(300)
    agent.save(path := tmp_path / "agent.zip")
    extras = ["torch", "stable_baselines3", "scipy", "matplotlib", "jinja2", "neat"]
    code = f"import sys; sys.modules.update(dict.fromkeys({extras})); from cgp_gym.cli import main; main()"
    line = ["evaluate", str(path), "--audit", "--episodes", "2"]
    done = subprocess.run([sys.executable, "-c", code, *line, "--json"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["returns"] == audit(agent, agent.env_settings, episodes=2).returns

    run = CliRunner().invoke
    assert "12 conditions, 12 to do, in up to 24 episodes" in run(app, [*line, "--dry-run"]).output
    assert "sets each noise itself" in str(run(app, [*line, "--sticky", "0.1"]).exception)
    assert "levels must list probabilities" in str(run(app, [*line, "--levels", "0.1,2"]).exception)
    assert "Add --audit" in str(run(app, ["evaluate", str(path), "--dry-run"]).exception)
