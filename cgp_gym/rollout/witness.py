"""Episodes kept so that playing them again shows whether the environment and the user's code are the same."""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

from cgp_gym.envs import behaviour
from cgp_gym.envs.recorders import unrecorded
from cgp_gym.program.genome import Genome
from cgp_gym.rollout.outcome import Outcome
from cgp_gym.rollout.trial import Rules, Trial, play_trial
from cgp_gym.wrappers.stack import Env

# "erratic" is an environment whose episodes do not follow from their seeds, so that no replay can tell.
Verdict = Literal["same", "changed", "erratic"]
_INTERLUDES = (200, 30, 200, 90, 200)


@dataclass(frozen=True)
class Witness:
    """`checksums` cover the observation and all rewards so far after 0, 1, 2, 4... steps, and at the end."""

    genome: Genome
    seed: int
    steps: int
    score: float
    checksums: tuple[int, ...]

    @staticmethod
    def of(trial: Trial, outcome: Outcome) -> "Witness":
        return Witness(trial.genome, trial.seed, outcome.steps, outcome.score, _checksums(outcome))

    def replay(self, env: Env, rules: Rules, most_steps: int | None = None) -> Outcome:
        """Plays it again. If it is too long, then as far as the last checksum within `most_steps`."""
        steps = self.steps
        if most_steps is not None and most_steps < steps:
            steps = 1 << most_steps.bit_length() - 1
        return play_trial(env, replace(rules, cut_frozen=False), Trial(self.genome, self.seed), steps)

    def agrees_with(self, replay: Outcome) -> bool:
        found = _checksums(replay)
        if replay.ending == "cut" and replay.steps < self.steps:
            return found[:-1] == self.checksums[: len(found) - 1]
        return found == self.checksums


def best_first(witnesses: Iterable[Witness], champion: Genome) -> list[Witness]:
    """Good episodes reach the parts of a task that poor ones never see."""
    return sorted(witnesses, key=lambda one: (one.genome != champion, -one.score))


def verdict(witnesses: Iterable[Witness], env: Env, rules: Rules) -> Verdict:
    """Replays them whole. Nothing that is played here reaches the search or a `Monitor`'s file."""
    with unrecorded(env):
        for witness in witnesses:
            if not witness.agrees_with(first := witness.replay(env, rules)):
                as_now = Witness.of(Trial(witness.genome, witness.seed), first)
                return "changed" if _repeats(as_now, env, rules) else "erratic"
    return "same"


def _repeats(witness: Witness, env: Env, rules: Rules) -> bool:
    """Whether the episode stays the same, whatever is played before it."""
    seen: dict[int, str] = {}
    for steps in _INTERLUDES:
        interlude = behaviour(env, steps)
        if seen.setdefault(steps, interlude) != interlude or not witness.agrees_with(
            witness.replay(env, rules)
        ):
            return False
    return True


def _checksums(outcome: Outcome) -> tuple[int, ...]:
    *glances, last = outcome.sightings
    rewards = outcome.rewards
    course = (zlib.crc32(rewards[: (1 << k) // 2].tobytes(), seen) for k, seen in enumerate(glances))
    return *course, zlib.crc32(rewards.tobytes() + bytes([outcome.ending == "finished"]), last)
