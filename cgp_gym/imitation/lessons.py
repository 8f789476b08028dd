"""What the teacher did, or would have done, at recorded steps."""

from random import Random
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cgp_gym.basics.arrays import Rows
from cgp_gym.imitation.fitting import Sample

# A sample has about this many outputs in all, within these numbers of steps.
_CELLS, _FEWEST_STEPS, _MOST_STEPS = 8_000, 200, 2_000
# What each stage of learning weighs beside the next.
_FADING = 0.75
_TEACHERS_SHARE = 0.25
_LARGEST_INPUT = 1e6


class Lesson(NamedTuple):
    """The start of an episode, with a row for each step. Stage 0 is the teacher's own play."""

    stage: int
    inputs: Rows
    actions: NDArray[Any]


def sample_of(lessons: list[Lesson], outputs: int, rng: Random) -> Sample:
    """Later stages weigh more. A long episode weighs less than its length, as it is often stuck."""
    stages = np.array([lesson.stage for lesson in lessons])
    lengths = np.array([len(lesson.inputs) for lesson in lessons])
    weights = np.sqrt(lengths) * _FADING ** (stages.max() - stages)
    if stages.any():
        weights[stages == 0] *= (
            _TEACHERS_SHARE / (1 - _TEACHERS_SHARE) * weights[stages > 0].sum() / weights[stages == 0].sum()
        )
    chances = np.repeat(weights / lengths, lengths)
    count = min(max(_CELLS // outputs, _FEWEST_STEPS), _MOST_STEPS, max(len(chances), 2))
    rows = np.random.default_rng(rng.getrandbits(64)).choice(
        len(chances), count, replace=count > len(chances), p=chances / chances.sum()
    )
    steps = np.concatenate(list(map(np.arange, lengths)))[rows]
    owners = np.repeat(np.arange(len(lessons)), lengths)[rows]

    def columns(back: int) -> Rows:
        found = [lessons[k].inputs[max(step - back, 0)] for k, step in zip(owners, steps, strict=True)]
        return np.ascontiguousarray(np.nan_to_num(found).clip(-_LARGEST_INPUT, _LARGEST_INPUT).T)

    actions = np.concatenate([lesson.actions for lesson in lessons])[rows]
    return Sample(columns(0), columns(1), steps.astype(np.float32), actions)
