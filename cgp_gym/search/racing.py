"""The default strategy: spend steps only on programs that are new, and on those that may be the best."""

from collections import Counter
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
from cgp_gym.search.eras import LEAST_EPISODES, Era
from cgp_gym.search.pairing import Seeds
from cgp_gym.search.pool import PROOF_EPISODES, Evidence, Member, by_proof
from cgp_gym.search.probe import ROWS_PER_EPISODE, Probe
from cgp_gym.search.schedule import ENOUGH_CONFIRMATIONS, Schedule
from cgp_gym.search.space import ProgramSpace
from cgp_gym.search.stopping import Cutoffs, History
from cgp_gym.search.strategy import Situation, Standing, Strategy

# The share of batches in which the champion plays again, whatever its rivals' claims.
_CHAMPION_REPEATS = 0.3
_ENOUGH_SKETCHES = 120
_PROBE_REFRESH_BATCHES = 6
_ELDERS = 4


@dataclass
class Race:
    """Racing's state. The pool is in order of rank."""

    pool: list[Member] = field(default_factory=list)
    era: Era = field(default_factory=Era)
    # The best of earlier pools. They wait for the final race, and do not breed.
    elders: list[Member] = field(default_factory=list)
    probe: Probe = field(default_factory=Probe)
    history: History = field(default_factory=History)
    # Programs to build on that have yet to play, and whether there were any.
    given: list[Genome] = field(default_factory=list)
    was_given: bool = False
    # The first of them, which is champion until another has proved better.
    incumbent: int | None = None
    # The member that won the last final race, and the returns of the episodes that it then played.
    winner: int | None = None
    confirmations: list[float] = field(default_factory=list)
    # A new budget ends the confirming at once, and the winner's reign only when results come in.
    confirming: bool = False
    reigning: bool = False
    # Fingerprints of up to two different first observations.
    starts: list[int] = field(default_factory=list)
    numbered: int = 0
    batches: int = 0
    episodes: int = 0
    steps: int = 0
    repeat_steps: int = 0

    def by_proof(self, members: list[Member]) -> list[Member]:
        return by_proof(members, self.winner if self.reigning else self.incumbent)

    def start_afresh(self) -> None:
        self.elders = self.by_proof(self.elders + self.pool)[:_ELDERS]
        self.pool, self.probe, self.history, self.incumbent = [], Probe(), History(), None
        self.era = Era(self.steps, self.episodes, self.numbered)

    def recall_elders(self) -> None:
        self.pool, self.elders = Evidence(self.pool + self.elders).ranked(caution=1.0), []


