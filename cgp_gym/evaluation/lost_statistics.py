"""Telling that a loaded model trained under `VecNormalize`, whose statistics its file does not hold.

The file does hold the last observation of training, and beside it what SB3 calls the original observation.
"""

from collections.abc import Iterator
from copy import deepcopy
from itertools import islice
from typing import Any

import numpy as np
from gymnasium import spaces

from cgp_gym.basics.arrays import Floats
from cgp_gym.basics.seeds import test_seeds
from cgp_gym.envs import new_game
from cgp_gym.evaluation.policies import Actor
from cgp_gym.wrappers.stack import Env, class_names

HOW_TO_GIVE_STATISTICS = "Pass the environment as VecNormalize.load('vecnormalize.pkl', vec_env)."
_SAMPLED_STEPS = 2_000
_SAMPLED_STARTS = 100
_CHECKED_ENVIRONMENTS = 4


def as_vector(observation: Any) -> Floats:
    members = (
        [observation[key] for key in sorted(observation)] if isinstance(observation, dict) else [observation]
    )
    return np.concatenate([np.ravel(member) for member in members], dtype=np.float64)


def trained_on_scaled(model: Any, viewing: Any, env: Env) -> bool:
    """Whether a model that holds no `VecNormalize` once did. `viewing` plays it, and keeps its input."""
    original, last = model._last_original_obs, model._last_obs
    if original is None:
        return False
    # Scaled observations are always float32.
    if last is not None and "float32" not in _dtypes(last):
        return False
    if "OffPolicyAlgorithm" not in class_names(model):
        return True
    # Without a VecNormalize, an off-policy model keeps the observation before the last as the original.
    has_learned_here = model.get_env() is not None and hasattr(model, "_logger")
    if last is None or has_learned_here:
        return False
    before, after = _rows(original), _rows(last)
    if _dtypes(original) != _dtypes(last) or len(before[0]) != len(after[0]):
        return True
    pairs = list(zip(before, after, strict=True))[:_CHECKED_ENVIRONMENTS]
    return not all(_could_follow(*pair, model.observation_space, viewing, env) for pair in pairs)


def _dtypes(batch: Any) -> list[str]:
    return sorted(member.dtype.name for member in (batch.values() if isinstance(batch, dict) else [batch]))


def _rows(batch: Any) -> list[Floats]:
    if not isinstance(batch, dict):
        return [as_vector(row) for row in batch]
    return [as_vector(dict(zip(batch, row, strict=True))) for row in zip(*batch.values(), strict=True)]


def _could_follow(before: Floats, after: Floats, space: Any, viewing: Any, env: Env) -> bool:
    """Whether a step or a reset of this environment could lead from one observation to the other."""
    low, high = _bounds(space)
    breaks_bounds = bool(((after < low) | (after > high)).any())
    jump, reach = abs(after - before), np.zeros_like(after)
    for previous, seen in islice(_steps(viewing, env), _SAMPLED_STEPS):
        # Some environments do not keep to their own bounds.
        breaks_bounds &= not ((seen < low) | (seen > high)).any()
        reach = np.maximum(reach, 2 * abs(seen - previous))
        if not breaks_bounds and (jump <= reach).all():
            return True
    if breaks_bounds:
        return False
    # Scaling moves most numbers. A rare event, such as a collision, moves a few.
    if np.mean((jump > reach) & (reach > 0)) < 0.25:
        return True
    starts = []
    for seed in test_seeds(0, _SAMPLED_STARTS):
        Actor(viewing)(new_game(env, seed))
        starts.append(as_vector(viewing.shown))
    middle, width = (np.max(starts, axis=0) + np.min(starts, axis=0)) / 2, np.ptp(starts, axis=0)
    return bool((abs(after - middle) <= width).all())


def _steps(viewing: Any, env: Env) -> Iterator[tuple[Floats, Floats]]:
    """Pairs of successive inputs, from random play and the model's own in turn, as training mixes the two."""
    random_actions = deepcopy(env.action_space)
    random_actions.seed(0)
    for episode, seed in enumerate(test_seeds(0, _SAMPLED_STEPS)):
        actor, over = Actor(viewing), False
        action = actor(new_game(env, seed))
        while not over and len(actor.actions) <= _SAMPLED_STEPS // 4:
            previous = as_vector(viewing.shown)
            observation, _, terminated, truncated, _ = env.step(
                action if episode % 2 else random_actions.sample()
            )
            action, over = actor(observation), terminated or truncated
            yield previous, as_vector(viewing.shown)


def _bounds(space: Any) -> tuple[Floats, Floats]:
    def side(name: str, endless: float) -> Floats:
        members = space if isinstance(space, spaces.Dict) else {"": space}
        return as_vector(
            {key: getattr(one, name, np.full(one.shape or (), endless)) for key, one in members.items()}
        )

    return side("low", -np.inf), side("high", np.inf)
