"""Test scores: any policy, on seeded episodes that learning never plays."""

import warnings
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass

import numpy as np

from cgp_gym.basics.checks import whole
from cgp_gym.basics.printing import printable
from cgp_gym.basics.scores import number
from cgp_gym.basics.seeds import test_seeds
from cgp_gym.envs import EnvLike, EnvSettings, EnvSource
from cgp_gym.evaluation.game_score import own_score
from cgp_gym.evaluation.policies import ActingPolicy, Actor, Policy, as_policy, check_actions
from cgp_gym.evaluation.sameness import cause_of_sameness
from cgp_gym.evaluation.vec_wrappers import Viewing, split_off, wrappers_to_redo
from cgp_gym.rollout.episode import DEFAULT_STEP_CAP, play
from cgp_gym.wrappers.stack import Env


class IdenticalEpisodesWarning(UserWarning):
    """Every test episode was the same, so together they show no more than one does."""


class AlteredScoreWarning(UserWarning):
    """Never issued, as `evaluate` reads an Atari game's own score. Filters that name it keep working."""


@dataclass(frozen=True)
class Evaluation:
    """The result of `evaluate`. It prints as "mean ± std over N episodes".

    Attributes:
        returns: Each episode's sum of rewards. On Atari this is the game's own score.
        lengths: Each episode's number of steps.
        seeds: Each episode's reset seed, so `env.reset(seed=seeds[0])` starts the first one again.
        identical: Whether all episodes had the same actions and rewards, and so count as one.
        env: The settings of the environment that was played.
    """

    returns: list[float]
    lengths: list[int]
    seeds: list[int]
    identical: bool
    env: EnvSettings

    @property
    def mean(self) -> float:
        """The mean of the returns: the test score."""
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
        return printable(f"{mean} ± {std} over {len(self.returns)} episodes{note}")


def evaluate(policy: Policy | ActingPolicy, env: EnvLike, *, episodes: int = 20, seed: int = 0) -> Evaluation:
    """Scores a policy on whole episodes that learning never plays. This is the number to publish.

        result = evaluate(agent, make_env("ALE/Boxing-v5"), episodes=20)
        print(result.mean, result.returns)

    On Atari the returns are the game's own score over whole games, also below wrappers that clip or scale
    rewards or end an episode at a lost life. Elsewhere they are the rewards of `env` as you pass it.

    Args:
        policy: Anything with Stable-Baselines3's `predict`, which is called with `deterministic=True`. Or an
            object with `reset()` and `act(observation)`, such as the `Policy` of `agent.to_python()`.
        env: A Gymnasium environment, an id, a function that makes one, an agent's `env_settings`, or a
            `DummyVecEnv` of one. An SB3 model sees it through the `VecNormalize` and `VecFrameStack` that
            the model or `env` holds. A loaded model holds none, so pass `VecNormalize.load(path, vec_env)`.
        episodes: How many to play.
        seed: Picks the episodes. One seed gives every policy the same ones.

    Raises:
        ValueError: If the score would not be the policy's own, as when its action space is not the
            environment's, or the statistics of its `VecNormalize` are missing.
    """
    seeds = test_seeds(whole("seed", seed, 0), whole("episodes", episodes, 1, 1_000_000))
    policy, (env, vec_wrappers) = as_policy(policy), split_off(env)
    with closing(EnvSource(env, reads_game_score=True)) as source:
        check_actions(policy, source.env.action_space)
        viewing = Viewing(policy, wrappers_to_redo(policy, source.env, vec_wrappers))
        result, cause = _explained_score(viewing, source, seeds, None)
    if result.identical:
        warnings.warn(
            f"All {len(seeds)} episodes were identical, so they show no more than one does. {cause}",
            IdenticalEpisodesWarning,
            stacklevel=2,
        )
    return result


def score(policy: Policy, source: EnvSource, seeds: Sequence[int], game: Env | None = None) -> Evaluation:
    """Plays a policy that is known to fit the environment. `game` is as in `own_score`."""
    return _explained_score(policy, source, seeds, game)[0]


def _explained_score(
    policy: Policy, source: EnvSource, seeds: Sequence[int], game: Env | None
) -> tuple[Evaluation, str]:
    """The score, and the likely cause should its episodes be identical."""
    returns, lengths, courses, starts, capped = [], [], set(), set(), False
    limit = source.step_limit or DEFAULT_STEP_CAP
    with own_score(source.env, game) as env:
        for seed in seeds:
            actor = Actor(policy)
            outcome = play(env, actor, seed, limit)
            starts.add(outcome.start)
            returns.append(outcome.score)
            lengths.append(outcome.steps)
            courses.add(hash((outcome.rewards.tobytes(), np.array(actor.actions).tobytes())))
            capped |= outcome.ending == "capped"
    if capped:
        warn_of_cap()
    result = Evaluation(returns, lengths, list(seeds), len(seeds) > 1 and len(courses) == 1, source.settings)
    return result, cause_of_sameness(outcome, len(starts) > 1, limit)


def warn_of_cap() -> None:
    warnings.warn(
        f"The environment declares no limit, and an episode was stopped at {DEFAULT_STEP_CAP:,} steps. "
        "Set the limit that you want with gymnasium.wrappers.TimeLimit.",
        stacklevel=3,
    )
