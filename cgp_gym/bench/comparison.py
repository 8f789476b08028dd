"""`compare`, the Python call behind `cgp-gym compare`."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from cgp_gym.basics.checks import check_name
from cgp_gym.basics.printing import terminal
from cgp_gym.bench.costs import cost_listing
from cgp_gym.bench.experiment import Experiment, overridden
from cgp_gym.bench.plan import plan
from cgp_gym.bench.records import RunFailure, RunResult, RunSpec
from cgp_gym.bench.runner import run_jobs
from cgp_gym.rollout.backends import check_backend


@dataclass(frozen=True)
class Comparison:
    """The planned runs and what came of them. A dry run has neither results nor failures."""

    out: Path
    runs: list[RunSpec]
    results: list[RunResult]
    failures: list[RunFailure]

    def scores(self, env_id: str, agent: str) -> list[float]:
        """Each finished run's mean test return."""
        check_name(env_id, dict.fromkeys(run.env_id for run in self.runs), "environment")
        check_name(agent, dict.fromkeys(run.agent for run in self.runs), "agent")
        return [one.score for one in self.results if (one.spec.env_id, one.spec.agent) == (env_id, agent)]


def compare(
    envs: str | Sequence[str] | Experiment,
    *,
    out: str | os.PathLike[str] = "results",
    n_workers: int = -1,
    backend: str = "process",
    dry_run: bool = False,
    verbose: int = 1,
    **settings: Any,
) -> Comparison:
    """Trains and scores agents side by side, and writes the CSV files, TensorBoard logs and report to `out`.

    The same call again does only the runs that are unfinished or failed.

    Args:
        envs: Gymnasium ids, or a whole `Experiment`.
        n_workers: Runs at a time. -1 is all cores, as far as memory allows, and 1 is this process.
        backend: "process", or "ray" for a cluster.
        dry_run: Only list the runs and their cost.
        verbose: 0 prints nothing.
        **settings: The fields of `Experiment`, such as agents, timesteps, seeds and noise. They override
            a given `Experiment` as flags do a file.
    """
    check_backend(backend, n_workers)
    given = vars(envs) if isinstance(envs, Experiment) else {"envs": envs}
    jobs = plan(Experiment.of(overridden(given, settings)))
    folder, console = Path(out).expanduser().absolute(), terminal(quiet=not verbose)
    runs = [job.spec for job in jobs]
    if dry_run:
        console.print(cost_listing(jobs, folder))
        return Comparison(folder, runs, [], [])

    require_extra(neural=any(job.learner.neural for job in jobs))
    outcomes = run_jobs(jobs, folder, n_workers=n_workers, backend=backend, progress_bar=bool(verbose))
    from cgp_gym.bench.report import publish

    console.print(publish(outcomes, folder))
    return Comparison(
        folder,
        runs,
        [one for one in outcomes if isinstance(one, RunResult)],
        [one for one in outcomes if isinstance(one, RunFailure)],
    )


def require_extra(neural: bool) -> None:
    needed = ["scipy", "matplotlib", "jinja2"]
    if neural:
        needed += ["stable_baselines3", "torch", "cv2"]
    if missing := [name for name in needed if find_spec(name) is None]:
        raise ImportError(
            f'Experiments need {", ".join(missing)}. Install the extra: pip install "cgp_gym[baselines]".'
        )
