"""Racing's state, and what follows from it alone."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean

from cgp_gym.program.genome import Genome
from cgp_gym.rollout.outcome import Outcome
from cgp_gym.rollout.trial import Trial
from cgp_gym.search.eras import Era
from cgp_gym.search.ledger import Ledger
from cgp_gym.search.polling import Poll
from cgp_gym.search.pool import PROOF_EPISODES, Evidence, Member, by_proof
from cgp_gym.search.probe import Probe
from cgp_gym.search.stopping import History
from cgp_gym.search.strategy import Situation, Standing
from cgp_gym.search.tuner import Tuner

# The share of batches in which the champion plays again, whatever its rivals' claims.
_CHAMPION_REPEATS = 0.3
_ENOUGH_CONFIRMATIONS = 2
# In standard errors. A forecast has already taken most of the luck out of a few episodes.
_CAUTION_WITH_FORECASTS = 0.3
# Of each pool, so many members become elders, and so many accounts are kept.
_ELDERS_OF_A_POOL, _ARCHIVED, _ELDERS = 2, 40, 12


@dataclass
class Stint:
    """One tuner's time in a race.

    Attributes:
        began: What the run had spent by then.
        poor: A poor program's return, from which gains are measured.
        rivals: The tuners of its earlier starts, or None if it will not start again.
        credit: The steps that it may take before racing has its turn.
        offers: The programs that it has entered, and `scores` the returns of each while it was recent.
    """

    tuner: Tuner
    began: int
    poor: float
    credit: float = 0.0
    rivals: list[Tuner] | None = None
    offered: int = 0
    offers: list[Genome] = field(default_factory=list)
    scores: list[float] = field(default_factory=list)


@dataclass
class Race:
    """Racing's state. The pool is in order of rank."""

    pool: list[Member] = field(default_factory=list)
    era: Era = field(default_factory=Era)
    # The best of earlier pools. They wait for the final race, and do not breed.
    elders: list[Member] = field(default_factory=list)
    probe: Probe = field(default_factory=Probe)
    history: History = field(default_factory=History)
    ledger: Ledger = field(default_factory=Ledger)
    # What the ledgers of earlier pools hold, for when their best rejoin.
    archive: Ledger = field(default_factory=Ledger)
    heat: int = 0
    poll: Poll = field(default_factory=Poll)
    stint: Stint | None = None
    stints: int = 0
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

    def by_proof(self, members: list[Member]) -> list[Member]:
        return by_proof(members, self.winner if self.reigning else self.incumbent)

    def crown(self) -> Member:
        """Ends the final race. Its winner stays champion, and its further episodes give its fitness."""
        winner, evidence = self.by_proof(self.pool)[0], Evidence(self.pool)
        if evidence.heeds_forecasts and not self.confirming and winner.number != self.incumbent:
            # One episode will do, unless it was stopped before a late penalty could come.
            ranked = evidence.ranked(_CAUTION_WITH_FORECASTS)
            winner = next((one for one in ranked if one.has_finished or len(one.returns) > 1), winner)
        if winner.number != self.winner:
            self.winner, self.confirmations = winner.number, []
        self.confirming = self.reigning = True
        return winner

    def start_afresh(self, follows_stall: bool) -> None:
        best = [replace(member, forecast=None) for member in self.by_proof(self.pool)[:_ELDERS_OF_A_POOL]]
        self.elders = self.by_proof(self.elders + best)[:_ELDERS]
        self.archive.take_over(self.ledger, _ARCHIVED)
        self.pool, self.probe, self.history, self.incumbent = [], Probe(), History(), None
        self.ledger = Ledger()
        self.era = Era(self.steps, self.episodes, self.numbered, follows_stall)

    @property
    def era_steps(self) -> int:
        return self.steps - self.era.steps

    def recall_elders(self) -> None:
        self.pool, self.elders = Evidence(self.pool + self.elders).ranked(caution=1.0), []
        self.ledger.take_over(self.archive, len(self.archive.entries))
        self.archive = Ledger()

    def note(self, results: Sequence[tuple[Trial, Outcome]]) -> dict[int, Member]:
        """Counts a batch, and returns the pool's members and the newcomers that have earned a rank."""
        members = {member.number: member for member in self.pool}
        for trial, outcome in results:
            self.episodes += 1
            self.steps += outcome.steps
            if not trial.member and not trial.turn:
                self.era.unranked_steps += outcome.steps
                continue
            self.starts = sorted({*self.starts, outcome.start})[:2]
            self.history.add(outcome, is_whole=not trial.turn)
            if outcome.inputs is not None:
                self.probe.add(outcome.inputs)
            if trial.turn:
                self.era.unranked_steps += outcome.steps
                continue
            # A newcomer's number is negative until it has played.
            if trial.member > 0:
                self.era.repeat_steps += outcome.steps
                if trial.member in members:
                    self.era.add(outcome.score)
            # A child of the last pool would take over the new one.
            elif outcome.ending != "dropped" and -trial.member > self.era.numbered:
                members[trial.member] = Member(-trial.member, trial.genome)
            if trial.genome in self.given:
                if not self.pool and len(members) == 1:
                    self.incumbent = -trial.member
                self.given.remove(trial.genome)
            if trial.member in members:
                members[trial.member].add(trial.seed, outcome)
            if self.confirming and trial.member == self.winner:
                self.confirmations.append(outcome.score)
        self.batches += 1
        return members

    def contenders(self, situation: Situation, count: int, closing: bool) -> list[Member]:
        """The members to play again: those with the most hope of being best, for each episode so far."""
        if not self.pool or not count:
            return []
        evidence = Evidence(self.pool)
        bar = max(evidence.bound(member, -1) for member in self.pool)
        hopes = {member.number: evidence.bound(member, 1) - bar for member in self.pool}
        chosen = by_proof(self.pool)[:1] if situation.rng.random() < _CHAMPION_REPEATS else []
        chosen = [
            m for m in self.pool if m.number == self.incumbent and len(m.returns) < PROOF_EPISODES
        ] or chosen
        planned = Counter([trial.member for trial in situation.pending] + [m.number for m in chosen])
        while len(chosen) < count:
            best = max(
                self.pool, key=lambda m: (hopes[m.number] + 1e-9) / (len(m.returns) + 2 * planned[m.number])
            )
            # Where returns never vary, a third episode has nothing to add.
            if hopes[best.number] <= 0 and len(best.returns) > 1 and not closing:
                break
            planned[best.number] += 1
            chosen.append(best)
        return chosen

    def standings(self) -> list[Standing]:
        # A member's first episode is what got it into the pool, so it is luckier than the rest.
        members = self.by_proof(self.pool + self.elders)
        standings = [
            Standing(member.genome, fmean(member.returns[1:] or member.returns), len(member.returns))
            for member in members
        ]
        if len(self.confirmations) >= _ENOUGH_CONFIRMATIONS and members[0].number == self.winner:
            standings[0] = standings[0]._replace(fitness=fmean(self.confirmations))
        return standings
