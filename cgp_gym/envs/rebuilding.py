"""Finding what a user has set on an environment by hand, which its id and arguments would not rebuild."""

import copy
import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

from cgp_gym.envs.probing import PROBE_SEED, behaviour
from cgp_gym.envs.recorders import diverted, files_in_use
from cgp_gym.envs.resets import new_game
from cgp_gym.envs.settings import CHANGED, EnvSettings
from cgp_gym.envs.snapshot import Place, Snapshot, differing, snapshot
from cgp_gym.envs.streams import episode_streams
from cgp_gym.wrappers.stack import Env


class StockCopy:
    """Compares an environment with what its settings build. It plays only copies, never the environment.

    With `is_new`, the environment has just been built from those settings and stands for them itself.
    """

    def __init__(self, env: Env, is_new: bool) -> None:
        self._env, self._base = env, env.unwrapped
        self._stock: Snapshot | None = snapshot(self._base) if is_new else None
        # Places that have been seen to hold the state of play, or nothing that matters, and all others.
        self._state: set[Place] = set()
        self._lasting: set[Place] = set()
        self._last: Snapshot | None = None

    def note_play(self) -> None:
        """What has changed since the last comparison is state, and needs no copy played to show it."""
        if self._last is not None:
            self._state |= differing(snapshot(self._base), self._last)

    def completed(self, settings: EnvSettings) -> EnvSettings:
        """`settings` with the numbers and words that were set by hand, and the names of other changes."""
        now = self._last = snapshot(self._base)
        try:
            if self._stock is None:
                with self._built(settings) as twin:
                    self._stock = snapshot(twin.unwrapped)
            if suspects := differing(now, self._stock, self._state) - self._lasting:
                self._sort(suspects, settings)
        except Exception:  # A simulator may allow one instance, and say so in any way.
            return replace(settings, custom_parts=("parts that could not be compared with a new one",))
        held, attributes, custom = vars(self._base), {}, []
        changed = differing(now, self._stock, self._state)
        for name in sorted({place[1] if place[1:] else "class" for place in changed}):
            value: Any = held.get(name)
            if type(value) in (bool, int, str) or (type(value) is float and math.isfinite(value)):
                attributes[name] = value
            else:
                custom.append(CHANGED + name)
        return replace(settings, attributes=attributes, custom_parts=tuple(custom))

    def _sort(self, suspects: set[Place], settings: EnvSettings) -> None:
        """Finds out which of these differences would outlast a reset."""
        assert self._stock is not None
        with self._built(settings) as twin:
            base = twin.unwrapped
            new = snapshot(base)
            # Such as the time of construction, or a maze that was drawn without a seed.
            if never_alike := differing(new, self._stock):
                with self._built(settings) as other:
                    if behaviour(other) == behaviour(twin):
                        self._state |= never_alike
            behaviour(twin)
            self._state |= differing(snapshot(base), new)
            names = {place[1] for place in suspects - self._state if place[1:]} & vars(self._base).keys()
            for name in names:
                with suppress(Exception):
                    vars(base)[name] = copy.deepcopy(vars(self._base)[name], {id(self._base): base})
            planted, before = dict(vars(base)), snapshot(base)
            # What was planted may not suit the rest of the copy. It is then no mere state.
            with suppress(Exception), episode_streams(twin, PROBE_SEED):
                new_game(twin, PROBE_SEED)
                self._state |= differing(snapshot(base), before)
                self._state |= {(0, name) for name in names if vars(base).get(name) is not planted.get(name)}
        self._lasting |= suspects

    @contextmanager
    def _built(self, settings: EnvSettings) -> Iterator[Env]:
        # A second window would be in the way.
        draws = self._base.spec is not None and self._base.spec.kwargs.get("render_mode") == "rgb_array"
        with diverted(files_in_use(self._env), keep=False):
            twin = settings.make(**({"render_mode": "rgb_array"} if draws else {}))
        with twin:
            yield twin
