"""A run that lives in a folder, so that the same call again picks it up where it stopped."""

from pathlib import Path
from typing import Any

from cgp_gym.agent import CGPAgent
from cgp_gym.basics.files import PathLike
from cgp_gym.basics.folders import check_same_settings, sole_use
from cgp_gym.envs import EnvLike
from cgp_gym.program.kind import ProgramKind
from cgp_gym.search.strategy import Strategy
from cgp_gym.training.resuming import comparable_settings
from cgp_gym.training.run import Budget


def train_resumably(
    env: EnvLike,
    folder: PathLike,
    *,
    total_timesteps: int | None = None,
    total_evaluations: int | None = None,
    strategy: str | Strategy[Any] = "racing",
    program: str | ProgramKind = "auto",
    seed: int | None = None,
    start_from: CGPAgent | PathLike | None = None,
    n_workers: int = 1,
    backend: str = "process",
    callback: Any = None,
    progress_bar: bool = False,
) -> CGPAgent:
    """Trains into `folder/agent.zip`, with TensorBoard logs beside it. This is `cgp-gym train`.

    If the folder holds a run with the same settings, that run is finished. With other settings, or an
    environment or code that plays differently, it is left alone and `ValueError` is raised. Workers and
    backend may differ, as they do not change the result.
    """
    folder = Path(folder).expanduser()
    if folder.is_file():
        raise ValueError(f"{folder} is a file. Name the run's folder, in which agent.zip is kept.")
    path = folder / "agent.zip"
    budget = Budget.of(total_timesteps, total_evaluations)
    if budget is None and not path.exists():
        raise ValueError("A new run needs a budget. Give the number of timesteps or of evaluations.")
    place: dict[str, Any] = {"n_workers": n_workers, "backend": backend, "tensorboard_log": folder}
    agent = CGPAgent(env, strategy=strategy, program=program, seed=seed, start_from=start_from, **place)
    with sole_use(folder):
        if path.exists():
            _refuse_other_run(path, agent, budget, seed)
            # The environment is taken over, as making it again would empty the files that it writes.
            source = agent._source
            agent = CGPAgent.load(path, strategy=agent.strategy, **agent.program.own_code, **place)
            agent._source = source
            total_timesteps = total_evaluations = None
        with agent:
            return agent.learn(
                total_timesteps,
                callback,
                reset_num_timesteps=False,
                progress_bar=progress_bar,
                total_evaluations=total_evaluations,
                checkpoint=path,
            )


def _refuse_other_run(path: Path, wanted: CGPAgent, budget: Budget | None, seed: int | None) -> None:
    saved = CGPAgent._to_play(path, **wanted.program.own_code)
    env = comparable_settings(saved._run, wanted.env_settings)
    pairs: dict[str, tuple[object, object]] = {
        name: (value, getattr(env, name)) for name, value in vars(saved.env_settings).items()
    }
    pairs |= {
        "program": (saved.program, wanted.program),
        "seed": (saved.seed, saved.seed if seed is None else seed),
        "budget": (str(saved.budget), str(budget or saved.budget)),
        "starting program": (saved._run.origin, wanted._run.origin),
    }
    there, here = ({name: pair[side] for name, pair in pairs.items()} for side in (0, 1))
    check_same_settings(path, there, here)
