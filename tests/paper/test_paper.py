from dataclasses import replace
from math import comb
from random import Random

import numpy as np
import pytest
from scipy import stats

from cgp_gym import OnePlusLambda, ScalarProgram, Tournament
from cgp_gym.paper.point import PointMutation
from cgp_gym.paper.strategies import Individual
from cgp_gym.rollout.outcome import Outcome
from cgp_gym.search.space import ProgramSpace
from cgp_gym.search.strategy import Situation
from cgp_gym.training.catalogue import STRATEGIES
from tests.search.synthetic import SPACE, noisy, overestimate, search


@pytest.mark.parametrize(
    ("name", "sizes"), [("reimpl", [10, 9, 9]), ("reeval", [10] * 3), ("tourn", [15] * 3)]
)
def test_generations_have_the_papers_sizes_and_independent_episodes(name, sizes):
    _, batches = search(STRATEGIES[name], sum(sizes))
    assert [len(batch) for batch in batches] == sizes
    assert len({trial.seed for batch in batches for trial in batch}) == sum(sizes)


def test_one_episode_flatters_the_champion_and_reevaluation_less_so():
    bias = {name: overestimate(STRATEGIES[name], 300, seeds=12) for name in ("reimpl", "reeval", "tourn")}
    # The noise has a standard deviation of 0.3.
    assert bias["reimpl"] > 0.6
    assert bias["reeval"] < 0.75 * bias["reimpl"]
    assert bias["tourn"] < 0.75 * bias["reimpl"]


@pytest.mark.parametrize("name", ["reeval", "tourn"])
def test_fitness_is_the_mean_of_all_of_an_individuals_episodes(name):
    strategy = STRATEGIES[name]
    state, batches = search(strategy, 300, objective=lambda trial: noisy(trial, 0.01))
    veteran = max(state.population, key=lambda one: len(one.returns))
    played = {
        noisy(t, 0.01).score for batch in batches for t in batch if t.genome == SPACE.compact(veteran.genome)
    }
    assert len(veteran.returns) > 1
    assert set(veteran.returns) <= played
    assert veteran.fitness == pytest.approx(np.mean(veteran.returns))


@pytest.mark.parametrize("strategy", [OnePlusLambda(), OnePlusLambda(reevaluate=True), Tournament()])
def test_a_child_wins_a_tie(strategy):
    state, _ = search(strategy, 90 + (not strategy.reevaluate), objective=lambda trial: Outcome(np.ones(1)))
    assert len(state.population[0].returns) == 1
    before = state.population[0].genome
    trials = strategy.ask(state, Situation(SPACE, Random(0)))
    strategy.tell(state, [(trial, Outcome(np.ones(1))) for trial in trials], SPACE)
    assert state.population[0].genome != before


def test_the_result_comes_from_the_last_complete_generation():
    strategy = Tournament()
    assert strategy.standings(search(strategy, 44)[0]) == strategy.standings(search(strategy, 30)[0])


def test_tournaments_are_of_four_without_replacement_and_three_elites_survive(monkeypatch):
    monkeypatch.setattr(PointMutation, "mutated", lambda _, genome, rng: genome)
    population = [Individual(rank, (-rank,)) for rank in range(15)]
    situation = Situation(SPACE, Random(0))
    generations = [Tournament().next_generation(population, situation) for _ in range(300)]
    assert all(generation[12:] == population[:3] for generation in generations)
    wins = np.bincount(
        [child.genome for generation in generations for child in generation[:12]], minlength=15
    )
    chances = np.array([comb(14 - rank, 3) for rank in range(12)]) / comb(15, 4)
    assert not wins[12:].any()
    assert stats.chisquare(wins[:12], 3_600 * chances).pvalue > 0.001


def test_point_mutation_redraws_a_tenth_of_the_genes_within_the_recurrency():
    rng = Random(0)
    point = PointMutation(ProgramSpace(replace(SPACE.wiring, kind=ScalarProgram(recurrency=0.1))))
    parents = [point.random(rng) for _ in range(100)]
    pairs = [pair for g in parents for pair in zip(g.nodes, point.mutated(g, rng).nodes, strict=True)]
    assert np.mean([old.function != new.function for old, new in pairs]) == pytest.approx(0.096, abs=0.015)
    reach = np.array([[max(node.arguments) for node in genome.nodes] for genome in parents]).max(axis=0)
    positions = np.arange(40)
    assert (reach < positions + 0.1 * (40 - positions)).all()
    assert (reach >= positions)[:20].all()
