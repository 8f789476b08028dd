"""An experiment as data: from keywords, flags or a TOML file."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, Self

from cgp_gym.basics.checks import check_name, checked_table, set_whole, whole
from cgp_gym.bench.agents import LEARNERS
from cgp_gym.bench.suites import suite_named, suite_settings
from cgp_gym.bench.task import Task
from cgp_gym.bench.toml_file import check_placing, read_toml
from cgp_gym.envs import Noise

TrainFunction = Callable[[Task], Any]
_OneEnv = str | Callable[[], Any]
Envs = _OneEnv | Sequence[_OneEnv] | Mapping[str, _OneEnv]
ENV_OPTIONS = ("noise", "obs", "frame_skip", "max_pool", "max_frames")
_NOISE_KEYS = [one.name for one in fields(Noise)]
_BUDGETS = ("timesteps", "evaluations")
# NumPy's global generator, which SB3 seeds, takes no more.
_LARGEST_SEED = 2**32 - 1


@dataclass(frozen=True)
class Experiment:
    """Every agent on every environment with every seed. Pass it to `compare`.

    Attributes:
        envs: Gymnasium ids, or functions that make an environment. A mapping gives functions their names.
        agents: Names, or a mapping from a name to its settings or to a function of a `Task`. A name that is
            not built in says which agent it varies with the setting `base`.
        timesteps: Each run's training budget, 100,000 unless `evaluations` is given. A mapping gives each
            environment its own.
        evaluations: A budget in episodes instead, for agents that evolve.
        seeds: A count, which means 0, 1, 2 and so on, or the seeds themselves. A test of two agents needs 4.
        noise, obs, frame_skip, max_pool, max_frames: As in `make_env`, for environments given by id.
        episodes, eval_seed: The arguments to `evaluate` for the final score.
        curve_points, curve_episodes: How often a run is evaluated for its curve, and on how many episodes.
    """

    envs: Envs
    agents: Sequence[str] | Mapping[str, Mapping[str, Any] | TrainFunction] = ("cgp", "dqn")
    timesteps: int | Mapping[str, int] | None = None
    seeds: int | Sequence[int] = 5
    noise: Noise = field(default_factory=Noise)
    obs: str = "rgb"
    frame_skip: int | tuple[int, int] = 4
    max_pool: bool = True
    max_frames: int | None = 108_000
    episodes: int = 20
    eval_seed: int = 0
    curve_points: int = 10
    curve_episodes: int = 5
    evaluations: int | None = None

    def __post_init__(self) -> None:
        if self.timesteps is not None and self.evaluations is not None:
            raise ValueError("Both timesteps and evaluations were given. Give one budget.")
        budget = "timesteps" if self.evaluations is None else "evaluations"
        if getattr(self, budget) is None:
            object.__setattr__(self, budget, 100_000)
        if not isinstance(self.timesteps, Mapping):
            set_whole(self, budget, 1)
        for name in ("episodes", "curve_points", "curve_episodes"):
            set_whole(self, name, 1)
        set_whole(self, "eval_seed", 0)
        if self.max_frames is not None:
            set_whole(self, "max_frames", 1)
        if not isinstance(self.max_pool, bool):
            raise ValueError(f"max_pool must be true or false, but got {self.max_pool!r}.")
        if suite := suite_named(self.envs):
            raise ValueError(f"{suite} is a suite. Use compare({suite!r}, ...), or Experiment.of.")
        envs = self.named_envs
        object.__setattr__(self, "envs", tuple(envs) if list(envs) == list(envs.values()) else envs)
        object.__setattr__(self, "agents", self.agent_settings)
        object.__setattr__(self, "seeds", self.seed_list)
        object.__setattr__(self, "noise", _noise(self.noise))
        for name, env in envs.items():
            self.timesteps_on(name)
            if callable(env):
                self._check_no_env_option(name)

    def _check_no_env_option(self, function: str) -> None:
        for option in ENV_OPTIONS:
            if getattr(self, option) != getattr(Experiment, option, Noise()):
                raise ValueError(
                    f"{option} would not reach the environment {function!r}, which a function makes. Set it "
                    f"there, as in make_env(env_id, {option}=...)."
                )

    @classmethod
    def of(cls, settings: Mapping[str, Any], where: str = "the experiment") -> Self:
        """As the constructor, but `envs` may name a suite, and a wrong key gets the nearest right one."""
        if suite := suite_named(settings.get("envs")):
            own = {key: value for key, value in settings.items() if key not in ("envs", "games")}
            settings = overridden(suite_settings(suite, settings.get("games")), own)
        elif "games" in settings:
            raise ValueError(
                "games picks a part of a suite, and none is named. List the ids as envs instead."
            )
        for key in _NOISE_KEYS:
            if key in settings:
                raise ValueError(
                    f"{key} is a noise. Put it under [noise] in a file, or pass noise=Noise({key}=...)."
                )
        settings = checked_table(settings, [one.name for one in fields(cls)], where)
        if "envs" not in settings:
            raise ValueError(f'No environment is named in {where}. Give one, as in envs = ["ALE/Boxing-v5"].')
        return cls(**settings)

    @classmethod
    def from_toml(cls, path: str | os.PathLike[str], **overrides: Any) -> Self:
        """`overrides` win over the file. A list of agents keeps their settings, and a dict of noise adds."""
        settings = read_toml(Path(path).expanduser())
        check_placing(settings, ["games", *(one.name for one in fields(cls))], _NOISE_KEYS)
        return cls.of(overridden(settings, overrides), str(path))

    @property
    def named_envs(self) -> dict[str, _OneEnv]:
        envs = self.envs
        if isinstance(envs, Mapping):
            return {name: envs[name] for name in _names("envs", envs)}
        if isinstance(envs, str) or not (callable(envs) or isinstance(envs, Iterable)):
            return {name: name for name in _names("envs", envs)}
        listed = [envs] if callable(envs) else list(envs)
        names = [getattr(env, "__name__", "env").replace("<lambda>", "env") for env in listed]
        names = [name if callable(env) else env for name, env in zip(names, listed, strict=True)]
        return dict(zip(_names("envs", names), listed, strict=True))

    def timesteps_on(self, env: str) -> int | None:
        if not isinstance(self.timesteps, Mapping):
            return self.timesteps
        return whole(f"timesteps for {env}", self.timesteps.get(env), 1)

    @property
    def seed_list(self) -> tuple[int, ...]:
        if isinstance(self.seeds, str) or not isinstance(self.seeds, Iterable):
            return tuple(range(whole("seeds", self.seeds, 1, 10_000)))
        seeds = tuple(whole("Each seed", seed, 0, _LARGEST_SEED) for seed in self.seeds)
        if not seeds or len(set(seeds)) < len(seeds):
            raise ValueError(f"seeds must be a count or a list of different seeds, but got {self.seeds!r}.")
        return seeds

    @property
    def agent_settings(self) -> dict[str, dict[str, Any]]:
        """Each agent's settings as given, with its `base`."""
        given = self.agents if isinstance(self.agents, Mapping) else {}
        return {name: _agent(name, given.get(name, {})) for name in _names("agents", self.agents)}


