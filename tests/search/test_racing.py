from random import Random

import numpy as np
import pytest

from cgp_gym import Racing
from cgp_gym.program.genome import Genome, Node
from cgp_gym.rollout.outcome import Outcome
from cgp_gym.search.breeding import Breeder, by_niche
from cgp_gym.search.pool import MARKS, Evidence, Member, by_proof
from cgp_gym.search.probe import Probe, fingerprint
from cgp_gym.search.stopping import Cutoffs, History
from cgp_gym.search.strategy import Situation
from tests.search.synthetic import ROWS, SPACE, noisy, overestimate, search, true_value


def member(number, returns, seeds=None, genome=None):
    made = Member(number, genome or Genome((), (-1,)))
    for k, score in enumerate(returns):
        made.add(seeds[k] if seeds else 1_000 * number + k, Outcome(np.array([float(score)])))
    return made


def test_its_fitness_does_not_flatter():
    # With the same noise and budget, one episode a program overestimates by more than 0.6.
    assert abs(overestimate(Racing(), 300, seeds=12)) < 0.1


@pytest.mark.parametrize("strategy", [Racing(), Racing(crossover=0.3, niche=0.2), Racing(screen=False)])
def test_it_finds_a_small_formula(strategy):
    runs = [search(strategy, 1_000, seed, lambda trial: noisy(trial, 0.02)) for seed in range(3)]
    # The best single input reaches about -0.25.
    assert np.median([true_value(strategy.standings(state)[0].genome) for state, _ in runs]) > -0.15
    assert max(len(trial.genome.nodes) for _, batches in runs for batch in batches for trial in batch) <= 20


def test_the_champion_is_the_proven_member_not_the_luckiest():
    proven, lucky = member(1, [10, 14, 8, 12, 9, 13, 11, 11]), member(2, [16])
    assert by_proof([lucky, proven])[0] is proven


def test_many_episodes_do_not_make_a_poor_member_champion():
    poor, good = member(1, [38, 45, 30, 40, 41]), member(2, [440, 390])
    assert by_proof([poor, good])[0] is good


def test_easy_seeds_are_allowed_for():
    veterans = [member(k, [100 + k, 101, k, 1], seeds=[1, 2, 3, 4]) for k in (1, 2, 3)]
    on_easy, on_hard = member(4, [90, 92], seeds=[1, 2]), member(5, [20, 22], seeds=[3, 4])
    ranked = Evidence([*veterans, on_easy, on_hard]).ranked(caution=0)
    assert (ranked[0], ranked[-1]) == (on_hard, on_easy)


def cutoff_at_128(early_tells):
    """The cutoff, as a share of the pool's return, where early rates do or do not foretell the rest."""
    rng, history, pool = np.random.default_rng(0), History(), []
    for number in range(60):
        early = rng.uniform(0.5, 1.5)
        outcome = Outcome(np.repeat([early, early if early_tells else rng.uniform(0, 2)], [128, 900]))
        history.add(outcome)
        pool.append(Member(number, Genome((), (-1,))))
        pool[-1].add(number, outcome)
    assert 128 in MARKS
    return dict(Cutoffs(pool, history, 0.4).on_seed(-1)).get(128, -np.inf) / 128


def test_slow_starters_are_spared_where_the_start_says_little():
    assert cutoff_at_128(early_tells=True) > 0.85
    assert cutoff_at_128(early_tells=False) < 0.5


def test_screened_children_all_act_differently():
    rng = Random(0)
    parent = member(1, [0], genome=Genome((Node("blend", (-1, -2, -1), 0.5),), (0,)))
    breeder = Breeder(Situation(SPACE, rng), [parent], Probe(ROWS))
    genomes = [parent.genome] + [breeder.child(4, 0.0) for _ in range(60)]
    assert len({fingerprint(SPACE.behaviour(genome, ROWS)) for genome in genomes}) == 61


def test_a_full_niche_gives_way_to_other_behaviour():
    copies = [
        member(k, [9], genome=Genome((Node("scale", (-1, -1, -1), 1 + k / 1e3),), (0,))) for k in range(3)
    ]
    other = member(9, [1], genome=Genome((), (-2,)))
    assert by_niche([*copies, other], SPACE, ROWS, 0.2, places=2) == [*copies[:2], other, copies[2]]


def test_crossover_copies_a_subgraph_of_the_donor():
    rng = Random(0)
    donor = Genome((Node("multiply", (-1, -2, -1), 0.0), Node("subtract", (0, -3, -1), 0.0)), (1,))
    children = {SPACE.crossed(Genome((Node("abs", (-3, -1, -1), 0.0),), (0,)), donor, rng) for _ in range(60)}
    assert donor in children
    assert Genome((donor.nodes[0], Node("abs", (0, -1, -1), 0.0)), (1,)) in children
