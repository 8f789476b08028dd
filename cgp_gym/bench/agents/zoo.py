"""DQN's and PPO's settings: RL Zoo's, scaled to the budget. Planning with them needs no torch."""

import math
import tomllib
from functools import partial
from importlib.resources import files
from typing import Annotated, Any, Literal

from gymnasium.envs.registration import parse_env_id
from gymnasium.spaces import Box, Dict, Discrete
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from cgp_gym.basics.typed_tables import typed_table
from cgp_gym.bench.agents.controls import Controls
from cgp_gym.bench.agents.learner import Learner, Settings, require_discrete_actions
from cgp_gym.bench.agents.views import view_of
from cgp_gym.bench.task import Task, Trained
from cgp_gym.envs import EnvSource

_Share = Annotated[float, Field(ge=0, le=1)]
_Schedule = PositiveFloat | Annotated[str, Field(pattern=r"^lin_\d*\.?\d+(e-?\d+)?$")]
_COMMON_KEYS: dict[str, Any] = {
    "learning_rate": _Schedule,
    "batch_size": PositiveInt,
    "gamma": _Share,
    "max_grad_norm": PositiveFloat,
    "policy_kwargs": dict[str, Any],
    "device": str,
    "selection": Annotated[float, Field(ge=0, le=0.5)],
    "explore_in_tests": bool,
}
DQN_KEYS: dict[str, Any] = _COMMON_KEYS | {
    "buffer_size": PositiveInt,
    "learning_starts": NonNegativeInt,
    "train_freq": PositiveInt,
    "gradient_steps": Annotated[int, Field(ge=-1)],
    "target_update_interval": PositiveInt,
    "tau": _Share,
    "n_steps": PositiveInt,
    "optimize_memory_usage": bool,
    "exploration_fraction": Annotated[float, Field(gt=0, le=1)],
    "exploration_initial_eps": _Share,
    "exploration_final_eps": _Share,
}
PPO_KEYS: dict[str, Any] = _COMMON_KEYS | {
    "n_envs": PositiveInt,
    "normalize": bool | Literal["rewards"],
    "n_steps": PositiveInt,
    "n_epochs": PositiveInt,
    "gae_lambda": _Share,
    "clip_range": _Schedule,
    "clip_range_vf": _Schedule,
    "normalize_advantage": bool,
    "ent_coef": NonNegativeFloat,
    "vf_coef": NonNegativeFloat,
    "target_kl": PositiveFloat,
    "use_sde": bool,
    "sde_sample_freq": int,
}
_FEWEST_UPDATES = 10
_FEWEST_TARGET_UPDATES = 100
# The share of the budget that chooses the best network. A smaller budget leaves too little to choose by.
_SELECTION, _SMALLEST_BUDGET_WITH_SELECTION = 0.1, 1_000


def _published(algorithm: str, source: EnvSource, timesteps: int) -> dict[str, Any]:
    """The Zoo's set for any version of the task. Raises for spaces that no network can take."""
    tables = tomllib.loads(files(__package__).joinpath("zoo.toml").read_text("utf-8"))[algorithm]
    view, controls = view_of(source.env), Controls(source.env.action_space)
    namespace, task, _ = parse_env_id(source.settings.id or "other")
    if namespace is not None or task not in tables:
        task = "atari" if source.is_atari or view.has_screen else "other"
    return {
        "selection": _SELECTION if timesteps >= _SMALLEST_BUDGET_WITH_SELECTION else 0.0,
        "explore_in_tests": source.is_atari and isinstance(controls.space, Discrete),
        **tables[task],
    }


def _merged(zoo: dict[str, Any], given: Settings, source: EnvSource) -> dict[str, Any]:
    """The user's values over the Zoo's, also within `policy_kwargs`."""
    settings = {**zoo, **given}
    if "policy_kwargs" in given:
        settings["policy_kwargs"] = zoo.get("policy_kwargs", {}) | given["policy_kwargs"]
    if settings["explore_in_tests"] and not isinstance(source.env.action_space, Discrete):
        raise ValueError("explore_in_tests needs discrete actions. Leave it out.")
    return settings


def _dqn_settings(given: Settings, source: EnvSource, timesteps: int) -> Settings:
    given = typed_table(given, DQN_KEYS, "its settings")
    require_discrete_actions(source)
    zoo = _published("dqn", source, timesteps)
    tuned_for = zoo.pop("tuned_for")
    train_freq = min(zoo["train_freq"], max(1, timesteps // _FEWEST_UPDATES))
    if zoo["gradient_steps"] > 0:
        zoo["gradient_steps"] = max(1, zoo["gradient_steps"] * train_freq // zoo["train_freq"])
    scaled = {
        "buffer_size": min(zoo["buffer_size"], timesteps + 1),
        "learning_starts": zoo["learning_starts"] * min(timesteps, tuned_for) // tuned_for,
        "target_update_interval": min(
            zoo["target_update_interval"], max(1, timesteps // _FEWEST_TARGET_UPDATES)
        ),
        "train_freq": train_freq,
        # This halves the buffer. SB3's buffers for n steps and for dictionaries lack it.
        "optimize_memory_usage": view_of(source.env).network == "CnnPolicy" and given.get("n_steps", 1) == 1,
    }
    settings = _merged(zoo | scaled, given, source)
    if settings["learning_starts"] >= timesteps:
        raise ValueError(
            f"learning_starts is {settings['learning_starts']:,}, so it would learn nothing in "
            f"{timesteps:,} steps. Lower it, or leave it out."
        )
    return settings


def _ppo_settings(given: Settings, source: EnvSource, timesteps: int) -> Settings:
    given = typed_table(given, PPO_KEYS, "its settings")
    zoo = _published("ppo", source, timesteps)
    longest_rollout = max(2, timesteps // _FEWEST_UPDATES)
    n_envs = given.get("n_envs", min(zoo["n_envs"], longest_rollout // 2))
    n_steps = given.get("n_steps", min(zoo["n_steps"], max(2, longest_rollout // n_envs)))
    rollout = n_envs * n_steps
    if rollout > timesteps:
        raise ValueError(
            f"One rollout of n_envs × n_steps is {rollout:,} steps, more than the budget of {timesteps:,}. "
            "Lower them, or raise timesteps."
        )
    scaled = {"n_envs": n_envs, "n_steps": n_steps}
    if rollout != zoo["n_envs"] * zoo["n_steps"]:
        scaled["batch_size"] = math.ceil(rollout / math.ceil(rollout / zoo["batch_size"]))
    settings = _merged(zoo | scaled, given, source)
    view = view_of(source.env)
    members = view.space.values() if isinstance(view.space, Dict) else [view.space]
    if settings.get("normalize") is True and not all(isinstance(member, Box) for member in members):
        raise ValueError(f'{view.space} cannot be normalised. Use normalize = "rewards".')
    if settings.get("use_sde") and not isinstance(source.env.action_space, Box):
        if given.get("use_sde"):
            raise ValueError("use_sde needs continuous actions. Leave it out.")
        settings["use_sde"] = False
    return settings


def _replay_bytes(settings: Settings, source: EnvSource) -> int:
    sight = view_of(source.env).sight_bytes
    return int(settings["buffer_size"] * sight * (1 if settings["optimize_memory_usage"] else 2))


def _train(algorithm: str, task: Task) -> Trained:
    with task.untimed():
        from cgp_gym.bench.agents import neural
    return neural.train(algorithm, task)


DQN = Learner(partial(_train, "dqn"), _dqn_settings, _replay_bytes, neural=True)
PPO = Learner(partial(_train, "ppo"), _ppo_settings, neural=True)
