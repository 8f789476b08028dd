"""An episode that a strategy asks for, and playing it."""

from dataclasses import dataclass, replace

import numpy as np

from cgp_gym.basics.arrays import Floats
from cgp_gym.program.genome import Genome
from cgp_gym.program.player import Player, Wiring
from cgp_gym.rollout.episode import play
from cgp_gym.rollout.outcome import Outcome
from cgp_gym.rollout.referee import Referee
from cgp_gym.wrappers.stack import Env


@dataclass(frozen=True)
class Trial:
    """One episode to play. Its outcome depends on nothing else but the environment's settings.

    Attributes:
        genome: A compact genome.
        member: The strategy's own number for the program.
        cutoffs: Pairs of a step and a return, by step. The episode is dropped if it has less at that step.
        patience: The episode stalls after this many steps without reward.
        record: How many consecutive rows of the program's inputs to bring back.
    """

    genome: Genome
    seed: int
    member: int = 0
    cutoffs: tuple[tuple[int, float], ...] = ()
    patience: int | None = None
    record: int = 0


@dataclass(frozen=True)
class Rules:
    """`step_cap` ends an episode that the environment does not. With `cut_frozen`, so does a still screen."""

    wiring: Wiring
    step_cap: int
    cut_frozen: bool


def play_trial(env: Env, rules: Rules, trial: Trial, budget: int | None) -> Outcome:
    seen: list[Floats] | None = [] if trial.record else None
    player = Player(rules.wiring, trial.genome, seen)
    outcome = play(
        env,
        player.act,
        trial.seed,
        rules.step_cap,
        budget,
        Referee(rules.cut_frozen, trial.cutoffs, trial.patience),
    )
    if not seen:
        return outcome
    # The seed picks the stretch, so that recordings cover the late game too.
    begin = trial.seed // 2 % (max(len(seen) - trial.record, 0) + 1)
    with np.errstate(over="ignore"):
        return replace(outcome, inputs=np.array(seen[begin : begin + trial.record], np.float32))
