"""The best program of each size: chosen on some episodes, and scored on others."""

from collections.abc import Iterator
from contextlib import ExitStack, closing
from statistics import fmean

import numpy as np

from cgp_gym.basics.arrays import Rows
from cgp_gym.basics.checks import whole
from cgp_gym.basics.fingerprints import code_fingerprint
from cgp_gym.basics.seeds import generator, training_seed
from cgp_gym.envs import EnvSource
from cgp_gym.explain.cuts import possible_cuts, with_levels
from cgp_gym.program.genome import Genome, compact
from cgp_gym.program.wiring import Wiring
from cgp_gym.rollout.arena import Arena, Result
from cgp_gym.rollout.trial import Trial
from cgp_gym.training.run import Run
from cgp_gym.training.scored import give_fitness

_PURPOSE = 0xF407
# The share of the steps by which choosing must end. The rest is for the scores.
_CHOSEN_BY = 0.6
# After so many episodes, only the best of each size plays on.
_HEATS = 3
_RECORDINGS, _RECORDED_STEPS = 3, 200
_CUTS_TRIED, _MOST_CUTS = 60, 40


def front_of(run: Run, env: EnvSource | None, episodes: int, max_steps: int) -> list[Run]:
    """Copies of the run, smallest first. Without `env` it is rebuilt from the run's settings."""
    episodes, max_steps = whole("episodes", episodes, 1, 10_000), whole("max_steps", max_steps, 1)
    with ExitStack() as stack:
        if env is None:
            env = stack.enter_context(closing(EnvSource(run.env.make)))
        env.refresh()
        run.check_spaces(env)
        arena = Arena(env.env, run.rules(env), generator(run.seed, _PURPOSE, run.lifetime_timesteps))
        until, champion = int(_CHOSEN_BY * max_steps), run.champion.genome
        shrunk = _shrinking(run.wiring, champion, _recordings(run, arena, until), arena)
        rivals = list(dict.fromkeys([champion, *(one.genome for one in run.sizes), *shrunk]))
        chosen = _unbeaten(rivals, arena, episodes, until)
        scores: dict[Genome, list[Result]] = {genome: [] for genome in chosen}
        for _ in range(episodes):
            for result in arena.on_one_seed(chosen, max_steps):
                scores[result[0].genome].append(result)
    if not chosen or not scores[chosen[0]]:
        raise ValueError(
            f"max_steps={max_steps:,} is too few to choose among {len(rivals)} programs and score them. "
            f"Allow at least {2 * len(rivals) + _RECORDINGS} times the length of an episode."
        )
    members = [run.with_program(genome) for genome in chosen]
    for member in members:
        member.env, member.code = env.settings, code_fingerprint(run.program.own_code)
        member.timesteps += arena.steps
        member.evaluations += arena.episodes
        give_fitness(member, scores[member.champion.genome])
    return members


def _recordings(run: Run, arena: Arena, until: int) -> list[Rows]:
    found = []
    for _ in range(_RECORDINGS * run.program.replays):
        if arena.steps < until:
            trial = Trial(run.champion.genome, training_seed(arena.rng), record=_RECORDED_STEPS)
            found.append(arena.trial(trial, until).inputs)
    return [rows for rows in found if rows is not None]


def _shrinking(wiring: Wiring, genome: Genome, recordings: list[Rows], arena: Arena) -> Iterator[Genome]:
    """Ever smaller programs, each by the cut that changes the fewest recorded actions for each node."""

    def behaviour(program: Genome) -> np.ndarray:
        rows = [wiring.actions.behaviour(wiring.replay(program, one)) for one in recordings]
        return np.vstack(rows) if rows else np.zeros((1, 1))

    original = behaviour(genome)
    for _ in range(_MOST_CUTS):
        size, padded = len(genome.nodes), with_levels(wiring, genome)
        cuts = list(possible_cuts(wiring, padded))
        cuts = arena.rng.sample(cuts, min(len(cuts), _CUTS_TRIED))
        results = dict.fromkeys(compact(cut.applied(padded), wiring.functions) for cut in cuts)
        changes = {one: (behaviour(one) != original).mean() for one in results if len(one.nodes) < size}
        if not changes:
            return
        genome = min(changes, key=lambda one: (changes[one] / (size - len(one.nodes)), -len(one.nodes)))
        yield genome


def _unbeaten(rivals: list[Genome], arena: Arena, episodes: int, until: int) -> list[Genome]:
    """Those that beat all smaller ones on the same episodes, and the best of the first rival's size."""
    returns: dict[Genome, list[float]] = {genome: [] for genome in rivals}

    def best_of_each_size() -> list[Genome]:
        best_last = sorted(returns, key=lambda genome: -fmean(returns[genome]))[::-1]
        return [genome for _, genome in sorted({len(one.nodes): one for one in best_last}.items())]

    for count in range(episodes):
        if count == _HEATS:
            returns = {genome: returns[genome] for genome in best_of_each_size()}
        results = arena.on_one_seed(list(returns), until)
        if not results and not count:
            return []
        if not results:
            break
        for trial, outcome in results:
            returns[trial.genome].append(outcome.score)
    chosen, bar = [], -np.inf
    for genome in best_of_each_size():
        if (mean := fmean(returns[genome])) > bar or len(genome.nodes) == len(rivals[0].nodes):
            chosen.append(genome)
            bar = max(bar, mean)
    return chosen
