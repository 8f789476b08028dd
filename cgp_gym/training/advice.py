"""Saying, after a `learn` call that found little, why that was and what would help."""

import math
import warnings
from collections import defaultdict
from dataclasses import dataclass
from statistics import fmean

from cgp_gym.basics.scores import number
from cgp_gym.envs import EnvSource
from cgp_gym.evaluation.sameness import HOW_TO_CAP, HOW_TO_GIVE_A_SIGNAL, steady_reward
from cgp_gym.rollout.episode import DEFAULT_STEP_CAP
from cgp_gym.rollout.outcome import Outcome
from cgp_gym.training.run import Run

_FEW_GENERATIONS = 15
_USEFUL_EPISODES = 2_000
# An episode that was stopped after so many steps counts as one that would not end.
_ENDLESS_STEPS = 1_000
# A plateau is a return that so many of the first programs had, and then this share of all.
_FIRST_EPISODES, _EARLY_MATCHES, _COMMON = 30, 2, 0.25
# A champion is still on it within this share of the way to the best episode.
_NEAR = 0.05
_SHORTEST = 10


class BudgetWarning(UserWarning):
    """The budget was too small for evolution to get going."""


class NothingLearnedWarning(UserWarning):
    """The rewards gave the search no way to tell better programs from worse."""


@dataclass
class _Idle:
    """Counts of like episodes: all, those among the first, and those whose observation came to a halt."""

    count: int = 0
    early: int = 0
    stuck: int = 0


class Tally:
    """What the episodes of one `learn` call show, after any warm-up."""

    def __init__(self) -> None:
        self._steps = self._episodes = self._longest = 0
        self._best, self._worst = -math.inf, math.inf
        # The lengths of episodes that were stopped, or are so long that a default limit must have ended them.
        self._unended: list[int] = []
        # Episodes in which nothing happened, by their reward at each step and their length where that counts.
        self._idle = defaultdict[tuple[float, int], _Idle](_Idle)

    def add(self, outcome: Outcome) -> None:
        self._steps += outcome.steps
        if outcome.steps >= (DEFAULT_STEP_CAP if outcome.ending == "finished" else _ENDLESS_STEPS):
            self._unended.append(outcome.steps)
        if outcome.ending in ("cut", "dropped"):
            return
        self._episodes += 1
        self._longest = max(self._longest, outcome.steps)
        self._best, self._worst = max(self._best, outcome.score), min(self._worst, outcome.score)
        if (reward := steady_reward(outcome)) is not None:
            idle = self._idle[reward, outcome.steps if reward else 0]
            idle.count += 1
            idle.early += self._episodes <= _FIRST_EPISODES
            idle.stuck += len(set(outcome.sightings[-3:])) == 1

    def warn(self, run: Run, source: EnvSource) -> bool:
        """Warns if there is cause, and returns whether it did."""
        if source.reward_threshold is not None and run.champion.fitness >= source.reward_threshold:
            return False
        is_unlimited = not source.is_atari and (source.step_limit or math.inf) >= DEFAULT_STEP_CAP
        is_endless = is_unlimited and 2 * sum(self._unended) > self._steps
        warning: UserWarning
        if run.told < _FEW_GENERATIONS:
            warning = BudgetWarning(
                f"The budget ended after {run.told} generation(s) and {run.evaluations} episode(s), too few "
                f"for evolution to find much. {self._endless() if is_endless else _larger_budget(run)}"
            )
        elif plateau := self._plateau(run.champion.fitness, source.reward_threshold is not None):
            remedy = self._endless() if is_endless else HOW_TO_GIVE_A_SIGNAL
            warning = NothingLearnedWarning(f"Nothing was learned: {plateau} {remedy}")
        else:
            return False
        warnings.warn(warning, stacklevel=3)
        return True

    def _endless(self) -> str:
        return (
            f"Poor programs never end an episode here, and {len(self._unended)} such episode(s) took "
            f"{sum(self._unended) / self._steps:.0%} of the steps. {HOW_TO_CAP}"
        )

    def _plateau(self, fitness: float, has_threshold: bool) -> str | None:
        """Describes the episodes in which nothing happened, if they are common and the champion's too."""
        for (reward, steps), idle in self._idle.items():
            score = reward * steps
            gap, rounding = self._best - score, 1e-6 * abs(score)
            # Dodging every penalty gives such episodes too, so there must be a sign that more can be had.
            is_stuck = reward < 0 and 2 * idle.stuck > idle.count
            is_failure = has_threshold or is_stuck or gap > rounding or self._worst == self._best
            # So does reaching a goal, but sooner.
            is_whole = self._longest >= _SHORTEST and steps in (0, self._longest)
            is_common = idle.early >= _EARLY_MATCHES and idle.count >= _COMMON * self._episodes
            is_near = abs(fitness - score) <= _NEAR * gap + rounding
            if is_failure and is_whole and is_common and is_near:
                course = f"{reward:g} at every step until the time ran out" if reward else "no reward"
                return (
                    f"{idle.count:,} of {self._episodes:,} whole episodes had {course}, and the best program "
                    f"scores about the same ({number(fitness)}). Chance finds the reward too rarely for the "
                    "search to build on."
                )
        return None


def _larger_budget(run: Run) -> str:
    length = fmean(length for _, length in run.recent) if run.recent else max(run.timesteps, 500)
    enough = _USEFUL_EPISODES * length
    enough = round(enough, -int(math.log10(enough)))
    return (
        f"A budget that would serve here is about {enough:,.0f} timesteps, or {_USEFUL_EPISODES:,} "
        "evaluations."
    )
