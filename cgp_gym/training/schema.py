"""The record in a saved agent, and the way between it and a run. Change it only with a new format version."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, is_dataclass, replace
from functools import cache
from typing import Any, TypeVar

from pydantic import ConfigDict, NonNegativeInt, TypeAdapter

from cgp_gym.envs import EnvSettings
from cgp_gym.envs.spaces import SpaceRecord
from cgp_gym.perception.features import FeatureFunction
from cgp_gym.perception.senses import Senses
from cgp_gym.perception.sight import Sight
from cgp_gym.program.actions import DECODERS
from cgp_gym.program.genome import Genome
from cgp_gym.program.kind import MissingCodeError
from cgp_gym.program.scalar import ScalarProgram
from cgp_gym.program.wiring import Wiring
from cgp_gym.rollout.trial import Trial
from cgp_gym.search.strategy import Standing, Strategy
from cgp_gym.training.catalogue import PERCEPTIONS, PROGRAMS, STRATEGIES
from cgp_gym.training.plain import Codec
from cgp_gym.training.run import Budget, Run
from cgp_gym.training.testimony import Testimony

T = TypeVar("T")
Table = dict[str, Any]
_BUILT_IN: dict[str, type[Any]] = {type(one).__name__: type(one) for one in STRATEGIES.values()}


@dataclass
class StrategyRecord:
    """A strategy's class by name, and its fields if it is a dataclass."""

    name: str
    built_in: bool
    settings: Table

    def __str__(self) -> str:
        fields = ", ".join(f"{name}={value!r}" for name, value in self.settings.items() if name != "kind")
        return f"{'' if self.built_in else 'your own '}{self.name}({fields})"


@dataclass
class SearchRecord:
    """The strategy's state. It is used only if its format and the inputs are still the same."""

    format: int
    inputs: list[str]
    state: Any
    queue: Any


@dataclass
class Counts:
    timesteps: NonNegativeInt
    evaluations: NonNegativeInt
    inherited_timesteps: NonNegativeInt
    asked: NonNegativeInt
    told: NonNegativeInt


@dataclass
class RunRecord:
    """`program`, `actions` and each of `perceptions` are the fields of the class that their `kind` names.

    `programs` are the best ones, from which any search can go on. `given` are those that this one began with.
    """

    seed: NonNegativeInt
    env: Table
    observation_space: Table
    action_space: Table
    program: Table
    perceptions: list[Table]
    fitted: bool
    actions: Table
    champion: Table
    programs: list[Table]
    given: list[Table]
    origin: str | None
    code: str | None
    budget: Table | None
    counts: Counts
    recent: list[tuple[float, int]]
    log_folder: str | None
    strategy: StrategyRecord
    search: SearchRecord | None
    testimony: Table | None = None
    sizes: list[Table] | None = None


@dataclass(frozen=True)
class OwnCode:
    """The user's code, which files cannot hold. `to_play` drops the search, and needs no strategy."""

    features: FeatureFunction | None = None
    functions: Sequence[Any] | None = None
    strategy: Strategy[Any] | None = None
    to_play: bool = False


def record_of(run: Run) -> Table:
    codec, senses = Codec(run.wiring), run.wiring.senses
    record = RunRecord(
        seed=run.seed,
        env=codec.encode(run.env),
        observation_space=codec.encode(run.observation_space),
        action_space=codec.encode(run.action_space),
        program={"kind": run.program.kind, **codec.encode(run.program.saved())},
        perceptions=[{"kind": part.kind, **codec.encode(part)} for part in senses.parts],
        fitted=senses.fitted,
        actions={"kind": run.wiring.actions.kind, **codec.encode(run.wiring.actions)},
        champion=codec.encode(run.champion),
        programs=codec.encode(run.best_programs()),
        given=codec.encode(run.given),
        origin=run.origin,
        code=run.code,
        budget=codec.encode(run.budget),
        counts=Counts(run.timesteps, run.evaluations, run.inherited_timesteps, run.asked, run.told),
        recent=run.recent,
        log_folder=run.log_folder,
        testimony=codec.encode(run.testimony),
        sizes=codec.encode(run.sizes),
        strategy=describe_strategy(run.strategy),
        search=SearchRecord(
            run.strategy.state_format, list(senses.names), saved_state(run), codec.encode(run.queue)
        ),
    )
    return {name: vars(value) if is_dataclass(value) else value for name, value in vars(record).items()}