def overridden(settings: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """A list of agents keeps their settings, a dict of noise adds, and either budget replaces the other."""
    merged = {**settings, **overrides}
    tables, chosen = settings.get("agents"), overrides.get("agents")
    if isinstance(tables, Mapping) and chosen is not None and not isinstance(chosen, Mapping):
        merged["agents"] = {name: tables.get(name, {}) for name in _names("agents", chosen)}
    if isinstance(overrides.get("noise"), Mapping):
        merged["noise"] = {**asdict(_noise(settings.get("noise"))), **overrides["noise"]}
    if any(overrides.get(budget) is not None for budget in _BUDGETS):
        merged |= {budget: overrides.get(budget) for budget in _BUDGETS}
    return merged


def _names(key: str, given: Any) -> tuple[str, ...]:
    listed = [name.strip() for name in given.split(",")] if isinstance(given, str) else given
    names = tuple(listed) if isinstance(listed, Iterable) else ()
    if not names or not all(isinstance(name, str) and name.strip() and name.isprintable() for name in names):
        kinds = "ids, or functions that make an environment" if key == "envs" else "names"
        raise ValueError(f"{key} must be one or more {kinds}, but got {given!r:.200}. Names are plain text.")
    for name in names:
        if names.count(name) > 1:
            raise ValueError(f"{name!r} is in {key} twice. Name it once, or give a mapping of other names.")
    return names


def _agent(name: str, given: Any) -> dict[str, Any]:
    if callable(given):
        return {"base": given}
    if not isinstance(given, Mapping):
        raise ValueError(
            f"agents.{name} must be a table of settings or a function that trains, but got {given!r:.80}."
        )
    settings = {"base": name, **given}
    if not callable(settings["base"]):
        try:
            check_name(settings["base"], LEARNERS, "agent")
        except ValueError as error:
            hint = ' A name of your own needs a setting such as base = "dqn".'
            raise ValueError(f"{error}{hint if given and 'base' not in given else ''}") from None
    return settings


def _noise(given: Any) -> Noise:
    if isinstance(given, Noise):
        return given
    return Noise() if given is None else Noise(**checked_table(given, _NOISE_KEYS, "noise"))
