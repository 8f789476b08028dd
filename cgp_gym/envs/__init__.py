"""Building environments, and taking in the ones that users built."""

from cgp_gym.envs.ids import Registrations
from cgp_gym.envs.make import make_env
from cgp_gym.envs.noise import Noise
from cgp_gym.envs.probing import behaviour
from cgp_gym.envs.resets import new_game
from cgp_gym.envs.settings import EnvSettings
from cgp_gym.envs.source import EnvLike, EnvSource

__all__ = [
    "EnvLike",
    "EnvSettings",
    "EnvSource",
    "Noise",
    "Registrations",
    "behaviour",
    "make_env",
    "new_game",
]
