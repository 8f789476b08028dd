"""One `imitate` call: watch the teacher, fit and relabel in turns, choose by return, polish, and score."""

import math
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from statistics import fmean
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from cgp_gym.basics.seeds import generator, training_seed
from cgp_gym.envs import EnvSource
from cgp_gym.evaluation.scoring import warn_of_cap
from cgp_gym.imitation.choosing import ranked
from cgp_gym.imitation.fitting import Fit, Problem
from cgp_gym.imitation.lessons import Lesson, sample_of
from cgp_gym.imitation.polishing import polished
from cgp_gym.imitation.shelf import Shelf
from cgp_gym.imitation.teacher import Teacher
from cgp_gym.program.genome import Genome
from cgp_gym.program.kind import USUAL_MAX_ACTIVE
from cgp_gym.program.wiring import Wiring
from cgp_gym.rollout.arena import Arena, Result
from cgp_gym.rollout.outcome import Outcome
from cgp_gym.rollout.warmup import warm_up
from cgp_gym.search.strategy import Standing
from cgp_gym.training.run import Budget, Run
from cgp_gym.training.scored import give_fitness

FEWEST_STEPS = 100
_PURPOSE = 0x1417
_STAGES = 6
# The shares of the steps for the teacher's play and for each stage of the students'.
_WATCHING, _PRACTICE = 0.05, 0.035
# The shares of the rest by which the first race, the polishing and the last race end.
_RACED_BY, _POLISHED_BY, _CHOSEN_BY = 0.3, 0.72, 0.9
# Where episodes are long, the final score takes more: room for so many, within this share of the rest.
_SCORING_EPISODES, _MOST_SCORING = 4, 0.5
# With room for fewer episodes, polishing leaves its steps to the first race.
_POLISHING_EPISODES = 28
# Recorded inputs are kept in memory, so a stage records at most so many steps and so many numbers.
_MOST_STEPS, _MOST_NUMBERS = 15_000, 6_000_000
_STUDENTS, _MOST_ENTRANTS, _FINALISTS = 3, 24, 3
_DIGITS = 4


def imitating(earlier: Run, source: EnvSource, teacher: Any, budget: Budget) -> Run:
    """The run after the whole budget. `earlier` stays as it is, so an error loses nothing."""
    if not earlier.program.replays:
        raise ValueError(
            f"imitate fits programs to recorded inputs, and a {earlier.program.kind} program reads whole "
            'screens. Use program="auto".'
        )
    if budget.total < FEWEST_STEPS:
        raise ValueError(f"imitate needs {FEWEST_STEPS} steps at the very least. Give it 20,000 or more.")
    tutor, run = Teacher(teacher, source.env), copy(earlier)
    run.begin(budget, source, reset_counters=True)
    own = [run.champion.genome] if run.given or run.champion.episodes else []
    rng, outcomes = generator(run.seed, _PURPOSE, run.lifetime_timesteps), list[Outcome]()
    if not run.wiring.senses.fitted:
        survey = run.program.survey(source.env.observation_space, source.shows_ram)
        senses, outcomes = warm_up(source.env, survey, run.wiring.actions, rng, budget.total, None)
        run.wiring = replace(run.wiring, senses=run.wiring.senses.with_fitted(senses))
    arena = Arena(source.env, run.rules(source), rng)
    for outcome in outcomes:
        arena.count(outcome)
    course = _Course(run.wiring, tutor, arena, budget.total)
    course.practise()
    genome = course.choose(own)
    results: list[Result] = []
    while arena.steps < budget.total:
        results += arena.on_one_seed([genome], budget.total)
    run.adopt(run.wiring, genome)
    give_fitness(run, results)
    run.sizes = course.by_size()
    run.timesteps, run.evaluations, budget.spent = arena.steps, arena.episodes, arena.steps
    if arena.capped:
        warn_of_cap()
    return run


