"""A forecast of any program's worth, from the ledger's evidence on programs that act like it.

Gains and setbacks are two Poisson processes, and the logarithm of each rate is a Gaussian process over
traits (Rasmussen and Williams, 2006, section 3.4). A game lasts for some number of setbacks, so a program's
worth is the logarithm of its gains for each of them.
"""

from collections.abc import Sequence
from random import Random
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cgp_gym.basics.arrays import Floats, Rows
from cgp_gym.program.genome import Genome
from cgp_gym.search.ledger import Entry, Ledger
from cgp_gym.search.space import ProgramSpace
from cgp_gym.search.traits import likeness

# The prior variance of a log rate between stages, and the share of that between programs which traits miss.
_STAGES, _UNEXPLAINED = 0.5, 0.012
_NEWTON_STEPS = 3
# Fewer setbacks stop paying at about one in this many steps, as time runs out, or at this share of the usual.
_LONG_LIFE, _FEWEST = 1500, 0.15
_NODE_COST = 0.015
# How much setbacks count. Rewards mostly grow as a game goes on, and a reflex can make a rash program safe.
RASH, USUAL_CARE = 0.3, 0.8
# Programs with a higher correlation are near copies. This share of the choices is barred to the best one's.
_MOST_ALIKE, _CHALLENGERS = 0.85, 0.6


class Events(NamedTuple):
    """The prior variance of their log rate between programs, and what bursts add to that of one step."""

    spread: float
    bursts: float


# These best predict one half of a ledger from the other, over many games.
_GAINS, _SETBACKS = Events(1.0, 18.0), Events(0.35, 4.0)


class Rate:
    """The Laplace approximation to the posterior of log rates, from each entry's `counts` of events."""

    def __init__(self, counts: Floats, steps: Floats, alike: Floats, events: Events) -> None:
        """`steps` has a column for each stage, and `alike` is the entries' likeness."""
        total, self._spread = steps.sum(axis=1), events.spread
        shares = steps / total[:, None]
        self.usual = float(np.log((counts.sum() + 0.5) / total.sum()))
        setting = 1 + _STAGES * shares @ shares.T
        prior, fitted = self._spread * alike + setting, np.zeros(len(counts))
        for step in range(_NEWTON_STEPS):
            expected = total * np.exp(self.usual + fitted)
            # A full step overshoots where far more happened than was expected.
            seen = fitted + np.minimum(counts / expected - 1, 2)
            noisy = prior + np.diag(1 / expected + events.bursts / total)
            if step < _NEWTON_STEPS - 1:
                fitted = prior @ np.linalg.solve(noisy, seen)
        self._inverse = np.linalg.inv(noisy)
        self._weights = self._inverse @ seen
        self._level = self.usual + total @ setting @ self._weights / total.sum()

    def mean(self, to_entries: Floats) -> Floats:
        """The log rates, over the usual mix of stages, of programs with this likeness to the entries."""
        mean: Floats = self._level + self._spread * to_entries @ self._weights
        return mean

    def draws(self, to_entries: Floats, to_each_other: Floats, noise: Floats) -> Floats:
        """A joint draw of those for each column of standard normal noise."""
        doubt = self._spread * to_each_other - self._spread**2 * to_entries @ self._inverse @ to_entries.T
        draws: Floats = self.mean(to_entries)[:, None] + np.linalg.cholesky(doubt) @ noise
        return draws


