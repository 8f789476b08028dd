"""Playing one policy through every condition."""

import copy
import os
import warnings
import zlib
from collections.abc import Iterable
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter
from rich.console import Console
from rich.progress import track

from cgp_gym.basics.checks import whole
from cgp_gym.basics.seeds import test_seeds
from cgp_gym.envs import EnvLike, EnvSettings, EnvSource
from cgp_gym.evaluation.auditing.conditions import (
    FROZEN,
    LEVELS,
    NO_NOISE,
    Condition,
    checked_levels,
    sweep_conditions,
)
from cgp_gym.evaluation.auditing.record import Audit
from cgp_gym.evaluation.auditing.wrapping import Wrap, wrapped
from cgp_gym.evaluation.policies import Actor, Policy, Relay, fitted
from cgp_gym.evaluation.scoring import AlteredScoreWarning, IdenticalEpisodesWarning, evaluate
from cgp_gym.rollout.episode import DEFAULT_STEP_CAP, play
from cgp_gym.wrappers.stack import Env, find_noop

# Noisy, because without noise a policy and a recording of it play alike.
_FINGERPRINTED = Condition("epsilon_greedy", 0.25)
_FINGERPRINT_STEPS = 1_000


def audit(
    policy: Policy,
    env: EnvLike,
    *,
    wrap: Wrap | None = None,
    episodes: int = 20,
    seed: int = 0,
    levels: str | Iterable[float] = LEVELS,
    out: str | os.PathLike[str] | None = None,
    dry_run: bool = False,
    progress_bar: bool = False,
) -> Audit:
    """Scores a policy without noise, under each noise in turn, and with its observation frozen.

    Args:
        policy: Anything with Stable-Baselines3's `predict`.
        env: An environment without wrappers of your own, its id, or an agent's `env_settings`. It is built
            anew for each condition, whose noise replaces its own.
        wrap: Puts the wrappers that the policy needs on each of those environments. It may not add noise
            or end episodes at a lost life, and its rewards are ignored.
        episodes, seed: As in `evaluate`, for each condition.
        levels: The probabilities of ε-greedy, ε-repeat and sticky actions.
        out: A JSON file that is saved after each condition. The same call again resumes from it.
        dry_run: Play nothing. The result prints what is left to do.
    """
    episodes, seed = whole("episodes", episodes, 1, 1_000_000), whole("seed", seed, 0)
    if not callable(getattr(policy, "predict", None)):
        raise ValueError(f"audit needs a policy with a predict method first, but got {policy!r:.80}.")
    settings = _without_noise(env)
    conditions = sweep_conditions(checked_levels(levels), _has_noop(settings))
    result = Audit(settings, episodes, seed, conditions)
    path = None if out is None else Path(out).expanduser()
    if path is not None:
        result = replace(result, fingerprint=None if dry_run else _fingerprint(policy, result, wrap))
        result = _resumed(result, path)
    if dry_run:
        return result
    waiting = [condition for condition in conditions if condition.name not in result.returns]
    console = Console(stderr=True)
    for condition in track(
        waiting,
        "Auditing",
        console=console,
        transient=True,
        disable=not (progress_bar and console.is_terminal),
    ):
        result.returns[condition.name] = _returns(policy, result, condition, wrap)
        if path is not None:
            _save(result, path)
    return result


class _Frozen(Relay):
    """Shows a policy its episode's first observation at every step."""

    def __init__(self, policy: Policy) -> None:
        super().__init__(policy)
        self._first: Any = None

    def predict(self, observation: Any, state: Any, episode_start: Any, deterministic: bool) -> Any:
        if np.any(episode_start):
            self._first = copy.deepcopy(observation)
        return super().predict(copy.deepcopy(self._first), state, episode_start, deterministic)


