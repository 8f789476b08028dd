"""Racing's clock: how far along the budget is, and so what the next batch is for."""

from cgp_gym.search.eras import Era
from cgp_gym.search.strategy import Situation

# A budget that pays for few episodes gives this many to its winner alone, as far as this share goes.
_CONFIRMATIONS, _MOST_TO_CONFIRM = 3, 0.1
# Scouting takes half of a budget that would pay for this many episodes, and leaves at least these steps.
_EVEN_EPISODES, _LEFT_BY_SCOUTS = 250, 10_000
_CLOSING_EPISODES = 5


class Schedule:
    """Counts in the budget's unit, steps or episodes. `length` is the steps in a good program's episode."""

    def __init__(
        self, situation: Situation, steps: int, episodes: int, length: float, batch: int | None
    ) -> None:
        self._in_steps = situation.steps_left is not None
        if situation.steps_left is not None:
            self._spent, self._left, self._cost = steps, situation.steps_left, length
        else:
            self._spent, self._left, self._cost = episodes, situation.episodes_left or 0, 1.0
        self._total = self._spent + self._left
        # A new budget gets a final race in proportion to itself, however much was spent before it.
        self._budget = min(self._total, situation.budget or self._total)
        self._pending = len(situation.pending)
        self._in_play = self._pending * self._cost
        # Small budgets need many small batches: each one is bred without the results of the last.
        self.batch = batch or min(max(int(self._total / self._cost / 80), 2), 8)

    @property
    def is_new_budget(self) -> bool:
        return self._left >= self._budget

    def in_first(self, share: float) -> bool:
        """Whether this is within the first share of all that the run has had and will have."""
        return self._spent < share * self._total

    def in_last(self, share: float) -> bool:
        return self._left - self._in_play / 2 <= share * self._budget

    @property
    def spent(self) -> int:
        return self._spent

    def left_before(self, share: float) -> float:
        """What is left until the last share of this budget."""
        return self._left - share * self._budget

    def cost_of(self, steps: float) -> float:
        """What an episode of this length takes from the budget."""
        return steps if self._in_steps else 1.0

    def time_to_scout(self, most: float) -> bool:
        """Whether to play short turns. They are worth more, the fewer whole episodes the budget pays for."""
        share = min(most, self._cost / (self._cost + self._total / _EVEN_EPISODES))
        return self._in_steps and self.in_first(share) and self._left > _LEFT_BY_SCOUTS

    def is_closing(self, final: float) -> bool:
        """Whether the final race has begun. Long episodes bring it forward, to leave room for a few."""
        race = min(_CLOSING_EPISODES * self._cost, final * self._budget)
        return self.in_last(final) or self._left - self._in_play <= race + self._to_confirm(final, self._cost)

    def can_repeat(self, era: Era) -> bool:
        """Whether a new pool could have most of what this one has had."""
        return self._left >= 0.6 * (self._spent - (era.steps if self._in_steps else era.episodes))

    def room_to_race(self, final: float, length: float | None = None) -> int:
        """How many episodes the next batch may have. At 0, what is left is for the final race's winner alone.

        `length` is the steps in that program's episode.
        """
        cost = self.cost_of(length) if length else self._cost
        if not (kept := self._to_confirm(final, cost)):
            return self.batch
        # Among many episodes there is no need to count them one by one.
        if kept > 2 * _CONFIRMATIONS * cost:
            return self.batch * (self._left - self._in_play / 2 > kept)
        return min(max(round((self._left - self._in_play - kept) / self._cost), 0), self.batch)

    def _to_confirm(self, final: float, cost: float) -> float:
        """What is kept back for a fitness that no choice has flattered."""
        episodes = min(_CONFIRMATIONS, _MOST_TO_CONFIRM * self._budget // cost)
        return max(final * self._budget / 3, episodes * cost) if final and episodes else 0.0
