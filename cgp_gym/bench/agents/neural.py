"""Training Stable-Baselines3's DQN and PPO on the shared environment."""

import copy
from dataclasses import dataclass
from functools import partial
from statistics import fmean
from typing import Any

import torch
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.utils import LinearSchedule
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv, VecNormalize

from cgp_gym.basics.files import replacing
from cgp_gym.basics.seeds import generator, training_seed
from cgp_gym.bench.agents.adapters import Adapted, AdaptedPolicy
from cgp_gym.bench.agents.finals import winner
from cgp_gym.bench.agents.views import View, view_of
from cgp_gym.bench.task import Task, Trained
from cgp_gym.bench.threads import one_torch_thread
from cgp_gym.envs.pace import step_limit
from cgp_gym.evaluation.policies import Actor
from cgp_gym.rollout.episode import DEFAULT_STEP_CAP, play
from cgp_gym.rollout.outcome import Outcome

_SNAPSHOTS = 10
# Beside the last network, those of the others whose training episodes went best.
_RIVALS = 5
_RECENT_EPISODES = 5


@dataclass(frozen=True)
class _Snapshot:
    """A network as it was after `steps`. `promise` is the mean return of its latest training episodes."""

    steps: int
    promise: float
    weights: dict[str, Any]
    scaling: Any

    @staticmethod
    def of(model: Any) -> "_Snapshot":
        recent = [episode["r"] for episode in model.ep_info_buffer][-_RECENT_EPISODES:]
        scaling = getattr(model.get_vec_normalize_env(), "obs_rms", None)
        kept = copy.deepcopy((model.policy.state_dict(), scaling))
        return _Snapshot(model.num_timesteps, fmean(recent or [-float("inf")]), *kept)

    def restore(self, model: Any) -> None:
        model.policy.load_state_dict(self.weights)
        if self.scaling is not None:
            model.get_vec_normalize_env().obs_rms = self.scaling


def train(algorithm: str, task: Task) -> Trained:
    with one_torch_thread():
        with task.untimed():
            view = view_of(task.env)
            model = _model(algorithm, task, view)
        snapshots = _learn(model, task)
        chosen = _best(snapshots, model, task)
        chosen.restore(model)
        with task.untimed():
            _save(model, task)
    normalised = chosen.scaling is not None
    return Trained(
        _policy(model, task),
        observes=view.description + (", normalised" if normalised else ""),
        size=sum(weights.numel() for weights in _acting_weights(model)),
        device=str(model.device),
        details={"learning_steps": model.num_timesteps, "chosen_after_steps": chosen.steps},
    )


def _policy(model: Any, task: Task) -> AdaptedPolicy:
    return AdaptedPolicy(model, task.env, task.seed if task.settings["explore_in_tests"] else None)


def _model(algorithm: str, task: Task, view: View) -> Any:
    settings = {key: _scheduled(value) for key, value in task.settings.items()}
    del settings["selection"], settings["explore_in_tests"]
    # Monitor lies below the clipping, so that the logged training returns are raw scores.
    env: VecEnv = DummyVecEnv([lambda: Adapted(Monitor(task.make_env()))] * settings.pop("n_envs", 1))
    if normalize := settings.pop("normalize", False):
        env = VecNormalize(env, norm_obs=normalize is True, gamma=settings.get("gamma", 0.99))
    if settings.get("optimize_memory_usage"):
        settings["replay_buffer_kwargs"] = {"handle_timeout_termination": False}
    if algorithm == "ppo" and not view.has_screen:
        # SB3 advises against a GPU here, as it is slower.
        settings.setdefault("device", "cpu")
    design = settings["policy_kwargs"] = copy.deepcopy(settings.get("policy_kwargs", {}))
    if isinstance(design.get("activation_fn"), str):
        design["activation_fn"] = getattr(torch.nn, design["activation_fn"])
    # The fused Adam and the memory layout change no formula, and save a third of a pixel DQN's time on a CPU.
    if algorithm == "dqn" and view.has_screen and "optimizer_class" not in design:
        design.setdefault("optimizer_kwargs", {"fused": True})
    model: Any = (DQN if algorithm == "dqn" else PPO)(view.network, env, seed=task.seed, **settings)
    model.policy.to(memory_format=torch.channels_last)
    model.set_logger(task.logger)
    return model


def _learn(model: Any, task: Task) -> list[_Snapshot]:
    """Leaves the share `selection` of the budget. SB3 alone would finish its last rollout, and overspend."""
    rollout = model.n_envs * (model.n_steps if isinstance(model, PPO) else model.train_freq.frequency)
    budget = task.timesteps - task.timesteps % model.n_envs
    if share := task.settings["selection"]:
        # Steps after the last whole rollout would teach it nothing.
        budget = min(budget, rollout * max(1, round((1 - share) * task.timesteps / rollout)))
    policy = _policy(model, task)
    snapshots: list[_Snapshot] = []

    def follow(*_: object) -> bool:
        task.record(policy)
        if share and (len(snapshots) + 1) * budget <= task.steps * _SNAPSHOTS < budget * _SNAPSHOTS:
            snapshots.append(_Snapshot.of(model))
        # Stopping at a rollout's very end would throw its update away.
        return bool(task.steps < budget or budget % rollout == 0)

    model.learn(budget, follow)
    return [*snapshots, _Snapshot.of(model)]


def _best(snapshots: list[_Snapshot], model: Any, task: Task) -> _Snapshot:
    """Spends the rest of the budget, as CGP does on choosing its champion."""
    *earlier, last = snapshots
    if not earlier:
        return last
    rivals = sorted(earlier, key=lambda one: (one.promise, one.steps), reverse=True)[:_RIVALS]
    return winner([last, *rivals], partial(_episode, model, task, task.make_env()))


def _episode(model: Any, task: Task, env: Any, snapshot: _Snapshot, number: int) -> Outcome | None:
    if (left := task.timesteps - task.steps) <= 0:
        return None
    snapshot.restore(model)
    seed, cap = training_seed(generator(task.seed, 7, number)), step_limit(env) or DEFAULT_STEP_CAP
    outcome = play(env, Actor(_policy(model, task)), seed, cap, left)
    return None if outcome.ending == "cut" else outcome


def _save(model: Any, task: Task) -> None:
    with replacing(task.folder / "model.zip") as path:
        model.save(path)
    if (normaliser := model.get_vec_normalize_env()) is not None:
        with replacing(task.folder / "vecnormalize.pkl") as path:
            normaliser.save(path)


def _acting_weights(model: Any) -> list[Any]:
    """Without the target network and the critic, which play no part in choosing an action."""
    idle = ("q_net_target", "value_net")
    return [
        weights for name, weights in model.policy.named_parameters() if not any(part in name for part in idle)
    ]


def _scheduled(value: Any) -> Any:
    if isinstance(value, str) and value.startswith("lin_"):
        return LinearSchedule(float(value.removeprefix("lin_")), 0.0, 1.0)
    return value
