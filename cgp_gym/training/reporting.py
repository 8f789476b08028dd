"""What a `learn` call shows while it runs: callbacks, log records and the progress bar."""

import textwrap
import time
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path
from statistics import fmean
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn, TimeRemainingColumn

from cgp_gym.program.genome import Genome, compact
from cgp_gym.program.listing import listing_of
from cgp_gym.rollout.outcome import Outcome
from cgp_gym.text.plain import plain_text
from cgp_gym.training.advice import Tally
from cgp_gym.training.callbacks import Callbacks
from cgp_gym.training.curves import can_go_on, run_folder
from cgp_gym.training.logs import Logger
from cgp_gym.training.run import Budget, Run


class Reporter:
    """Watches one `learn` call. With `log_interval=None` it records nothing."""

    def __init__(
        self, run: Run, budget: Budget, callbacks: Callbacks, logger: Any, log_interval: int | None, bar: bool
    ) -> None:
        self.replayed_steps, self.tally = 0, Tally()
        self.capped, self.has_callbacks = False, bool(callbacks)
        self._run, self._budget, self._callbacks, self._logger = run, budget, callbacks, logger
        self._log_interval, self._batches = log_interval, 0
        self._started, self._first_step = time.monotonic(), run.timesteps
        self._shown: Genome | None = None
        self.progress = Progress(
            "{task.description}",
            BarColumn(),
            MofNCompleteColumn(),
            "steps" if budget.in_steps else "episodes",
            TimeElapsedColumn(),
            "<",
            TimeRemainingColumn(),
            console=Console(stderr=True),
            refresh_per_second=2,
            speed_estimate_period=120,
            disable=not bar,
        )
        self._task = self.progress.add_task("learning", total=budget.total, completed=budget.spent)

    def on_episode(self, outcome: Outcome) -> None:
        self.capped |= outcome.ending == "capped"
        if self._run.wiring.senses.fitted:
            self.tally.add(outcome)
        self.progress.advance(self._task, outcome.steps if self._budget.in_steps else 1)

    def before_commit(self, outcomes: Sequence[Outcome]) -> bool:
        try:
            return self._callbacks.replay(outcomes, self._show_step)
        finally:
            self.replayed_steps = 0

    def after_commit(self) -> None:
        if self._run.champion.episodes:
            self.progress.update(self._task, description=f"fitness {self._run.champion.fitness:.4g}")
        self._batches += 1
        if self._log_interval and (self._batches % self._log_interval == 0 or not self._budget.left):
            self.log()

    def _show_step(self, count: int) -> None:
        self.replayed_steps = count

    def log(self) -> None:
        """Writes a record. In a callback it shows the search from before the batch, at the replayed step."""
        run, record = self._run, self._logger.record
        step = run.timesteps + self.replayed_steps
        seconds = max(time.monotonic() - self._started, 1e-9)
        if run.recent:
            record("rollout/ep_rew_mean", fmean(score for score, _ in run.recent))
            record("rollout/ep_len_mean", fmean(length for _, length in run.recent))
        record("time/fps", int((step - self._first_step) / seconds))
        record("time/iterations", run.told, exclude="tensorboard")
        record("time/time_elapsed", int(seconds), exclude="tensorboard")
        record("time/total_timesteps", step, exclude="tensorboard")
        record("cgp/evaluations", run.evaluations)
        if run.champion.episodes:
            record("cgp/fitness", run.champion.fitness)
            record("cgp/champion_episodes", run.champion.episodes)
            record("cgp/active_nodes", len(run.champion.genome.nodes))
            record("cgp/diversity", diversity(run))
            if run.champion.genome != self._shown:
                self._shown = run.champion.genome
                # TensorBoard reads text as Markdown, in which an indented block is shown as it is.
                text = textwrap.indent(plain_text(listing_of(run.wiring, self._shown)), "    ")
                record("cgp/program", text, exclude=("stdout", "log", "json", "csv"))
        self._logger.dump(step)


def open_logger(run: Run, parent: Path | None, name: str | None, reset: bool, verbose: int) -> Logger:
    """Goes on in the run's folder, unless the counters were reset or that would spoil a curve.

    `name` is None for a run that is finishing a stopped call.
    """
    folder, author = None, f"seed {run.seed}"
    if parent is not None:
        folder = None if reset else _own_folder(run, parent, name) or run_folder(parent, name or "CGP", False)
        if folder is None or not can_go_on(folder, author, run.timesteps, finishing=name is None):
            folder = run_folder(parent, name or (folder.name.rpartition("_")[0] if folder else "CGP"), True)
    run.log_folder = str(folder) if folder else None
    return Logger(folder, run.timesteps, verbose > 0, author)


def _own_folder(run: Run, parent: Path, name: str | None) -> Path | None:
    """Where the run logged before, also if `parent` has been moved since. With a name, it must fit."""
    if not run.log_folder:
        return None
    own = Path(run.log_folder)
    if not own.is_relative_to(parent) and not (own := parent / own.name).is_dir():
        return None
    return own if name is None or str(own).startswith(str(parent / f"{name}_")) else None


def diversity(run: Run) -> float:
    """The mean Jaccard distance between members' sets of active parts: 0 for clones, 1 for strangers."""
    parts = []
    for standing in run.strategy.standings(run.search)[:64]:
        genome = compact(standing.genome, run.wiring.functions)
        nodes = [(n.function, n.parameter, *(min(a, 0) for a in n.arguments)) for n in genome.nodes]
        parts.append({*nodes, *((k, a if a < 0 else nodes[a]) for k, a in enumerate(genome.outputs))})
    return fmean([1 - len(a & b) / len(a | b) for a, b in combinations(parts, 2)] or [0.0])
