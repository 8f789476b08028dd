"""A kind of agent, as the planner and the runner see it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from gymnasium.spaces import Discrete

from cgp_gym.bench.task import Task, Trained
from cgp_gym.envs import EnvSource
from cgp_gym.evaluation.policies import Policy

Settings = Mapping[str, Any]


@dataclass(frozen=True)
class Learner:
    """`resolve` checks the user's settings before any run starts, and fills in the rest for a budget."""

    train: Callable[[Task], Trained | Policy]
    resolve: Callable[[Settings, EnvSource, int], Settings] = lambda given, *_: given
    buffer_bytes: Callable[[Settings, EnvSource], int] = lambda *_: 0
    spends_steps: bool = True
    counts_episodes: bool = False
    has_curve: bool = True
    neural: bool = False


def require_discrete_actions(source: EnvSource) -> None:
    if not isinstance(source.env.action_space, Discrete):
        raise ValueError(
            f"It needs discrete actions, but they are {source.env.action_space}. Leave it out, or use ppo."
        )
