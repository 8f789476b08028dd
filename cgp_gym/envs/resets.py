"""The seeded reset that starts every episode."""

from typing import Any

from ale_py.env import AtariEnv

from cgp_gym.envs.contract import first_observation
from cgp_gym.wrappers.stack import Env, layers


def new_game(env: Env, seed: int) -> Any:
    """Start the episode that `seed` names, whatever was played before, and return its first observation."""
    for layer in layers(env):
        # Life-loss wrappers skip the real reset unless they believe that the game is over.
        if hasattr(layer, "was_real_done"):
            layer.was_real_done = True
    generator = layer.np_random if isinstance(layer, AtariEnv) else None
    observation = first_observation(env, env.reset(seed=int(seed)))
    if generator is not None and layer.np_random is generator:
        raise ValueError(
            f"reset(seed=...) did not reach the emulator through {env}, so episodes would depend on each "
            "other. Make each wrapper's reset pass the seed on: self.env.reset(seed=seed, options=options)."
        )
    return observation
