"""What a run is, what it gave, and the JSON files that hold both."""

import json
import re
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import fmean
from typing import Any, TypeVar

from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python

from cgp_gym.basics.files import write_file
from cgp_gym.envs import EnvSettings

T = TypeVar("T")


@dataclass(frozen=True)
class Scoring:
    """The arguments to `evaluate`. A curve's points play the first of the final score's episodes."""

    episodes: int
    eval_seed: int
    curve_points: int
    curve_episodes: int


@dataclass(frozen=True)
class RunSpec:
    """All that decides a run's result.

    Attributes:
        env_id: The environment's id, or the name of the function that makes it.
        agent, base, settings: The user's name for the agent, the built-in agent or function behind that
            name, and every one of its settings.
        timesteps: The budget. With `evaluations`, the most steps that so many episodes can take.
        env, frames_per_step: The environment's settings, and its mean frames in a step.
        scoring: The test's `episodes` and `eval_seed`, and the curve's `curve_points` and `curve_episodes`.
        agent_code, env_code: Fingerprints of the user's code in either, or None if it holds none.
        env_behaviour: Checksums of a short replay of the environment, and of its arguments.
    """

    env_id: str
    agent: str
    seed: int
    base: str
    settings: dict[str, Any]
    timesteps: int
    env: EnvSettings
    frames_per_step: float
    scoring: Scoring
    evaluations: int | None = None
    agent_code: str | None = None
    env_code: str | None = None
    env_behaviour: str | None = None

    @property
    def is_first_format(self) -> bool:
        """Whether version 0.1 recorded this run. It had other defaults, and took no fingerprints."""
        return self.env_behaviour is None

    @property
    def protocol(self) -> str:
        """Equal for runs whose scores can be compared, or averaged over games."""
        env = replace(self.env, id=None, gym_kwargs={})
        return repr((self.evaluations or self.timesteps, bool(self.evaluations), env, self.scoring))

    @property
    def budget(self) -> str:
        return f"{self.evaluations:,} evaluations" if self.evaluations else f"{self.timesteps:,} steps"

    @property
    def path(self) -> Path:
        return Path(_file_name(self.env_id), f"{_file_name(self.agent)}_seed{self.seed}")

    def __str__(self) -> str:
        return f"{self.agent} on {self.env_id}, seed {self.seed}"


@dataclass(frozen=True)
class Point:
    """One evaluation during training. `seconds` leaves out the time spent on evaluations."""

    steps: int
    seconds: float
    score: float
    episodes: int = 0


@dataclass(frozen=True)
class RunResult:
    """A finished run, as its `result.json` holds it. `score` is its mean test return.

    Attributes:
        returns, lengths, episode_seeds: One for each test episode. `identical` says that all were the same.
        curve: The evaluations during training, each with `steps`, `seconds` and `score`.
        steps, seconds: What training used, without `evaluation_seconds`.
        seconds_per_action: The median time of `predict`.
        observes, size, size_unit, device, program, details: As in `Trained`.
        notes: Warnings, and remarks such as that it overspent.
        versions: Those of the libraries. "emulator" says whether ALE was its unmodified wheel.
        stalled: On Atari, the test episodes that reached the cap with no reward in their last quarter.
        files_read: The checksum of each file that the user's code read.
    """

    spec: RunSpec
    returns: list[float]
    lengths: list[int]
    episode_seeds: list[int]
    identical: bool
    curve: list[Point]
    steps: int
    seconds: float
    evaluation_seconds: float
    seconds_per_action: float
    observes: str
    size: int | None
    size_unit: str
    device: str
    program: str | None
    details: dict[str, Any]
    notes: list[str]
    versions: dict[str, str]
    stalled: int = 0
    files_read: dict[str, str] = field(default_factory=dict)

    @property
    def score(self) -> float:
        return fmean(self.returns)

    @property
    def stalls(self) -> bool:
        """Whether at least half of the test episodes stalled."""
        return 2 * self.stalled >= len(self.returns)


@dataclass(frozen=True)
class RunFailure:
    """A run that raised, or whose worker died. `error` is the message, and `trace` the traceback."""

    spec: RunSpec
    error: str
    trace: str = ""


Finished = TypeVar("Finished", bound=RunResult | RunFailure)


def by_agent(runs: Iterable[Finished]) -> dict[str, list[Finished]]:
    """Runs by their agent's name. Those of an earlier release stand apart, as its agents differed."""
    listed = [(run, _release(run)) for run in runs]
    latest = {run.spec.agent: release for run, release in sorted(listed, key=lambda pair: pair[1])}
    grouped: dict[str, list[Finished]] = {}
    for run, release in listed:
        apart = bool(release) and release != latest[run.spec.agent]
        mark = f" (version {'.'.join(map(str, release))})"
        grouped.setdefault(run.spec.agent + mark * apart, []).append(run)
    return grouped


def _release(run: RunResult | RunFailure) -> tuple[int, ...]:
    """Its major and minor version. A failure records none."""
    version = run.versions.get("cgp_gym", "") if isinstance(run, RunResult) else ""
    return tuple(map(int, re.findall(r"\d+", version)[:2]))


@dataclass(frozen=True)
class RunFolder:
    """Where one run's files lie, under an experiment's folder."""

    out: Path
    name: Path

    @property
    def path(self) -> Path:
        return self.out / "runs" / self.name

    @property
    def logs(self) -> Path:
        return self.out / "tensorboard" / self.name

    @property
    def spec(self) -> Path:
        return self.path / "settings.json"

    @property
    def progress(self) -> Path:
        return self.path / "progress.jsonl"

    @property
    def result(self) -> Path:
        return self.path / "result.json"

    @property
    def error(self) -> Path:
        return self.path / "error.txt"


def as_data(value: Any) -> Any:
    """The value as JSON would hold it. Code is recorded by name."""
    return to_jsonable_python(value, fallback=name_of, inf_nan_mode="null")


def name_of(value: Any) -> Any:
    """Something to record that is the same in every process."""
    if hasattr(value, "__qualname__"):
        return value.__qualname__
    return value.tolist() if hasattr(value, "tolist") else re.sub(r" at 0x\w+", "", repr(value))


def write_record(path: Path, record: object) -> None:
    """A line for each field, which keeps files small and their differences readable."""
    lines = (f"{json.dumps(name)}: {json.dumps(value)}" for name, value in as_data(record).items())
    write_file(path, "{\n " + ",\n ".join(lines) + "\n}\n")


def read_record(path: Path, kind: type[T]) -> T | None:
    try:
        return TypeAdapter(kind).validate_json(path.read_bytes())
    except FileNotFoundError:
        return None
    except ValueError:
        raise ValueError(
            f"{path} is damaged, or from another version. Delete {path.parent} to repeat that run."
        ) from None


def _file_name(name: str) -> str:
    flat = name.replace("/", "_")
    safe = re.sub(r"[^A-Za-z0-9_-]+", "_", flat)[:60]
    return safe if safe == flat else f"{safe}-{zlib.crc32(name.encode()):08x}"
