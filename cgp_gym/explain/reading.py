"""The agent's methods for reading, exporting and watching its program."""

import os
from abc import ABC, abstractmethod
from typing import Any

from cgp_gym.envs import EnvLike, EnvSource
from cgp_gym.explain import dot_source, explain_latex, explain_text, notebook_views, python_source
from cgp_gym.explain.watching import Clip, Watched, watch_run
from cgp_gym.program.genome import Genome
from cgp_gym.program.player import Wiring
from cgp_gym.training.run import Run


class Reading(ABC):
    """None of these changes the agent."""

    _run: Run
    _source: EnvSource | None

    @abstractmethod
    def _learned(self) -> Run: ...

    def _champion(self) -> tuple[Wiring, Genome]:
        run = self._learned()
        return run.wiring, run.champion.genome

    def explain(self, latex: bool = False) -> str:
        """The program as formulas, with what it reads and how it acts."""
        return (explain_latex if latex else explain_text)(*self._champion())

    def to_python(self) -> str:
        """A module that needs only NumPy and defines `Policy`, with `reset()` and `act(observation)`."""
        return python_source(*self._champion())

    def to_dot(self) -> str:
        """The active graph in Graphviz's language. `cgp_gym.explain.render_graph` draws it."""
        return dot_source(*self._champion())

    def play(
        self,
        video: str | os.PathLike[str] | None = None,
        *,
        render: bool = False,
        env: EnvLike | None = None,
        **clip: Any,
    ) -> Watched:
        """Plays one episode into a .gif or .mp4, a window, or both, with markers on what the program reads.

        `clip` takes the fields of `Clip`: seed, start, length, every and scale.
        """
        return watch_run(self._learned(), self._source if env is None else env, video, render, Clip(**clip))

    def _repr_mimebundle_(self, include: object = None, exclude: object = None) -> dict[str, str]:
        return notebook_views(*self._champion()) if self._run.has_program else {}
