"""Students of five teachers, on three seeds each: python benchmarks/imitation.py"""

import json
import time

from publishing.markdown import RESULTS
from teachers import lander, ppo

from cgp_gym import CGPAgent, ScalarProgram, evaluate, make_env
from cgp_gym.bench.agents.trivial import RandomPolicy

TIMESTEPS, MOST_NODES, SEEDS, EPISODES = 200_000, 30, range(3), 100
# The steps for which PPO is trained, or None for Gymnasium's heuristic.
TEACHERS = {
    "LunarLander-v3": None,
    "LunarLanderContinuous-v3": None,
    "CartPole-v1": 100_000,
    "Acrobot-v1": 200_000,
    "Pendulum-v1": 100_000,
}


def student(env_id, teacher, seed):
    started = time.process_time()
    agent = CGPAgent(env_id, program=ScalarProgram(max_active=MOST_NODES), seed=seed)
    agent.imitate(teacher, TIMESTEPS)
    return {
        "seed": seed,
        "cpu_seconds": round(time.process_time() - started, 1),
        "score": evaluate(agent, env_id, episodes=EPISODES).mean,
        "fitness": agent.fitness,
        "nodes": agent.active_nodes,
        "program": agent.explain(),
    }


def measure(env_id, teacher_steps):
    teacher = lander(env_id) if teacher_steps is None else ppo(env_id, teacher_steps)
    chance = RandomPolicy(make_env(env_id).action_space, 0)
    row = {
        "env": env_id,
        "teacher_steps": teacher_steps,
        "random": evaluate(chance, env_id, episodes=EPISODES).mean,
        "teacher": evaluate(teacher, env_id, episodes=EPISODES).mean,
        "students": [student(env_id, teacher, seed) for seed in SEEDS],
    }
    print(row, flush=True)
    return row


if __name__ == "__main__":
    rows = [measure(*pair) for pair in TEACHERS.items()]
    (RESULTS / "imitation.json").write_text(json.dumps(rows, indent=1) + "\n", encoding="utf-8")
