"""The built-in strategies, kinds of program and perceptions, by the names that users and files give them."""

from typing import Any

from cgp_gym.paper.mixed.kind import MixedProgram
from cgp_gym.paper.mixed.planes import Planes
from cgp_gym.paper.strategies import OnePlusLambda, Tournament
from cgp_gym.perception.interface import Perception
from cgp_gym.perception.numbers import Categories, Numbers
from cgp_gym.perception.objects.grids import Grid
from cgp_gym.perception.objects.sprites import Sprites
from cgp_gym.perception.things import Things
from cgp_gym.program.kind import ProgramKind
from cgp_gym.program.scalar import ScalarProgram
from cgp_gym.search.racing import Racing
from cgp_gym.search.strategy import Strategy

STRATEGIES: dict[str, Strategy[Any]] = {
    "racing": Racing(),
    "reimpl": OnePlusLambda(),
    "reeval": OnePlusLambda(reevaluate=True),
    "tourn": Tournament(),
}
PROGRAMS: dict[str, type[ProgramKind]] = {"auto": ScalarProgram, "wilson2018": MixedProgram}
PERCEPTIONS: tuple[type[Perception], ...] = (Numbers, Categories, Sprites, Grid, Things, Planes)


def resolve_strategy(strategy: str | Strategy[Any]) -> Strategy[Any]:
    if isinstance(strategy, str) and strategy in STRATEGIES:
        return STRATEGIES[strategy]
    if isinstance(strategy, str | type) or Strategy not in type(strategy).__mro__:
        raise ValueError(
            f"strategy must be one of {', '.join(map(repr, STRATEGIES))}, or an object of a subclass of "
            f"cgp_gym.Strategy such as Tournament(), but got {strategy!r}."
        )
    return strategy


def resolve_program(program: str | ProgramKind) -> ProgramKind:
    if isinstance(program, str) and program in PROGRAMS:
        return PROGRAMS[program]()
    # A file could not bring back a subclass.
    if not isinstance(program, ProgramKind) or type(program) not in PROGRAMS.values():
        raise ValueError(
            'program must be "auto", "wilson2018", a ScalarProgram or a MixedProgram, and no subclass, '
            f"but got {program!r}."
        )
    return program
