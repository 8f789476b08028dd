"""`compare`, the Python call behind `cgp-gym compare`."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from cgp_gym.basics.checks import check_name
from cgp_gym.basics.folders import sole_use
from cgp_gym.basics.printing import terminal
from cgp_gym.bench.costs import cost_listing
from cgp_gym.bench.experiment import Envs, Experiment, overridden
from cgp_gym.bench.games import game_ids, short_name
from cgp_gym.bench.outputs import Outputs
from cgp_gym.bench.plan import plan
from cgp_gym.bench.records import RunFailure, RunResult, RunSpec
from cgp_gym.bench.runner import run_jobs
from cgp_gym.bench.store import RunOutcome, stored_outcomes
from cgp_gym.rollout.backends import check_backend

if TYPE_CHECKING:
    from cgp_gym.bench.aggregates import Aggregate

OUTPUTS = Outputs(
    "comparison",
    {
        "results.csv": "env,agent,seed,status,score,score_std,episodes,steps,frames,seconds,",
        "curves.csv": "env,agent,seed,steps,frames,seconds,score\r\n",
        "report.html": "<title>Agents under identical randomness</title>",
    },
)


@dataclass(frozen=True)
class Comparison:
    """The runs of one call to `compare`, and what came of them.

    Attributes:
        out: The folder, which holds the report and the CSV files.
        runs: The settings of every planned run.
        results, failures: The runs that finished, and those that raised. A dry run has neither.
    """

    out: Path
    runs: list[RunSpec]
    results: list[RunResult]
    failures: list[RunFailure]

    @classmethod
    def load(cls, out: str | os.PathLike[str]) -> Self:
        """All that a folder holds, whichever version and code wrote it. Nothing is run or written."""
        folder = Path(out).expanduser().absolute()
        if not (outcomes := stored_outcomes(folder)):
            raise ValueError(f"{folder} holds no finished run. Name the `out` folder of a comparison.")
        return cls.of(folder, outcomes)

    @classmethod
    def of(cls, out: Path, outcomes: list[RunOutcome]) -> Self:
        """The comparison of these results and failures."""
        results = [one for one in outcomes if isinstance(one, RunResult)]
        failures = [one for one in outcomes if isinstance(one, RunFailure)]
        return cls(out, [one.spec for one in outcomes], results, failures)

    def scores(self, env_id: str, agent: str) -> list[float]:
        """Each finished run's mean test return, as in `scores("CartPole-v1", "cgp")`."""
        check_name(env_id, dict.fromkeys(run.env_id for run in self.runs), "environment")
        check_name(agent, dict.fromkeys(run.agent for run in self.runs), "agent")
        return [one.score for one in self.results if (one.spec.env_id, one.spec.agent) == (env_id, agent)]

    def aggregate(self, games: str | Iterable[str] | None = None) -> "dict[str, Aggregate]":
        """Each agent's human-normalised median, IQM and mean over Atari games, with 95% intervals.

        For example `comparison.aggregate()["cgp"].iqm`. `games` picks some, by name or id. Environments
        outside Atari-57 have no human score, and are left out.
        """
        from cgp_gym.bench.aggregates import aggregate, normalised_game

        chosen = None if games is None else [short_name(one) for one in game_ids(games)]

        def is_chosen(spec: RunSpec) -> bool:
            game = normalised_game(spec)
            return game is not None and (chosen is None or game in chosen)

        if failed := [one for one in self.failures if is_chosen(one.spec)]:
            raise ValueError(
                f"{failed[0].spec} failed, and leaving a run out could flatter its agent. Repeat the "
                "comparison to try it again, or pick the other `games`."
            )
        results = [one for one in self.results if is_chosen(one.spec)]
        if not (found := aggregate(results)):
            raise ValueError(
                "No finished run is on a game of Atari-57, and only those have a human score to normalise "
                "by. Use scores(env_id, agent) instead."
            )
        if len({one.spec.protocol for one in results}) > 1:
            raise ValueError("These runs differ in budget, noise or tests. Pick `games` whose runs agree.")
        return found

    def report(self, verbose: int = 1) -> None:
        """Writes the folder's report and CSV files again, and prints these runs' tables."""
        require_extra(neural=False)
        with sole_use(self.out):
            _publish([*self.results, *self.failures], self.out, verbose)


def compare(
    envs: Envs | Experiment,
    *,
    out: str | os.PathLike[str] = "results",
    n_workers: int = -1,
    backend: str = "process",
    dry_run: bool = False,
    verbose: int = 1,
    **settings: Any,
) -> Comparison:
    """Trains and scores agents side by side, and writes the CSV files, TensorBoard logs and report to `out`.

    The same call again does only the runs that are unfinished or failed. It raises `ValueError` if `out`
    holds one of the runs with other settings, with edited code, or on an environment that has changed.

        compare("CartPole-v1", agents=["cgp", "ppo"], timesteps=20_000).scores("CartPole-v1", "cgp")
        compare("atari-100k", seeds=3, out="results/atari").aggregate()

    Args:
        envs: Gymnasium ids or functions that make an environment, a whole `Experiment`, or a suite:
            "atari-100k", "atari-5", "atari-57" or "control".
        out: The folder. Its report and CSV files cover every run in it, also those of earlier calls.
        n_workers: Runs at a time. -1 is all cores, as far as memory allows, and 1 is this process.
        backend: "process", or "ray" for a cluster.
        dry_run: Only list the runs and their cost.
        verbose: 0 prints nothing.
        **settings: The fields of `Experiment`, such as agents, timesteps, seeds and noise. They override
            those of a suite or a given `Experiment`. With a suite, `games` picks a part of it.
    """
    check_backend(backend, n_workers)
    given = vars(envs) if isinstance(envs, Experiment) else {"envs": envs}
    jobs = plan(Experiment.of(overridden(given, settings)))
    folder = Path(out).expanduser().absolute()
    if dry_run:
        OUTPUTS.check(folder)
        terminal(quiet=not verbose).print(cost_listing(jobs, folder))
        return Comparison(folder, [job.spec for job in jobs], [], [])

    require_extra(neural=any(job.learner.neural for job in jobs))
    outcomes = run_jobs(
        jobs,
        folder,
        n_workers=n_workers,
        backend=backend,
        progress_bar=bool(verbose),
        outputs=OUTPUTS,
        publish=lambda outcomes: _publish(outcomes, folder, verbose),
    )
    return Comparison.of(folder, outcomes)


def _publish(outcomes: list[RunOutcome], out: Path, verbose: int) -> None:
    from cgp_gym.bench.report import report_files, terminal_summary

    OUTPUTS.write(out, report_files(stored_outcomes(out, outcomes)))
    if verbose:
        terminal().print(terminal_summary(outcomes, out))


def require_extra(neural: bool) -> None:
    needed = ["scipy", "matplotlib", "jinja2"]
    if neural:
        needed += ["stable_baselines3", "torch", "cv2"]
    if missing := [name for name in needed if find_spec(name) is None]:
        raise ImportError(
            f'Experiments need {", ".join(missing)}. Install the extra: pip install "cgp_gym[baselines]".'
        )
