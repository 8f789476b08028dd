from random import Random

import numpy as np
import pytest
from scipy.optimize import minimize

from cgp_gym.program.genome import Genome, Node
from cgp_gym.rollout.outcome import Outcome
from cgp_gym.rollout.trial import Trial
from cgp_gym.search import forecast, ledger
from cgp_gym.search.forecast import Events, Forecast, Rate
from cgp_gym.search.ledger import Ledger
from cgp_gym.search.pool import Evidence, Member
from cgp_gym.search.traits import Lens, likeness
from tests.search.arcade import ROWS, SPACE


def wave(period):
    return Genome((Node("wave", (-1, -1, -1), float(period)),), (0, 0, 0))


def follows(genome, name):
    """How well the horizontal stick agrees with an input, from -1 to 1."""
    return float(
        (SPACE.behaviour(genome, ROWS)[:, 0] * np.sign(ROWS[:, SPACE.input_names.index(name)])).mean()
    )


def test_the_rates_are_the_mode_of_the_posterior():
    rng, steps = np.random.default_rng(0), np.full((12, 1), 100.0)
    points = rng.uniform(0, 3, 12)
    alike, counts = np.exp(-np.abs(points[:, None] - points)), rng.poisson(4 * np.exp(np.sin(points)))
    rate = Rate(counts.astype(float), steps, alike, Events(spread=0.6, bursts=0))
    precision = np.linalg.inv(0.6 * alike + 1 + forecast._STAGES)

    def surprise(logs):
        return (100 * np.exp(rate.usual + logs) - counts * logs).sum() + logs @ precision @ logs / 2

    assert rate.mean(alike) == pytest.approx(rate.usual + minimize(surprise, np.zeros(12)).x, abs=0.01)


def test_rhythms_are_alike_by_their_period_and_not_their_phase():
    traits = Lens.of(SPACE, ROWS).traits(SPACE, [wave(20), wave(23), wave(3)])
    alike = likeness(traits, traits)
    assert alike[0, 1] > 0.75 * alike[0, 0] > alike[0, 2]
    assert np.linalg.eigvalsh(alike).min() > 0


def test_evidence_on_some_rules_picks_out_others_that_never_played():
    rng, noise, book = Random(0), np.random.default_rng(0), Ledger()
    for _ in range(150):
        genome = SPACE.rule(rng, ROWS)
        rewards = noise.random(100) < 0.02 * np.exp(1.5 * follows(genome, "blue_dx"))
        book.add(Trial(genome, 0, turn=100), Outcome(rewards * 10.0, "dropped"))
    played = {entry.genome for entry in book.entries}
    unseen = [genome for _ in range(200) if (genome := SPACE.rule(rng, ROWS)) not in played]
    chosen = Forecast(book, SPACE, ROWS).choose(unseen, 5, 0.3, 1, rng)
    assert np.mean([follows(genome, "blue_dx") for genome in unseen]) < 0.2
    assert np.mean([follows(genome, "blue_dx") for genome in chosen]) > 0.7


def test_of_equal_gains_the_safer_is_worth_more():
    book = Ledger()
    for period, losses in ((2, 8), (40, 1)):
        lives = 9 - np.arange(1_000) * (losses + 1) // 1_000
        book.add(Trial(wave(period), 0), Outcome((np.arange(1_000) % 20 == 0) * 1.0, "dropped", lives=lives))
    assert [entry.genome for entry in Forecast(book, SPACE, ROWS).ranked] == [wave(40), wave(2)]


def test_what_comes_just_after_a_turn_is_counted_for_it():
    rewards, lives, book = np.zeros(300), np.full(300, 3), Ledger()
    rewards[[102, 150, 250]], lives[110:], lives[260:] = (4, 9, -1), 2, 1
    trial = Trial(wave(1), 0, relay=(wave(2), wave(3), wave(4)), turn=100)
    book.add(trial, Outcome(rewards, "dropped", lives=lives))
    accounts = [(entry.gains, entry.setbacks, sum(entry.steps)) for entry in book.entries]
    assert accounts == [(2, 1, 100), (3, 0, 100), (0, 2, 100)]


def test_an_early_end_is_a_setback_unless_it_pays():
    book = Ledger()
    for period, rewards in enumerate(([0] * 50, [0] * 50, [0] * 20, [0] * 19 + [1]), 1):
        book.add(Trial(wave(period), 0), Outcome(np.array(rewards, float)))
    assert [entry.setbacks for entry in book.entries] == [0, 0, 1, 0]


def test_a_stall_costs_the_lives_that_were_left():
    book = Ledger()
    for period, lives in enumerate((np.full(50, 3), np.zeros(50, int), None), 1):
        book.add(Trial(wave(period), 0), Outcome(np.zeros(50), "stalled", lives=lives))
    assert [entry.setbacks for entry in book.entries] == [3, 1, 1]


def test_a_clear_leaders_near_copies_get_only_some_of_the_choices():
    book, rivals = Ledger(), [wave(period) for period in (1, 2, 3, 5, 8)]
    for genome, rate in ((wave(60), 5), *((rival, 50) for rival in rivals)):
        book.add(Trial(genome, 0), Outcome((np.arange(5_000) % rate == 0) * 1.0, "dropped"))
    copies, outlook = [wave(period) for period in range(56, 65)], Forecast(book, SPACE, ROWS)
    chosen = [outlook.choose(copies + rivals, 1, 0.1, 1, Random(seed))[0] for seed in range(50)]
    assert 12 < sum(genome in copies for genome in chosen) < 30
    assert outlook.choose(copies, 3, 0.1, 1, Random(0))[2] in copies


def test_the_ledger_forgets_and_keeps_its_traits_in_step(monkeypatch):
    monkeypatch.setattr(ledger, "MOST_ENTRIES", 12)
    book = Ledger()
    for period in range(1, 31):
        book.add(Trial(wave(period), 0), Outcome((np.arange(100) % period == 0) * 1.0, "dropped"))
    book.forget(Forecast(book, SPACE, ROWS).ranked, spared={wave(20)})
    kept = [entry.genome for entry in book.entries]
    assert len(kept) == 12
    assert {wave(1), wave(20), wave(30)} <= set(kept)
    assert book.traits == pytest.approx(book.lens.traits(SPACE, kept), abs=1e-5)


def test_a_forecast_that_fits_the_pool_outweighs_a_little_luck():
    pool = []
    for number, returns in enumerate(([5, 15], [15, 25], [25, 35], [35, 45], [41, 41]), 1):
        pool.append(Member(number, wave(number)))
        for k, score in enumerate(returns):
            pool[-1].add(10 * number + k, Outcome(np.array([float(score)])))
    assert Evidence(pool).ranked(caution=0)[0].number == 5
    for member, worth in zip(pool, (1, 2, 3, 4, 3), strict=True):
        member.forecast = worth
    assert Evidence(pool).ranked(caution=0)[0].number == 4
