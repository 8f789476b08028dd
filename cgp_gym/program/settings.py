"""What users can set about the programs that are searched."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import Field

from cgp_gym.basics.checks import set_share, set_whole
from cgp_gym.paper import mixed
from cgp_gym.perception.vector import FeatureFunction
from cgp_gym.program import scalar

MAX_NODES = 1_000


@dataclass(frozen=True, kw_only=True)
class _Settings:
    nodes: int = 40
    max_active: int = 20
    functions: Sequence[str] | None = None
    recurrency: float = 0.1
    node_mutation: float = 0.1
    output_mutation: float = 0.1
    actions: Literal["auto", "joystick", "argmax"] = "auto"

    def _check(self, known: Collection[str]) -> None:
        for name in ("nodes", "max_active"):
            set_whole(self, name, 1, MAX_NODES)
        for name in ("recurrency", "node_mutation", "output_mutation"):
            set_share(self, name)
        if self.actions not in ("auto", "joystick", "argmax"):
            raise ValueError(f'actions must be "auto", "joystick" or "argmax", but got {self.actions!r}.')
        if self.functions is None:
            return
        object.__setattr__(self, "functions", _distinct_names("functions", self.functions))
        for name in self.functions:
            if name not in known:
                raise ValueError(f"There is no node function {name!r}. Choose from: {', '.join(known)}.")


@dataclass(frozen=True, kw_only=True)
class ScalarProgram(_Settings):
    """Programs of 64-bit numbers over named inputs. `program="auto"` is this with its defaults.

    Attributes:
        nodes: The length of the row that the paper's strategies mutate.
        max_active: The most active nodes that racing allows.
        functions: Names of the node functions to use. None is all of them.
        recurrency: How far ahead a node may connect, as a share of the nodes after it.
        node_mutation: The chance that the paper's mutation redraws a node's gene.
        output_mutation: The same for an output's gene.
        actions: "joystick", "argmax" for one output per action, or "auto" for the joystick if there is one.
        input_names: A name for each number in the observation, or in what `features` returns.
        features: A function from an observation to numbers, in a sequence or a dict of names. It replaces
            the built-in inputs. Files hold no code, so pass it to `load` again.
    """

    input_names: Sequence[str] | None = None
    features: Annotated[FeatureFunction | None, Field(exclude=True)] = field(default=None, compare=False)
    kind: Literal["scalar"] = field(default="scalar", repr=False)

    def __post_init__(self) -> None:
        self._check(scalar.FUNCTIONS)
        if self.input_names is not None:
            object.__setattr__(self, "input_names", _distinct_names("input_names", self.input_names))
        if self.features is not None and not callable(self.features):
            raise ValueError(f"features must be a function of the observation, but got {self.features!r}.")


@dataclass(frozen=True, kw_only=True)
class MixedProgram(_Settings):
    """Mixed-type programs on the screen's RGB planes. `program="wilson2018"` is this with its defaults.

    The settings mean what they do in `ScalarProgram`.
    """

    actions: Literal["auto", "joystick", "argmax"] = "argmax"
    kind: Literal["wilson2018"] = field(default="wilson2018", repr=False)

    def __post_init__(self) -> None:
        self._check(mixed.FUNCTIONS)


ProgramSettings = ScalarProgram | MixedProgram


def resolve_program(program: str | ProgramSettings) -> ProgramSettings:
    if isinstance(program, ProgramSettings):
        return program
    if program not in ("auto", "wilson2018"):
        raise ValueError(
            f'program must be "auto", "wilson2018", a ScalarProgram or a MixedProgram, but got {program!r}.'
        )
    return ScalarProgram() if program == "auto" else MixedProgram()


def _distinct_names(setting: str, names: Sequence[str]) -> tuple[str, ...]:
    listed = () if isinstance(names, str) else tuple(names)
    if not listed or not all(isinstance(n, str) and n for n in listed) or len(set(listed)) < len(listed):
        raise ValueError(f"{setting} must be a list of different, non-empty strings, but got {names!r}.")
    return tuple(str(name) for name in listed)
