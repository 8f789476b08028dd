"""Whatever a user passes as `env`, made ready to play here and in workers."""

from collections.abc import Callable
from functools import partial
from typing import Any, Protocol, TypeAlias

import gymnasium as gym
from ale_py.env import AtariEnv
from gymnasium.wrappers import OrderEnforcing, PassiveEnvChecker, TimeLimit

from cgp_gym.envs.atari import NoisyAtariEnv
from cgp_gym.envs.describe import describe
from cgp_gym.envs.make import make_env
from cgp_gym.envs.pace import frames_per_step, step_limit
from cgp_gym.envs.rebuilding import StockCopy
from cgp_gym.envs.recorders import diverted, protect_files, protected_files
from cgp_gym.envs.refusals import check_stack, single_env
from cgp_gym.envs.settings import EnvSettings
from cgp_gym.envs.shipping import Shipper
from cgp_gym.envs.streams import BUILDING_SEED, seeded_globals
from cgp_gym.wrappers.stack import Env, action_meanings, layers


class VectorEnvLike(Protocol):
    """SB3's `DummyVecEnv`, described without importing it."""

    num_envs: int


EnvLike: TypeAlias = Env | str | EnvSettings | VectorEnvLike | Callable[[], Env | VectorEnvLike]


class EnvSource:
    """Takes an environment, an id, an `EnvSettings`, a function that makes one, or a `DummyVecEnv` of one.

    Taking it in never steps or resets it. A function or an id is built with the global random streams at a
    fixed seed, so that each call gives the same environment.

    Attributes:
        env: The environment to play in this process. It is the user's own, except that a stock Atari game
            without wrappers is replaced by one that plays the same episodes faster.
        given: The user's object, or the one made from their id, settings or function.
        original: The Gymnasium environment in `given`.
        is_stock_game: Whether it is an Atari game that `settings` describe in full.
        action_meanings: None unless the names describe the outermost action space.
        shows_ram: Whether observations are the console's memory, unchanged.
        step_limit: An upper bound on the steps in an episode, if the environment declares one.
        reward_threshold: The return at which the id counts as solved, unless a wrapper changes rewards.
    """

    def __init__(self, env: EnvLike, *, reads_game_score: bool = False) -> None:
        """`reads_game_score` says that an Atari game's rewards will be read from below its wrappers."""
        self._reads_game_score = reads_game_score
        from_id = isinstance(env, str | EnvSettings)
        function = env if callable(env) and not isinstance(env, gym.Env) else None
        # A function may be called again, as by `evaluate`, while what it made before still writes its log.
        with seeded_globals(BUILDING_SEED), diverted(protected_files(), keep=True):
            if isinstance(env, str):
                self.given: Any = make_env(env)
            else:
                self.given = env.make() if isinstance(env, EnvSettings) else function() if function else env
        self._made: list[Any] = [self.given] if self.given is not env and hasattr(self.given, "close") else []
        try:
            self.original: Env = single_env(self.given)
            self.env: Env = self.original
            self._spec = self.original.unwrapped.spec
            protect_files(self.original)
            self._stock = StockCopy(self.original, is_new=from_id and not getattr(env, "attributes", None))
            self._shipper = Shipper(self.original, partial(_built_for_play, function) if function else None)
            self.settings: EnvSettings = EnvSettings(None)
            self.refresh()
        except ValueError:
            self.close()
            raise

    def refresh(self) -> None:
        """Reads the environment again, as the user may have changed it in place."""
        base = self.original.unwrapped
        # Pickling an agent rebuilds some environments from their arguments, without the id.
        if base.spec is None and self._spec is not None:
            base.spec = self._spec
        self.is_atari: bool = isinstance(base, AtariEnv)
        check_stack(self.original, uses_rewards=not (self.is_atari and self._reads_game_score))
        settings = describe(self.original)
        if settings.can_make and not self.is_atari:
            settings = self._stock.completed(settings)
        if settings != self.settings:
            self.settings, self.env = settings, _quickest(self.original, settings)
            self._made += [] if self.env is self.original else [self.env]

        stack = list(layers(self.env))
        self.is_stock_game: bool = self.is_atari and settings.can_make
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

    def note_play(self) -> None:
        """Says that nothing but play has touched the environment since the last `refresh`."""
        self._stock.note_play()

    def factory(self) -> Callable[[], Env]:
        """A function for cloudpickle to carry, which builds an equal environment in a worker."""
        if self.is_stock_game and _is_bare(self.env, NoisyAtariEnv):
            return Shipper(self.env, self.settings.make).parcel()
        return self._shipper.parcel()

    def recipe(self) -> bytes:
        """What `factory` builds from, which is quicker to get and changes with a script's globals too."""
        return self._shipper.recipe()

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


def _quickest(env: Env, settings: EnvSettings) -> Env:
    """A stock Atari game's faster twin, or else `env` itself."""
    # A game with a window is left alone, as a second one would open another.
    if _is_bare(env, AtariEnv) and settings.can_make and env.render_mode != "human":
        return settings.make(render_mode=env.render_mode)
    return env


def _is_bare(env: Env, kind: type[AtariEnv]) -> bool:
    return all(type(layer) in (kind, OrderEnforcing, PassiveEnvChecker, TimeLimit) for layer in layers(env))


def _built_for_play(function: Callable[[], Any]) -> Env:
    return single_env(function())
