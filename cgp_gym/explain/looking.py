"""Looking at an environment as an agent would, before any training."""

import copy
from contextlib import closing
from dataclasses import replace
from typing import Any

from cgp_gym.basics.checks import whole
from cgp_gym.basics.seeds import generator
from cgp_gym.envs import EnvLike, EnvSource
from cgp_gym.envs.spaces import SpaceRecord
from cgp_gym.perception.sight import Sight
from cgp_gym.program.scalar import ScalarProgram
from cgp_gym.rollout.warmup import SCREEN_STEPS, warm_up
from cgp_gym.training.run import Run

_SAMPLE_EVERY = 23


def look(env: EnvLike, *, seed: int = 0, program: ScalarProgram | None = None) -> Sight:
    """What an agent would see of an environment, from a few seconds of random play.

    >>> sight = look("ALE/Boxing-v5")  # doctest: +SKIP
    >>> sight.save("things.png")  # doctest: +SKIP

    Args:
        env: As for `CGPAgent`.
        seed: An agent with this seed and a budget of 24,000 steps or more finds the same things on a screen.
        program: The settings that you will learn with, if they change `actions`, `input_names` or `features`.
    """
    seed = whole("seed", seed, 0)
    if not isinstance(program, ScalarProgram | None):
        raise ValueError(f"program must be a ScalarProgram, but got {program!r}.")
    with closing(EnvSource(env)) as source:
        return _look(source, seed, program or ScalarProgram())[0]


def sight_of(run: Run, source: EnvSource | None) -> Sight:
    """The sight that a run uses. It plays for sample frames only when it is drawn."""
    program, wiring = run.program, run.wiring
    if not isinstance(program, ScalarProgram):
        raise ValueError('program="wilson2018" reads the raw screen, and has no sight.')
    if not wiring.senses.parts:
        raise ValueError("The agent has not looked yet. Call learn first, or use look(env).")

    def samples() -> list[Any]:
        if source is not None:
            return _look(source, run.seed, program)[1]
        with closing(EnvSource(run.env)) as rebuilt:
            return _look(rebuilt, run.seed, program)[1]

    steps = program.sight.timesteps if program.sight else min(run.lifetime_timesteps, SCREEN_STEPS)
    return Sight(wiring.senses, run.observation_space, len(wiring.actions.names), steps, samples)


def _look(source: EnvSource, seed: int, program: ScalarProgram) -> tuple[Sight, list[Any]]:
    env, program = source.env, replace(program, sight=None)
    survey = program.survey(env.observation_space, source.shows_ram)
    decoder = program.decoder(env.action_space, source.action_meanings)
    samples: list[Any] = []

    def keep(step: int, observation: Any) -> None:
        if survey.has_screen and step % _SAMPLE_EVERY == 0:
            samples.append(copy.deepcopy(observation))

    senses, outcomes = warm_up(env, survey, decoder, generator(seed, 0), None, None, keep)
    steps, space = sum(outcome.steps for outcome in outcomes), SpaceRecord.of(env.observation_space)
    return Sight(senses, space, len(decoder.names), steps, lambda: samples), samples
