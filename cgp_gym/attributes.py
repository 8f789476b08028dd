"""The agent's read-only attributes, which are views of its run."""

from dataclasses import replace
from typing import Any

from gymnasium import spaces

from cgp_gym.envs import EnvSettings
from cgp_gym.program.settings import ProgramSettings
from cgp_gym.search import AnyStrategy
from cgp_gym.training.run import Budget, Run


class RunAttributes:
    _run: Run

    @property
    def num_evaluations(self) -> int:
        """Every episode begun, the warm-up's included."""
        return self._run.evaluations

    @property
    def fitness(self) -> float:
        """The search's own estimate of the champion's return, or NaN. For a test score use `evaluate`."""
        return self._run.champion.fitness

    @property
    def active_nodes(self) -> int:
        return len(self._run.champion.genome.nodes)

    @property
    def seed(self) -> int:
        return self._run.seed

    @property
    def strategy(self) -> AnyStrategy:
        return self._run.strategy

    @property
    def program(self) -> ProgramSettings:
        return self._run.program

    @property
    def budget(self) -> Budget | None:
        """The last `learn` call's budget, with how much of it is spent."""
        return replace(self._run.budget) if self._run.budget else None

    @property
    def env_settings(self) -> EnvSettings:
        """The training environment as resolved. `env_settings.make()` builds it again."""
        return self._run.env

    @property
    def observation_space(self) -> spaces.Space[Any]:
        return self._run.observation_space.space()

    @property
    def action_space(self) -> spaces.Space[Any]:
        return self._run.action_space.space()