class _Course:
    def __init__(self, wiring: Wiring, teacher: Teacher, arena: Arena, total: int) -> None:
        self._wiring, self._teacher, self._arena, self._total = wiring, teacher, arena, total
        self._shelf = Shelf(wiring.kind.max_active or USUAL_MAX_ACTIVE, generator(arena.rng.getrandbits(64)))
        self._lessons: list[Lesson] = []
        self._lengths: list[int] = []
        # Programs that played well in their stage, which later stages may lose, with their misfits.
        self._promising: list[tuple[Fit, float]] = []
        self._ranking: list[Genome] = []

    def practise(self) -> None:
        """DAgger: the teacher plays first, and then says what it would have done in the students' places."""
        self._record(0, [None], _WATCHING)
        for stage in range(1, _STAGES + 1):
            front = self._study(2 if stage == 1 else 1)
            upper = front[len(front) // 3 : -1]
            students = [front[-1], *self._arena.rng.sample(upper, min(len(upper), _STUDENTS - 1))]
            best = students[self._record(stage, [fit.genome for fit in students], _PRACTICE)]
            self._promising.append((best, self._shelf.misfit(best)))
        self._study(1)

    def _study(self, effort: int) -> list[Fit]:
        sample = sample_of(self._lessons, len(self._wiring.actions.names), self._arena.rng)
        moves = min(math.ceil(math.sqrt(self._total) / 5), 200)
        # Sums that several threads share would differ with their number.
        with threadpool_limits(1, "blas"), np.errstate(all="ignore"):
            self._shelf.study(Problem(self._wiring, sample), effort * moves)
        return self._shelf.front()

    def _record(self, stage: int, players: Sequence[Genome | None], share: float) -> int:
        """Has them play the same seeds in turn, None being the teacher, and returns which did best."""
        arena, most = self._arena, min(_MOST_STEPS, _MOST_NUMBERS // len(self._wiring.senses.inputs))
        until, wins = arena.steps + min(math.ceil(share * self._total), most), np.zeros(len(players))
        while arena.steps < until:
            seed = training_seed(arena.rng)
            scores = [self._lesson(stage, one, seed, until) for one in players if arena.steps < until]
            if len(scores) == len(players) and arena.steps < until:
                wins += scores
        return int(wins.argmax())

    def _lesson(self, stage: int, student: Genome | None, seed: int, until: int) -> float:
        wiring, advise = self._wiring, self._teacher.for_episode()
        player = wiring.player(student or wiring.kind.idle(len(wiring.actions.names)), always_reads=True)
        values, actions = [], []

        def act(observation: Any) -> Any:
            outputs = player.outputs(observation)
            values.append(player.values.copy())
            actions.append(advise(observation))
            return copy(actions[-1]) if student is None else wiring.actions.decode(outputs)

        outcome = self._arena.play(act, seed, until)
        inputs = np.array(values).clip(-1e30, 1e30).astype(np.float32).take(wiring.senses.slots, 1)
        self._lessons.append(Lesson(stage, inputs, np.array(actions, float).reshape(len(actions), -1)))
        self._lengths.append(outcome.steps)
        return outcome.score

    def choose(self, own: list[Genome]) -> Genome:
        """`own` is any program that the agent had, which takes part in the last race."""
        arena, start, length = self._arena, self._arena.steps, fmean(self._lengths)
        rest = self._total - start
        scoring = min(max((1 - _CHOSEN_BY) * rest, _SCORING_EPISODES * length), _MOST_SCORING * rest)
        raced, smoothed, chosen = (
            start + int((rest - scoring) * share / _CHOSEN_BY)
            for share in (_RACED_BY, _POLISHED_BY, _CHOSEN_BY)
        )
        if smoothed - raced < _POLISHING_EPISODES * length:
            raced = smoothed
        front = [(fit, self._shelf.misfit(fit)) for fit in self._shelf.front()]
        entrants = sorted(front + self._promising, key=lambda pair: pair[1] + 0.005 * pair[0].size)
        count = min(_MOST_ENTRANTS, max(2, int((raced - start) / length / 4)))
        fits = {_rounded(fit.genome): (fit, misfit) for fit, misfit in entrants[:count]}
        self._ranking = ranked({genome: misfit for genome, (_, misfit) in fits.items()}, arena, raced)
        fit, misfit = fits[self._ranking[0]]
        with threadpool_limits(1, "blas"), np.errstate(all="ignore"):
            variants = list(map(_rounded, polished(fit, arena, smoothed)))
        finalists = {genome: fits[genome][1] for genome in self._ranking[:_FINALISTS]}
        return ranked(dict.fromkeys(own, 1.0) | finalists | dict.fromkeys(variants, misfit), arena, chosen)[0]

    def by_size(self) -> list[Standing]:
        """For `front`: the best in the race and the closest to the teacher, of each size."""
        raced = {len(genome.nodes): genome for genome in reversed(self._ranking)}
        closest = (_rounded(fit.genome) for fit in self._shelf.front())
        return [Standing(genome, math.nan, 0) for genome in dict.fromkeys([*raced.values(), *closest])]


def _rounded(genome: Genome) -> Genome:
    nodes = (node._replace(parameter=float(f"{node.parameter:.{_DIGITS}g}")) for node in genome.nodes)
    return Genome(tuple(nodes), genome.outputs)
