"""The learning loop: ask, play, replay the callbacks, tell."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NoReturn, Protocol

from cgp_gym.basics.seeds import generator
from cgp_gym.envs import EnvSource
from cgp_gym.envs.shipping import cannot_send
from cgp_gym.envs.streams import globals_set_aside
from cgp_gym.rollout.evaluator import Evaluator
from cgp_gym.rollout.outcome import Outcome
from cgp_gym.rollout.trial import Rules, Trial
from cgp_gym.rollout.warmup import warm_up
from cgp_gym.rollout.witness import Witness, best_first
from cgp_gym.search.space import ProgramSpace
from cgp_gym.search.strategy import Situation, Standing
from cgp_gym.training.interrupts import Interrupts
from cgp_gym.training.oversight import EnvImage, WorkerCheck
from cgp_gym.training.run import Budget, Run
from cgp_gym.training.sizes import with_standings

CHECKPOINT_SECONDS = 10.0
_RECENT_EPISODES = 100
_ARCHIVED = 16


class Watcher(Protocol):
    has_callbacks: bool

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
        self._worker_check = WorkerCheck(source, evaluator.plays_copies and run.rests_on_code(source))
        # Whether the evaluator holds the run's queue.
        self._submitted = False

    def learn(self, start: Callable[[], None], save: Callable[[], None]) -> None:
        with self._interrupts:
            try:
                before = self._image()
                start()
                self._follow_change(before)
                self._loop(save)
                if not self._watcher.has_callbacks:
                    self._source.note_play()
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
        space, rules = ProgramSpace(run.wiring), run.rules(self._source)
        saved_at = time.monotonic()
        going = True
        while going and budget.left:
            if not self._submitted:
                rules = run.rules(self._source)
            going = (
                self._hear(rules) if run.testimony.is_due(budget.spent) else self._play_batch(space, rules)
            )
            if time.monotonic() - saved_at >= CHECKPOINT_SECONDS:
                save()
                saved_at = time.monotonic()
        if not self._worker_check.passes_now(rules):
            self._refuse_workers()

    def _play_batch(self, space: ProgramSpace, rules: Rules) -> bool:
        run, budget = self._run, self._budget
        for batch in () if self._submitted else run.queue:
            self._evaluator.submit(rules, batch, budget.steps_left)
        self._submitted = True
        while len(run.queue) <= run.strategy.lookahead and (batch := self._ask(space)):
            self._evaluator.submit(rules, batch, budget.steps_left)
        with globals_set_aside():
            outcomes = self._collect(run.queue[0])
        witnesses = [
            Witness.of(*pair) for pair in zip(run.queue[0], outcomes, strict=False) if pair[1].sightings
        ]
        if not self._worker_check.passes(best_first(witnesses, run.champion.genome), rules):
            self._refuse_workers()

        def tell() -> None:
            self._tell(outcomes, space)
            run.testimony = run.testimony.with_witnesses(witnesses, run.champion.genome)

        return self._commit(outcomes, tell)

    def _hear(self, rules: Rules) -> bool:
        """Replays the witnesses, and forgets the scores unless they agree."""
        run, budget = self._run, self._budget
        self._withdraw_queue()
        outcomes, agreed, whole = run.testimony.hear(
            self._source.env, rules, budget.steps_left, budget.episodes_left
        )
        for outcome in outcomes:
            self._watcher.on_episode(outcome)

        def conclude() -> None:
            heard = budget.spent if run.testimony.steered else None
            run.queue, run.testimony = [], replace(run.testimony, due=None, heard=heard, partly=not whole)
            if not agreed:
                run.forget_scores()

        return self._commit(outcomes, conclude)

    def _commit(self, outcomes: list[Outcome], change: Callable[[], None]) -> bool:
        """Shows played episodes to the callbacks, and only then to the run."""
        before = self._image()
        going = self._watcher.before_commit(outcomes)
        with self._interrupts.changing():
            change()
            self._count(outcomes)
        self._follow_change(before)
        self._watcher.after_commit()
        return going

    def _image(self) -> EnvImage | None:
        return (
            EnvImage.of(self._source, self._evaluator.plays_copies) if self._watcher.has_callbacks else None
        )

    def _follow_change(self, before: EnvImage | None) -> None:
        """If a callback has changed the environment, all later episodes are played on it as it is now."""
        run, source, after = self._run, self._source, self._image()
        if before is None or after is None or before == after:
            return
        source.refresh()
        # After a callback has played it, its attributes also differ by what the game left behind.
        was_set = before.attributes != after.attributes and before.generator == after.generator
        if was_set or source.settings != run.env:
            with self._interrupts.changing():
                run.env = source.settings
                run.testimony = run.testimony.after_change(self._budget.spent, self._budget.total)
        self._withdraw_queue()
        self._evaluator.renew(source)
        self._worker_check.start_again()

    def _withdraw_queue(self) -> None:
        self._evaluator.abandon()
        self._submitted = False

    def _refuse_workers(self) -> NoReturn:
        with self._interrupts.changing():
            self._run.forget_scores()
        raise cannot_send(
            "their copies play other episodes than it does here, so their scores were discarded. They lack "
            "something that was set after an import, such as a module's global or a class's attribute"
        )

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
        return self._commit(outcomes, lambda: setattr(run, "wiring", wiring))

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
            returned = run.strategy.tell(run.search, results, space)  # type: ignore[func-returns-value]
            if returned is not None and returned is not run.search:
                raise ValueError(
                    f"{type(run.strategy).__name__}.tell returned a value. Make it change its state in place."
                )
            run.told += 1
        if standings := run.strategy.standings(run.search):
            best = [
                Standing(space.compact(genome), fitness, count)
                for genome, fitness, count in standings[:_ARCHIVED]
            ]
            run.champion, run.sizes = best[0], with_standings(run.sizes, best)

    def _count(self, outcomes: list[Outcome]) -> None:
        run, steps = self._run, sum(outcome.steps for outcome in outcomes)
        run.timesteps += steps
        run.evaluations += len(outcomes)
        self._budget.spent += steps if self._budget.in_steps else len(outcomes)
        # Where rewards are costs, a part of an episode would look better than any whole one.
        ended = [(one.score, one.steps) for one in outcomes if one.ending not in ("cut", "dropped")]
        run.recent = (run.recent + ended)[-_RECENT_EPISODES:]
        if not self._budget.left:
            run.queue = []
