"""Turning an experiment into runs. Whatever can be refused is refused here, before any of them starts."""

from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import gymnasium as gym
from gymnasium.envs.registration import load_env_creator

from cgp_gym.basics.fingerprints import fingerprint
from cgp_gym.bench.agents import LEARNERS
from cgp_gym.bench.agents.learner import Learner, Settings
from cgp_gym.bench.experiment import ENV_OPTIONS, Experiment
from cgp_gym.bench.provenance import fingerprinted
from cgp_gym.bench.records import RunSpec, Scoring, as_data, name_of
from cgp_gym.envs import EnvSource, behaviour, make_env
from cgp_gym.envs.atari import NoisyAtariEnv
from cgp_gym.envs.ids import find_spec
from cgp_gym.envs.streams import BUILDING_SEED, seeded_globals
from cgp_gym.rollout.episode import DEFAULT_STEP_CAP
from cgp_gym.wrappers.stack import Env


@dataclass(frozen=True)
class Job:
    """A run's record, with the code and the live settings that the record can only name.

    `code` is what the record's fingerprints were taken of, and `defaults` what the agent's settings would be
    if the user had given none.
    """

    spec: RunSpec
    learner: Learner
    settings: Settings
    make_env: Callable[[], Env]
    buffer_bytes: int
    longest_episode: int
    code: tuple[object, object]
    defaults: Any


def plan(experiment: Experiment) -> list[Job]:
    agents = experiment.agent_settings
    recipes = {name: _recipe(env) for name, env in experiment.named_envs.items()}
    with fingerprinted([*agents.values(), *recipes.values()]) as found:
        agent_codes = dict(zip(agents, found, strict=False))
        jobs = [
            job
            for (name, recipe), env_code in zip(recipes.items(), found[len(agents) :], strict=True)
            for job in _jobs_on(name, recipe, env_code, experiment, agents, agent_codes)
        ]
    # Some file systems ignore case.
    folders: dict[str, Job] = {}
    for job in jobs:
        if (other := folders.setdefault(str(job.spec.path).casefold(), job)) is not job:
            raise ValueError(f"{other.spec} and {job.spec} would share a folder. Rename one of them.")
    return jobs


def _jobs_on(
    env_id: str,
    recipe: object,
    env_code: str | None,
    experiment: Experiment,
    agents: dict[str, dict[str, Any]],
    agent_codes: dict[str, str | None],
) -> Iterator[Job]:
    build = _builder(experiment.named_envs[env_id], experiment)
    scoring = Scoring(
        experiment.episodes,
        experiment.eval_seed,
        experiment.curve_points,
        min(experiment.curve_episodes, experiment.episodes),
    )
    with closing(build()) as env:
        source = EnvSource(env)
        # A library's environment has no code of the user's, but its id may carry other arguments.
        checksum = f"{replayed(build)} {fingerprint(None if env_code else recipe)}"
        longest = source.step_limit or DEFAULT_STEP_CAP
        timesteps = experiment.timesteps_on(env_id) or longest * (experiment.evaluations or 0)
        for name, chosen in agents.items():
            base, given = chosen["base"], {key: value for key, value in chosen.items() if key != "base"}
            learner, defaults = Learner(base) if callable(base) else LEARNERS[base], None
            try:
                if experiment.evaluations and learner.spends_steps and not learner.counts_episodes:
                    raise ValueError("It cannot keep to a budget in evaluations. Give timesteps instead.")
                settings = learner.resolve(given, source, timesteps)
            except ValueError as error:
                raise ValueError(f"Agent {name!r} on {env_id}: {error}") from None
            with suppress(ValueError):
                defaults = as_data(learner.resolve({}, source, timesteps) if given else settings)
            memory = learner.buffer_bytes(settings, source)
            for seed in experiment.seed_list:
                spec = RunSpec(
                    env_id=env_id,
                    agent=name,
                    seed=seed,
                    base=name_of(base) if callable(base) else base,
                    settings=as_data(settings),
                    timesteps=timesteps,
                    env=source.settings,
                    frames_per_step=source.frames_per_step,
                    scoring=scoring,
                    evaluations=experiment.evaluations,
                    agent_code=agent_codes[name],
                    env_code=env_code,
                    env_behaviour=checksum,
                )
                yield Job(spec, learner, settings, build, memory, longest, (chosen, recipe), defaults)


def _recipe(env: str | Callable[[], Any]) -> object:
    """The code and the arguments that make the environment."""
    if callable(env):
        return env
    spec = find_spec(env)
    parts = [(spec.entry_point, spec.kwargs)]
    parts += [(wrapper.entry_point, wrapper.kwargs or {}) for wrapper in spec.additional_wrappers]
    return [(_loaded(maker), arguments) for maker, arguments in parts]


def _loaded(entry_point: Any) -> Any:
    if not isinstance(entry_point, str):
        return entry_point
    try:
        return load_env_creator(entry_point)
    except gym.error.DependencyNotInstalled as error:
        raise ImportError(str(error)) from None


def replayed(build: Callable[[], Env]) -> str:
    """A checksum of a short replay, if two environments agree on it."""
    found = set()
    for _ in range(2):
        # A run will meet a lasting error too, and report it without stopping the others.
        with suppress(Exception), closing(build()) as env:
            found.add(behaviour(env))
            if isinstance(env, NoisyAtariEnv):
                break
    return found.pop() if len(found) == 1 else "unrepeatable"


def _builder(env: str | Callable[[], Any], experiment: Experiment) -> Callable[[], Env]:
    if not callable(env):
        return partial(_from_id, env, {key: getattr(experiment, key) for key in ENV_OPTIONS})
    with closing(_from_function(env)) as first, closing(_from_function(env)) as second:
        if first.unwrapped is second.unwrapped:
            raise ValueError(
                f"{name_of(env)} returns the same environment at each call, so tests would disturb training. "
                "Make a new one inside it."
            )
    return partial(_from_function, env)


def _from_function(function: Callable[[], Any]) -> Env:
    return EnvSource(function).env


def _from_id(env_id: str, options: dict[str, Any]) -> Env:
    with seeded_globals(BUILDING_SEED):
        return make_env(env_id, **options)
