"""A long budget begins with heats: short searches that know nothing of each other.

A search by rules settles on one family of programs within some 100,000 steps, and which one is largely luck.
"""

from dataclasses import replace
from math import sqrt

from cgp_gym.search.strategy import Situation

_SHARE, _LEAST_BUDGET = 0.55, 300_000
# Both the number of heats and their length grow with the root of the budget.
_BUDGET_FOR_ONE = 50_000


def current_heat(situation: Situation) -> tuple[int, Situation | None]:
    """How many heats of this budget are over, and the present one as a budget of its own, if there is one."""
    budget, left = situation.budget, situation.steps_left
    if budget is None or left is None or budget < _LEAST_BUDGET:
        return 0, None
    count = int(sqrt(budget / _BUDGET_FOR_ONE))
    length = int(_SHARE * budget / count)
    over, spent = divmod(budget - left, length)
    if over >= count:
        return count, None
    return over, replace(situation, steps_left=length - spent, budget=length)