class Forecast:
    """`worth` holds the forecast for each of the ledger's programs, and `ranked` its entries, best first."""

    def __init__(self, ledger: Ledger, space: ProgramSpace, rows: Rows) -> None:
        entries, self._space = ledger.entries, space
        self._lens, self._traits = ledger.describe(space, rows)
        self._places = {entry.genome: place for place, entry in enumerate(entries)}
        self._alike = alike = likeness(self._traits, self._traits) + _UNEXPLAINED * np.eye(len(entries))
        steps = np.array([entry.steps for entry in entries], float)
        gains, setbacks = np.array([(entry.gains, entry.setbacks) for entry in entries]).T
        self._gains = Rate(gains / ledger.usual_gain, steps, alike, _GAINS)
        self._setbacks = Rate(setbacks, steps, alike, _SETBACKS)
        self._rates = self._gains.mean(alike), self._setbacks.mean(alike)
        worth = self._worth(*self._rates, USUAL_CARE)
        self.worth: dict[Genome, float] = dict(zip(self._places, worth.tolist(), strict=True))
        self.ranked: list[Entry] = sorted(entries, key=lambda entry: -self.worth[entry.genome])

    def leaders(self, count: int, care: float) -> list[Genome]:
        """The best programs, less the near copies of better ones."""
        genomes = list(self._places)
        worth, leaders = self._worth(*self._rates, care), list[Genome]()
        while len(leaders) < count and worth[best := int(worth.argmax())] > -np.inf:
            leaders.append(genomes[best])
            worth[self._are_copies(best, self._alike, self._alike)] = -np.inf
        return leaders

    def choose(
        self, candidates: Sequence[Genome], count: int, boldness: float, least_care: float, rng: Random
    ) -> list[Genome]:
        """Up to `count` programs that act differently, each the best in one draw from the posterior.

        This is Thompson sampling, with the posterior's spread multiplied by `boldness`. Each draw also has
        its own care for setbacks, from `least_care` to 1. As in the top-two variant (Russo, 2016), many
        draws go to a challenger, since one more look at the leader would not change the choice.
        """
        genomes = sorted(dict.fromkeys(candidates), key=lambda genome: len(genome.nodes))
        traits = self._lens.traits(self._space, genomes)
        # Of those that act alike, the smallest stands for all.
        smallest = {one.round(3).tobytes(): place for place, one in reversed(list(enumerate(traits)))}
        kept = sorted(smallest.values())
        genomes, traits = [genomes[place] for place in kept], traits[kept]
        to_entries = likeness(traits, self._traits)
        for row, genome in zip(to_entries, genomes, strict=True):
            if genome in self._places:
                row[self._places[genome]] += _UNEXPLAINED
        to_each_other = likeness(traits, traits) + 1.01 * _UNEXPLAINED * np.eye(len(genomes))
        shape = 2, len(genomes), min(count, len(genomes))
        noises = boldness * np.random.default_rng(rng.getrandbits(64)).standard_normal(shape)
        gains = self._gains.draws(to_entries, to_each_other, noises[0])
        setbacks = self._setbacks.draws(to_entries, to_each_other, noises[1])
        draws = self._worth(gains, setbacks, np.array([rng.uniform(least_care, 1) for _ in gains.T]))
        draws -= _NODE_COST * np.array([[len(one.nodes)] for one in genomes])
        copies = self._are_copies(self._places[self.ranked[0].genome], to_entries, to_each_other)
        chosen = []
        for draw in draws.T:
            barred = copies & (rng.random() < _CHALLENGERS) & np.isfinite(draw[~copies]).any()
            chosen.append(genomes[best := int(np.where(barred, -np.inf, draw).argmax())])
            draws[best] = -np.inf
        return chosen

    def _are_copies(self, entry: int, to_entries: Floats, to_each_other: Floats) -> NDArray[np.bool_]:
        sizes = np.sqrt(self._alike[entry, entry] * to_each_other.diagonal())
        copies: NDArray[np.bool_] = to_entries[:, entry] > _MOST_ALIKE * sizes
        return copies

    def _worth(self, gains: Floats, setbacks: Floats, care: float | Floats) -> Floats:
        floor = np.log(1 / _LONG_LIFE + _FEWEST * np.exp(self._setbacks.usual))
        worth: Floats = gains - care * np.logaddexp(2 * setbacks, 2 * floor) / 2
        return worth
