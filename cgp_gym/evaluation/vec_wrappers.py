"""Showing a Stable-Baselines3 model what its vector wrappers showed it: scaled, stacked or transposed.

Episodes are played on the single environment below them. Their work on observations is redone here, on the
policy's side, which changes none of their statistics. They are known by name, so SB3 is never imported.
"""

from collections import Counter
from collections.abc import Sequence
from copy import deepcopy
from typing import Any

import numpy as np
from gymnasium import ObservationWrapper, spaces

from cgp_gym.envs import new_game
from cgp_gym.evaluation.lost_statistics import HOW_TO_GIVE_STATISTICS, as_vector, trained_on_scaled
from cgp_gym.evaluation.policies import Policy, Relay, model_behind
from cgp_gym.wrappers.stack import Env, class_names, layers

_REDONE = {"VecNormalize", "VecFrameStack", "VecTransposeImage"}
_WATCHING = {"VecMonitor", "VecCheckNan", "VecVideoRecorder"}


def split_off(env: Any) -> tuple[Any, list[Any]]:
    """What is below the vector wrappers, and those that may change observations, innermost first."""
    found: list[Any] = []
    while "VecEnvWrapper" in class_names(env):
        if not _WATCHING.intersection(class_names(env)):
            found.insert(0, env)
        env = env.venv
    return env, found


def wrappers_to_redo(policy: Policy, env: Env, given: list[Any]) -> list[Any]:
    """The vector wrappers that belong between `env` and the policy. It raises if that is in doubt.

    `given` are those that came with `env`. A model's own come first, as they hold what it learned with.
    """
    model = model_behind(policy)
    is_sb3 = "BaseAlgorithm" in class_names(model)
    own = split_off(model.get_env() if is_sb3 else getattr(model, "get_vec_normalize_env", lambda: None)())[1]
    chain = own if _normaliser(own) or not given else given
    # The user may have redone the first few with Gymnasium's wrappers.
    fits = [_shapes(one.venv.observation_space) == _shapes(env.observation_space) for one in chain]
    left = chain[fits.index(True) :] if any(fits) else []
    normaliser = _normaliser(chain) or _borrowed_normaliser(env)
    if normaliser is not None and normaliser.norm_obs:
        _check_fitted(normaliser, getattr(model, "num_timesteps", 0))
        if _scales_like(env, normaliser):
            left = [one for one in left if one is not normaliser]
        elif normaliser not in left:
            raise ValueError(
                "The model's VecNormalize does not fit above this environment. Leave out your frame stack, "
                "and any other wrapper that was above it in training: those are applied for you."
            )
        elif fits[0] and not _normaliser(given):
            _check_nothing_added(env, normaliser)
    _check_known(left)
    if is_sb3:
        _check_shapes(model.observation_space, (left[-1] if left else env).observation_space)
        if normaliser is None and trained_on_scaled(model, Viewing(policy, left), env):
            raise ValueError(
                "This model trained under VecNormalize, whose statistics are not in its file. Without them "
                f"it would play observations that it never saw. {HOW_TO_GIVE_STATISTICS} If its "
                "observations were not scaled, say so with VecNormalize(vec_env, norm_obs=False)."
            )
    return left


class Viewing(Relay):
    """A policy that sees each observation through vector wrappers."""

    def __init__(self, policy: Policy, wrappers: Sequence[Any]) -> None:
        super().__init__(policy)
        self._wrappers = [_Stack(one) if "VecFrameStack" in class_names(one) else one for one in wrappers]
        self.shown: Any = None

    def predict(self, observation: Any, state: Any, episode_start: Any, deterministic: bool) -> Any:
        for wrapper in self._wrappers:
            if isinstance(wrapper, _Stack):
                observation = wrapper.add(observation, bool(np.any(episode_start)))
            elif "VecNormalize" in class_names(wrapper):
                observation = wrapper.normalize_obs(observation)
            else:
                observation = wrapper.transpose_observations(observation)
        self.shown = observation
        return super().predict(observation, state, episode_start, deterministic)


