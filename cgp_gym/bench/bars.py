"""Progress bars, fed from the files that runs write, so that they work for any kind of worker."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from rich.console import Console, RenderableType
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TextColumn, TimeElapsedColumn
from rich.text import Text

from cgp_gym.basics.scores import number
from cgp_gym.bench.progress import spent
from cgp_gym.bench.records import RunFailure, RunFolder, RunResult, RunSpec


class RunBars(Progress):
    def __init__(self, runs: int, finished: int, shown: bool) -> None:
        self._going: dict[Path, tuple[TaskID, RunFolder, bool]] = {}
        super().__init__(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            MofNCompleteColumn(),
            TimeElapsedColumn(),
            console=Console(stderr=True, quiet=not shown),
            refresh_per_second=1,
            transient=True,
            disable=not shown,
        )
        self._runs, self._finished = runs, finished
        self._overall = self.add_task("runs", total=runs, completed=finished)
        if finished:
            self.console.print(Text(f"Resuming: {finished} of {runs} runs are done."))

    def begin(self, spec: RunSpec, files: RunFolder, moved: list[Path]) -> None:
        for place in moved:
            self.console.print(Text(f"The files of an earlier {spec} are now in {place}"), soft_wrap=True)
        bar = self.add_task(str(spec), total=spec.evaluations or spec.timesteps)
        self._going[spec.path] = bar, files, bool(spec.evaluations)

    def end(self, outcome: RunResult | RunFailure) -> None:
        self.remove_task(self._going.pop(outcome.spec.path)[0])
        self._finished += 1
        self.advance(self._overall)
        news = (
            f"score {number(outcome.score)}" if isinstance(outcome, RunResult) else f"failed. {outcome.error}"
        )
        self.console.print(Text(f"[{self._finished}/{self._runs}] {outcome.spec}: {news}"), soft_wrap=True)

    def get_renderables(self) -> Iterable[RenderableType]:
        for bar, files, in_episodes in list(self._going.values()):
            # This runs in Rich's thread, and the run may end meanwhile.
            with suppress(KeyError):
                self.update(bar, completed=spent(files, in_episodes))
        return super().get_renderables()