def _returns(policy: Policy, result: Audit, condition: Condition, wrap: Wrap | None) -> list[float]:
    player = _Frozen(policy) if condition == FROZEN else policy
    fixed_atari = result.env.obs is not None and isinstance(result.env.frame_skip, int)
    with closing(_build(result.env, condition, wrap)) as env, warnings.catch_warnings():
        warnings.simplefilter("ignore", IdenticalEpisodesWarning)
        warnings.simplefilter("ignore", AlteredScoreWarning)
        # A wrapper may bring randomness of its own, which two episodes could miss.
        if fixed_atari and wrap is None and condition.noise == NO_NOISE.noise and result.episodes > 2:
            pair = evaluate(player, env, episodes=2, seed=result.seed)
            if pair.identical:
                return pair.returns
        return evaluate(player, env, episodes=result.episodes, seed=result.seed).returns


def _build(settings: EnvSettings, condition: Condition, wrap: Wrap | None) -> Env:
    env = settings.make(noise=condition.noise)
    return env if wrap is None else wrapped(env, wrap)


def _without_noise(env: EnvLike) -> EnvSettings:
    if hasattr(env, "venv"):
        raise ValueError(
            f"An audit builds each noise's environment, and cannot rebuild {type(env).__name__}. "
            "Pass it bare, and Gymnasium wrappers as a function: audit(model, env, wrap=add_wrappers). "
            "VecNormalize needs none, as the model's own statistics are applied."
        )
    if not isinstance(env, EnvSettings):
        source = EnvSource(env)
        source.close()
        env = source.settings
    if env.id is None:
        raise ValueError("An audit rebuilds the environment from its id, and this has none. Register it.")
    if env.custom_parts:
        raise ValueError(
            f"An audit builds each noise's environment, and cannot rebuild {', '.join(env.custom_parts)}. "
            "Pass it bare, and your wrappers as a function: audit(policy, env, wrap=add_wrappers)."
        )
    return replace(env, noise=NO_NOISE.noise)


def _has_noop(settings: EnvSettings) -> bool:
    if settings.obs is not None:
        return True
    with closing(settings.make()) as env:
        return find_noop(env) is not None


def _fingerprint(policy: Policy, result: Audit, wrap: Wrap | None) -> str:
    """Checksums of the first episode, and of enough episodes that short ones cannot agree by chance."""
    courses, steps = [], 0
    with _build(result.env, _FINGERPRINTED, wrap) as env:
        player = fitted(policy, env)
        for seed in test_seeds(result.seed, _FINGERPRINT_STEPS):
            actor = Actor(player)
            outcome = play(env, actor, seed, DEFAULT_STEP_CAP)
            courses.append(np.array(actor.actions, np.float64).tobytes() + outcome.rewards.tobytes())
            if (steps := steps + outcome.steps) >= _FINGERPRINT_STEPS:
                break
    return f"{zlib.crc32(courses[0]):08x}{zlib.crc32(b''.join(courses)):08x}"


def _resumed(wanted: Audit, path: Path) -> Audit:
    if not path.exists():
        return wanted
    if path.is_dir():
        raise ValueError(f"{path} is a folder. Name a file, such as {path / 'audit.json'}.")
    try:
        saved = TypeAdapter(Audit).validate_json(path.read_bytes())
    except ValueError:
        raise ValueError(f"{path} is not an audit, and was not overwritten. Choose another file.") from None
    matches = {
        "another environment": saved.env == wanted.env,
        "another number of episodes": saved.episodes == wanted.episodes,
        "another seed": saved.seed == wanted.seed,
        "other wrappers, or a policy that plays differently": wanted.fingerprint is None
        # Files of version 0.1.0 hold the first checksum only.
        or saved.fingerprint in (wanted.fingerprint, wanted.fingerprint[:8]),
    }
    for difference, same in matches.items():
        if not same:
            raise ValueError(
                f"{path} holds an audit with {difference}, and was not overwritten. Choose another file."
            )
    return replace(wanted, returns=saved.returns)


def _save(result: Audit, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    partial.write_text(result.to_json() + "\n", encoding="utf-8")
    partial.replace(path)