@dataclass(frozen=True, kw_only=True)
class Racing(Strategy[Race]):
    """A pool of programs ranked by what their episodes prove.

    Attributes:
        pool: How many programs stay in contention.
        tournament: A parent is the best of this many draws from the pool.
        batch: Episodes asked for at a time; two batches are in play. None is 2 to 8, by the budget.
        explore: The share of the budget that goes to random programs first. A long run whose pool stalls
            explores again, unless this is 0.
        repeats: The share of the steps that may go to further episodes of members.
        final: The share of the budget that ends it with a race between the members alone. In its last third
            the winner plays by itself, which gives a fitness that no choice has flattered.
        screen: Whether to play only children that act differently on recorded inputs.
        stop_early: Whether to stop a newcomer's episode once it falls behind the pool, or stalls.
        leniency: How far behind, in standard deviations of the final return that it is heading for.
        pair: Whether rivals play the same seeds, in environments whose episodes start differently.
        crossover: The share of children that come from subgraph crossover.
        niche: Programs that differ in fewer than this share of their actions compete for a quarter of the
            pool's places. 0 turns that off.
    """

    lookahead: ClassVar[int] = 1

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
    kind: Literal["racing"] = field(default="racing", repr=False)

    def __post_init__(self) -> None:
        set_whole(self, "pool", 1, 1_000)
        set_whole(self, "tournament", 1, 1_000)
        if self.batch is not None:
            set_whole(self, "batch", 1, 10_000)
        for name in ("explore", "repeats", "final", "leniency", "crossover", "niche"):
            set_share(self, name)
        for name in ("screen", "stop_early", "pair"):
            set_flag(self, name)

    def start(self, programs: Sequence[Genome] = ()) -> Race:
        return Race(given=list(programs), was_given=bool(programs))

    def ask(self, state: Race, situation: Situation) -> list[Trial]:
        best = state.pool[:4] or state.elders
        length = fmean(member.length for member in best) if best else 1e9
        schedule = Schedule(situation, state.steps, state.episodes, length, self.batch)
        size = schedule.batch
        still_confirming = state.confirming and not schedule.is_new_budget
        if state.elders and (schedule.in_last(self.final) or schedule.time_to_confirm(self.final)):
            state.recall_elders()
        elif self.explore and schedule.can_repeat(state.era) and state.era.has_stalled(state.episodes):
            state.start_afresh()
        if state.pool and (still_confirming or schedule.time_to_confirm(self.final)):
            return self._confirming(state, situation, size)
        state.confirming = False

        closing = bool(state.pool) and schedule.in_last(self.final)
        exploring = not state.pool or self._is_early(state, schedule)
        owed = self.repeats * (0.5 if exploring else 1) * state.steps - state.repeat_steps
        wanted = size if closing else min(max(ceil(owed / length / 2), 0), ceil(size / 2))
        contenders = self._contenders(state, situation, wanted, closing)
        newcomers = self._newcomers(state, situation, size - len(contenders), exploring)
        return self._trials(state, situation, contenders, newcomers, closing)

    def tell(self, state: Race, results: Sequence[tuple[Trial, Outcome]], space: ProgramSpace) -> None:
        members = {member.number: member for member in state.pool}
        for trial, outcome in results:
            state.episodes += 1
            state.steps += outcome.steps
            state.starts = sorted({*state.starts, outcome.start})[:2]
            state.history.add(outcome)
            if outcome.inputs is not None:
                state.probe.add(outcome.inputs)
            # A newcomer's number is negative until it has played.
            if trial.member > 0:
                state.repeat_steps += outcome.steps
                if trial.member in members:
                    state.era.add(outcome.score)
            # A child of the last pool would take over the new one.
            elif outcome.ending != "dropped" and -trial.member > state.era.numbered:
                members[trial.member] = Member(-trial.member, trial.genome)
            if trial.genome in state.given:
                if not state.pool and len(members) == 1:
                    state.incumbent = -trial.member
                state.given.remove(trial.genome)
            if trial.member in members:
                members[trial.member].add(trial.seed, outcome)
            if state.confirming and trial.member == state.winner:
                state.confirmations.append(outcome.score)
        state.batches += 1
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
        # A member's first episode is what got it into the pool, so it is luckier than the rest.
        members = state.by_proof(state.pool + state.elders)
        standings = [
            Standing(member.genome, fmean(member.returns[1:] or member.returns), len(member.returns))
            for member in members
        ]
        if len(state.confirmations) >= ENOUGH_CONFIRMATIONS and members[0].number == state.winner:
            standings[0] = standings[0]._replace(fitness=fmean(state.confirmations))
        return standings

    def _is_early(self, state: Race, schedule: Schedule) -> bool:
        if not state.era.is_first:
            return state.episodes - state.era.episodes < self.explore * LEAST_EPISODES
        # A small budget explores for longer, until enough random programs have been seen.
        share = self.explore * (1 if state.numbered >= _ENOUGH_SKETCHES else 2.5)
        return schedule.in_first(share) and not state.was_given

    def _confirming(self, state: Race, situation: Situation, size: int) -> list[Trial]:
        champion = state.by_proof(state.pool)[0]
        if champion.number != state.winner:
            state.winner, state.confirmations = champion.number, []
        state.confirming = state.reigning = True
        return [Trial(champion.genome, training_seed(situation.rng), champion.number) for _ in range(size)]

    def _contenders(self, state: Race, situation: Situation, count: int, closing: bool) -> list[Member]:
        """The members to play again: those with the most hope of being best, for each episode so far."""
        if not state.pool or not count:
            return []
        evidence = Evidence(state.pool)
        bar = max(evidence.bound(member, -1) for member in state.pool)
        hopes = {member.number: evidence.bound(member, 1) - bar for member in state.pool}
        chosen = by_proof(state.pool)[:1] if situation.rng.random() < _CHAMPION_REPEATS else []
        chosen = [
            m for m in state.pool if m.number == state.incumbent and len(m.returns) < PROOF_EPISODES
        ] or chosen
        planned = Counter([trial.member for trial in situation.pending] + [m.number for m in chosen])
        while len(chosen) < count:
            best = max(
                state.pool, key=lambda m: (hopes[m.number] + 1e-9) / (len(m.returns) + 2 * planned[m.number])
            )
            # Where returns never vary, a third episode has nothing to add.
            if hopes[best.number] <= 0 and len(best.returns) > 1 and not closing:
                break
            planned[best.number] += 1
            chosen.append(best)
        return chosen

    def _newcomers(self, state: Race, situation: Situation, count: int, exploring: bool) -> list[Genome]:
        breeder = Breeder(situation, state.pool, state.probe if self.screen else Probe())
        pending = {trial.genome for trial in situation.pending}
        given = [genome for genome in state.given if genome not in pending][:count]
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
        trials = []
        for member in contenders:
            # A stall may hide a late penalty, so only a member that has been seen to finish is cut for one.
            wait = 2 * patience if patience and member.has_finished and not closing else None
            seed = seeds.for_member(member, closing)
            trials.append(Trial(member.genome, seed, member.number, (), wait, rows * refreshing))
        for genome in newcomers:
            state.numbered += 1
            seed = seeds.for_newcomer()
            limits = cutoffs.on_seed(seed) if cutoffs else ()
            trials.append(Trial(genome, seed, -state.numbered, limits, patience, rows * filling))
        return trials
