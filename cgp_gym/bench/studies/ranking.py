"""What each noise costs the two agents, and which noise tells them apart best."""

from collections.abc import Sized
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from cgp_gym.bench.statistics import LEVEL, signed_rank, z_scores
from cgp_gym.evaluation.auditing.conditions import NO_NOISE, TITLES, Condition

Floats = NDArray[np.float64]
_TIE = 1e-9


@dataclass(frozen=True, eq=False)
class Sweeps:
    """`scores` is indexed by game, by agent (memorizing, then randomized) and by condition."""

    games: list[str]
    conditions: list[Condition]
    scores: Floats

    def z(self, conditions: list[Condition]) -> Floats:
        """The scores under these conditions, standardised within each game over both agents."""
        chosen = self.scores[:, :, [self.conditions.index(condition) for condition in conditions]]
        return np.array([z_scores(game) for game in chosen])

    def cost(self, condition: Condition) -> Floats:
        """The fall in z-score from no noise, by game and agent."""
        return (
            self._all_z[:, :, self.conditions.index(NO_NOISE)]
            - self._all_z[:, :, self.conditions.index(condition)]
        )

    def margins(self, condition: Condition) -> Floats:
        """By game, how much more a condition costs the memorizing agent than the randomized one."""
        cost = self.cost(condition)
        return cost[:, 0] - cost[:, 1]

    def margin(self, condition: Condition) -> float:
        return float(self.margins(condition).mean())

    @property
    def flat_games(self) -> list[str]:
        return [game for game, z in zip(self.games, self._all_z, strict=True) if not z.any()]

    @property
    def ranking(self) -> list[Condition]:
        """Each noise at its best level, best first."""
        best: dict[str, Condition] = {}
        for condition in sorted((one for one in self.conditions if one.level), key=self.margin, reverse=True):
            best.setdefault(condition.kind, condition)
        return list(best.values())

    @property
    def rivalries(self) -> list[tuple[str, str]]:
        """The kinds of every two conditions that are different noises."""
        kinds = [one.kind for one in self.conditions if one.level]
        return [(first, second) for first, second in combinations(kinds, 2) if first != second]

    @cached_property
    def _all_z(self) -> Floats:
        return self.z(self.conditions)


def findings(sweeps: Sweeps) -> list[str]:
    ranking = sweeps.ranking
    if sweeps.margin(ranking[0]) <= _TIE:
        lines = ["No noise comes out best: none costs the memorizing agent more than the randomized one."]
    else:
        lines = [
            _best(sweeps, ranking),
            f"By margin: {', '.join(f'{one} ({sweeps.margin(one):z.2f})' for one in ranking)}.",
            _paper_claim(sweeps, [one for one in ranking if one.kind != "sticky"]),
        ]
    if flat := sweeps.flat_games:
        lines.append(f"All scores were equal on {', '.join(flat)}, where every z-score counts as 0.")
    return lines


def _best(sweeps: Sweeps, ranking: list[Condition]) -> str:
    best, second = ranking[:2]
    tied = [str(one) for one in ranking if sweeps.margin(best) - sweeps.margin(one) <= _TIE]
    if len(tied) > 1:
        return f"No single noise comes out best: {' and '.join(tied)} tie."
    memorizing, randomized = sweeps.cost(best).mean(axis=0)
    return (
        f"The best noise here is {best}. It costs the memorizing agent {memorizing:z.2f} standard deviations "
        f"and the randomized one {randomized:z.2f}. "
        f"Its lead over {second} {_significance(sweeps, best, second, sweeps.rivalries)}."
    )


def _paper_claim(sweeps: Sweeps, ranking: list[Condition]) -> str:
    claim = "The paper found ε-repeat the best of its three noises, which leave out sticky actions."
    repeat = next(one for one in ranking if one.kind == "epsilon_repeat")
    rival = next(one for one in ranking if one != repeat)
    lead = sweeps.margin(repeat) - sweeps.margin(rival)
    if abs(lead) <= _TIE:
        return f"{claim} Here it ties with {TITLES[rival.kind]}."
    place = "leads" if lead > 0 else "trails"
    pairs = [pair for pair in sweeps.rivalries if "epsilon_repeat" in pair and "sticky" not in pair]
    gap = _significance(sweeps, repeat, rival, pairs)
    return f"{claim} Here it {place} {TITLES[rival.kind]}, and the gap {gap}."


def _significance(sweeps: Sweeps, first: Condition, second: Condition, pairs: Sized) -> str:
    """The two were picked from `pairs` by these same scores, which Bonferroni's factor allows for."""
    p = signed_rank((sweeps.margins(first) - sweeps.margins(second)).round(9).tolist())
    if p is None:
        return "cannot be tested with fewer than six games on which they differ"
    p = min(1.0, p * len(pairs))
    verdict = "significant" if p <= LEVEL else "not significant"
    return f"is {verdict} (p = {p:.2g}, corrected for the {len(pairs)} pairs that could have been picked)"
