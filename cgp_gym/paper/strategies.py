"""The three strategies of Cofala, Elend and Kramer (2020)."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Literal

from cgp_gym.basics.checks import set_flag, set_whole
from cgp_gym.basics.seeds import training_seed
from cgp_gym.paper.point import PointMutation
from cgp_gym.program.genome import Genome
from cgp_gym.rollout.outcome import Outcome
from cgp_gym.rollout.trial import Trial
from cgp_gym.search.space import ProgramSpace
from cgp_gym.search.strategy import Situation, Standing, Strategy


@dataclass(frozen=True)
class Individual:
    genome: Genome
    returns: tuple[float, ...] = ()

    @property
    def fitness(self) -> float:
        return fmean(self.returns)


@dataclass
class Generations:
    """The last complete generation, best first, and the one in play. `waiting` indexes the latter."""

    population: list[Individual] = field(default_factory=list)
    rising: list[Individual] = field(default_factory=list)
    waiting: list[int] = field(default_factory=list)
    given: list[Genome] = field(default_factory=list)


class _Generational(Strategy[Generations]):
    reevaluate: bool

    @property
    @abstractmethod
    def population_size(self) -> int: ...

    @abstractmethod
    def next_generation(self, population: list[Individual], situation: Situation) -> list[Individual]:
        """Children come before survivors, so that a stable sort lets them win ties."""

    def start(self, programs: Sequence[Genome] = ()) -> Generations:
        return Generations(given=list(programs))

    def ask(self, state: Generations, situation: Situation) -> list[Trial]:
        space, rng = situation.space, situation.rng
        if not state.waiting:
            if state.population:
                state.rising = self.next_generation(state.population, situation)
            else:
                point = PointMutation(space)
                given = [point.padded(genome, rng) for genome in state.given[: self.population_size]]
                drawn = [point.random(rng) for _ in range(self.population_size - len(given))]
                state.rising = [Individual(genome) for genome in given + drawn]
            state.waiting = [i for i, one in enumerate(state.rising) if self.reevaluate or not one.returns]
        # Survivors tend to play longest, and workers finish together when those start first.
        state.waiting.sort(key=lambda i: not state.rising[i].returns)
        return [Trial(space.compact(state.rising[i].genome), training_seed(rng), i) for i in state.waiting]

    def tell(self, state: Generations, results: Sequence[tuple[Trial, Outcome]], space: ProgramSpace) -> None:
        for trial, outcome in results:
            played = state.rising[trial.member]
            state.rising[trial.member] = Individual(played.genome, (*played.returns, outcome.score))
            state.waiting.remove(trial.member)
        if not state.waiting:
            state.population, state.rising = _best_first(state.rising), []

    def standings(self, state: Generations) -> list[Standing]:
        ranked = state.population or _best_first([one for one in state.rising if one.returns])
        return [Standing(one.genome, one.fitness, len(one.returns)) for one in ranked]


def _best_first(individuals: list[Individual]) -> list[Individual]:
    return sorted(individuals, key=lambda one: -one.fitness)


@dataclass(frozen=True)
class OnePlusLambda(_Generational):
    """(1+λ). This is `reimpl`, or `reeval` if the parent plays again in each generation.

    Args:
        offspring: λ, the mutants of the one parent in each generation. The best of all goes on.
        reevaluate: Whether the parent plays again, so that its fitness is the mean of all its episodes.
    """

    offspring: int = 9
    reevaluate: bool = False
    kind: Literal["one_plus_lambda"] = field(default="one_plus_lambda", repr=False)

    def __post_init__(self) -> None:
        set_whole(self, "offspring", 1, 10_000)
        set_flag(self, "reevaluate")

    @property
    def population_size(self) -> int:
        return 1 + self.offspring

    def next_generation(self, population: list[Individual], situation: Situation) -> list[Individual]:
        parent, mutated = population[0], PointMutation(situation.space).mutated
        return [Individual(mutated(parent.genome, situation.rng)) for _ in range(self.offspring)] + [parent]


@dataclass(frozen=True)
class Tournament(_Generational):
    """`tourn`, Algorithm 1 of Cofala, Elend and Kramer (2020).

    Args:
        offspring: λ, the mutants in each generation.
        elites: κ, the best members, which survive unchanged.
        size: ξ. Each mutant's parent is the best of this many members.
        reevaluate: Whether survivors play again, so that their fitness is the mean of all their episodes.
    """

    offspring: int = 12
    elites: int = 3
    size: int = 4
    reevaluate: bool = True
    kind: Literal["tournament"] = field(default="tournament", repr=False)

    def __post_init__(self) -> None:
        set_whole(self, "offspring", 1, 10_000)
        set_flag(self, "reevaluate")
        set_whole(self, "elites", 0, 10_000)
        set_whole(self, "size", 1, self.population_size)

    @property
    def population_size(self) -> int:
        return self.offspring + self.elites

    def next_generation(self, population: list[Individual], situation: Situation) -> list[Individual]:
        children, mutated = [], PointMutation(situation.space).mutated
        for _ in range(self.offspring):
            # The population is sorted, so the first of the entrants is the winner.
            parent = population[min(situation.rng.sample(range(len(population)), self.size))]
            children.append(Individual(mutated(parent.genome, situation.rng)))
        return children + population[: self.elites]
