"""Keeping workers on the user's real environment, and noticing when a callback changes it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from cgp_gym.envs import EnvSource
from cgp_gym.envs.private import generator_if_any
from cgp_gym.envs.snapshot import Snapshot, shared_numbers, snapshot
from cgp_gym.rollout.trial import Rules
from cgp_gym.rollout.witness import Witness, verdict

_CHECK_GROWTH = 4


class EnvImage(NamedTuple):
    """The user's environment at one moment. `generator` differs once someone has played it."""

    attributes: tuple[Snapshot, list[str]]
    generator: Any
    recipe: bytes

    @staticmethod
    def of(source: EnvSource, for_workers: bool) -> "EnvImage":
        generator = generator_if_any(source.original)
        return EnvImage(
            (snapshot(source.original, beyond_resets=True), shared_numbers(source.original)),
            generator and repr(generator.bit_generator.state),
            source.recipe() if for_workers else b"",
        )


class WorkerCheck:
    """Replays workers' episodes on the real environment: at once, ever more rarely, and at the end."""

    def __init__(self, source: EnvSource, needed: bool) -> None:
        self._source, self._needed = source, needed
        self._batches, self._next = 0, 1
        self._unchecked: Sequence[Witness] = ()

    def passes(self, witnesses: Sequence[Witness], rules: Rules) -> bool:
        """Takes the best episodes of each batch."""
        self._unchecked = witnesses or self._unchecked
        self._batches += bool(witnesses)
        if self._batches < self._next:
            return True
        self._next *= _CHECK_GROWTH
        return self.passes_now(rules)

    def passes_now(self, rules: Rules) -> bool:
        witnesses, self._unchecked = self._unchecked[:1], ()
        found = verdict(witnesses if self._needed else (), self._source.env, rules)
        self._needed &= found != "erratic"
        return found != "changed"

    def start_again(self) -> None:
        """The workers have new copies."""
        self._batches, self._next, self._unchecked = 0, 1, ()
