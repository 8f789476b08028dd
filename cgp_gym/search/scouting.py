"""Choosing which programs to play by the forecast, among many more that are made and never played."""

from collections.abc import Sequence
from math import ceil
from typing import NamedTuple

from cgp_gym.basics.threads import one_thread
from cgp_gym.program.genome import Genome
from cgp_gym.rollout.trial import Trial
from cgp_gym.search.forecast import RASH, USUAL_CARE, Forecast
from cgp_gym.search.ledger import Ledger
from cgp_gym.search.pool import Member
from cgp_gym.search.probe import ROWS_PER_EPISODE, Probe
from cgp_gym.search.space import ProgramSpace
from cgp_gym.search.strategy import Situation

_LEAST_ENTRIES, _LEAST_GAINS = 8, 5
_TURNS, _FIRST_TURN, _LONGEST_TURN = 8, 100, 1_000
# A turn grows by one step for this many that the run has had, since finer differences take longer to show.
_TURN_GROWTH = 400
# A candidate costs about as much time as a step of Atari.
_STEPS_PER_CANDIDATE, _CANDIDATES = 12, (32, 200)
_MOST_CHOSEN = 256
_LEADERS = 10


class Aim(NamedTuple):
    """The shares of candidates that are new rules and of parents from the pool, and `choose`'s settings."""

    new_rules: float
    from_pool: float
    boldness: float
    least_care: float


_WIDE, _IN_TURNS, _IN_EPISODES = Aim(0.8, 0, 2, RASH), Aim(0.25, 0.15, 1, RASH), Aim(0.1, 0.5, 0.6, 0.6)


def forecast_for(
    pool: Sequence[Member], ledger: Ledger, space: ProgramSpace, probe: Probe
) -> Forecast | None:
    """The forecast, once there is evidence for one. The members are given their worth by it."""
    if probe.rows is None or not probe.is_full or len(ledger.entries) < _LEAST_ENTRIES:
        return None
    with one_thread():
        forecast = Forecast(ledger, space, probe.rows)
    ledger.forget(forecast.ranked, {member.genome for member in pool})
    for member in pool:
        member.forecast = forecast.worth.get(member.genome)
    return forecast


class Scout:
    """One batch's view of the ledger. Making it gives the pool's members their forecasts."""

    def __init__(
        self, situation: Situation, ledger: Ledger, pool: Sequence[Member], probe: Probe, length: float
    ) -> None:
        """`length` is the steps in a good program's episode."""
        self._length = length
        self._situation, self._ledger, self._pool, self._probe = situation, ledger, pool, probe
        self._forecast = forecast_for(pool, ledger, situation.space, probe)

    def relays(self, count: int, wide: bool) -> list[Trial]:
        """Games in which programs take turns. With `wide` they are mostly new rules."""
        situation, length = self._situation, self._length
        turn = min(_FIRST_TURN + self._ledger.steps // _TURN_GROWTH, _LONGEST_TURN)
        turns = min(ceil(2 * length / turn), _TURNS, ceil(_MOST_CHOSEN / max(count, 1)))
        genomes = self._chosen(count * turns, count * min(turns * turn, length), _WIDE if wide else _IN_TURNS)
        situation.rng.shuffle(genomes)
        rows = ROWS_PER_EPISODE // (2 if self._probe.is_full else 1)
        teams = (genomes[first::count] for first in range(min(count, len(genomes))))
        return [
            Trial(first, situation.new_seed(), record=rows, relay=tuple(rest), turn=turn)
            for first, *rest in teams
        ]

    def newcomers(self, count: int, wide: bool) -> list[Genome]:
        """Up to `count` programs that have never had an episode to themselves."""
        return self._chosen(count, count * self._length / 2, _WIDE if wide else _IN_EPISODES, new_only=True)

    def _chosen(self, count: int, steps: float, aim: Aim, new_only: bool = False) -> list[Genome]:
        space, rng, forecast = self._situation.space, self._situation.rng, self._forecast
        if not (count := min(count, _MOST_CHOSEN)):
            return []
        # Until something has been gained there is nothing to build on.
        has_costs = any(member.returns[0] < 0 for member in self._pool)
        if self._ledger.gained < _LEAST_GAINS * self._ledger.usual_gain and not has_costs:
            aim = _WIDE
        wanted = min(max(steps / _STEPS_PER_CANDIDATE, _CANDIDATES[0]), _CANDIDATES[1]) if forecast else 0
        candidates = self._candidates(max(int(wanted), 2 * count), aim)
        barred = {trial.genome for trial in self._situation.pending if not trial.turn}
        barred |= {entry.genome for entry in self._ledger.entries if entry.raced}
        barred |= {member.genome for member in self._pool}
        fit = [
            genome
            for genome in dict.fromkeys(candidates)
            if len(genome.nodes) <= space.max_active and not (new_only and genome in barred)
        ]
        if forecast is None or not fit:
            return fit[:count]
        with one_thread():
            return forecast.choose(fit, count, aim.boldness, aim.least_care, rng)

    def _candidates(self, count: int, aim: Aim) -> list[Genome]:
        """New rules, revisions of good programs, and those programs themselves."""
        space, rng, rows = self._situation.space, self._situation.rng, self._probe.rows
        pool = [member.genome for member in self._pool]
        lists = [pool] if pool else []
        if forecast := self._forecast:
            lists = [forecast.leaders(_LEADERS, care) for care in (USUAL_CARE, aim.least_care)]
            lists.append([entry.genome for entry in forecast.ranked[:_LEADERS]])

        def candidate() -> Genome:
            if not lists or rng.random() < aim.new_rules:
                return space.rule(rng, rows)
            parents = pool if pool and rng.random() < aim.from_pool else rng.choice(lists)
            parent = parents[min(rng.randrange(len(parents)) for _ in range(max(len(parents) // 3, 1)))]
            return space.revised(parent, rng.choice(rng.choice(lists)), rng, rows)

        return [candidate() for _ in range(count)] + [genome for genomes in lists for genome in genomes]
