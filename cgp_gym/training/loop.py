"""The learning loop: ask, play, replay the callbacks, tell."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Protocol

from cgp_gym.basics.seeds import generator
from cgp_gym.envs import EnvSource
from cgp_gym.rollout.episode import DEFAULT_STEP_CAP
from cgp_gym.rollout.evaluator import Evaluator
from cgp_gym.rollout.outcome import Outcome
from cgp_gym.rollout.trial import Rules, Trial
from cgp_gym.rollout.warmup import warm_up
from cgp_gym.search.space import ProgramSpace
from cgp_gym.search.strategy import Situation
from cgp_gym.training.interrupts import Interrupts
from cgp_gym.training.run import Budget, Run

CHECKPOINT_SECONDS = 10.0
_RECENT_EPISODES = 100


class Watcher(Protocol):
    def on_episode(self, outcome: Outcome) -> None:
        """An episode of the batch in play has ended."""

    def before_commit(self, outcomes: Sequence[Outcome]) -> bool:
        """The batch is played and the run does not know it yet. False stops learning after this batch."""

    def after_commit(self) -> None: ...


class Training:
    """One `learn` call. The run changes only between batches, so it can be saved at any other moment."""

    def __init__(
        self, run: Run, budget: Budget, source: EnvSource, evaluator: Evaluator, watcher: Watcher
    ) -> None:
        self._run, self._budget, self._source = run, budget, source
        self._evaluator, self._watcher = evaluator, watcher
        self._interrupts = Interrupts()

    def learn(self, save: Callable[[], None]) -> None:
        with self._interrupts:
            try:
                self._loop(save)
            finally:
                with self._interrupts.deferred():
                    # Saving comes first: a signal to the whole process group also ends a local Ray cluster.
                    try:
                        if self._interrupts.intact:
                            save()
                    finally:
                        self._evaluator.abandon()

    def _loop(self, save: Callable[[], None]) -> None:
        run, budget = self._run, self._budget
        if budget.left and not run.wiring.senses.fitted and not self._warm_up():
            return
        if not budget.left:
            return
        space = ProgramSpace(run.wiring)
        rules = Rules(run.wiring, self._source.step_limit or DEFAULT_STEP_CAP, self._source.is_atari)
        for batch in run.queue:
            self._evaluator.submit(rules, batch, budget.steps_left)
        saved_at = time.monotonic()
        going = True
        while going and budget.left:
            while len(run.queue) <= run.strategy.lookahead and (batch := self._ask(space)):
                self._evaluator.submit(rules, batch, budget.steps_left)
            outcomes = self._collect(run.queue[0])
            going = self._watcher.before_commit(outcomes)
            with self._interrupts.changing():
                self._tell(outcomes, space)
            self._watcher.after_commit()
            if time.monotonic() - saved_at >= CHECKPOINT_SECONDS:
                save()
                saved_at = time.monotonic()

    def _warm_up(self) -> bool:
        run, budget = self._run, self._budget
        survey = run.program.survey(self._source.env.observation_space, self._source.shows_ram)
        rng = generator(run.seed, 0)
        senses, outcomes = warm_up(
            self._source.env, survey, run.wiring.actions, rng, budget.steps_left, budget.episodes_left
        )
        for outcome in outcomes:
            self._watcher.on_episode(outcome)
        wiring = replace(run.wiring, senses=run.wiring.senses.with_fitted(senses))
        going = self._watcher.before_commit(outcomes)
        with self._interrupts.changing():
            run.wiring = wiring
            self._count(outcomes)
        self._watcher.after_commit()
        return going

    def _ask(self, space: ProgramSpace) -> list[Trial]:
        run, budget = self._run, self._budget
        pending = [trial for batch in run.queue for trial in batch]
        room = None if budget.in_steps else budget.left - len(pending)
        if room == 0:
            return []
        situation = Situation(
            space,
            generator(run.seed, 1, run.asked),
            budget.steps_left,
            budget.episodes_left,
            pending,
            budget.total,
        )
        with self._interrupts.changing():
            batch = run.strategy.ask(run.search, situation)[:room]
            run.queue += [batch] if batch else []
            run.asked += 1
        if not run.queue:
            raise ValueError(f"{type(run.strategy).__name__}.ask gave no trials. Return at least one Trial.")
        return batch

    def _collect(self, batch: list[Trial]) -> list[Outcome]:
        """The batch's outcomes in order, up to the episode that spends the last step."""
        left = self._budget.steps_left
        outcomes: list[Outcome] = []
        while len(outcomes) < len(batch) and left != 0:
            outcome = self._evaluator.next_outcome(left)
            if left is not None:
                if outcome.steps > left or outcome.ending == "cut":
                    outcome = Outcome(outcome.rewards[:left], "cut")
                left -= outcome.steps
            outcomes.append(outcome)
            self._watcher.on_episode(outcome)
        return outcomes

    def _tell(self, outcomes: list[Outcome], space: ProgramSpace) -> None:
        run = self._run
        results = [pair for pair in zip(run.queue.pop(0), outcomes, strict=False) if pair[1].ending != "cut"]
        if results:
            run.strategy.tell(run.search, results, space)
            run.told += 1
        if standings := run.strategy.standings(run.search):
            run.champion = standings[0]._replace(genome=space.compact(standings[0].genome))
        self._count(outcomes)
        if not self._budget.left:
            run.queue = []

    def _count(self, outcomes: list[Outcome]) -> None:
        run, steps = self._run, sum(outcome.steps for outcome in outcomes)
        run.timesteps += steps
        run.evaluations += len(outcomes)
        self._budget.spent += steps if self._budget.in_steps else len(outcomes)
        ended = [(outcome.score, outcome.steps) for outcome in outcomes if outcome.ending != "cut"]
        run.recent = (run.recent + ended)[-_RECENT_EPISODES:]
