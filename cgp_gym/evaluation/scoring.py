"""Test scores: any policy, on seeded episodes that learning never plays."""

import warnings
from dataclasses import dataclass

import numpy as np

from cgp_gym.basics.checks import whole
from cgp_gym.basics.scores import number
from cgp_gym.basics.seeds import test_seeds
from cgp_gym.envs import EnvLike, EnvSettings, EnvSource
from cgp_gym.envs.effects import clipping_layers, life_loss_layers
from cgp_gym.evaluation.policies import Actor, Policy, fitted
from cgp_gym.rollout.episode import DEFAULT_STEP_CAP, play


class IdenticalEpisodesWarning(UserWarning):
    """Every test episode was the same, so together they show no more than one does."""


class AlteredScoreWarning(UserWarning):
    """The returns are not the game's scores: a wrapper clips rewards, or ends episodes at a lost life."""


@dataclass(frozen=True)
class Evaluation:
    """The result of `evaluate`. `identical` says that all episodes had the same actions and rewards."""

    returns: list[float]
    lengths: list[int]
    seeds: list[int]
    identical: bool
    env: EnvSettings

    @property
    def mean(self) -> float:
        return float(np.mean(self.returns))

    @property
    def std(self) -> float:
        """The standard deviation of the returns, divided by n as in SB3's `evaluate_policy`."""
        return float(np.std(self.returns))

    def __str__(self) -> str:
        mean, std = (number(value, thousands="") for value in (self.mean, self.std))
        if len(self.returns) == 1:
            return f"{mean} over 1 episode"
        note = " (all identical, so they count as one)" if self.identical else ""
        return f"{mean} ± {std} over {len(self.returns)} episodes{note}"


def evaluate(policy: Policy, env: EnvLike, *, episodes: int = 20, seed: int = 0) -> Evaluation:
    """Plays whole episodes with `deterministic=True`. One seed gives every policy the same episodes."""
    seeds = test_seeds(whole("seed", seed, 0), whole("episodes", episodes, 1, 1_000_000))
    if not callable(getattr(policy, "predict", None)):
        raise ValueError(f"evaluate needs a policy with a predict method first, but got {policy!r:.80}.")
    source = EnvSource(env)
    returns, lengths, courses, capped = [], [], set(), False
    try:
        player = fitted(policy, source.env)
        if altering := clipping_layers(source.env) + life_loss_layers(source.env):
            warnings.warn(
                f"Under {' and '.join(altering)} these returns are not the game's scores. "
                "For those, use AtariWrapper(env, clip_reward=False, terminal_on_life_loss=False).",
                AlteredScoreWarning,
                stacklevel=2,
            )
        for episode_seed in seeds:
            actor = Actor(player)
            outcome = play(source.env, actor, episode_seed, source.step_limit or DEFAULT_STEP_CAP)
            returns.append(outcome.score)
            lengths.append(outcome.steps)
            courses.add(hash((outcome.rewards.tobytes(), np.array(actor.actions).tobytes())))
            capped |= outcome.ending == "capped"
    finally:
        source.close()
    if capped:
        warn_of_cap()
    identical = len(seeds) > 1 and len(courses) == 1
    if identical:
        warnings.warn(
            f"All {len(seeds)} episodes were identical, so they show no more than one does. If the "
            "environment is deterministic, add noise, as in make_env(id, noise=Noise(sticky=0.25)).",
            IdenticalEpisodesWarning,
            stacklevel=2,
        )
    return Evaluation(returns, lengths, seeds, identical, source.settings)


def warn_of_cap() -> None:
    warnings.warn(
        f"The environment declares no limit, and an episode was stopped at {DEFAULT_STEP_CAP:,} steps. "
        "Set the limit that you want with gymnasium.wrappers.TimeLimit.",
        stacklevel=3,
    )
