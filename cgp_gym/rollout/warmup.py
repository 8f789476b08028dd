"""Random play that shows what the observations are like, before any program can read them."""

from collections.abc import Callable
from random import Random
from typing import Any

import numpy as np

from cgp_gym.basics.seeds import training_seed
from cgp_gym.perception.interface import Play
from cgp_gym.perception.senses import Senses
from cgp_gym.perception.survey import Survey
from cgp_gym.program.actions import Decoder, Joystick
from cgp_gym.rollout.episode import play
from cgp_gym.rollout.outcome import Outcome
from cgp_gym.wrappers.stack import Env

SCREEN_STEPS, _SCREEN_SHARE = 2_400, 0.1
_VECTOR_STEPS, _VECTOR_SHARE = 2_000, 0.02
# Held actions get further than jitter does, and show what they move.
_MEAN_HOLD = 6


def warm_up(
    env: Env,
    survey: Survey,
    decoder: Decoder,
    rng: Random,
    steps_left: int | None,
    episodes_left: int | None,
    watch: Callable[[int, Any], None] | None = None,
) -> tuple[Senses, list[Outcome]]:
    """The inputs that the survey fits to random play, and the episodes that this took out of the budget."""
    outputs = np.zeros(len(decoder.names))
    controls: list[Any] = []

    def act(observation: Any) -> Any:
        nonlocal outputs
        if rng.random() < 1 / _MEAN_HOLD:
            joystick = isinstance(decoder, Joystick)
            outputs = np.array(
                [rng.randint(-1, 1) if joystick else rng.uniform(-1, 1) for _ in outputs], float
            )
        survey.add(observation)
        if watch:
            watch(len(controls), observation)
        controls.append(outputs)
        return decoder.decode(outputs)

    outcomes: list[Outcome] = []
    while steps := _next_episode(survey.has_screen, len(controls), len(outcomes), steps_left, episodes_left):
        outcomes.append(play(env, act, training_seed(rng), SCREEN_STEPS + 1, steps, count_lives=True))
    rewards = np.concatenate([outcome.rewards for outcome in outcomes])
    lives = np.concatenate([outcome.lives for outcome in outcomes if outcome.lives is not None])
    starts = np.cumsum([0] + [outcome.steps for outcome in outcomes[:-1]])
    axes = decoder.names if isinstance(decoder, Joystick) else ()
    across, down = (axes.index(axis) if axis in axes else -1 for axis in ("horizontal", "vertical"))
    has_diagonals = isinstance(decoder, Joystick) and decoder.has_diagonals
    played = Play(np.array(controls), rewards, lives, starts, (across, down), has_diagonals)
    return survey.senses(played), outcomes


def _next_episode(
    has_screen: bool, spent: int, played: int, steps_left: int | None, episodes_left: int | None
) -> int:
    """The most steps that another episode may take."""
    most, share = (SCREEN_STEPS, _SCREEN_SHARE) if has_screen else (_VECTOR_STEPS, _VECTOR_SHARE)
    if episodes_left is not None and played >= max(1, int(share * episodes_left)):
        return 0
    steps = most
    if steps_left is not None:
        steps = min(most, max(int(share * steps_left), -(-min(steps_left, 1000) // 5)))
    # Half the steps at most, so that one stuck game is not all that is seen.
    return min(max(steps - spent, 0), most // 2)
