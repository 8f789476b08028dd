"""Atari games by their short names."""

import re
from collections.abc import Iterable

import gymnasium as gym

from cgp_gym.envs.ids import find_spec, id_of_game, is_atari


def classic_games() -> tuple[str, ...]:
    """The v5 ids of the games that ALE had before that version."""
    old = (spec for spec in gym.registry.values() if is_atari(spec) and spec.id.endswith("NoFrameskip-v4"))
    return tuple(sorted({env_id for spec in old if (env_id := id_of_game(spec.kwargs["game"]))}))


def game_ids(games: str | Iterable[str]) -> tuple[str, ...]:
    """The v5 ids for ids, or for names such as "MsPacman" and "ms_pacman". Text may list them with commas."""
    names = games.split(",") if isinstance(games, str) else games
    if not isinstance(names, Iterable) or not (ids := tuple(_game_id(str(name).strip()) for name in names)):
        raise ValueError(f"games must name one or more Atari games, such as Boxing, but got {games!r}.")
    return tuple(dict.fromkeys(ids))


def short_name(env_id: str) -> str:
    return re.sub(r"^ALE/|(NoFrameskip)?-v\d+$", "", env_id)


def _game_id(name: str) -> str:
    known = {short_name(one).lower(): one for one in gym.registry if one.startswith("ALE/")}
    spec = find_spec(known.get(re.sub(r"[\W_]", "", name.lower()), name))
    if not is_atari(spec) or not (env_id := id_of_game(spec.kwargs["game"])):
        raise ValueError(f"Games must be on Atari, and {name!r} is not. Name a game such as Boxing.")
    return env_id
