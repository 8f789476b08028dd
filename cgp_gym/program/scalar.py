"""The default kind of program."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Self

from gymnasium import spaces

from cgp_gym.basics.arrays import Floats, Rows
from cgp_gym.perception.features import FeatureFunction
from cgp_gym.perception.interface import Input
from cgp_gym.perception.objects.measures import MEASURES
from cgp_gym.perception.senses import Senses
from cgp_gym.perception.sight import Sight
from cgp_gym.perception.survey import Survey
from cgp_gym.program.actions import Decoder, choose_decoder
from cgp_gym.program.exporting import export_formulas
from cgp_gym.program.functions import CONNECTIONS, DEFAULT_FUNCTIONS, FUNCTIONS, Function
from cgp_gym.program.genome import SILENT, Genome, Node
from cgp_gym.program.kind import MissingCodeError, Player, ProgramKind, distinct_names
from cgp_gym.program.machine import Machine
from cgp_gym.program.player import ScalarPlayer
from cgp_gym.program.terms import program_formulas
from cgp_gym.text.expression import STEP, Expression, op, substitute
from cgp_gym.text.module import Module


@dataclass(frozen=True, kw_only=True)
class ScalarProgram(ProgramKind):
    """Programs of 64-bit numbers over named inputs. `program="auto"` is this with its defaults.

    >>> program = ScalarProgram(input_names=["position", "speed", "angle", "spin"], max_active=8)

    Args:
        nodes: The length of the row that the paper's strategies mutate.
        max_active: The most active nodes that racing allows. None is 10 and 8 more for each output, or 20
            with a joystick or a screen.
        functions: The node functions that the search may use: built-in ones by name, and any `Function` of
            your own. None is `DEFAULT_FUNCTIONS`.
        recurrency: How far ahead a node may connect, as a share of the nodes after it. Such a connection
            carries the previous step's value. Above 0, call `agent.reset()` between episodes.
        node_mutation: The chance that the paper's mutation redraws a node's gene.
        output_mutation: The same for an output's gene.
        actions: "joystick", "argmax" for one output per action, or "auto" for the joystick if there is one.
        input_names: A name for each number in the observation, or in what `features` returns.
        action_names: A name for each action of a Discrete space, or for each element of any other.
        features: A function from an observation to numbers, in a sequence or a dict of names. It replaces
            the built-in inputs. Files hold no code, so pass it to `load` again.
        sight: Inputs to learn with in place of a warm-up, from `look` or from another agent's `sight`.
        measures: What the search may read of the things on a screen, such as ["dx", "dy"]. None is all.
    """

    replays: ClassVar[bool] = True
    levels: ClassVar[tuple[float, ...]] = (0.0, -1.0, 1.0)

    kind: str = field(default="scalar", init=False, repr=False)
    functions: Sequence[str | Function] | None = None
    recurrency: float = 0.0
    input_names: Sequence[str] | None = None
    action_names: Sequence[str] | None = None
    features: FeatureFunction | None = field(default=None, compare=False)
    sight: Sight | None = None
    measures: Sequence[str] | None = None

    def __post_init__(self) -> None:
        if self.functions is not None:
            given = [self.functions] if isinstance(self.functions, str | Function) else self.functions
            object.__setattr__(self, "functions", tuple(map(_name_if_built_in, given)))
        super().__post_init__()
        for setting in ("input_names", "action_names", "measures"):
            if (names := getattr(self, setting)) is not None:
                object.__setattr__(self, setting, distinct_names(setting, names))
        if self.features is not None and not callable(self.features):
            raise ValueError(f"features must be a function of the observation, but got {self.features!r}.")
        if unknown := [name for name in self.measures or () if name not in MEASURES]:
            raise ValueError(f"There is no measure {unknown[0]!r}. Choose from: {', '.join(MEASURES)}.")
        if self.sight is not None:
            self._check_sight(self.sight)

    def _check_sight(self, sight: Sight) -> None:
        if not isinstance(sight, Sight):
            raise ValueError(f"sight must come from look(env) or agent.sight, but got {sight!r}.")
        given = {one.name for one in sight.senses.inputs}
        if sight.senses.features != self.features or not given.issuperset(self.input_names or ()):
            raise ValueError(
                "The sight was fitted with other `features` or `input_names`. "
                "Pass the same ones to both, as in look(env, program=ScalarProgram(input_names=...))."
            )

    @cached_property
    def table(self) -> Mapping[str, Function]:
        return FUNCTIONS | {one.name: one for one in self.functions or () if isinstance(one, Function)}

    @property
    def function_names(self) -> list[str]:
        functions = DEFAULT_FUNCTIONS if self.functions is None else self.functions
        return [one if isinstance(one, str) else one.name for one in functions]

    def decoder(self, space: spaces.Space[Any], meanings: Sequence[str] | None) -> Decoder:
        decoder = choose_decoder(space, meanings, self.actions, self.action_names)
        if self.sight:
            self.sight.check_outputs(decoder.names)
        return decoder

    def first_senses(self, space: spaces.Space[Any], shows_ram: bool) -> Senses:
        if self.sight:
            self.sight.check_observations(space)
            return self.sight.senses
        self.survey(space, shows_ram)
        return Senses((), self.features, fitted=False)

    def survey(self, space: spaces.Space[Any], shows_ram: bool) -> Survey:
        return Survey(space, self.features, self.input_names, shows_ram)

    @property
    def prior_timesteps(self) -> int:
        return self.sight.timesteps if self.sight else 0

    def offers(self, one: Input) -> bool:
        return self.measures is None or one.measure not in MEASURES or one.measure in self.measures

    def idle(self, outputs: int) -> Genome:
        return Genome((Node("constant", SILENT, 0.0),), (0,) * outputs)

    def player(self, senses: Senses, genome: Genome, always_reads: bool) -> Player:
        return ScalarPlayer(senses, genome, self.table, always_reads)

    def replay(self, senses: Senses, genome: Genome, rows: Rows | Floats) -> Floats:
        return Machine(genome, self.table, senses.slots, senses.width).replay(rows)

    def node_formula(self, node: Node) -> tuple[Expression, Mapping[str, int]]:
        function, memory = (
            self.table[node.function],
            {"own": op("previous", "self"), "last": op("previous", "a")},
        )
        formula = substitute(function.formula, {"p": float(node.parameter), "t": STEP, **memory})
        return formula, dict(zip(CONNECTIONS[: function.arity], node.arguments, strict=False))

    def export(self, module: Module, senses: Senses, genome: Genome, outputs: Sequence[str]) -> str:
        return export_formulas(module, senses, program_formulas(self, senses, genome), outputs, self.table)

    @property
    def own_code(self) -> dict[str, Any]:
        functions = [one for one in self.functions or () if isinstance(one, Function)]
        return {name: code for name, code in (("features", self.features), ("functions", functions)) if code}

    def saved(self) -> dict[str, Any]:
        functions = [one if isinstance(one, str) else _described(one) for one in self.functions or ()] or None
        # A sight's tables are saved as the run's inputs, which leaves the steps that it took.
        sight = self.sight.timesteps if self.sight else None
        return super().saved() | {
            "functions": functions,
            "features": self.features is not None,
            "sight": sight,
        }

    @classmethod
    def restored(
        cls, saved: dict[str, Any], features: FeatureFunction | None, functions: Sequence[Any] | None
    ) -> Self:
        if saved["features"] and features is None:
            raise MissingCodeError(
                "This agent reads a feature function, and files hold no code. "
                "Pass it again: CGPAgent.load(path, features=your_function)."
            )
        given = {one.name: one for one in functions or () if isinstance(one, Function)}
        own = [one for one in saved["functions"] or () if not isinstance(one, str)]
        if missing := [one["name"] for one in own if one["name"] not in given]:
            raise MissingCodeError(
                f"This agent was trained with your own {', '.join(map(repr, missing))}, and files hold no "
                "code. Open it in Python with that Function object: "
                f"CGPAgent.load(path, functions=[Function({missing[0]!r}, ...)])."
            )
        for one in own:
            if (other := _described(given[one["name"]])) != one:
                raise MissingCodeError(f"This agent was trained with the function {one}, but got {other}.")
        listed = saved["functions"] and [
            n if isinstance(n, str) else given[n["name"]] for n in saved["functions"]
        ]
        settings = saved | {"functions": listed, "features": features, "sight": None}
        return super().restored(settings, None if saved["features"] else features, None)


def _described(function: Function) -> dict[str, Any]:
    return {"name": function.name, "arity": function.arity, "constant": function.constant}


def _name_if_built_in(function: str | Function) -> str | Function:
    if isinstance(function, str):
        return function
    if not isinstance(function, Function):
        raise ValueError(f'functions takes names and objects such as Function("f", f), but got {function!r}.')
    if function.name not in FUNCTIONS and function.name != "previous":
        return function
    if function.name == "previous" or function.definition != FUNCTIONS[function.name].definition:
        raise ValueError(
            f"{function.name!r} is built in. List it by that name, or call yours something else."
        )
    return function.name
