"""What ties a run's scores to the environment and the code that earned them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from cgp_gym.program.genome import Genome
from cgp_gym.rollout.outcome import Outcome
from cgp_gym.rollout.trial import Rules
from cgp_gym.rollout.witness import Witness, best_first
from cgp_gym.wrappers.stack import Env

# Short episodes show little, so more of them are kept.
_FEWEST, _MOST, _ENOUGH_STEPS = 2, 8, 500
# The shares of a budget that the first replay may take, and that further ones may bring the total to.
_FIRST_SHARE, _FURTHER_SHARE = 0.5, 0.1
# A curriculum may change the environment at every step, and must leave the search time to work.
_HEARINGS_PER_BUDGET = 10


@dataclass(frozen=True)
class Testimony:
    """A hearing replays the witnesses within the budget, and the scores are forgotten unless they agree.

    Attributes:
        witnesses: The best episodes so far, the champion's first.
        due: How much of the budget will be spent at the next hearing, if one is needed.
        heard: How much was spent at the last one that a callback's change led to.
        partly: Whether the last hearing had no room for a whole episode.
        steered: Whether a callback has changed the environment during this budget.
    """

    witnesses: tuple[Witness, ...] = ()
    due: int | None = None
    heard: int | None = None
    partly: bool = False
    steered: bool = False

    def is_due(self, spent: int) -> bool:
        return self.due is not None and self.due <= spent

    def with_witnesses(self, new: Sequence[Witness], champion: Genome) -> "Testimony":
        # Newer episodes cannot vouch for older scores that are still in doubt.
        if self.witnesses and (self.due is not None or self.partly):
            return self
        distinct = {(one.genome, one.seed): one for one in (*self.witnesses, *new)}.values()
        ranked = best_first(distinct, champion)[:_MOST]
        fitting = sum(steps <= _ENOUGH_STEPS for steps in accumulate(one.steps for one in ranked))
        return replace(self, witnesses=tuple(ranked[: max(fitting, _FEWEST)]))

    def after_change(self, spent: int, total: int) -> "Testimony":
        """A callback has changed the environment."""
        soonest = spent if self.heard is None else max(spent, self.heard + total // _HEARINGS_PER_BUDGET)
        due = soonest if self.due is None and self.witnesses else self.due
        return replace(self, due=due, steered=True)

    def hear(
        self, env: Env, rules: Rules, steps_left: int | None, episodes_left: int | None
    ) -> tuple[list[Outcome], bool, bool]:
        """The replays, whether they all agreed, and whether one of them was whole."""
        outcomes: list[Outcome] = []
        first = None if steps_left is None else max(1, int(_FIRST_SHARE * steps_left))
        room = _FURTHER_SHARE * (steps_left or episodes_left or 0)
        for witness in self.witnesses if episodes_left != 1 else ():
            room -= 1 if steps_left is None else witness.steps
            if outcomes and room < 0:
                break
            outcomes.append(witness.replay(env, rules, first))
            if not witness.agrees_with(outcomes[-1]):
                return outcomes, False, True
        return outcomes, bool(self.witnesses), bool(outcomes) and outcomes[0].steps == self.witnesses[0].steps
