"""What each program has gained and lost in all its steps, whether in turns or in whole episodes."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np

from cgp_gym.basics.arrays import Rows
from cgp_gym.program.genome import Genome
from cgp_gym.rollout.outcome import Outcome
from cgp_gym.rollout.trial import Trial
from cgp_gym.search.space import ProgramSpace
from cgp_gym.search.traits import Lens

# The steps at which a new stage of the game is taken to begin. Stages differ in what any program can gain.
STAGES = (100, 200, 400, 700, 1200, 2000, 3000)
MOST_ENTRIES = 320
# A reward, and still more a lost life, is counted some steps after what earned it.
_REWARD_DELAY, _LOSS_DELAY = 5, 20
# The lens is made anew each time the run has grown by this factor.
_LENS_GROWTH = 1.6
_MOST_LIVES = 5


@dataclass
class Entry:
    """A program's account.

    Attributes:
        gains: The sum of the roots of its positive rewards, so that one jackpot does not outweigh all else.
        setbacks: How many lives it lost, negative rewards it got, and episodes it ended before their time.
            A stall counts as the lives that were left.
        steps: How many it played in each stage.
        raced: Whether it has had an episode to itself.
    """

    genome: Genome
    gains: float = 0.0
    setbacks: float = 0.0
    steps: list[int] = field(default_factory=lambda: [0] * (len(STAGES) + 1))
    raced: bool = False


@dataclass
class Ledger:
    """`traits` describes the first entries through `lens`, and `describe` catches up on the rest."""

    entries: list[Entry] = field(default_factory=list)
    traits: Rows | None = None
    lens: Lens | None = None
    lens_made_at: int = 0
    steps: int = 0
    longest_episode: int = 0
    # The sums of all gains and of their squares.
    gained: float = 0.0
    squares: float = 0.0

    @property
    def usual_gain(self) -> float:
        """The size of one gain, for counting them as if all were alike."""
        return self.squares / self.gained if self.gained else 1.0

    def add(self, trial: Trial, outcome: Outcome) -> None:
        gains, step = np.sqrt(outcome.rewards.clip(0)), np.arange(outcome.steps)
        self.steps += outcome.steps
        self.gained += float(gains.sum())
        self.squares += float(np.square(gains).sum())
        losses = outcome.lives_lost.astype(int)
        if outcome.ending == "stalled":
            # The lives that it kept bought nothing.
            losses[-1] += 1 if outcome.lives is None else np.clip(outcome.lives[-1], 1, _MOST_LIVES)
        if outcome.ending == "finished":
            self.longest_episode = max(self.longest_episode, outcome.steps)
            is_won = outcome.rewards[-1] > np.median(outcome.rewards)
            losses[-1] |= outcome.steps < 0.98 * self.longest_episode and not is_won
        turns, paid, blamed = (
            (step - delay).clip(0) // (trial.turn or outcome.steps)
            for delay in (0, _REWARD_DELAY, _LOSS_DELAY)
        )
        stages = np.searchsorted(STAGES, step)
        known = {entry.genome: entry for entry in self.entries}
        for turn, genome in enumerate([trial.genome, *trial.relay][: paid[-1] + 1]):
            if genome not in known:
                # Only a batch of hundreds gets here, as `forget` comes between batches.
                if len(self.entries) >= 3 * MOST_ENTRIES:
                    continue
                self.entries.append(known.setdefault(genome, Entry(genome)))
            entry = known[genome]
            entry.gains += float(gains[paid == turn].sum())
            entry.setbacks += float(losses[blamed == turn].sum() + (outcome.rewards[paid == turn] < 0).sum())
            entry.steps = (
                entry.steps + np.bincount(stages[turns == turn], minlength=len(STAGES) + 1)
            ).tolist()
            entry.raced |= not trial.turn

    def take_over(self, other: "Ledger", count: int) -> None:
        """Adds the accounts of the `count` programs that another has played most."""
        self.steps, self.gained, self.squares = (
            getattr(self, name) + getattr(other, name) for name in ("steps", "gained", "squares")
        )
        self.longest_episode = max(self.longest_episode, other.longest_episode)
        known = {entry.genome for entry in self.entries}
        most_played = sorted(other.entries, key=lambda entry: -sum(entry.steps))[:count]
        self.entries += [entry for entry in most_played if entry.genome not in known]

    def describe(self, space: ProgramSpace, rows: Rows) -> tuple[Lens, Rows]:
        """Gives every entry its traits. `rows` are recent inputs, for when the lens has aged."""
        if self.lens is None or self.steps > _LENS_GROWTH * self.lens_made_at:
            self.lens, self.lens_made_at, self.traits = Lens.of(space, rows), self.steps, None
        if self.traits is None:
            self.traits = self.lens.traits(space, [entry.genome for entry in self.entries])
        elif new := [entry.genome for entry in self.entries[len(self.traits) :]]:
            self.traits = np.concatenate([self.traits, self.lens.traits(space, new)])
        return self.lens, self.traits

    def forget(self, ranked: Sequence[Entry], spared: Collection[Genome]) -> None:
        """Keeps memory and time flat, by dropping the least played of those neither best nor newest."""
        safe = [*ranked[: MOST_ENTRIES // 4], *self.entries[-MOST_ENTRIES // 4 :]]
        genomes = {*spared, *(entry.genome for entry in safe)}
        spare = [entry for entry in ranked if entry.genome not in genomes]
        surplus = max(len(self.entries) - MOST_ENTRIES, 0)
        dropped = {id(entry) for entry in sorted(spare, key=lambda entry: sum(entry.steps))[:surplus]}
        kept = [index for index, entry in enumerate(self.entries) if id(entry) not in dropped]
        assert self.traits is not None
        self.entries, self.traits = [self.entries[index] for index in kept], self.traits[kept]
