"""Benchmarks with a name. Each is an experiment's settings, which a user's own override."""

from collections.abc import Iterable, Mapping
from typing import Any

from cgp_gym.basics.checks import check_name
from cgp_gym.bench.games import game_ids, short_name
from cgp_gym.bench.published import games_with

# A curve's evaluations would cost more than the training does.
_ATARI = {"noise": {"sticky": 0.25}, "agents": ("cgp", "blind"), "episodes": 10, "curve_points": 1}
_FIVE_MILLION_FRAMES = _ATARI | {"timesteps": 1_250_000, "max_frames": 108_000}
# Aitchison, Sweetser and Hutter (2023) chose these to stand for all 57.
_ATARI_5 = ("BattleZone", "DoubleDunk", "NameThisGame", "Phoenix", "Qbert")
_CONTROL = {
    "CartPole-v1": 10_000,
    "Acrobot-v1": 100_000,
    "Pendulum-v1": 200_000,
    "LunarLander-v3": 1_000_000,
    "InvertedDoublePendulum-v5": 500_000,
    "Swimmer-v5": 500_000,
    "Hopper-v5": 2_000_000,
    "HalfCheetah-v5": 2_000_000,
}
SUITES: dict[str, dict[str, Any]] = {
    "atari-100k": _ATARI | {"envs": game_ids(games_with("spr")), "timesteps": 100_000, "max_frames": 18_000},
    "atari-5": _FIVE_MILLION_FRAMES | {"envs": game_ids(_ATARI_5)},
    "atari-57": _FIVE_MILLION_FRAMES | {"envs": game_ids(games_with("human"))},
    "control": {"envs": tuple(_CONTROL), "timesteps": _CONTROL, "agents": ("cgp", "ppo")},
}


def suite_named(envs: object) -> str | None:
    """The suite's name, if `envs` is one."""
    listed = envs.split(",") if isinstance(envs, str) else envs if isinstance(envs, list | tuple) else ()
    names = [one.strip().lower() for one in listed if isinstance(one, str)]
    found = next((name for name in names if name in SUITES), None)
    if found and len(listed) > 1:
        raise ValueError(f"{found} is a suite, and runs by itself. To run a part of it, use `games`.")
    return found


def suite_settings(name: str, games: str | Iterable[str] | None) -> Mapping[str, Any]:
    """`games` picks some of the suite's environments, by id or by a name such as "Pong"."""
    suite = SUITES[name]
    if games is None:
        return suite
    known = {key: one for one in suite["envs"] for key in (one, short_name(one))}
    chosen = [str(one).strip() for one in (games.split(",") if isinstance(games, str) else games)]
    for game in chosen:
        check_name(game, known, "game", name)
    return suite | {"envs": [known[game] for game in chosen]}
