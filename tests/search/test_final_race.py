from random import Random

import numpy as np
import pytest

from cgp_gym import Racing
from cgp_gym.program.genome import Genome, Node
from cgp_gym.rollout.outcome import Outcome
from cgp_gym.search.pool import Member
from cgp_gym.search.race import Race
from cgp_gym.search.strategy import Situation
from tests.search.arcade import ROWS, SPACE

BUDGET = 100_000


def played(length):
    """Each whole episode's trial and result, in a run that keeps two batches in play as `learn` does."""
    racing, rng, left, queue, episodes = Racing(scout=0), Random(0), BUDGET, [], []
    state = racing.start()
    while left >= length:
        while len(queue) < 2:
            pending = [trial for batch in queue for trial in batch]
            if not (batch := racing.ask(state, Situation(SPACE, rng, left, None, pending, BUDGET))):
                break
            queue.append(batch)
        results = []
        for trial in queue.pop(0)[: left // length]:
            rate = 0.05 + 0.04 * SPACE.behaviour(trial.genome, ROWS)[:, 0].mean()
            rewards = 1.0 * (np.random.default_rng(trial.seed).random(length) < rate)
            results.append((trial, Outcome(rewards, inputs=ROWS if trial.record else None)))
        racing.tell(state, results, SPACE)
        episodes += results
        left -= length * len(results)
    return racing, state, episodes


# The race has 7.5% of the budget at most, which pays for one whole episode of 4,000 steps.
@pytest.mark.parametrize(
    ("length", "raced", "alone"), [(700, 4, 3), (1_000, 4, 3), (2_000, 3, 3), (4_000, 1, 2)]
)
def test_long_episodes_leave_room_for_a_race_and_for_an_unflattered_fitness(length, raced, alone):
    racing, state, episodes = played(length)
    race, last = episodes[-alone - raced : -alone], episodes[-alone:]
    assert len(state.confirmations) == alone
    assert all(trial.member > 0 for trial, _ in race)
    champion = racing.standings(state)[0]
    assert {trial.genome for trial, _ in last} == {champion.genome}
    assert champion.fitness == pytest.approx(np.mean([outcome.score for _, outcome in last]))


def pool_with_a_late_find(has_forecasts=True, ending="finished"):
    pool = []
    for number, returns in enumerate(([20, 24, 16, 20], [15, 11], [10, 14], [8], [60]), 1):
        member = Member(number, Genome((Node("wave", (-1, -1, -1), float(number)),), (0, 0, 0)))
        for k, score in enumerate(returns):
            member.add(10 * number + k, Outcome(np.array([float(score)]), ending))
        member.forecast = float(np.log(np.mean(returns))) if has_forecasts else None
        pool.append(member)
    return pool


def test_one_episode_can_win_if_the_forecast_bears_it_out():
    race = Race(pool=pool_with_a_late_find())
    assert race.crown().number == 5
    race.pool[-1].add(1, Outcome(np.array([-100.0])))
    assert race.crown().number == 5


def test_one_episode_does_not_win_alone_nor_cut_short_nor_over_a_users_program():
    assert Race(pool=pool_with_a_late_find(has_forecasts=False)).crown().number == 1
    assert Race(pool=pool_with_a_late_find(ending="stalled")).crown().number == 1
    assert Race(pool=pool_with_a_late_find(), incumbent=2).crown().number == 2