def run_of(table: Table, code: OwnCode) -> Run:
    record = _typed(RunRecord, table)
    kind, settings = _kind_of(record.program, PROGRAMS.values())
    program = kind.restored(settings, code.features, code.functions)
    parts = tuple(_typed(*_kind_of(part, PERCEPTIONS)) for part in Codec().decode(record.perceptions))
    senses = Senses(parts, code.features, record.fitted)
    decoder, observations = (
        _typed(*_kind_of(record.actions, DECODERS)),
        _typed(SpaceRecord, record.observation_space),
    )
    if isinstance(program, ScalarProgram) and settings.get("sight") is not None:
        steps = _typed(int, settings["sight"])
        program = replace(program, sight=Sight(senses, observations, len(decoder.names), steps))
    wiring = Wiring(program, senses, decoder)
    codec, counts, search = Codec(wiring), record.counts, record.search
    if code.to_play and not record.strategy.built_in:
        strategy, search = STRATEGIES["racing"], None
    else:
        strategy = _strategy_of(record.strategy, code.strategy)
    run = Run(
        seed=record.seed,
        strategy=strategy,
        env=_typed(EnvSettings, codec.decode(record.env)),
        observation_space=observations,
        action_space=_typed(SpaceRecord, record.action_space),
        wiring=wiring,
        search=None,
        champion=_typed(Standing, codec.decode(record.champion)),
        given=_typed(list[Genome], codec.decode(record.given)),
        budget=record.budget and _typed(Budget, record.budget),  # type: ignore[arg-type]
        origin=record.origin,
        code=record.code,
        recent=record.recent,
        log_folder=record.log_folder,
        testimony=_typed(Testimony, codec.decode(record.testimony or {})),
        sizes=_typed(list[Standing], codec.decode(record.sizes or [])),
        **vars(counts),
    )
    if search and (search.format, tuple(search.inputs)) == (strategy.state_format, senses.names):
        run.search = _restored_state(run, search.state)
        run.queue = _typed(list[list[Trial]], codec.decode(search.queue))
    else:
        run.given = _typed(list[Genome], codec.decode(record.programs))
        run.search = strategy.start(run.given)
    run.check_fit()
    return run


def describe_strategy(strategy: Strategy[Any]) -> StrategyRecord:
    name = type(strategy).__name__
    settings: Table = {}
    # A user's object is passed again, so its settings only serve to tell it from another.
    with suppress(ValueError):
        settings = Codec().encode(strategy) if is_dataclass(strategy) else {}
    return StrategyRecord(name, _BUILT_IN.get(name) is type(strategy), settings)


def saved_state(run: Run) -> Any:
    """Refuses a user's state that would come back as something else."""
    if describe_strategy(run.strategy).built_in:
        return Codec(run.wiring).encode(run.search)
    written, read_back = Codec(run.wiring, exact=True), Codec(run.wiring, exact=True)
    try:
        state = written.encode(run.search)
        read_back.encode(_restored_state(run, state))
        if lost := [name for name in written.classes if name not in read_back.classes]:
            raise ValueError(f"no annotation tells where a {lost[0]} belongs")
    except (ValueError, TypeError) as error:
        raise ValueError(
            f"The state of {type(run.strategy).__name__} cannot be saved: {error}. Keep numbers, text, "
            "arrays and genomes in it, within lists, tuples, sets, dicts or annotated dataclasses."
        ) from None
    return state


def _restored_state(run: Run, saved: Any) -> Any:
    state, kind = Codec(run.wiring).decode(saved), type(run.strategy.start([]))
    return _typed(kind, state) if is_dataclass(kind) else state


def _strategy_of(saved: StrategyRecord, given: Strategy[Any] | None) -> Strategy[Any]:
    if saved.built_in:
        strategy: Strategy[Any] = _typed(_BUILT_IN[saved.name], saved.settings)
        saved, given = describe_strategy(strategy), given or strategy
    if given is None:
        raise MissingCodeError(
            f"This agent was trained with {saved}, and files hold no code. "
            f"Pass it again: CGPAgent.load(path, env, strategy={saved.name}(...))."
        )
    if repr(describe_strategy(given)) != repr(saved):
        raise MissingCodeError(
            f"This agent's strategy is {saved}, and has different settings from {describe_strategy(given)}. "
            "Pass that one, or start a new search with CGPAgent(env, strategy=..., start_from=path)."
        )
    return given


def _kind_of(table: Table, classes: Iterable[type[T]]) -> tuple[type[T], Table]:
    by_kind = {one.kind: one for one in classes}  # type: ignore[attr-defined]
    return by_kind[table["kind"]], {name: value for name, value in table.items() if name != "kind"}


def _typed(kind: type[T], data: Any) -> T:
    typed: T = _adapter(kind).validate_python([data])[0]  # type: ignore[arg-type]
    return typed


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    # Only a container lets the setting reach plain dataclasses.
    return TypeAdapter(list[kind], config=ConfigDict(arbitrary_types_allowed=True))
