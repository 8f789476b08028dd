"""An episode that a strategy asks for, and playing it."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cgp_gym.basics.arrays import Floats
from cgp_gym.basics.seeds import as_training_seed
from cgp_gym.program.genome import Genome
from cgp_gym.program.kind import Player
from cgp_gym.program.wiring import Wiring
from cgp_gym.rollout.episode import play
from cgp_gym.rollout.outcome import Outcome
from cgp_gym.rollout.referee import Referee
from cgp_gym.rollout.relay import Relay
from cgp_gym.wrappers.stack import Env


@dataclass(frozen=True)
class Trial:
    """One episode for a strategy to ask for. Its outcome depends on nothing else but the environment.

    The `Outcome` always has `rewards`, `lives`, `score`, `steps` and `ending`. With `record` it also has
    the program's `inputs` and `actions` from step `recorded_from` on.

    Args:
        genome: The program.
        seed: Picks the episode, as `situation.new_seed()` does. It is never one that `evaluate` plays.
        member: The strategy's own number for the program.
        cutoffs: Pairs of a step and a return, by step. The episode is dropped if it has less at that step.
        patience: The episode stalls after this many steps without reward.
        record: True for the whole episode, or the most consecutive steps to record.
        spared: For each cutoff, a number of lives. An episode that has lost fewer is not dropped there.
        relay, turn: Programs that take over the same game from `genome`, one every `turn` steps. The episode
            is dropped after the last one's turn.
    """

    genome: Genome
    seed: int
    member: int = 0
    cutoffs: tuple[tuple[int, float], ...] = ()
    patience: int | None = None
    record: bool | int = 0
    spared: tuple[int, ...] = ()
    relay: tuple[Genome, ...] = ()
    turn: int = 0

    def __post_init__(self) -> None:
        if self.turn < bool(self.relay):
            raise ValueError(f"A trial's turn must be 1 step or more, but got {self.turn}.")


@dataclass(frozen=True)
class Rules:
    """`step_cap` ends an episode that the environment does not. With `cut_frozen`, so does a still screen."""

    wiring: Wiring
    step_cap: int
    cut_frozen: bool


def play_trial(env: Env, rules: Rules, trial: Trial, budget: int | None) -> Outcome:
    if not trial.turn:
        player = rules.wiring.player(trial.genome, always_reads=bool(trial.record))
        return _played(env, rules, trial, player, budget)
    genomes = trial.genome, *trial.relay
    # The last turn ends as if at a cutoff that no return can pass.
    last = trial.turn * len(genomes)
    cutoffs = (*(cutoff for cutoff in trial.cutoffs if cutoff[0] < last), (last, math.inf))
    relay = Relay(rules.wiring, genomes, trial.turn)
    outcome = _played(env, rules, replace(trial, cutoffs=cutoffs, spared=()), relay, budget)
    # No one program would see the same again.
    return replace(outcome, sightings=())


def _played(env: Env, rules: Rules, trial: Trial, player: Player | Relay, budget: int | None) -> Outcome:
    wiring, seed = rules.wiring, as_training_seed(trial.seed)
    player.hide_start(seed)
    referee = Referee(rules.cut_frozen, trial.cutoffs, trial.patience, trial.spared)
    if not trial.record:
        decode, respond = wiring.actions.decode, player.outputs
        return play(env, lambda seen: decode(respond(seen)), seed, rules.step_cap, budget, referee, True)

    values: list[Floats] = []
    outputs: list[Floats] = []

    def act(observation: Any) -> Any:
        outputs.append(player.outputs(observation).copy())
        values.append(player.values.copy())
        return wiring.actions.decode(outputs[-1])

    outcome = play(env, act, seed, rules.step_cap, budget, referee, count_lives=True)
    count = len(values) if trial.record is True else min(trial.record, len(values))
    # The seed picks the stretch, so that recordings cover the late game too.
    begin = seed // 2 % (len(values) - count + 1)
    stretch = slice(begin, begin + count)
    with np.errstate(over="ignore"):
        inputs = (
            np.array(values[stretch], np.float32).take(wiring.senses.slots, 1)
            if wiring.kind.replays
            else None
        )
    actions = wiring.actions.decode_batch(np.array(outputs[stretch]))
    return replace(outcome, inputs=inputs, actions=actions, recorded_from=begin)
