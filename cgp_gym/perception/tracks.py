"""Following each colour through the warm-up: where it appears, how it moves, and what steers it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from cgp_gym.basics.arrays import Floats
from cgp_gym.perception.film import Runs

Flags = NDArray[np.bool_]
# A larger step is an object appearing elsewhere, not one moving.
_MAX_STEP = 30.0
_SIGHTINGS = 8
_LAGS = (1.0, 1.0, 0.5, 0.25)


@dataclass(frozen=True, eq=False)
class Track:
    """The runs of one colour within a rectangle, whose far edges are outside."""

    colour: int
    rows: tuple[int, int]
    columns: tuple[int, int]
    runs: Runs
    frames: int

    @cached_property
    def pixels(self) -> Floats:
        return np.bincount(self.runs.frame, self.runs.length, self.frames).astype(np.float64)

    @cached_property
    def visible(self) -> Flags:
        return self.pixels > 0

    @cached_property
    def centres(self) -> Floats:
        """(x, y) in each frame, NaN where it is out of sight."""
        runs = self.runs
        sums = [
            np.bincount(runs.frame, at * runs.length, self.frames)
            for at in (runs.x + (runs.length - 1) / 2, runs.y)
        ]
        centres: Floats = np.stack(sums, axis=1) / np.where(self.visible, self.pixels, np.nan)[:, None]
        return centres

    @cached_property
    def steps(self) -> Floats:
        """The move from each frame to the next, NaN where either lacks it."""
        return np.diff(self.centres, axis=0)

    @cached_property
    def liveliness(self) -> float:
        """Near 1 for what is often seen and keeps moving, near 0 for scores, gauges and rarities."""
        moved = np.abs(self.steps[np.isfinite(self.steps[:, 0])]).max(axis=1, initial=0) > 0.2
        if len(moved) < 3 or np.nanstd(self.centres, axis=0).max() < 2:
            return 0.0
        return float(min(1, 2 * max(moved.mean(), self.turnover)) * min(1, 4 * self.visible.mean()) ** 0.5)

    @cached_property
    def turnover(self) -> float:
        """The share of its runs that move within a few sightings. What only vanishes or piles up has none."""
        sighting = np.cumsum(self.visible)[self.runs.frame]
        keys = sighting << 32 | self.runs.y << 16 | self.runs.x
        later = keys + (_SIGHTINGS << 32)
        stays = keys.take(np.searchsorted(keys, later), mode="clip") == later
        runs, kept = np.bincount(sighting), np.bincount(sighting, stays)[:-_SIGHTINGS]
        new, gone = runs[_SIGHTINGS:] - kept, runs[:-_SIGHTINGS] - kept
        return float(np.minimum(new, gone).sum() / max(len(keys), 1))

    def comes_from(self, other: "Track", within: float) -> bool:
        """Whether it mostly comes into sight beside the other, as a shot does, or stays there."""
        near = np.abs(np.nan_to_num(self.centres - other.centres, nan=np.inf)).max(axis=1) <= within
        appears = self.visible & ~np.roll(self.visible, 1)
        return bool(
            near[appears].sum() > max(2, 0.6 * appears.sum()) or near.sum() > 0.7 * self.visible.sum()
        )

    def steering(self, controls: Floats) -> tuple[float, tuple[int, int]]:
        """How much of its motion the controls explain, and which control moves it along x and along y."""
        steps = self.steps
        usable = np.abs(np.nan_to_num(steps, nan=np.inf)).max(axis=1) <= _MAX_STEP
        if usable.sum() < 30:
            return 0.0, (-1, -1)
        # An action shows in the next frame, or through inertia in those after it.
        lagged = [share * np.roll(controls, lag, axis=0)[:-1] for lag, share in enumerate(_LAGS)]
        causes = np.sum(lagged, axis=0)[usable]
        effects = np.tanh(steps[usable] / 3)
        causes, effects = causes - causes.mean(axis=0), effects - effects.mean(axis=0)
        spread = np.outer((causes**2).sum(axis=0), (effects**2).sum(axis=0) + 0.01 * len(effects))
        explained = (causes.T @ effects) ** 2 / np.maximum(spread, 1e-9)
        x, y = (int(axis.argmax()) if axis.max() > 0.03 else -1 for axis in explained.T)
        chance = 6 * explained.size / len(effects)
        return float((explained.sum() - chance) * usable.mean() ** 0.5), (x, y)

    def accompanies(self, other: "Track", within: float) -> bool:
        """Whether it is a part of the same sprite as the other."""
        both = self.visible & other.visible
        if both.sum() < max(3, 0.7 * self.visible.sum()):
            return False
        apart = np.abs(self.centres[both] - other.centres[both]).max(axis=1)
        return bool((apart <= within).mean() >= 0.85)

    def recolours(self, other: "Track") -> bool:
        """Whether it is the other with its place taken over by another colour."""
        handover = other.visible[:-1] & ~other.visible[1:] & ~self.visible[:-1] & self.visible[1:]
        appearances = (~self.visible[:-1] & self.visible[1:]).sum()
        near = np.abs(self.centres[1:][handover] - other.centres[:-1][handover]).max(axis=1, initial=0) <= 6
        return bool(near.sum() >= max(3, 0.7 * appearances))


def is_many(tracks: list[Track], gap: int) -> bool:
    """Whether the tracks together often show objects that lie apart."""
    every = 1 + sum(len(track.runs.frame) for track in tracks) // 100_000
    samples = [track.runs[track.runs.frame % every == 0] for track in tracks]
    frame, y, x, length = (
        np.concatenate([getattr(runs, field) for runs in samples]) for field in ("frame", "y", "x", "length")
    )
    scattered: set[int] = set()
    for begin, end in ((y, y + 1), (x, x + length)):
        offset = frame * 100_000
        order = np.argsort(offset + begin, kind="stable")
        covered = np.maximum.accumulate((offset + end)[order])
        apart = ((offset + begin)[order][1:] - covered[:-1] > gap) & (np.diff(frame[order]) == 0)
        scattered.update(frame[order][1:][apart].tolist())
    return len(scattered) > 0.15 * len(np.unique(frame))


def find_tracks(colour: int, runs: Runs, frames: int, rows: int, columns: int) -> Iterator[Track]:
    """Splits one colour into rectangles that tile the screen: a score and a sprite often share a colour."""
    for band in _bands(runs.frame, runs.y, frames, rows, gap=1, sharp_edges=True):
        inside = runs[(runs.y >= band[0]) & (runs.y < band[1])]
        for lane in _bands(inside.frame, inside.x, frames, columns, gap=columns // 4, sharp_edges=False):
            yield Track(colour, band, lane, inside[(inside.x >= lane[0]) & (inside.x < lane[1])], frames)


def _bands(
    frame: NDArray[np.int32], place: NDArray[np.int32], frames: int, size: int, gap: int, sharp_edges: bool
) -> list[tuple[int, int]]:
    """Cuts one axis where separate objects keep to either side."""
    occupied = np.zeros((size, frames), bool)
    occupied[place, frame] = True
    presence = occupied.mean(axis=1)
    used = np.flatnonzero(presence).tolist()
    # Rows that are hardly ever empty hold something that never leaves them, such as a paddle.
    edges = [
        (before, after)
        for before, after in pairwise(used)
        if after - before > gap
        or (sharp_edges and presence[[before, after]].max() > 0.7 and presence[[before, after]].min() < 0.2)
    ]
    cuts = [0]
    for (before, after), (end, _) in zip(edges, [*edges[1:], (size, size)], strict=False):
        # A sprite can straddle a sharp edge, so the emptier side counts only from further off.
        margin = size // 10 if after - before <= gap else 0
        early, late = (margin, 0) if presence[before] < presence[after] else (0, margin)
        first = occupied[cuts[-1] : max(after - early, 0)].any(axis=0)
        second = occupied[after + late : size if late else end + 1].any(axis=0)
        # One object that was seen in two places is never in both at once.
        if (first & second).sum() >= max(1, 0.3 * min(first.sum(), second.sum())):
            cuts.append((before + after + 1) // 2)
    return list(pairwise([*cuts, size]))
