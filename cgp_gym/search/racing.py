"""The default strategy: spend steps only on programs that are new, and on those that may be the best."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import ceil
from statistics import fmean
from typing import ClassVar, Literal

from cgp_gym.basics.checks import set_flag, set_share, set_whole
from cgp_gym.basics.seeds import training_seed
from cgp_gym.program.genome import Genome
from cgp_gym.rollout.outcome import Outcome
from cgp_gym.rollout.trial import Trial
from cgp_gym.search.breeding import Breeder, by_niche
from cgp_gym.search.eras import LEAST_EPISODES
from cgp_gym.search.heats import current_heat
from cgp_gym.search.pairing import Seeds
from cgp_gym.search.pool import Evidence, Member
from cgp_gym.search.probe import ROWS_PER_EPISODE, Probe
from cgp_gym.search.race import Race
from cgp_gym.search.schedule import Schedule
from cgp_gym.search.scouting import Scout, forecast_for
from cgp_gym.search.space import ProgramSpace
from cgp_gym.search.stopping import Cutoffs
from cgp_gym.search.strategy import Situation, Standing, Strategy
from cgp_gym.search.tuning import tell_tuner, tuning_trials

_ENOUGH_SKETCHES = 120
_PROBE_REFRESH_BATCHES = 6
# While scouting: the share of the steps for whole episodes, and of the budget before the first of them.
_WHOLE_EPISODES, _FIRST_EPISODE = 0.15, 0.04
# The share of newcomers that are bred without the forecast, once the pool has this many members.
_UNGUIDED, _SEEDED_POOL = 0.15, 6


@dataclass(frozen=True, kw_only=True)
class Racing(Strategy[Race]):
    """A pool of programs ranked by what their episodes prove.

    Attributes:
        pool: How many programs stay in contention.
        tournament: A parent is the best of this many draws from the pool.
        batch: Episodes asked for at a time; two batches are in play. None is 2 to 8, by the budget.
        explore: The share of the budget that goes to random programs first. Unless this is 0, a long run
            starts afresh when its pool stalls, and with `forecast` it begins with several heats.
        repeats: The share of the steps that may go to further episodes of members.
        final: The share of the budget that ends it with a race between the members alone. In its last third
            the winner plays by itself, which gives a fitness that no choice has flattered. Both take more
            where episodes are long beside the budget.
        screen: Whether to play only children that act differently on recorded inputs.
        stop_early: Whether to stop a newcomer's episode once it falls behind the pool, or stalls.
        leniency: How far behind, in standard deviations of the final return that it is heading for.
        pair: Whether rivals play the same seeds, in environments whose episodes start differently.
        crossover: The share of children that come from subgraph crossover.
        niche: Programs that differ in fewer than this share of their actions compete for a quarter of the
            pool's places. 0 turns that off.
        forecast: Whether, with a joystick, newcomers are rules that the evidence on all programs favours.
        scout: With `forecast`, the largest share of a budget of steps in which rules take short turns within
            one game. It is less where episodes are short beside the budget.
        tune: Whether, without a joystick, steps also go to tuning all constants of a program together,
            and an action of several choices is first learned choice by choice.
    """

    lookahead: ClassVar[int] = 1
    state_format: ClassVar[int] = 3

    pool: int = 16
    tournament: int = 8
    batch: int | None = None
    explore: float = 0.15
    repeats: float = 0.33
    final: float = 0.075
    screen: bool = True
    stop_early: bool = True
    leniency: float = 0.4
    pair: bool = True
    crossover: float = 0.0
    niche: float = 0.0
    forecast: bool = True
    scout: float = 0.65
    tune: bool = True
    kind: Literal["racing"] = field(default="racing", repr=False)

    def __post_init__(self) -> None:
        set_whole(self, "pool", 1, 1_000)
        set_whole(self, "tournament", 1, 1_000)
        if self.batch is not None:
            set_whole(self, "batch", 1, 10_000)
        for name in ("explore", "repeats", "final", "leniency", "crossover", "niche", "scout"):
            set_share(self, name)
        for name in ("screen", "stop_early", "pair", "forecast", "tune"):
            set_flag(self, name)

    def start(self, programs: Sequence[Genome] = ()) -> Race:
        return Race(given=list(programs), was_given=bool(programs))

    def ask(self, state: Race, situation: Situation) -> list[Trial]:
        best = state.pool[:4] or state.elders
        length = fmean(member.length for member in best) if best else 1e9
        schedule = Schedule(situation, state.steps, state.episodes, length, self.batch)
        over, heat = current_heat(situation) if self._holds_heats(state, situation) else (0, None)
        # Results that come in late would lead a new heat to where the last one ended.
        if heat and over > state.heat and situation.pending:
            return []
        self._renew_pool(state, schedule, over, in_heat=heat is not None)
        room = schedule.batch
        for champion in state.by_proof(state.pool)[:1]:
            room = schedule.room_to_race(self.final, champion.length)
            if not room or (state.confirming and not schedule.is_new_budget):
                return self._confirming(state, situation, schedule)
        state.confirming = False
        if heat:
            batch = self.batch or max(schedule.batch // 2, 2)
            schedule = Schedule(heat, state.era_steps, state.episodes, length, batch)
        size = min(schedule.batch, room)

        if self._polls(state, situation.space):
            if (trials := state.poll.ask(situation, schedule)) or situation.pending:
                return trials
            state.given += state.poll.close(situation.space)
        if self.tune and situation.space.can_tune:
            tuning = tuning_trials(state, situation, schedule, self.final)
            if tuning is not None:
                return tuning
        pools = self._pools(situation.space)
        scout = Scout(situation, state.ledger, state.pool, state.probe, length) if pools else None
        is_scouting = not state.given and schedule.time_to_scout(self.scout)
        if scout and is_scouting and (trials := self._scouting(state, situation, schedule, scout)):
            return trials
        closing = bool(state.pool) and schedule.is_closing(self.final)
        exploring = not state.pool or self._is_early(state, schedule)
        ranked_steps = state.era_steps - state.era.unranked_steps
        owed = self.repeats * (0.5 if exploring else 1) * ranked_steps - state.era.repeat_steps
        wanted = size if closing else min(max(ceil(owed / length / 2), 0), ceil(size / 2))
        contenders = state.contenders(situation, wanted, closing)
        newcomers = self._newcomers(state, situation, size - len(contenders), exploring, scout)
        return self._trials(state, situation, contenders, newcomers, closing)

    def tell(self, state: Race, results: Sequence[tuple[Trial, Outcome]], space: ProgramSpace) -> None:
        if self._pools(space):
            for trial, outcome in results:
                state.ledger.add(trial, outcome)
        if self._polls(state, space):
            for _, outcome in results:
                state.poll.add(outcome, space)
        tell_tuner(state, results, space)
        members = state.note(results)
        if not members:
            return
        evidence = Evidence(list(members.values()))
        ranked = evidence.ranked(caution=1.0)
        if state.incumbent is not None and evidence.is_beaten(
            members.get(state.incumbent) or members[-state.incumbent]
        ):
            state.incumbent = None
        if self.niche and state.probe.rows is not None:
            ranked = by_niche(ranked, space, state.probe.rows, self.niche, max(1, self.pool // 4))
        # The champion has paid for its place, and a run of lucky newcomers must not take it.
        state.reigning = state.confirming
        champion = state.by_proof(ranked)[0]
        kept = ranked[: self.pool]
        safe = [m for m in ranked if m not in kept and (m is champion or m.number == state.incumbent)]
        state.pool = [*kept[: len(kept) - len(safe)], *safe]

    def standings(self, state: Race) -> list[Standing]:
        return state.standings()

    def _pools(self, space: ProgramSpace) -> bool:
        return self.forecast and space.has_rules

    def _polls(self, state: Race, space: ProgramSpace) -> bool:
        return self.tune and space.can_tune and not state.was_given and state.poll.is_open(space)

    def _holds_heats(self, state: Race, situation: Situation) -> bool:
        return bool(self.explore) and self._pools(situation.space) and not state.was_given

    def _renew_pool(self, state: Race, schedule: Schedule, heats_over: int, in_heat: bool) -> None:
        """A new heat or a stall starts a pool afresh. Earlier ones rejoin after the heats, and at the end."""
        if heats_over > state.heat and in_heat:
            state.start_afresh(follows_stall=False)
        elif heats_over > state.heat or (state.elders and not in_heat and self._is_ending(schedule)):
            state.recall_elders()
        elif not in_heat and self._has_stalled(state, schedule):
            state.start_afresh(follows_stall=True)
        state.heat = heats_over

    def _has_stalled(self, state: Race, schedule: Schedule) -> bool:
        return bool(self.explore) and schedule.can_repeat(state.era) and state.era.has_stalled(state.episodes)

    def _is_ending(self, schedule: Schedule) -> bool:
        return schedule.in_last(self.final) or not schedule.room_to_race(self.final)

    def _scouting(self, state: Race, situation: Situation, schedule: Schedule, scout: Scout) -> list[Trial]:
        """Mostly relays. A few whole episodes give the run a champion, and show how long a game lasts."""
        is_due = state.era.unranked_steps >= (1 - _WHOLE_EPISODES) * state.era_steps
        is_due &= not schedule.in_first(_FIRST_EPISODE) and all(trial.turn for trial in situation.pending)
        newcomers = scout.newcomers(int(is_due), wide=False)
        relays = scout.relays(schedule.batch - len(newcomers), self._is_early(state, schedule))
        state.numbered += sum(1 + len(trial.relay) for trial in relays)
        return self._trials(state, situation, [], newcomers, closing=False) + relays

    def _is_early(self, state: Race, schedule: Schedule) -> bool:
        if state.era.follows_stall:
            return state.episodes - state.era.episodes < self.explore * LEAST_EPISODES
        # A small budget explores for longer, until enough random programs have been seen.
        share = self.explore * (1 if state.numbered >= _ENOUGH_SKETCHES else 2.5)
        return schedule.in_first(share) and not state.was_given

    def _confirming(self, state: Race, situation: Situation, schedule: Schedule) -> list[Trial]:
        if self._pools(situation.space) and not state.confirming:
            # Among few episodes, those that are still in play may well decide.
            if situation.pending:
                return []
            forecast_for(state.pool, state.ledger, situation.space, state.probe)
        winner = state.crown()
        return [
            Trial(winner.genome, training_seed(situation.rng), winner.number) for _ in range(schedule.batch)
        ]

    def _newcomers(
        self, state: Race, situation: Situation, count: int, exploring: bool, scout: Scout | None
    ) -> list[Genome]:
        breeder = Breeder(situation, state.pool, state.probe if self.screen else Probe())
        pending = {trial.genome for trial in situation.pending}
        given = [genome for genome in state.given if genome not in pending][:count]
        if scout:
            # The rest do not depend on the forecast, which can be wrong about a whole game.
            is_seeding = exploring or len(state.pool) < min(_SEEDED_POOL, self.pool)
            guided = sum(is_seeding or situation.rng.random() > _UNGUIDED for _ in range(count - len(given)))
            given += scout.newcomers(guided, wide=exploring and not state.era.unranked_steps)
        # While all returns are alike there is nothing to build on.
        blank = len({fmean(member.returns) for member in state.pool}) == 1 and len(state.pool) > 1
        sketching = 1.0 if exploring else 0.5 if blank else 0.08
        # The simplest programs come first.
        branching = min(0.6, state.numbered / _ENOUGH_SKETCHES / 2)
        return given + [
            breeder.sketch(branching)
            if situation.rng.random() < sketching
            else breeder.child(self.tournament, self.crossover)
            for _ in range(count - len(given))
        ]

    def _trials(
        self,
        state: Race,
        situation: Situation,
        contenders: list[Member],
        newcomers: list[Genome],
        closing: bool,
    ) -> list[Trial]:
        rows = ROWS_PER_EPISODE if situation.space.can_replay else 0
        filling = not state.probe.is_full
        refreshing = filling or state.batches % _PROBE_REFRESH_BATCHES == 0
        seeds = Seeds(state.pool, situation, paired=self.pair and len(state.starts) > 1)
        cutoffs = Cutoffs(state.pool, state.history, self.leniency) if self.stop_early and newcomers else None
        patience = state.history.patience if self.stop_early else None
        spared, trials = cutoffs.spared if cutoffs else (), []
        for member in contenders:
            # A stall may hide a late penalty, so only a member that has been seen to finish is cut for one.
            wait = 2 * patience if patience and member.has_finished and not closing else None
            seed = seeds.for_member(member, closing)
            trials.append(Trial(member.genome, seed, member.number, (), wait, rows * refreshing))
        for genome in newcomers:
            state.numbered += 1
            seed = seeds.for_newcomer()
            limits = cutoffs.on_seed(seed) if cutoffs and genome not in state.given else ()
            trials.append(Trial(genome, seed, -state.numbered, limits, patience, rows * filling, spared))
        return trials