class _Stack:
    """A copy of a `VecFrameStack`'s buffer. It has a row for each of that one's environments, all alike."""

    def __init__(self, wrapper: Any) -> None:
        self._frames, self._rows = deepcopy(wrapper.stacked_obs), wrapper.num_envs

    def add(self, observation: Any, is_first: bool) -> Any:
        batch = _each(observation, lambda member: np.asarray(member)[None])
        if is_first:
            stacked = self._frames.reset(batch)
        else:
            stacked, _ = self._frames.update(batch, np.zeros(self._rows, bool), [{}] * self._rows)
        return _each(stacked, lambda member: member[0].copy())


def _each(observation: Any, change: Any) -> Any:
    if isinstance(observation, dict):
        return {key: change(member) for key, member in observation.items()}
    return change(observation)


def _shapes(space: Any) -> Any:
    return {key: one.shape for key, one in space.items()} if isinstance(space, spaces.Dict) else space.shape


def _normaliser(wrappers: Sequence[Any]) -> Any:
    return next((one for one in wrappers if "VecNormalize" in class_names(one)), None)


def _borrowed_normaliser(env: Env) -> Any:
    """The one in `TransformObservation(env, vec_normalize.normalize_obs, None)`."""
    return _normaliser([getattr(vars(layer).get("func"), "__self__", None) for layer in layers(env)])


def _scales_like(env: Env, normaliser: Any) -> bool:
    """Whether one of the environment's wrappers does what the normaliser would."""
    for layer in list(layers(env))[:-1]:
        inner = vars(layer)["env"]
        if _shapes(inner.observation_space) == _shapes(normaliser.observation_space):
            raw = deepcopy(new_game(inner, 0))
            wanted, shown = as_vector(normaliser.normalize_obs(raw)), as_vector(new_game(layer, 0))
            changes = not np.array_equal(shown, as_vector(raw))
            if changes and shown.shape == wanted.shape and np.allclose(shown, wanted, 1e-3, 1e-5):
                return True
    return False


def _check_fitted(normaliser: Any, trained_steps: int) -> None:
    statistics = normaliser.obs_rms.values() if isinstance(normaliser.obs_rms, dict) else [normaliser.obs_rms]
    if trained_steps and all(one.count < 1 and not one.mean.any() for one in statistics):
        raise ValueError(
            f"This VecNormalize is new, and lacks the statistics of training. {HOW_TO_GIVE_STATISTICS}"
        )


def _check_nothing_added(env: Env, normaliser: Any) -> None:
    """An observation wrapper that training did not have may scale too, by other numbers."""
    added = Counter(type(layer).__name__ for layer in layers(env) if isinstance(layer, ObservationWrapper))
    if added and not getattr(normaliser.unwrapped, "closed", False):
        # The environment may live in another process, and its text names every layer.
        [stack] = normaliser.env_method("__str__", indices=0)
        added -= Counter(stack.split("<"))
    if added:
        raise ValueError(
            f"The model's VecNormalize was not seen above {' or '.join(added)}, which may scale observations "
            "too. Leave it out, or confirm the order by passing the environment inside a VecNormalize."
        )


def _check_known(wrappers: Sequence[Any]) -> None:
    for wrapper in wrappers:
        if not _REDONE.intersection(class_names(wrapper)):
            raise ValueError(
                f"{type(wrapper).__name__} may change what the model sees, and cannot be applied to a single "
                "environment. Redo its work with a Gymnasium wrapper, and pass model.policy with that."
            )


def _check_shapes(own: Any, shown: Any) -> None:
    """SB3 would take some stacks of frames for a batch. It does put an image's channels first by itself."""
    if isinstance(own, spaces.Box) and sorted(own.shape) != sorted(shown.shape or ()):
        raise ValueError(
            f"The model reads observations of shape {own.shape}, and this environment gives {shown.shape}. "
            "Pass the environment with the wrappers of training, as in VecFrameStack(vec_env, 4)."
        )
