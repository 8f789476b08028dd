"""Whatever a user passes as `env`, made ready to play here and in workers."""

from collections.abc import Callable
from functools import partial
from typing import Any, Protocol, TypeAlias

import gymnasium as gym
from ale_py.env import AtariEnv
from gymnasium.wrappers import OrderEnforcing, PassiveEnvChecker, TimeLimit

from cgp_gym.envs.describe import describe
from cgp_gym.envs.make import make_env
from cgp_gym.envs.pace import frames_per_step, step_limit
from cgp_gym.envs.refusals import check_stack, single_env
from cgp_gym.envs.settings import EnvSettings
from cgp_gym.envs.shipping import check_function_travels, copier
from cgp_gym.wrappers.stack import Env, action_meanings, layers


class VectorEnvLike(Protocol):
    """SB3's `DummyVecEnv`, described without importing it."""

    num_envs: int


EnvLike: TypeAlias = Env | str | EnvSettings | VectorEnvLike | Callable[[], Env | VectorEnvLike]


class EnvSource:
    """Takes an environment, an id, an `EnvSettings`, a function that makes one, or a `DummyVecEnv` of one.

    It never steps or resets what it is given.

    Attributes:
        env: The environment to play in this process. It is the user's own, except that a stock Atari game
            without wrappers is replaced by one that plays the same episodes faster.
        given: The user's object, or the one made from their id, settings or function.
        is_known: Whether `settings` say all, so that the user's code cannot have changed anything unseen.
        is_copied: Whether workers get a copy of an object that the user can still change.
        action_meanings: None unless the names describe the outermost action space.
        shows_ram: Whether observations are the console's memory, unchanged.
        step_limit: An upper bound on the steps in an episode, if the environment declares one.
        reward_threshold: The return at which the id counts as solved, unless a wrapper changes rewards.
    """

    def __init__(self, env: EnvLike) -> None:
        self._function: Callable[[], Any] | None = None
        if isinstance(env, str):
            self.given: Any = make_env(env)
        elif isinstance(env, EnvSettings):
            self.given = env.make()
        elif callable(env) and not isinstance(env, gym.Env):
            self._function = env
            self.given = env()
        else:
            self.given = env
        self._made: list[Any] = [self.given] if self.given is not env and hasattr(self.given, "close") else []
        try:
            self.env: Env = single_env(self.given)
            check_stack(self.env)
            self.settings: EnvSettings = describe(self.env)
        except ValueError:
            self.close()
            raise

        base = self.env.unwrapped
        # A game with a window is left alone, as a second one would open another.
        bare = all(
            type(layer) in (AtariEnv, OrderEnforcing, PassiveEnvChecker, TimeLimit)
            for layer in layers(self.env)
        )
        if type(base) is AtariEnv and bare and self.settings.can_make and base.render_mode != "human":
            self.env = self.settings.make(render_mode=base.render_mode)
            self._made.append(self.env)

        stack = list(layers(self.env))
        self.is_atari: bool = isinstance(base, AtariEnv)
        # Changes to an emulator are found, and changes to another environment's attributes are not.
        self.is_known: bool = self.settings.can_make and (self.is_atari or isinstance(env, str | EnvSettings))
        self.is_copied: bool = self._function is None and not (self.is_atari and self.is_known)
        self.action_meanings: tuple[str, ...] | None = action_meanings(self.env)
        self.shows_ram: bool = (
            self.settings.obs == "ram"
            and isinstance(base.observation_space, gym.spaces.Box)
            and self.env.observation_space == base.observation_space
            and not any(isinstance(layer, gym.ObservationWrapper) for layer in stack)
        )
        self.step_limit: int | None = step_limit(self.env)
        self.frames_per_step: float = frames_per_step(self.env)
        raw_rewards = not any(isinstance(layer, gym.RewardWrapper) for layer in stack)
        self.reward_threshold: float | None = (
            base.spec.reward_threshold if base.spec and raw_rewards else None
        )

    def factory(self) -> Callable[[], Env]:
        """A function for cloudpickle to carry, which builds an equal environment in a worker."""
        if self._function is None:
            return copier(self.env)
        check_function_travels(self._function)
        return partial(_env_from_function, self._function)

    def as_vec_env(self) -> Any:
        """The environment as a `DummyVecEnv`, which needs Stable-Baselines3."""
        if hasattr(self.given, "num_envs"):
            return self.given
        try:
            from stable_baselines3.common.vec_env import DummyVecEnv
        except ImportError as error:
            raise ImportError(
                'get_env needs Stable-Baselines3. Install the extra: pip install "cgp_gym[baselines]".'
            ) from error
        return DummyVecEnv([lambda: self.given])

    def close(self) -> None:
        """Close the environments that were made here, and leave the user's own open."""
        while self._made:
            self._made.pop().close()


def _env_from_function(function: Callable[[], Any]) -> Env:
    return EnvSource(function).env
