from random import Random

import numpy as np
import pytest

from cgp_gym import CGPAgent, Racing, make_env
from cgp_gym.rollout.outcome import Outcome
from cgp_gym.search import eras, racing
from cgp_gym.search.eras import Era
from tests.search.synthetic import noisy, search, true_value


@pytest.fixture
def short_eras(monkeypatch):
    for module in (eras, racing):
        monkeypatch.setattr(module, "LEAST_EPISODES", 300)
    monkeypatch.setattr(eras, "_BLOCK", 5)


def era_of(gain, seed):
    era, rng = Era(), Random(seed)
    for k in range(1_500):
        era.add(rng.gauss(gain * k / 1_500, 1))
    return era


def test_only_a_long_flat_era_has_stalled():
    assert sum(era_of(0, seed).has_stalled(5_000) for seed in range(40)) > 28
    assert not any(era_of(1, seed).has_stalled(5_000) for seed in range(40))
    assert not any(era_of(0, seed).has_stalled(4_999) for seed in range(40))


@pytest.mark.usefixtures("short_eras")
def test_a_worse_new_pool_loses_to_the_old_champion():
    played = []

    def poor_but_for_the_first(trial):
        played.append(trial)
        outcome = noisy(trial, 0.02)
        return Outcome(outcome.rewards - (abs(trial.member) > 250), inputs=outcome.inputs)

    state, _ = search(Racing(tune=False), 2_000, objective=poor_but_for_the_first)
    assert state.era.numbered > 250
    assert not state.elders
    assert 0 < played[-1].member <= 250
    champion = Racing().standings(state)[0]
    assert champion.fitness == pytest.approx(true_value(champion.genome), abs=0.02)


@pytest.mark.usefixtures("short_eras")
def test_without_exploring_there_is_one_era():
    assert search(Racing(explore=0), 900)[0].era.episodes == 0


@pytest.mark.usefixtures("short_eras")
def test_a_new_pool_shares_no_member_with_the_last_and_resumes_exactly(tmp_path):
    env, path = make_env("Pendulum-v1", max_frames=10), tmp_path / "agent.zip"

    def young(names, _):
        state = names["self"]._run.search
        return not (state.elders and len(state.pool) > 8)

    stopped = CGPAgent(env, seed=0).learn(9_000, young)
    state = stopped._run.search
    assert (
        max(elder.number for elder in state.elders) <= state.era.numbered < min(m.number for m in state.pool)
    )
    stopped.save(path)
    resumed, whole = CGPAgent.load(path, env).learn(), CGPAgent(env, seed=0).learn(9_000)
    assert (resumed.explain(), resumed.fitness) == (whole.explain(), whole.fitness)
    assert np.isfinite(whole.fitness)
