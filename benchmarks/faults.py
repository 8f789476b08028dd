"""SIGKILL training at random moments, and check that each run resumes to the uninterrupted result.

Runs save after every batch here, and every other kill waits for a save to begin.
"""

import argparse
import io
import json
import multiprocessing
import random
import sys
import tempfile
import time
import warnings
from dataclasses import dataclass
from functools import cached_property
from itertools import cycle
from pathlib import Path
from typing import Any

from cgp_gym import BudgetWarning, CGPAgent, make_env
from cgp_gym.training import loop


@dataclass(frozen=True)
class Setting:
    env_id: str
    strategy: str
    n_workers: int
    timesteps: int

    def env(self) -> Any:
        return make_env(self.env_id, max_frames=400) if self.env_id.startswith("ALE/") else self.env_id

    def agent(self, n_workers: int = 1) -> CGPAgent:
        return CGPAgent(self.env(), strategy=self.strategy, n_workers=n_workers, seed=0)

    @cached_property
    def uninterrupted(self) -> bytes:
        return saved(self.agent().learn(self.timesteps))


SETTINGS = [
    Setting("CartPole-v1", "racing", 1, 20_000),
    Setting("CartPole-v1", "tourn", 1, 20_000),
    Setting("CartPole-v1", "racing", 2, 40_000),
    Setting("ALE/Boxing-v5", "racing", 1, 2_500),
    Setting("ALE/Boxing-v5", "reeval", 2, 4_000),
]
QUICK_SETTINGS = SETTINGS[:2]


def saved(agent: CGPAgent) -> bytes:
    buffer = io.BytesIO()
    agent.save(buffer)
    return buffer.getvalue()


def train(setting: Setting, checkpoint: Path, steps: Any) -> None:
    def report(*_: object) -> bool:
        steps.value = agent.num_timesteps
        return True

    loop.CHECKPOINT_SECONDS = 0
    with setting.agent(setting.n_workers) as agent:
        agent.learn(setting.timesteps, callback=report, checkpoint=checkpoint)


def kill_and_resume(setting: Setting, aim_at_save: bool, rng: random.Random) -> dict[str, Any] | None:
    """None if the kill missed: the run had finished, or the save that it aimed at had."""
    expected = setting.uninterrupted
    # A fork spares each run the imports.
    context = multiprocessing.get_context("fork")
    steps, moment = context.RawValue("q", 0), rng.randint(1, int(0.7 * setting.timesteps))
    with tempfile.TemporaryDirectory() as name:
        checkpoint = Path(name, "agent.zip")

        def is_saving() -> bool:
            return any(Path(name).glob(".*.partial*"))

        process = context.Process(target=train, args=(setting, checkpoint, steps))
        process.start()
        while process.is_alive() and steps.value < moment:
            time.sleep(0.001)
        time.sleep(rng.uniform(0, 0.05))
        while aim_at_save and process.is_alive() and not is_saving():
            time.sleep(0.0001)
        process.kill()
        process.join()
        if process.exitcode is not None and process.exitcode > 0:
            sys.exit(f"Training failed by itself: {setting}")
        agent = CGPAgent.load(checkpoint, setting.env())
        if agent.num_timesteps == setting.timesteps or (aim_at_save and not is_saving()):
            return None
        return {
            "env": setting.env_id,
            "strategy": setting.strategy,
            "n_workers": setting.n_workers,
            "timesteps": setting.timesteps,
            "resumed_from": agent.num_timesteps,
            "during_save": is_saving(),
            "same_result": saved(agent.learn()) == expected,
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--quick", action="store_true", help="CartPole on one worker only")
    parser.add_argument("--out", type=Path, default=Path(__file__).parent / "results/faults.json")
    options = parser.parse_args()
    warnings.simplefilter("ignore", BudgetWarning)

    rng, settings = random.Random(0), cycle(QUICK_SETTINGS if options.quick else SETTINGS)
    kills: list[dict[str, Any]] = []
    for number in range(options.kills):
        setting = next(settings)
        attempts = (kill_and_resume(setting, number % 2 == 1, rng) for _ in range(20))
        if (kill := next(filter(None, attempts), None)) is None:
            sys.exit(f"No kill landed in time: {setting}")
        kills.append(kill)
    totals = {key: sum(kill[key] for kill in kills) for key in ("during_save", "same_result")}
    options.out.write_text(json.dumps({**totals, "kills": kills}, indent=1) + "\n")
    print(f"{len(kills)} kills: {totals}")
    sys.exit(totals["same_result"] != len(kills))


if __name__ == "__main__":
    main()
