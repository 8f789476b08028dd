"""Removing the parts of a program that do not matter."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from cgp_gym.basics.checks import whole
from cgp_gym.basics.scores import number
from cgp_gym.basics.seeds import generator, training_seed
from cgp_gym.envs import EnvLike, EnvSource
from cgp_gym.evaluation.game_score import own_score
from cgp_gym.explain.cuts import Cut, Recording, complexity, possible_cuts, with_levels
from cgp_gym.program.genome import Genome, compact, inputs_read
from cgp_gym.program.wiring import Wiring
from cgp_gym.rollout.episode import DEFAULT_STEP_CAP, play
from cgp_gym.training.run import Run

# Sets these seeds apart from those that the search draws from the same run's seed.
_PURPOSE = (0xC07, 0xC07)
# The shares of the budget by which recording and choosing must end. The rest is for the report.
_RECORDED_BY, _CHOSEN_BY = 0.2, 0.6
# A cut whose episode runs this much longer than any before has probably stopped playing.
_STALL_FACTOR = 3


@dataclass(frozen=True)
class Pruning:
    """What `prune` did. The returns are paired, from episodes that had no say in what was removed.

    Attributes:
        complete: False if the budget ended before every cut was tried.
    """

    nodes_before: int
    nodes_after: int
    returns_before: list[float]
    returns_after: list[float]
    steps: int
    complete: bool

    @property
    def score_before(self) -> float:
        return float(np.mean(self.returns_before)) if self.returns_before else math.nan

    @property
    def score_after(self) -> float:
        return float(np.mean(self.returns_after)) if self.returns_after else math.nan

    def __str__(self) -> str:
        count = len(self.returns_before)
        before, after = (number(score, thousands="") for score in (self.score_before, self.score_after))
        scores = f"Score {before} before and {after} after, on {count} new episodes"
        return (
            f"Pruned from {self.nodes_before} to {self.nodes_after} nodes in {self.steps:,} steps. "
            f"{scores if count else 'No steps were left to score it'}."
            + ("" if self.complete else " A larger max_steps would try more removals.")
        )


def prune_run(
    run: Run, env: EnvSource | EnvLike | None, episodes: int, max_steps: int
) -> tuple[Run, Pruning]:
    """A copy of the run with a smaller program. Without `env` it is rebuilt from the run's settings."""
    episodes, max_steps = whole("episodes", episodes, 1, 10_000), whole("max_steps", max_steps, 1)
    rng = generator(run.seed, *_PURPOSE, run.timesteps)
    seeds = [training_seed(rng) for _ in range(2 * episodes)]
    source = env if isinstance(env, EnvSource) else EnvSource(run.env.make if env is None else env)
    source.refresh()
    try:
        run.check_spaces(source)
        played = _Episodes(run.wiring, source)
        original = run.champion.genome
        pruner = _Pruner(played, original, seeds[:episodes], max_steps)
        pruner.prune()
        genome = compact(pruner.genome, run.wiring.functions)
        before, after = played.paired_returns(original, genome, seeds[episodes:], max_steps)
    finally:
        if source is not env:
            source.close()
    pruned = run.with_program(genome)
    pruned.timesteps += played.steps
    pruned.evaluations += played.episodes
    return pruned, Pruning(
        len(original.nodes), len(genome.nodes), before, after, played.steps, pruner.complete
    )


class _Episodes:
    """Plays episodes, and counts what they cost."""

    def __init__(self, wiring: Wiring, source: EnvSource) -> None:
        self.wiring, self._source = wiring, source
        self.steps = self.episodes = 0

    def record(self, genome: Genome, seed: int, until: int) -> Recording | None:
        """One whole episode, or None if the count of steps reaches `until` first."""
        if self.steps >= until:
            return None
        wiring = self.wiring
        player = wiring.player(compact(genome, wiring.functions))
        read = wiring.senses.slots[inputs_read(genome, wiring.functions) if wiring.kind.replays else []]
        inputs, outputs = [], []

        def act(observation: Any) -> Any:
            outputs.append(player.outputs(observation).copy())
            inputs.append(player.values[read])
            return self.wiring.actions.decode(outputs[-1])

        cap = self._source.step_limit or DEFAULT_STEP_CAP
        with own_score(self._source.env) as game:
            outcome = play(game, act, seed, cap, until - self.steps)
        self.steps += outcome.steps
        self.episodes += 1
        if outcome.ending == "cut":
            return None
        return Recording(genome, outcome.score, np.array(inputs), np.array(outputs))

    def paired_returns(
        self, original: Genome, pruned: Genome, seeds: list[int], until: int
    ) -> tuple[list[float], list[float]]:
        before, after = [], []
        for seed in seeds:
            first = self.record(original, seed, until)
            second = first if pruned == original else self.record(pruned, seed, until)
            if first is None or second is None:
                break
            before.append(first.score)
            after.append(second.score)
        return before, after


