"""Tuning all constants of one program together, while thinning it to the terms that matter."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil, sqrt
from typing import Self

import numpy as np
from numpy.typing import NDArray

from cgp_gym.basics.arrays import Floats, Rows
from cgp_gym.program.actions import Choices
from cgp_gym.program.genome import Genome
from cgp_gym.rollout.outcome import Outcome
from cgp_gym.rollout.trial import Trial
from cgp_gym.search.gaussian import Gaussian
from cgp_gym.search.probe import Probe
from cgp_gym.search.space import ProgramSpace
from cgp_gym.search.strategy import Situation
from cgp_gym.search.widening import blank, is_term, is_tunable, narrowed, widened

# How much samples change the outputs at first, as a share of the outputs' size.
_BLANK_REACH, _CHAMPION_REACH = 0.6, 0.3
_FEW_MOTORS, _LEAPS, _SETTLING, _LAST_HALVINGS = 2, (4.5, 1.5), (0.2, 0.7), 2
# Episodes are cut at a horizon that grows, since early gains show early in an episode.
_FIRST_HORIZON, _LAST_HORIZON = 200, 1_000
# The stretch of its life in which it sheds terms.
_THINNING = (0.4, 0.8)
_PACES, _DECAY, _SEEDS, _RECORDED_ROWS = (1.2, 0.35), 0.015, 3, 24
# A reward that any program gets for each step makes keeping still a trap. For this share of its life, a blank
# program is judged without most of that (Mania et al., 2018).
_UNPAID, _UNPAID_UNTIL = 0.9, 0.4
_FORM_RATE = 0.25
_MOST_GENERATIONS, _MOST_TIES, _NUDGE = 1_000, 4, 0.1


@dataclass
class Tuner:
    """A search over the constants of `template`, at the nodes that `free` lists. Its other terms are 0.

    Attributes:
        probe: Inputs from its latest episodes.
        size, least_size: The length of the mean program's outputs, and the least that it counts as.
        progress: The share of its life that has passed.
        stretch: A factor on its horizon, which grows while cut episodes all score alike.
        moves: Those of the generation in play.
        ties: How many generations in a row have played whole episodes and scored all alike.
        can_fall: Whether its episodes have differed in length. If they never do, the horizon can stay short.
        wage: What it takes off each step's reward early in its life.
        horizon: The step at which the generation in play is cut.
        form: The latest generations' median score, for each step of their horizon.
    """

    template: Genome
    free: list[int]
    search: Gaussian
    probe: Probe
    is_blank: bool
    size: float
    least_size: float
    progress: float = 0.0
    stretch: float = 1.0
    moves: NDArray[np.float64] | None = None
    generations: int = 0
    ties: int = 0
    can_fall: bool = False
    wage: float = 0.0
    horizon: int = 1
    form: float = 0.0

    @classmethod
    def of(cls, genome: Genome, space: ProgramSpace, rows: Rows) -> Self:
        template = widened(genome, space.genes)
        free = [a for a, node in enumerate(template.nodes) if is_tunable(node, space.genes.table)]
        mean = np.array([template.nodes[address].parameter for address in free])
        search = Gaussian.around(mean, _metric(template, free, mean, space, rows))
        size = _size(space, genome, rows) or sqrt(len(genome.outputs))
        return cls(template, free, search, Probe(), genome == blank(len(genome.outputs)), size, size)

    @property
    def is_spent(self) -> bool:
        return self.progress >= 1 or self.ties >= _MOST_TIES

    def ask(self, situation: Situation, lengths: Sequence[int]) -> list[Trial]:
        """A generation of mirrored pairs, in groups that share a seed. `lengths` are of whole episodes."""
        rng, count = situation.rng, len(self.free)
        pairs = _SEEDS * round((2 + 1.2 * sqrt(count)) / _SEEDS)
        normal = np.array([[rng.gauss() for _ in range(count)] for _ in range(pairs)])
        # Where nothing falls, a short horizon would let a few motors settle for one good stroke.
        is_free = self.is_blank and len(set(lengths)) == 1 and has_few_motors(situation.space)
        if is_free:
            # They often do best at their bounds, and small changes would settle for less on the way.
            leaps = np.where(np.arange(pairs) < pairs // 2, *_LEAPS)[:, None]
            normal *= leaps ** np.interp(self.progress, _SETTLING, (1, 0))
        self.moves = self.search.moves(np.concatenate([normal, -normal]), self._reach(situation.space))
        last = lengths[0] if len(set(lengths)) == 1 else max([_LAST_HORIZON, *lengths])
        # A short horizon would trade away the staying power that a champion has.
        first = last / 2 if is_free else min(_FIRST_HORIZON, last / 2) if self.is_blank else last
        growth = self.progress if self.can_fall else self.progress**3
        # A horizon that varies cannot be met with a last leap.
        self.horizon = ceil(self.stretch * first * (last / first) ** growth * rng.uniform(0.75, 1.25))
        cutoffs, seeds = ((self.horizon, np.inf),), [situation.new_seed() for _ in range(_SEEDS)]
        genomes = (_program(self.template, self.free, self.search.mean + move) for move in self.moves)
        return [
            Trial(genome, seeds[k % _SEEDS], cutoffs=cutoffs, record=k < _SEEDS)
            for k, genome in enumerate(genomes)
        ]

    def tell(self, outcomes: Sequence[Outcome], space: ProgramSpace) -> None:
        moves, self.moves = self.moves, None
        if moves is None or len(outcomes) < len(moves):
            return
        for outcome in outcomes[:_SEEDS]:
            assert outcome.inputs is not None
            rows = outcome.inputs
            self.probe.add(rows[np.linspace(0, len(rows) - 1, _RECORDED_ROWS).astype(int)])
        self.generations += 1
        self.progress = max(self.progress, self.generations / _MOST_GENERATIONS)
        returns, steps = np.array([(outcome.score, outcome.steps) for outcome in outcomes]).T
        if self.generations == 1 and self.is_blank:
            self.wage = _UNPAID * max(float(np.median(returns / steps)), 0)
        scores = (returns - self.wage * (self.progress < _UNPAID_UNTIL) * steps).reshape(-1, _SEEDS)
        self.form += _FORM_RATE * (float(np.median(scores)) / self.horizon - self.form)
        self.can_fall |= bool(np.ptp(steps))
        if np.ptp(scores, axis=0).any():
            # The first metric came from other programs' play, and may have made the moves far too large.
            pace = float(np.interp(self.progress**2, (0, 1), _PACES)) if self.generations > 1 else 0.0
            self.search.update(moves, (scores - scores.mean(axis=0)).ravel(), pace)
            self.search.mean = self.search.mean * (1 - pace * _DECAY * self._decays(space))
            self.ties = 0
        elif any(outcome.ending == "dropped" for outcome in outcomes):
            self.stretch *= 1.5
        else:
            self.ties += 1
        if self.generations.bit_count() == 1:
            self.remeasure(space)
        if self.progress >= _THINNING[0]:
            self._shed(
                space, np.interp(self.progress, _THINNING, (len(self.template.nodes), space.max_active))
            )

    def remeasure(self, space: ProgramSpace) -> None:
        """Better programs reach other states, in which the same weight has another effect."""
        rows, mean = self.probe.rows, self.search.mean
        if rows is None:
            return
        self.search.remeasure(_metric(self.template, self.free, mean, space, rows))
        self.size = _size(space, _program(self.template, self.free, mean), rows)

    def best(self, space: ProgramSpace, tolerance: float) -> Genome:
        """The mean as a program with short constants, thinned at once to the size limit.

        It also loses each term that changes the outputs by less than this share of their size.
        """
        thinned = replace(self)
        thinned._shed(space, space.max_active)
        while thinned._drop_weakest(tolerance * self.size):
            pass
        rounded = np.array([float(f"{constant:.3g}") for constant in thinned.search.mean])
        return narrowed(_program(self.template, thinned.free, rounded), space.genes.table)

    def _reach(self, space: ProgramSpace) -> float:
        share = (_BLANK_REACH if self.is_blank else _CHAMPION_REACH) / sqrt(space.actions_at_once)
        if self._decays(space):
            return share * self.least_size
        if self.can_fall:
            # Noise that keeps up with the outputs' size buys a margin of safety.
            return float(share / 2**self.progress * max(self.size, self.least_size))
        # Large noise in turn favours large outputs, so here it keeps up only in part, and ends fine.
        size = sqrt(max(self.size, self.least_size) * self.least_size)
        return float(share / 2 ** (self.progress + _LAST_HALVINGS * self.progress**3) * size)

    def _decays(self, space: ProgramSpace) -> bool:
        """An option that has fallen behind would otherwise sink until no sample ever tried it again."""
        return self.is_blank and isinstance(space.wiring.actions, Choices)

    def _shed(self, space: ProgramSpace, limit: float) -> None:
        while True:
            genome = _program(self.template, self.free, np.ones(len(self.free)))
            if len(narrowed(genome, space.genes.table).nodes) <= limit or not self._drop_weakest(np.inf):
                return

    def _drop_weakest(self, most_cost: float) -> bool:
        terms = [is_term(self.template.nodes[address]) for address in self.free]
        costs = np.where(terms, self.search.costs_of_zero(), np.inf)
        index = int(costs.argmin())
        if len(self.free) == 1 or not costs[index] < most_cost:
            return False
        self.search, self.free = self.search.without(index), self.free[:index] + self.free[index + 1 :]
        return True


def has_few_motors(space: ProgramSpace) -> bool:
    return not isinstance(space.wiring.actions, Choices) and space.actions_at_once <= _FEW_MOTORS


def _program(template: Genome, free: list[int], constants: Floats) -> Genome:
    given = dict(zip(free, constants.tolist(), strict=True))
    nodes = (
        node._replace(parameter=given.get(address, 0.0)) if address in given or is_term(node) else node
        for address, node in enumerate(template.nodes)
    )
    return Genome(tuple(nodes), template.outputs)


def _metric(template: Genome, free: list[int], mean: Floats, space: ProgramSpace, rows: Rows) -> Floats:
    """How much moves of the constants change the outputs on these inputs. Thresholds need a finite nudge."""
    before = _outputs(space, _program(template, free, mean), rows)
    nudged = mean + _NUDGE * np.eye(len(mean))
    effects = np.array([_outputs(space, _program(template, free, one), rows) - before for one in nudged])
    metric: Floats = effects @ effects.T / (_NUDGE**2 * len(rows))
    return metric


def _size(space: ProgramSpace, genome: Genome, rows: Rows) -> float:
    """A median, since a rare input with a large weight would inflate a mean."""
    return float(np.median(np.linalg.norm(_outputs(space, genome, rows).reshape(len(rows), -1), axis=1)))


def _outputs(space: ProgramSpace, genome: Genome, rows: Rows) -> Floats:
    return np.nan_to_num(space.outputs(genome, rows)).clip(-1e4, 1e4).ravel()
