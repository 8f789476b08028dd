"""What a plan will cost, for `--dry-run`."""

from pathlib import Path
from statistics import fmean

from rich.console import Group
from rich.filesize import decimal
from rich.table import Table
from rich.text import Text

from cgp_gym.bench.plan import Job
from cgp_gym.bench.records import RunFolder, RunResult
from cgp_gym.bench.store import finished_runs


def cost_listing(jobs: list[Job], out: Path) -> Group:
    results = finished_runs(jobs, out)
    done = {result.spec.path for result in results}
    table = Table(box=None, pad_edge=False)
    for title in ("Environment", "Agent", "Seed", "Steps", "Episodes", "Buffer", "State"):
        table.add_column(title, overflow="fold")
    for job in jobs:
        spec = job.spec
        begun = RunFolder(out, spec.path).spec.exists()
        state = "done" if spec.path in done else "begun" if begun else "to do"
        memory = decimal(job.buffer_bytes) if job.buffer_bytes else ""
        cells = (spec.env_id, spec.agent, spec.seed, f"{_steps(job):,}", _episodes(job), memory, state)
        table.add_row(*(Text(str(cell)) for cell in cells))
    left = [job for job in jobs if job.spec.path not in done]
    frames = sum(_steps(job) * job.spec.frames_per_step for job in left)
    test_steps = sum(_episodes(job) * job.longest_episode for job in left)
    episodes = sum(map(_episodes, left))
    bound = "up to " if any(job.spec.evaluations for job in jobs) else ""
    lines = [
        f"{len(jobs)} run{'s' * (len(jobs) != 1)}, {len(left)} to do.",
        f"Training: {bound}{sum(map(_steps, left)):,} steps ({frames:,.0f} frames).",
        f"Evaluation: up to {episodes:,} episodes, or {test_steps:,} steps if all reach the cap.",
    ]
    if left:
        lines.append(time_left(left, results))
    return Group(table, Text("\n" + "\n".join(lines)))


def _steps(job: Job) -> int:
    return job.spec.timesteps if job.learner.spends_steps else 0


def _episodes(job: Job) -> int:
    scoring = job.spec.scoring
    return scoring.episodes + job.learner.has_curve * (scoring.curve_points - 1) * scoring.curve_episodes


def time_left(jobs: list[Job], results: list[RunResult]) -> str:
    seconds: dict[tuple[str, str], list[float]] = {}
    for result in results:
        cell = result.spec.env_id, result.spec.agent
        seconds.setdefault(cell, []).append(result.seconds + result.evaluation_seconds)
    cells = [(job.spec.env_id, job.spec.agent) for job in jobs]
    if not all(cell in seconds for cell in cells):
        return "Time: estimated here once one seed of each agent is done."
    return f"Time: about {sum(fmean(seconds[cell]) for cell in cells) / 60:,.1f} minutes on one worker."
