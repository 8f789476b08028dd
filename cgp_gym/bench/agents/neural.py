"""Training Stable-Baselines3's DQN and PPO on the shared environment."""

from typing import Any

import torch
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.utils import LinearSchedule
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv, VecNormalize

from cgp_gym.bench.agents.views import View, Viewed, ViewingPolicy, view_of
from cgp_gym.bench.task import Task, Trained
from cgp_gym.bench.threads import one_torch_thread


def train(algorithm: str, task: Task) -> Trained:
    with one_torch_thread():
        with task.untimed():
            view = view_of(task.env)
            model = _model(algorithm, task, view)
        policy = ViewingPolicy(model, view)
        _learn(model, policy, task)
        with task.untimed():
            _save(model, task)
    normalised = model.get_vec_normalize_env() is not None
    return Trained(
        policy,
        observes=view.description + (", normalised" if normalised else ""),
        size=sum(weights.numel() for weights in _acting_weights(model)),
        device=str(model.device),
    )


def _model(algorithm: str, task: Task, view: View) -> Any:
    settings = {key: _scheduled(value) for key, value in task.settings.items()}
    # Monitor lies below the clipping, so that the logged training returns are raw scores.
    env: VecEnv = DummyVecEnv([lambda: Viewed(Monitor(task.make_env()))] * settings.pop("n_envs", 1))
    if settings.pop("normalize", False):
        env = VecNormalize(env, gamma=settings.get("gamma", 0.99))
    if settings.get("optimize_memory_usage"):
        settings["replay_buffer_kwargs"] = {"handle_timeout_termination": False}
    if algorithm == "ppo" and view.network != "CnnPolicy":
        # SB3 advises against a GPU here, as it is slower.
        settings.setdefault("device", "cpu")
    # The fused Adam and the memory layout change no formula, and save a third of a pixel DQN's time on a CPU.
    if algorithm == "dqn" and view.network == "CnnPolicy":
        settings.setdefault("policy_kwargs", {"optimizer_kwargs": {"fused": True}})
    model: Any = (DQN if algorithm == "dqn" else PPO)(view.network, env, seed=task.seed, **settings)
    model.policy.to(memory_format=torch.channels_last)
    model.set_logger(task.logger)
    return model


def _learn(model: Any, policy: ViewingPolicy, task: Task) -> None:
    """SB3 alone would finish its last rollout, and so overspend."""
    budget = task.timesteps - task.timesteps % model.n_envs
    rollout = model.n_envs * (model.n_steps if isinstance(model, PPO) else model.train_freq.frequency)

    def follow(*_: object) -> bool:
        task.record(policy)
        # Stopping at a rollout's very end would throw its update away.
        return bool(task.steps < budget or budget % rollout == 0)

    model.learn(budget, follow)


def _save(model: Any, task: Task) -> None:
    model.save(task.folder / "model.zip")
    if (normaliser := model.get_vec_normalize_env()) is not None:
        normaliser.save(task.folder / "vecnormalize.pkl")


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
