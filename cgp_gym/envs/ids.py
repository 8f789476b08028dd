"""Looking up environment ids, with advice when one does not exist."""

import difflib
import importlib
import pickle
import re
from collections.abc import Collection
from contextlib import suppress

import ale_py
import cloudpickle
import gymnasium as gym
from gymnasium.envs.registration import EnvSpec

from cgp_gym.basics.pickling import pickled_as_it_is

gym.register_envs(ale_py)


def find_spec(env_id: str) -> EnvSpec:
    """The registered spec. As in `gym.make`, "module:Name-v0" imports the module first."""
    if not isinstance(env_id, str):
        raise ValueError(f"An environment id is a string, such as 'ALE/Boxing-v5'; got {env_id!r}.")
    module, _, name = env_id.rpartition(":")
    if module:
        try:
            importlib.import_module(module)
        except ModuleNotFoundError as error:
            raise ValueError(f"{env_id!r} needs a module that is missing ({error}). Install it.") from error
    if name not in gym.registry:
        raise ValueError(_advice_for_removed(name) or _advice_for_unknown(name))
    return gym.registry[name]


def is_atari(spec: EnvSpec) -> bool:
    return spec.entry_point in ("ale_py.env:AtariEnv", "ale_py:AtariEnv", ale_py.AtariEnv)


def id_of_game(game: str) -> str | None:
    """The v5 id for a ROM's name, such as "ms_pacman"."""
    env_id = f"ALE/{game.title().replace('_', '')}-v5"
    return env_id if env_id in gym.registry else None


class Registrations:
    """This process's ids, to be pickled and called in another, where a script's own are unknown.

    That process keeps the ids that it has, except for those `in_use`.
    """

    def __init__(self, in_use: Collection[str] = ()) -> None:
        self._in_use = in_use
        self._specs: dict[str, bytes] = {}
        for name, spec in gym.registry.items():
            if name in in_use or not is_atari(spec):
                # An id that cannot travel matters only where it is used, and is reported as unknown there.
                with suppress(Exception):
                    self._specs[name] = pickled_as_it_is(spec) if name in in_use else cloudpickle.dumps(spec)

    def __call__(self) -> None:
        for name, pickled in self._specs.items():
            if name in self._in_use or name not in gym.registry:
                with suppress(Exception):
                    gym.registry[name] = pickle.loads(pickled)


def _advice_for_removed(env_id: str) -> str | None:
    match = re.fullmatch(r"(?:ALE/)?(\w+?)(-ram)?(Deterministic|NoFrameskip)?-v([045])", env_id)
    if match is None:
        return None
    game, ram, variant, version = match.groups()
    if f"ALE/{game}-v5" not in gym.registry or not (ram or variant == "Deterministic"):
        return None
    arguments = [f'"ALE/{game}-v5"']
    if ram:
        arguments.append('obs="ram"')
    if version == "4":
        arguments.append("noise=Noise(sticky=0)")
    if variant == "NoFrameskip":
        arguments.append("frame_skip=1")
    return f"ALE has removed the id {env_id!r}. Use make_env({', '.join(arguments)})."


def _advice_for_unknown(env_id: str) -> str:
    def bare_name(full_id: str) -> str:
        return re.sub(r"^.*/|-v\d+$|[\W_]", "", full_id.lower())

    def likeness(candidate: str) -> float:
        return difflib.SequenceMatcher(None, bare_name(env_id), bare_name(candidate)).ratio()

    # Among equally near ids, a game's v5 comes before its older ones.
    ids = sorted(gym.registry, key=lambda known: (known.startswith("ALE/"), known[-1]), reverse=True)
    near = [known for known in sorted(ids, key=likeness, reverse=True)[:3] if likeness(known) >= 0.7]
    if near:
        return f"Unknown environment id {env_id!r}. Did you mean {' or '.join(map(repr, near))}?"
    return (
        f"Unknown environment id {env_id!r}. Import the package that registers it, "
        "or list the known ids with gymnasium.pprint_registry()."
    )
