"""One run from start to result, in whichever process it was sent to."""

import time
import traceback
import warnings
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import replace
from statistics import median
from typing import Any

from cgp_gym.bench.clashes import check_same_run
from cgp_gym.bench.plan import Job
from cgp_gym.bench.provenance import noting_inputs, versions
from cgp_gym.bench.records import (
    RunFailure,
    RunFolder,
    RunResult,
    RunSpec,
    as_data,
    read_record,
    write_record,
)
from cgp_gym.bench.task import Task, Trained
from cgp_gym.bench.threads import one_torch_thread
from cgp_gym.evaluation.policies import Policy, Relay
from cgp_gym.evaluation.scoring import IdenticalEpisodesWarning


def execute(job: Job, files: RunFolder) -> RunResult | RunFailure:
    try:
        _claim(files, job)
        watch: AbstractContextManager[dict[str, str]] = nullcontext({})
        if job.spec.agent_code or job.spec.env_code:
            watch = noting_inputs(files.out)
        with (
            watch as inputs,
            closing(Task(job.spec, job.settings, job.make_env, files)) as task,
        ):
            result = _train_and_test(job, task)
        result = replace(result, files_read=inputs)
        write_record(files.result, result)
    except Exception as error:
        return RunFailure(job.spec, f"{type(error).__name__}: {error}", traceback.format_exc())
    return result


def _claim(files: RunFolder, job: Job) -> None:
    """On a node with a disk of its own, the driver cannot see whose checkpoint the folder holds."""
    if saved := read_record(files.spec, RunSpec):
        check_same_run(saved, job, files.path)
    else:
        write_record(files.spec, job.spec)


def _train_and_test(job: Job, task: Task) -> RunResult:
    scoring = job.spec.scoring
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("default", UserWarning)
        warnings.simplefilter("ignore", IdenticalEpisodesWarning)
        with one_torch_thread():
            trained = _as_trained(job.learner.train(task))
        stopwatch, stalled_before = _Stopwatch(trained.policy), task.stalled
        # Training may have been the first to import torch.
        with one_torch_thread():
            test = task.evaluate(stopwatch, scoring.episodes)
    task.curve = [point for point in task.curve if point.steps < task.steps]
    task.add_point(test.returns[: scoring.curve_episodes], test.lengths[: scoring.curve_episodes])
    notes = [str(one.message) for one in caught if issubclass(one.category, UserWarning)]
    if test.identical:
        notes.append("All test episodes were identical, so they count as one.")
    if stalled := task.stalled - stalled_before:
        notes.append(f"{stalled} of {scoring.episodes} test episodes stalled to the cap without scoring.")
    if task.steps > task.timesteps:
        notes.append(f"Over budget: it took {task.steps:,} steps, and was given {task.timesteps:,}.")
    if not task.steps and job.learner.spends_steps:
        notes.append("No training step was counted. Only environments from task.make_env() count theirs.")
    return RunResult(
        spec=job.spec,
        returns=test.returns,
        lengths=test.lengths,
        episode_seeds=test.seeds,
        identical=test.identical,
        curve=task.curve,
        steps=task.steps,
        seconds=task.curve[-1].seconds,
        evaluation_seconds=task.evaluation_seconds,
        seconds_per_action=median(stopwatch.seconds),
        observes=_stated(trained.observes),
        size=None if trained.size is None else int(trained.size),
        size_unit=str(trained.size_unit),
        device=_stated(trained.device),
        program=None if trained.program is None else str(trained.program),
        details=as_data(dict(trained.details or {})),
        notes=list(dict.fromkeys(notes)),
        versions=versions(),
        stalled=stalled,
    )


def _as_trained(returned: Trained | Policy) -> Trained:
    trained = returned if isinstance(returned, Trained) else Trained(returned)
    if not callable(getattr(trained.policy, "predict", None)):
        raise ValueError(
            f"The agent's function returned {trained.policy!r:.80}. Return a policy with SB3's predict."
        )
    return trained


def _stated(given: object) -> str:
    """A user's agent may hand over anything, and a result that cannot be read back would block resuming."""
    return "not stated" if given is None else str(given)


class _Stopwatch(Relay):
    def __init__(self, policy: Policy) -> None:
        super().__init__(policy)
        self.seconds: list[float] = []

    def predict(self, observation: Any, state: Any, episode_start: Any, deterministic: bool) -> Any:
        began = time.perf_counter()
        answer = super().predict(observation, state, episode_start, deterministic)
        self.seconds.append(time.perf_counter() - began)
        return answer
