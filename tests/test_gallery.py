"""The committed champions are the ones that the docs show and the result files record."""

import json
from pathlib import Path

import pytest

from cgp_gym import CGPAgent, evaluate

ROOT = Path(__file__).parents[1]
GAMES = ("asteroids", "boxing", "ms_pacman", "space_invaders")


def champion(name):
    return CGPAgent.load(ROOT / "examples/champions" / name)


@pytest.mark.parametrize("name", [*GAMES, "cartpole", "hopper"])
def test_the_docs_show_the_champions_formulas(name):
    formulas = champion(name).explain().split("\n\n")[0]
    assert formulas in (ROOT / "docs/gallery.md").read_text()
    assert (formulas in (ROOT / "README.md").read_text()) == (name == "boxing")


@pytest.mark.parametrize("name", GAMES)
def test_a_champion_and_its_export_replay_the_published_episode(name):
    agent, module = champion(name), {}
    env = agent.env_settings.make()
    published = json.loads((ROOT / f"benchmarks/results/audits/{name}.json").read_text())
    exec(agent.to_python(), module)
    export = module["Policy"]()
    export.reset()

    class Both:
        def predict(self, observation, **arguments):
            action, state = agent.predict(observation, **arguments)
            assert export.act(observation) == action
            return action, state

    assert evaluate(Both(), env, episodes=1).returns == published["returns"]["sticky=0.25"][:1]


def test_the_images_stay_small():
    assert sum(path.stat().st_size for path in (ROOT / "docs/images").iterdir()) < 3_000_000
