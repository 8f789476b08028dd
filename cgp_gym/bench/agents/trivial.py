"""The two agents that ignore the observation: random play, and the best single action."""

import copy
from statistics import fmean
from typing import Any

from gymnasium.spaces import Discrete, Space

from cgp_gym.basics.checks import checked_table
from cgp_gym.basics.seeds import generator, training_seed
from cgp_gym.bench.agents.learner import Learner, Settings, require_discrete_actions
from cgp_gym.bench.task import Task, Trained
from cgp_gym.envs import EnvSource
from cgp_gym.envs.pace import step_limit
from cgp_gym.rollout.episode import DEFAULT_STEP_CAP, play
from cgp_gym.wrappers.stack import Env, action_meanings


class RandomPolicy:
    def __init__(self, actions: Space[Any], seed: int) -> None:
        self._actions = copy.deepcopy(actions)
        self._actions.seed(seed)

    def predict(
        self, observation: Any, state: Any = None, episode_start: Any = None, deterministic: bool = True
    ) -> tuple[Any, None]:
        return self._actions.sample(), None


class ConstantPolicy:
    def __init__(self, action: int) -> None:
        self.action = action

    def predict(
        self, observation: Any, state: Any = None, episode_start: Any = None, deterministic: bool = True
    ) -> tuple[Any, None]:
        return self.action, None


def _random(task: Task) -> Trained:
    return Trained(RandomPolicy(task.env.action_space, task.seed), "nothing", size=0, device="cpu")


def _best_constant(task: Task) -> Trained:
    """Every action gets an equal share of the budget, on the same training seeds."""
    env, space = task.make_env(), task.env.action_space
    assert isinstance(space, Discrete)
    share, spare = divmod(task.timesteps, int(space.n))
    shares = {int(space.start) + k: share + (k < spare) for k in range(space.n)}
    scores = {
        action: _mean_return(env, action, steps, task.seed) for action, steps in shares.items() if steps
    }
    best = max(scores, key=lambda action: scores[action])
    meanings = action_meanings(task.env)
    return Trained(
        ConstantPolicy(best),
        "nothing",
        size=0,
        device="cpu",
        program=f"action = {meanings[best] if meanings else best}",
        details={"action": best, "training_scores": list(scores.values())},
    )


def _mean_return(env: Env, action: int, steps: int, seed: int) -> float:
    seeds, cap, outcomes = generator(seed, 4), step_limit(env) or DEFAULT_STEP_CAP, []
    while steps:
        outcomes.append(play(env, lambda _: action, training_seed(seeds), cap, steps))
        steps -= outcomes[-1].steps
    # An episode that the budget cut counts only if there is no other.
    whole = [outcome for outcome in outcomes if outcome.ending != "cut"]
    return fmean(outcome.score for outcome in whole or outcomes)


def _no_settings(given: Settings, source: EnvSource, timesteps: int) -> Settings:
    return checked_table(given, (), "its settings")


def _constant_settings(given: Settings, source: EnvSource, timesteps: int) -> Settings:
    require_discrete_actions(source)
    return _no_settings(given, source, timesteps)


RANDOM = Learner(_random, _no_settings, spends_steps=False, has_curve=False)
CONSTANT = Learner(_best_constant, _constant_settings, has_curve=False)
