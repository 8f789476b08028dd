"""An opening for actions of several choices: random play, from which each choice gets its own formula."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

import numpy as np

from cgp_gym.basics.arrays import Floats, Rows
from cgp_gym.basics.threads import one_thread
from cgp_gym.program.actions import Choices
from cgp_gym.program.genome import SILENT, Genome, Node, input_address
from cgp_gym.rollout.outcome import Outcome
from cgp_gym.rollout.trial import Trial
from cgp_gym.search.advantages import advantages
from cgp_gym.search.draft import Draft
from cgp_gym.search.schedule import Schedule
from cgp_gym.search.space import ProgramSpace
from cgp_gym.search.strategy import Situation

_SHARE, _MOST_STEPS, _MOST_INPUTS = 0.2, 8_000, 256
_FIRST_LENGTH, _LONGEST = 16, 200
# One fit is to each step's own reward, and one to the rewards that soon follow.
_DISCOUNTS = (0.0, 0.85)
_MOST_TERMS = 7
_OFF, _ON = Node("constant", SILENT, -1.0), Node("constant", SILENT, 1.0)


@dataclass
class Poll:
    """A row of `steps` holds the inputs, the option taken of each choice, and the gain at each discount."""

    steps: Rows | None = None
    longest: int = _FIRST_LENGTH // 2
    is_over: bool = False

    def is_open(self, space: ProgramSpace) -> bool:
        has_choices = isinstance(space.wiring.actions, Choices) and space.actions_at_once > 1
        return has_choices and not self.is_over and len(space.input_names) <= _MOST_INPUTS

    def ask(self, situation: Situation, schedule: Schedule) -> list[Trial]:
        """Games in which every step has new random choices, until it has enough of them."""
        if not schedule.in_first(_SHARE) or (self.steps is not None and len(self.steps) >= _MOST_STEPS):
            return []
        choices, length = _choices(situation.space), min(2 * self.longest, _LONGEST)
        teams = ([_fixed(choices, situation.rng) for _ in range(length)] for _ in range(schedule.batch))
        return [
            Trial(first, situation.new_seed(), record=True, relay=tuple(rest), turn=1)
            for first, *rest in teams
        ]

    def add(self, outcome: Outcome, space: ProgramSpace) -> None:
        assert outcome.actions is not None
        assert outcome.inputs is not None
        picks = outcome.actions.reshape(outcome.steps, -1) - np.array(_choices(space).starts)
        delays = np.arange(outcome.steps) - np.arange(outcome.steps)[:, None]
        gains = [np.triu(discount ** np.abs(delays)) @ outcome.rewards for discount in _DISCOUNTS]
        rows = np.c_[outcome.inputs, picks, np.transpose(gains)].astype(np.float32)
        rows = rows[np.isfinite(rows).all(axis=1)]
        self.steps = rows if self.steps is None else np.concatenate([self.steps, rows])
        self.longest = max(self.longest, outcome.steps)

    def close(self, space: ProgramSpace) -> list[Genome]:
        """The programs that take the best option of each choice, by each of several fits."""
        steps, self.steps, self.is_over = self.steps, None, True
        if steps is None or not len(steps):
            return []
        choices, outputs = _choices(space), space.genes.outputs
        inputs, picks, gains = np.split(
            steps.astype(float), [len(space.input_names), -len(_DISCOUNTS)], axis=1
        )
        inputs *= [one.weight > 0 for one in space.genes.inputs]
        terms = min(_MOST_TERMS, space.max_active // outputs)
        with one_thread():
            fits = [
                fit
                for gain in gains.T
                for fit in advantages(inputs, picks.astype(int), choices.sizes, gain, terms)
            ]
        genomes = dict.fromkeys(_program(fit, space) for fit in fits if any(one.any() for one in fit))
        return [genome for genome in genomes if len(genome.nodes) <= space.max_active]


def _choices(space: ProgramSpace) -> Choices:
    assert isinstance(space.wiring.actions, Choices)
    return space.wiring.actions


def _fixed(choices: Choices, rng: Random) -> Genome:
    """A program that always takes one random option of each choice."""
    outputs: list[int] = []
    for size, (_, by_sign, _) in zip(choices.sizes, choices.groups, strict=True):
        pick = rng.randrange(size)
        outputs += [int(option == pick) for option in range(by_sign, size)]
    # A trial's programs hold no idle node.
    used = sorted(set(outputs))
    return Genome(tuple((_OFF, _ON)[level] for level in used), tuple(map(used.index, outputs)))


def _program(fits: Sequence[Floats], space: ProgramSpace) -> Genome:
    draft = Draft(Genome((), ()), space.genes, Random())
    for fit, (_, by_sign, _) in zip(fits, _choices(space).groups, strict=True):
        # Only the order of a choice's outputs matters, so its largest weight may as well be 1.
        options = (fit - fit[:, :1])[:, 1:] if by_sign else fit
        options = options / (np.abs(options[:-1]).max(initial=0) or 1)
        draft.outputs += [_weighted_sum(draft, weights) for weights in options.T]
    return draft.finished()


def _weighted_sum(draft: Draft, weights: Floats) -> int:
    *slopes, constant = (draft.genes.tidy("blend", weight) for weight in weights.tolist())
    terms = sorted(((slope, input_address(i)) for i, slope in enumerate(slopes) if slope), reverse=True)
    if not terms:
        return draft.place("constant", constant=constant)
    (slope, total), *rest = terms
    total = total if slope == 1 else draft.place("scale", total, constant=slope)
    for slope, address in rest:
        total = draft.place("blend", total, address, constant=slope)
    return draft.place("shift", total, constant=-constant) if constant else total
