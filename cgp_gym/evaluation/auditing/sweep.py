"""Playing one policy through every condition."""

import copy
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from rich.console import Console
from rich.progress import track

from cgp_gym.basics.checks import whole
from cgp_gym.basics.files import PathLike
from cgp_gym.basics.seeds import test_seeds
from cgp_gym.envs import EnvLike, EnvSettings, EnvSource
from cgp_gym.envs.effects import noise_layers
from cgp_gym.evaluation.auditing.conditions import (
    FROZEN,
    LEVELS,
    NO_NOISE,
    Condition,
    checked_levels,
    sweep_conditions,
)
from cgp_gym.evaluation.auditing.record import Audit
from cgp_gym.evaluation.auditing.saving import resumed, save
from cgp_gym.evaluation.game_score import own_score
from cgp_gym.evaluation.policies import ActingPolicy, Actor, Policy, Relay, as_policy, check_actions
from cgp_gym.evaluation.scoring import score
from cgp_gym.evaluation.vec_wrappers import Viewing, split_off, wrappers_to_redo
from cgp_gym.rollout.episode import DEFAULT_STEP_CAP, play
from cgp_gym.wrappers.stack import Env, find_noop, layers

Wrap = Callable[[Env], Env]
# Noisy, because without noise a policy and a recording of it play alike.
_FINGERPRINTED = Condition("epsilon_greedy", 0.25)
_FINGERPRINT_STEPS = 1_000


def audit(
    policy: Policy | ActingPolicy,
    env: EnvLike,
    *,
    wrap: Wrap | None = None,
    episodes: int = 20,
    seed: int = 0,
    levels: str | Iterable[float] = LEVELS,
    out: PathLike | None = None,
    dry_run: bool = False,
    progress_bar: bool = False,
) -> Audit:
    """Tests whether a policy reacts to what it sees, or has memorized one sequence of actions.

    It scores the policy without noise, under each noise in turn, and with its observation frozen. A policy
    that reacts keeps its score under mild noise and loses it when frozen. A memorizer does the opposite.

        print(audit(agent, agent.env_settings, out="audit.json"))

    Args:
        policy: As in `evaluate`: anything with Stable-Baselines3's `predict`, or an exported `Policy`.
        env: An environment without Gymnasium wrappers of your own, its id, or an agent's `env_settings`. It
            is built anew for each condition, whose noise replaces its own. `VecNormalize` and
            `VecFrameStack` are applied as in `evaluate`.
        wrap: A function that puts the wrappers that the policy needs on each of those environments. It may
            not add noise. The score is read below it, and on Atari over whole games.
        episodes, seed: As in `evaluate`, for each condition.
        levels: The probabilities of ε-greedy, ε-repeat and sticky actions.
        out: A JSON file that is saved after each condition. The same call again resumes from it. A file that
            holds anything else is refused.
        dry_run: Play nothing. The result prints what is left to do.
        progress_bar: Show one, if standard error is a terminal.
    """
    episodes, seed = whole("episodes", episodes, 1, 1_000_000), whole("seed", seed, 0)
    policy, (env, vec_wrappers) = as_policy(policy), split_off(env)
    settings = _without_noise(env)
    result = Audit(settings, episodes, seed, sweep_conditions(checked_levels(levels), _has_noop(settings)))
    path = None if out is None else Path(out).expanduser()
    if dry_run:
        return result if path is None else resumed(result, path)
    with _built(settings, _FINGERPRINTED, wrap) as (source, game):
        check_actions(policy, source.env.action_space)
        viewing = partial(Viewing, wrappers=wrappers_to_redo(policy, source.env, vec_wrappers))
        if path is not None:
            result = replace(result, fingerprint=_fingerprint(viewing(policy), source.env, game, seed))
            result = resumed(result, path)
    waiting = [condition for condition in result.conditions if condition.name not in result.returns]
    console = Console(stderr=True)
    hidden = not (progress_bar and console.is_terminal)
    for condition in track(waiting, "Auditing", console=console, transient=True, disable=hidden):
        player = viewing(_Frozen(policy) if condition == FROZEN else policy)
        result.returns[condition.name] = _returns(player, result, condition, wrap)
        if path is not None:
            save(result, path)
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
    seeds = test_seeds(result.seed, result.episodes)
    fixed_atari = result.env.obs is not None and isinstance(result.env.frame_skip, int)
    with _built(result.env, condition, wrap) as (source, game):
        # A wrapper may bring randomness of its own, which two episodes could miss.
        if fixed_atari and wrap is None and condition.noise == NO_NOISE.noise and result.episodes > 2:
            pair = score(policy, source, seeds[:2], game)
            if pair.identical:
                return pair.returns
        return score(policy, source, seeds, game).returns


@contextmanager
def _built(settings: EnvSettings, condition: Condition, wrap: Wrap | None) -> Iterator[tuple[EnvSource, Env]]:
    """The condition's environment inside the user's wrappers, and without them."""
    game = settings.make(noise=condition.noise)
    with closing(game if wrap is None else _wrapped(game, wrap)) as env:
        yield EnvSource(env, reads_game_score=True), game


def _wrapped(game: Env, wrap: Wrap) -> Env:
    env = wrap(game)
    if not isinstance(env, gym.Env):
        raise ValueError(
            f"wrap must return a Gymnasium environment, but gave {type(env).__name__}. "
            "Put vector wrappers, such as VecFrameStack, on the audit's env instead."
        )
    if game not in layers(env):
        raise ValueError("wrap must build on the environment that it is given, which holds the noise.")
    if added := [name for name in noise_layers(env) if name not in noise_layers(game)]:
        raise ValueError(
            f"wrap adds noise ({', '.join(added)}), so no condition would be free of it. "
            "Leave it out, as with AtariWrapper(env, noop_max=0)."
        )
    return env


def _without_noise(env: EnvLike) -> EnvSettings:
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


def _fingerprint(policy: Policy, wrapped: Env, game: Env, seed: int) -> str:
    """Checksums of the first episode, and of enough episodes that short ones cannot agree by chance."""
    courses, steps = [], 0
    with own_score(wrapped, game) as env:
        for episode_seed in test_seeds(seed, _FINGERPRINT_STEPS):
            actor = Actor(policy)
            outcome = play(env, actor, episode_seed, DEFAULT_STEP_CAP)
            courses.append(np.array(actor.actions, np.float64).tobytes() + outcome.rewards.tobytes())
            if (steps := steps + outcome.steps) >= _FINGERPRINT_STEPS:
                break
    return f"{zlib.crc32(courses[0]):08x}{zlib.crc32(b''.join(courses)):08x}"
