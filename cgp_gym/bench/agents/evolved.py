"""`CGPAgent` in an experiment. It resumes from its checkpoint."""

from collections.abc import Mapping
from dataclasses import fields, replace
from functools import partial
from typing import Any, get_type_hints

from cgp_gym.agent import CGPAgent
from cgp_gym.basics.checks import checked_table
from cgp_gym.basics.typed_tables import typed_table
from cgp_gym.bench.agents.learner import Learner, Settings
from cgp_gym.bench.agents.views import shown_by
from cgp_gym.bench.task import Task, Trained
from cgp_gym.envs import EnvSource
from cgp_gym.training.catalogue import resolve_program, resolve_strategy


def learner(strategy: str) -> Learner:
    return Learner(_train, partial(_resolve, strategy), counts_episodes=True)


def _resolve(default_strategy: str, given: Settings, source: EnvSource, timesteps: int) -> Settings:
    given = checked_table(given, ("strategy", "program"), "its settings")
    settings = {
        "strategy": _record(given, "strategy", default_strategy, resolve_strategy),
        "program": _record(given, "program", "auto", resolve_program),
    }
    if settings["program"].prior_timesteps:
        raise ValueError(
            "A sight was fitted on steps outside the budget that all agents share. Leave `sight` out."
        )
    # This refuses a program that cannot read the environment.
    CGPAgent(source.env, seed=0, **settings).close()
    return settings


def _record(given: Settings, key: str, default: str, resolve: Any) -> Any:
    """A name, an object, or a table of fields that may start from another `name`."""
    value = given.get(key, default)
    if not isinstance(value, Mapping):
        return resolve(value)
    record = resolve(value.get("name", default))
    hints = get_type_hints(type(record))
    types = {one.name: hints[one.name] for one in fields(record) if one.name != "kind"}
    changes = typed_table(value, {"name": str, **types}, key)
    changes.pop("name", None)
    return replace(record, **changes)


def _train(task: Task) -> Trained:
    path = task.folder / "agent.zip"
    resuming = path.exists()
    with task.untimed():
        if resuming:
            code = task.settings["program"].own_code
            agent = CGPAgent.load(path, task.env, strategy=task.settings["strategy"], **code)
        else:
            # The bare environment, so that `cgp-gym evaluate` can rebuild it from the saved file.
            agent = CGPAgent(task.env, seed=task.seed, **task.settings)
    if resuming:
        task.resume(agent.num_timesteps)

    def follow(*_: object) -> bool:
        task.count(agent.num_timesteps, agent.num_evaluations)
        task.record(agent)
        return True

    agent.set_logger(task.logger)
    steps = None if resuming or task.evaluations else task.timesteps
    with agent:
        agent.learn(steps, follow, total_evaluations=None if resuming else task.evaluations, checkpoint=path)
    task.count(agent.num_timesteps, agent.num_evaluations)
    planes = not agent.program.replays
    return Trained(
        agent,
        observes=f"{shown_by(task.env)}, as {'three colour planes' if planes else 'named scalar inputs'}",
        size=agent.active_nodes,
        size_unit="nodes",
        device="cpu",
        program=agent.explain(),
        details={
            "fitness": agent.fitness,
            "evaluations": agent.num_evaluations,
            "champion_episodes": agent._run.champion.episodes,
        },
    )