class _Pruner:
    """Makes every cut that changes no recorded action, then those that cost no score, the mildest first."""

    def __init__(self, played: _Episodes, genome: Genome, seeds: list[int], max_steps: int) -> None:
        self._episodes, self._wiring, self._until = played, played.wiring, int(_CHOSEN_BY * max_steps)
        self._most_nodes = len(genome.nodes)
        self.genome, self.complete = with_levels(played.wiring, genome), True
        self._recordings: dict[int, Recording] = {}
        for seed in seeds:
            if recording := played.record(self.genome, seed, int(_RECORDED_BY * max_steps)):
                self._recordings[seed] = recording
        if not self._recordings:
            raise ValueError(
                f"max_steps={max_steps:,} is too few, as no episode ended within a fifth of it. "
                "Allow at least five times the length of an episode."
            )
        # Cuts are held to the original's scores, so that small losses cannot add up.
        self._scores = {seed: recording.score for seed, recording in self._recordings.items()}
        self._spread = float(np.std(list(self._scores.values())))
        self._longest = max(len(recording.outputs) for recording in self._recordings.values())
        self._tried: set[Cut] = set()

    def prune(self) -> None:
        self._make_free_cuts()
        while self._make_tested_cut():
            self._make_free_cuts()

    def _candidates(self) -> list[tuple[Cut, Genome]]:
        """The cuts that simplify the program, the deepest first."""
        now, found = complexity(self._wiring, self.genome), []
        for cut in possible_cuts(self._wiring, self.genome):
            candidate = cut.applied(self.genome)
            size = complexity(self._wiring, candidate)
            if size < now and size[1] <= self._most_nodes:
                found.append((size, cut, candidate))
        return [(cut, candidate) for _, cut, candidate in sorted(found, key=lambda each: each[0])]

    def _make_free_cuts(self) -> None:
        refused: set[Cut] = set()
        while True:
            for cut, candidate in self._candidates():
                shares = (r.changed_share(self._wiring, candidate) for r in self._recordings.values())
                if cut not in refused and all(share == 0 for share in shares):
                    self.genome = candidate
                    break
                refused.add(cut)
            else:
                return

    def _make_tested_cut(self) -> bool:
        first = next(iter(self._recordings.values()))

        def upheaval(option: tuple[Cut, Genome]) -> float:
            share = first.changed_share(self._wiring, option[1])
            return 0.5 if share is None else share

        played: set[Genome] = set()
        for cut, candidate in sorted(
            (c for c in self._candidates() if c[0] not in self._tried), key=upheaval
        ):
            self._tried.add(cut)
            if (program := compact(candidate, self._wiring.functions)) in played:
                continue
            played.add(program)
            if recordings := self._play_without_loss(candidate):
                self.genome, self._recordings = candidate, recordings
                return True
            if self._episodes.steps >= self._until:
                self.complete = False
                break
        return False

    def _play_without_loss(self, candidate: Genome) -> dict[int, Recording] | None:
        recordings, gain = {}, 0.0
        for count, (seed, recording) in enumerate(self._recordings.items(), 1):
            if recording.changed_share(self._wiring, candidate) != 0:
                until = min(self._until, self._episodes.steps + _STALL_FACTOR * self._longest)
                if (replayed := self._episodes.record(candidate, seed, until)) is None:
                    return None
                recording = replayed
            recordings[seed] = recording
            gain += recording.score - self._scores[seed]
            # Further behind than two standard deviations of a sum of differences, it will hardly catch up.
            if gain < -2 * self._spread * math.sqrt(2 * count):
                return None
        return recordings if gain >= 0 else None
