"""Action decoding: from a program's outputs to an action of the environment."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from cgp_gym.program.actions.choices import Choices
from cgp_gym.program.actions.continuous import Continuous
from cgp_gym.program.actions.decoder import Behaviour, Decoder
from cgp_gym.program.actions.joystick import Joystick, is_joystick

__all__ = ["DECODERS", "Behaviour", "Choices", "Continuous", "Decoder", "Joystick", "choose_decoder"]

DECODERS: tuple[type[Decoder], ...] = (Joystick, Choices, Continuous)
MAX_OUTPUTS = 1_000


def choose_decoder(
    space: spaces.Space[Any], meanings: Sequence[str] | None, style: str, names: Sequence[str] | None = None
) -> Decoder:
    """`style` is "auto", "joystick" or "argmax". The user's `names` take the place of the `meanings`."""
    is_discrete = isinstance(space, spaces.Discrete)
    count = int(space.n if isinstance(space, spaces.Discrete) else np.prod(space.shape or ()))
    if names is not None and len(names) != count:
        raise ValueError(
            f"action_names has {len(names)} names, and {space} has {count} "
            f"{'actions' if is_discrete else 'elements'}. Give one name for each."
        )
    labels = tuple(names or meanings or ()) or None
    if (
        labels
        and isinstance(space, spaces.Discrete)
        and not space.start
        and style != "argmax"
        and is_joystick(labels)
    ):
        return Joystick(labels)
    if style == "joystick":
        raise ValueError(
            f'actions="joystick" needs named joystick actions, as Atari has, and {space} has none. '
            'Use actions="auto".'
        )
    decoder = _plain_decoder(space, labels, by_sign=style != "argmax")
    count = sum(decoder.sizes) if isinstance(decoder, Choices) else len(decoder.low)
    if count > MAX_OUTPUTS:
        raise ValueError(
            f"The action space needs {count:,} outputs and the limit is {MAX_OUTPUTS:,}. "
            "Offer fewer actions with gymnasium.wrappers.TransformAction."
        )
    return decoder


def _plain_decoder(
    space: spaces.Space[Any], meanings: tuple[str, ...] | None, by_sign: bool
) -> Choices | Continuous:
    dtype = str(space.dtype)
    if isinstance(space, spaces.Discrete):
        return Choices((int(space.n),), (int(space.start),), (), dtype, by_sign, meanings)
    if isinstance(space, spaces.MultiDiscrete):
        sizes, starts = space.nvec.ravel().tolist(), space.start.ravel().tolist()
        return Choices(tuple(sizes), tuple(starts), space.shape, dtype, by_sign, meanings)
    if isinstance(space, spaces.MultiBinary):
        count = int(np.prod(space.shape))
        return Choices((2,) * count, (0,) * count, space.shape, dtype, by_sign, meanings)
    if isinstance(space, spaces.Box):
        low, high = (tuple(bound.ravel().astype(float).tolist()) for bound in (space.low, space.high))
        return Continuous(low, high, space.shape, dtype, meanings)
    raise ValueError(
        f"The action space {space} is not supported. Use Discrete, MultiDiscrete, MultiBinary or Box, "
        "for example through gymnasium.wrappers.TransformAction."
    )
