"""An audit's result, and what it says."""

import json
import math
from dataclasses import asdict, dataclass, field
from statistics import fmean, variance

from cgp_gym.basics.printing import printable
from cgp_gym.basics.scores import number
from cgp_gym.envs import EnvSettings
from cgp_gym.evaluation.auditing.conditions import FROZEN, NO_NOISE, RANDOM, Condition


@dataclass(frozen=True)
class Audit:
    """One policy's returns under each condition. It prints as a Markdown table.

    Conditions are named "none", "noop_max=499", "epsilon_greedy=0.05", "epsilon_repeat=0.05", "sticky=0.05"
    (and so on for each level), "random" and "frozen":

        result.score("sticky=0.25"), result.kept("sticky=0.25"), result.needs_observation

    Attributes:
        env: The environment without its noise, and without what `wrap` added.
        episodes, seed: As given to `audit`.
        conditions: In the order of the table. Each has a `name`.
        fingerprint: Checksums of the policy's play in noisy episodes, by which a saved audit knows it.
        returns: Each condition's returns, by name. A dry run has only those that its file held.
    """

    env: EnvSettings
    episodes: int
    seed: int
    conditions: list[Condition]
    fingerprint: str | None = None
    returns: dict[str, list[float]] = field(default_factory=dict)

    def score(self, condition: str) -> float:
        """The mean return under the condition with that name."""
        return fmean(self._returns(condition))

    def error(self, condition: str) -> float:
        """The standard error of the score, or 0 for a single episode."""
        returns = self._returns(condition)
        return math.sqrt(variance(returns) / len(returns)) if len(returns) > 1 else 0.0

    def kept(self, condition: str) -> float | None:
        """The share of the noise-free lead over random play that is left.

        None if that lead is within two standard errors of nothing, as any share of it would be chance.
        """
        score, floor = self.score(condition), self.score(RANDOM.name)
        lead = self.score(NO_NOISE.name) - floor
        if lead <= 2 * math.hypot(self.error(NO_NOISE.name), self.error(RANDOM.name)):
            return None
        return (score - floor) / lead

    @property
    def needs_observation(self) -> float | None:
        """The share of the lead, from 0 to 1, that is lost with the observation frozen."""
        kept = self.kept(FROZEN.name)
        return None if kept is None else min(1.0, max(0.0, 1 - kept))

    @property
    def finished(self) -> bool:
        """Whether every condition has been played."""
        return all(condition.name in self.returns for condition in self.conditions)

    def to_json(self) -> str:
        """The whole record, with each condition's score and share kept."""
        names = [condition.name for condition in self.conditions] if self.finished else []
        figures = {
            "scores": {name: self.score(name) for name in names},
            "kept": {name: self.kept(name) for name in names},
        }
        return json.dumps(asdict(self) | figures)

    def __str__(self) -> str:
        """The table is Markdown."""
        if not self.finished:
            left = sum(condition.name not in self.returns for condition in self.conditions)
            return (
                f"Audit on {self.env.id}: {len(self.conditions)} conditions, {left} to do, "
                f"in up to {left * self.episodes:,} episodes."
            )
        rows: list[tuple[str, ...]] = [
            ("Condition", "Score ± SE", "Episodes", "Kept"),
            *map(self._row, self.conditions),
        ]
        rows = [tuple(map(printable, row)) for row in rows]
        first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
        lines = [[row[0].ljust(first), *map(str.rjust, row[1:], widths)] for row in rows]
        lines.insert(1, ["-" * first, *("-" * (width - 1) + ":" for width in widths)])
        table = "\n".join(f"| {' | '.join(line)} |" for line in lines)
        return printable(f"Audit on {self.env.id}\n\n{table}\n\n{self._reading()}")

    def _row(self, condition: Condition) -> tuple[str, str, str, str]:
        name = condition.name
        kept, count = self.kept(name), len(self.returns[name])
        score = number(self.score(name)) + (f" ± {number(self.error(name))}" if count > 1 else "")
        return str(condition), score, str(count), "n/a" if kept is None else f"{kept:z.0%}"

    def _reading(self) -> str:
        if self.needs_observation is None:
            return "Without noise the policy does not clearly beat random play, so it has no lead to keep."
        # Levels rise, so in reverse each noise ends at its lowest.
        mildest = {one.kind: one for one in reversed(self.conditions) if one.level}.values()
        worst = min(mildest, key=lambda one: self.score(one.name))
        return (
            "Kept is the share of the noise-free lead over random play that is left.\n"
            f"At each noise's lowest level, the least kept is {self.kept(worst.name):z.0%} ({worst}).\n"
            f"{self.needs_observation:.0%} of the lead needs the observation."
        )

    def _returns(self, condition: str) -> list[float]:
        if condition not in self.returns:
            played = ", ".join(self.returns) or "none, as it was a dry run"
            raise ValueError(f"This audit has no result for {condition!r}. It has: {played}.")
        return self.returns[condition]
