"""Search strategies. They ask for episodes and are told the outcomes, and never see an environment."""

from cgp_gym.paper.strategies import Generations, OnePlusLambda, Tournament
from cgp_gym.search.racing import Race, Racing

__all__ = ["OnePlusLambda", "Racing", "Tournament"]

AnyStrategy = OnePlusLambda | Tournament | Racing
AnyState = Generations | Race

STRATEGIES: dict[str, AnyStrategy] = {
    "racing": Racing(),
    "reimpl": OnePlusLambda(),
    "reeval": OnePlusLambda(reevaluate=True),
    "tourn": Tournament(),
}


def resolve_strategy(strategy: str | AnyStrategy) -> AnyStrategy:
    if isinstance(strategy, AnyStrategy):
        return strategy
    if not isinstance(strategy, str) or strategy not in STRATEGIES:
        raise ValueError(
            f"strategy must be one of {', '.join(map(repr, STRATEGIES))}, or an object such as Tournament(), "
            f"but got {strategy!r}."
        )
    return STRATEGIES[strategy]
