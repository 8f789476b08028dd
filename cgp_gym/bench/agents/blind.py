"""The blind control: CGP's default search, with one constant input in place of the observation."""

from dataclasses import replace
from typing import Any

from cgp_gym.basics.checks import checked_table
from cgp_gym.bench.agents import evolved
from cgp_gym.bench.agents.learner import Learner, Settings
from cgp_gym.bench.task import Task, Trained
from cgp_gym.envs import EnvSource

_SEEING = evolved.learner("racing")


def nothing(observation: Any) -> dict[str, float]:
    """The `features` with which a blind agent's file is loaded."""
    return {"nothing": 0.0}


def _resolve(given: Settings, source: EnvSource, timesteps: int) -> Settings:
    given = checked_table(given, ("strategy",), "its settings")
    return _SEEING.resolve(given | {"program": {"features": nothing}}, source, timesteps)


def _train(task: Task) -> Trained:
    trained = _SEEING.train(task)
    assert isinstance(trained, Trained)
    return replace(trained, observes="nothing")


BLIND = Learner(_train, _resolve, counts_episodes=True)
