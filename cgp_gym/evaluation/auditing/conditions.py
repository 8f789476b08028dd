"""The conditions that an audit and the determinism study test a policy under."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

from cgp_gym.envs import Noise

LEVELS = (0.005, 0.05, 0.25)
Kind = Literal["none", "noop_max", "epsilon_greedy", "epsilon_repeat", "sticky", "random", "frozen"]
TITLES: dict[Kind, str] = {
    "none": "no noise",
    "noop_max": "NOOP starts",
    "epsilon_greedy": "ε-greedy",
    "epsilon_repeat": "ε-repeat",
    "sticky": "sticky actions",
    "random": "random play",
    "frozen": "frozen observation",
}
_GRADED: tuple[Kind, ...] = ("epsilon_greedy", "epsilon_repeat", "sticky")


@dataclass(frozen=True)
class Condition:
    """One noise at one level and no other, or one of the three references, which have no level."""

    kind: Kind
    level: float = 0

    @property
    def noise(self) -> Noise:
        if self.kind == "random":
            return Noise(sticky=0, epsilon_greedy=1)
        settings: dict[str, Any] = {"sticky": 0}
        if self.level:
            settings[self.kind] = int(self.level) if self.kind == "noop_max" else self.level
        return Noise(**settings)

    @property
    def name(self) -> str:
        """Its key in results, such as "sticky=0.25" or "frozen"."""
        return f"{self.kind}={self.level:g}" if self.level else self.kind

    def __str__(self) -> str:
        if self.kind == "noop_max":
            return f"0 to {self.level:g} NOOPs"
        return f"{TITLES[self.kind]} {self.level:g}" if self.level else TITLES[self.kind]


NO_NOISE, RANDOM, FROZEN = Condition("none"), Condition("random"), Condition("frozen")
NOOP_STARTS = Condition("noop_max", 499)


def sweep_conditions(levels: tuple[float, ...], has_noop: bool = True) -> list[Condition]:
    graded = [Condition(kind, level) for kind in _GRADED for level in levels]
    return [NO_NOISE, *([NOOP_STARTS] if has_noop else []), *graded, RANDOM, FROZEN]


def checked_levels(levels: str | Iterable[float]) -> tuple[float, ...]:
    """Numbers, or text that lists them with commas, as distinct probabilities in rising order."""
    try:
        # Rounded as in a condition's name, so that no two share one.
        numbers = {
            float(f"{float(one):g}") for one in (levels.split(",") if isinstance(levels, str) else levels)
        }
    except (TypeError, ValueError):
        numbers = set()
    if not numbers or not all(0 < number < 1 for number in numbers):
        raise ValueError(
            f"levels must list probabilities above 0 and below 1, such as 0.005,0.05, but got {levels!r}. "
            "No noise and random play are always included."
        )
    return tuple(sorted(numbers))
