"""Each recipe runs from the page by itself, at a small share of its budget."""

import re
import runpy
from pathlib import Path

import pytest

PAGE = (Path(__file__).parents[1] / "docs/recipes.md").read_text(encoding="utf-8")
RECIPES = dict(re.findall(r"(?s)\n## (.*?)\n.*?```python\n(.*?)```", PAGE))


def by_hand(names):
    return names["after"].mean > names["before"].mean


def by_imitation(names):
    return names["student"].num_timesteps == 1_000 and names["student"].active_nodes <= 8


def with_a_cost(names):
    return names["with_cost"].mean < names["without"].mean


def in_many_worlds(names):
    world = names["RandomPole"](names["gym"].make("CartPole-v1"), 0.25, 1.0)
    lengths = [world.reset(seed=seed) and world.unwrapped.length for seed in (1, 2, 1)]
    return lengths[0] == lengths[2] != lengths[1] and len(names["scores"]) == 3


def by_tuning(names):
    validation, test = (
        names["evaluate"](names["CGPAgent"].from_text("action = 0", "CartPole-v1"), "CartPole-v1", seed=seed)
        for seed in (names["VALIDATION"], names["TEST"])
    )
    return len(names["tested"]) == 3 and not set(validation.seeds) & set(test.seeds)


CHECKS = [(by_hand, 4), (by_imitation, 50), (with_a_cost, 200), (in_many_worlds, 50), (by_tuning, 20)]


@pytest.mark.parametrize(("title", "checking"), list(zip(RECIPES, CHECKS, strict=True)))
def test_a_recipe_runs(title, checking, tmp_path):
    check, divisor = checking
    source = re.sub(r"\b\d+_000\b", lambda found: str(int(found[0]) // divisor), RECIPES[title])
    (tmp_path / "recipe.py").write_text(source.replace("n_trials=20", "n_trials=2"), encoding="utf-8")
    assert check(runpy.run_path(str(tmp_path / "recipe.py")))
