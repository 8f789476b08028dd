"""The runs in an experiment's folder. Nothing here deletes or replaces what a run or a user made."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from cgp_gym.basics.folders import free_name
from cgp_gym.bench.clashes import check_same_env, check_same_inputs, check_same_run
from cgp_gym.bench.plan import Job
from cgp_gym.bench.records import RunFailure, RunFolder, RunResult, RunSpec, read_record, write_record

RunOutcome = RunResult | RunFailure


def stored_outcomes(out: Path, first: Sequence[RunOutcome] = ()) -> list[RunOutcome]:
    """The given outcomes, and then every other finished or failed run in the folder."""
    known = {one.spec.path for one in first}
    found = [_outcome(files) for files in _run_folders(out) if files.name not in known]
    others = [one for one in found if one is not None]
    return [*first, *sorted(others, key=lambda one: (one.spec.env_id, one.spec.agent, one.spec.seed))]


def finished_runs(jobs: list[Job], out: Path) -> list[RunResult]:
    """The jobs' results that the folder holds. Raises if it holds runs that do not belong with them."""
    by_path = {job.spec.path: job for job in jobs}
    by_agent = {(job.spec.env_id, job.spec.agent): job for job in jobs}
    by_env = {job.spec.env_id: job.spec for job in jobs}
    results = []
    for files in _run_folders(out):
        job, outcome = by_path.get(files.name), _outcome(files)
        if isinstance(outcome, RunResult):
            saved = outcome.spec
            # Other seeds count too, as the report averages them.
            if fellow := job or by_agent.get((saved.env_id, saved.agent)):
                check_same_run(saved, fellow, files.path)
                check_same_inputs(outcome, files.path)
            elif saved.env_id in by_env and saved.env == by_env[saved.env_id].env:
                check_same_env(saved, by_env[saved.env_id], files.path)
            results += [outcome] if job else []
        # Changing a setting is how a failed run is mended.
        elif job and outcome is None:
            _check_stopped_run(job, files)
    return results


def prepared_folder(job: Job, out: Path) -> tuple[RunFolder, list[Path]]:
    """The job's folder, and where any other run's files that were in its way have been moved to."""
    files, moved = RunFolder(out, job.spec.path), []
    saved = read_record(files.spec, RunSpec)
    if saved is None or not _is_same_run(saved, job, files):
        for folder in (files.path, files.logs):
            if folder.is_dir() and any(folder.iterdir()):
                moved.append(free_name(out / "set_aside" / folder.relative_to(out)))
                moved[-1].parent.mkdir(parents=True, exist_ok=True)
                folder.rename(moved[-1])
    files.error.unlink(missing_ok=True)
    write_record(files.spec, job.spec)
    return files, moved


def _check_stopped_run(job: Job, files: RunFolder) -> None:
    if saved := read_record(files.spec, RunSpec):
        check_same_run(saved, job, files.path)
    elif any(not path.name.startswith(".") for path in files.path.iterdir()):
        raise ValueError(f"{files.path} holds files that are no run's. Move them, or choose another folder.")


def _is_same_run(saved: RunSpec, job: Job, files: RunFolder) -> bool:
    with suppress(ValueError):
        check_same_run(saved, job, files.path)
        return True
    return False


def _run_folders(out: Path) -> list[RunFolder]:
    places = sorted(path for path in out.glob("runs/*/*_seed*") if path.is_dir())
    return [RunFolder(out, path.relative_to(out / "runs")) for path in places]


def _outcome(files: RunFolder) -> RunOutcome | None:
    if result := read_record(files.result, RunResult):
        # A copy that the user made of a run's folder is no further run.
        return result if result.spec.path == files.name else None
    if files.error.exists() and (spec := read_record(files.spec, RunSpec)):
        trace = files.error.read_text(encoding="utf-8", errors="replace")
        return RunFailure(spec, trace.strip().rpartition("\n")[2], trace)
    return None
