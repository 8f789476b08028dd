"""The search on recorded steps. It keeps the closest program of each size, and grows and cuts those."""

from collections.abc import Iterable
from itertools import islice
from random import Random

from cgp_gym.imitation.fitting import Fit, Problem
from cgp_gym.imitation.moves import MOVES, add_term, cut
from cgp_gym.program.genome import Genome, input_address

# A program may outgrow the limit by so many nodes, as cuts then often leave a better one.
_SLACK = 3
# A larger program must be closer by this share for each further node, or else be as good as exact.
_WORTH_A_NODE, _EXACT = 0.005, 0.002
# Memory weighs as much as so many nodes, as it often only echoes the last action, or stands in for an input.
_MEMORY_NODES = 20
_CHILDREN, _TUNING_STEPS = 2, 6
# The chance that the next move starts from the last one's result, even if that was not kept.
_WALK_ON = 0.7


class Shelf:
    """Each `study` takes a new sample, and goes on from the programs that the last one left."""

    def __init__(self, most_nodes: int, rng: Random) -> None:
        self._most_nodes, self._rng = most_nodes, rng
        self._fits: dict[int, Fit] = {}
        self._blank_loss = 1.0

    def study(self, problem: Problem, moves: int) -> None:
        kept, self._fits = self._unbeaten(), {}
        self._blank_loss = (blank := _blank(problem).tuned(_TUNING_STEPS)).loss + 1e-9
        for start in (blank, *(Fit(problem, old.genome, old.sharpness).tuned(_TUNING_STEPS) for old in kept)):
            self._offer(start)
        tried: set[Genome] = set()
        fit: Fit | None = None
        for _ in range(moves):
            if fit is None or self._rng.random() > _WALK_ON:
                parents = self._unbeaten()
                fit = parents[int(len(parents) * self._rng.random() ** 0.5)]
            fit = self._child(fit, tried)

    def front(self) -> list[Fit]:
        """The programs within the limit that no smaller one matches, smallest first."""
        return [fit for fit in self._unbeaten() if fit.size <= self._most_nodes]

    def misfit(self, fit: Fit) -> float:
        """0 for the teacher's own actions, and 1 for no better than a constant."""
        return fit.loss / self._blank_loss

    def _child(self, fit: Fit, tried: set[Genome]) -> Fit | None:
        rng = self._rng
        move = rng.choices(list(MOVES), list(MOVES.values()))[0]
        if fit.size > self._most_nodes:
            move = cut
        elif move is cut and fit.size < 2:
            move = add_term
        fitting = (one for one in move(fit, rng) if one.size <= self._most_nodes + _SLACK)
        children = [self._settled(one) for one in islice(_untried(fitting, tried), _CHILDREN)]
        for child in children:
            self._offer(child)
        return min(children, key=self._merit, default=None)

    def _settled(self, fit: Fit) -> Fit:
        fit = fit.tuned(_TUNING_STEPS)
        gates = [place for place, function in enumerate(fit.functions) if function.is_gate]
        return fit.with_best_threshold(self._rng.choice(gates)) if gates else fit

    def _offer(self, fit: Fit) -> None:
        if fit.size not in self._fits or self._merit(fit) < self._merit(self._fits[fit.size]):
            self._fits[fit.size] = fit

    def _merit(self, fit: Fit) -> float:
        """Lower is better."""
        nodes = fit.size + _MEMORY_NODES * sum(function.has_memory for function in fit.functions)
        return float((self.misfit(fit) + _EXACT) * (1 + _WORTH_A_NODE) ** nodes)

    def _unbeaten(self) -> list[Fit]:
        front: list[Fit] = []
        for _, fit in sorted(self._fits.items()):
            if not front or self._merit(fit) < self._merit(front[-1]):
                front.append(fit)
        return front


def _blank(problem: Problem) -> Fit:
    outputs = len(problem.wiring.actions.names)
    genome = problem.wiring.kind.idle(outputs)
    if not problem.can_fit(genome):
        genome = Genome((), (input_address(int(problem.input_weights.argmax())),) * outputs)
    return Fit(problem, genome, problem.loss.first_sharpness)


def _untried(fits: Iterable[Fit], tried: set[Genome]) -> Iterable[Fit]:
    """Tuning would take programs of one shape to much the same constants."""
    for fit in fits:
        shape = Genome(tuple(node._replace(parameter=0.0) for node in fit.genome.nodes), fit.genome.outputs)
        if shape not in tried:
            tried.add(shape)
            yield fit
