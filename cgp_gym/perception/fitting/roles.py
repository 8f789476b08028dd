"""What recorded play shows of each kind of object: how it moves, and what it is to the player."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from cgp_gym.basics.arrays import Floats, Integers
from cgp_gym.perception.fitting.control import evidence, pushes, steering_of
from cgp_gym.perception.fitting.sightings import Sightings, centres_of
from cgp_gym.perception.interface import Play
from cgp_gym.perception.objects.boxes import BOTTOM, LEFT, PIXELS, Boxes
from cgp_gym.perception.objects.cast import Kind

Flags = NDArray[np.bool_]
# A life is counted as lost only after its last animation, at most this many steps later.
_LONGEST_DEATH = 70
# What is hit may take this many steps to burst, and be paid for at either end.
_LONGEST_BURST = 12


@dataclass(frozen=True, eq=False)
class Encounters:
    """The objects of a film beside the player's `path`, which has a box or -1s for each frame.

    `touch` is the gap, in pixels, that counts as a contact.
    """

    seen: Sightings
    path: Boxes
    play: Play
    touch: float

    def of(self, seen: Sightings) -> "Encounters":
        """The same play, with other sightings."""
        return replace(self, seen=seen)

    @cached_property
    def centres(self) -> Floats:
        """The player's, in the frames that show it."""
        return centres_of(self.path[self.path[:, PIXELS] > 0])

    @cached_property
    def gap(self) -> Floats:
        """From each object's edge to that of the player, where that was last seen."""
        last = np.maximum.accumulate(np.where(self.path[:, PIXELS] > 0, np.arange(len(self.path)), 0))
        player, edges = (
            boxes[:, LEFT : BOTTOM + 1] for boxes in (self.path[last][self.seen.frame], self.seen.boxes)
        )
        # NumPy is slow to reduce along an axis of two.
        gaps = np.maximum(*np.maximum(edges[:, ::2] - player[:, 1::2], player[:, ::2] - edges[:, 1::2]).T)
        return np.where(player[:, 0] < 0, np.inf, gaps)

    @cached_property
    def first(self) -> Flags:
        first: Flags = self.seen.earlier == np.arange(len(self.seen.boxes))
        return first

    @cached_property
    def last(self) -> Flags:
        last = np.ones(len(self.first), np.bool_)
        last[self.seen.earlier[~self.first]] = False
        return last

    @cached_property
    def travels(self) -> Flags:
        """Whether each sighting is on a track that gets somewhere."""
        seen = self.seen
        shifts = np.bincount(seen.track, seen.has_shifted)
        far = np.zeros(len(shifts))
        from_start = np.abs(seen.centre - seen.centre[self.first].take(seen.track, axis=0))
        np.maximum.at(far, seen.track, np.maximum(*from_start.T))
        travels: Flags = ((shifts >= 2) & (far > self.touch) & (shifts > 0.02 * np.bincount(seen.track)))[
            seen.track
        ]
        return travels

    @cached_property
    def _setbacks(self) -> Integers:
        """The steps that cost a life, or ended an episode before its time."""
        lives, starts = self.play.lives, self.play.starts
        bad = np.diff(lives, prepend=lives[0]) < 0
        bad[starts] = False
        lengths = np.diff([*starts, len(lives)])
        bad[starts[1:][lengths[:-1] < lengths.max()] - 1] = True
        return np.flatnonzero(bad)

    @cached_property
    def _fired(self) -> Flags:
        """Whether each sighting is on a track that sets out from the player and never comes back."""
        seen = self.seen
        closing = np.bincount(seen.track, self.gap < self.gap[seen.earlier] - self.touch / 3) / np.bincount(
            seen.track
        )
        fired: Flags = ((self.gap[self.first] <= 3 * self.touch) & (closing < 0.1))[seen.track] & self.travels
        return fired

    def roles(self, own: Flags) -> tuple[str, ...]:
        """The roles of the sightings in `own`, with the one that names them first."""
        frame, gap = self.seen.frame, self.gap
        moves = self.travels[own].mean() > 0.3
        if self._is_backdrop(own):
            return ("fixture",)
        births, ends = own & self.first & self.travels, own & self.last & ~self.first
        from_player = (gap[births] <= 4 * self.touch).sum() > max(2, 0.7 * births.sum())
        flown = gap[ends & self.travels]
        if (
            moves
            and from_player
            and len(flown)
            and np.median(flown) > np.median(gap[births]) + 2 * self.touch
        ):
            return ("shot",)
        # The player's own shots may look like those of its enemies.
        own = own & ~(self._fired)
        ends &= own
        # What vanishes on contact is last seen a step short of it.
        touches = own & (gap <= np.where(self.last, 2 * self.touch, self.touch / 3))
        contacts = np.unique(frame[touches])
        onsets = contacts[np.diff(contacts, prepend=-99) > 5]
        rewards = np.flatnonzero(self.play.rewards > 0)
        # Scenery that scrolls is renewed all at once, where a thing that is hit or taken goes alone.
        went, came = (
            np.bincount(frame[own & edge], minlength=self.seen.frames + 1) for edge in (self.last, self.first)
        )
        ends &= (went[frame] <= 2) & (came[frame + 1] < went[frame] + 1)
        roles = []
        if self._lead_to(onsets, self._setbacks, range(-1, _LONGEST_DEATH), 7, 0.45) or self._lead_to(
            onsets, np.flatnonzero(self.play.rewards < 0), range(-1, 3), 4, 0.45
        ):
            roles.append("enemy")
        elif self._lead_to(frame[ends & touches], rewards, range(-2, 3), 3, 0.4):
            return ("prize",)
        if self._lead_to(
            frame[ends & ~touches], rewards, range(-_LONGEST_BURST, _LONGEST_BURST), 3, 0.1, 0.15
        ):
            roles.append("target")
        return tuple(roles) or ("mover" if moves else "fixture",)

    def _is_backdrop(self, own: Flags) -> bool:
        """Whether they move as the controls move the view, in a crowd or out of the player's rows."""
        seen = self.seen
        counts = np.bincount(seen.frame[own])
        if np.median(counts[counts > 0]) < 6 and not self._keeps_clear(own):
            return False
        drift, causes = self._drift(own, np.sign(seen.shift)), pushes(self.play.controls)
        products = (drift[:, :, None] * causes[:, None]).reshape(seen.frames, -1)
        return bool(np.abs(evidence(products)).max() > 4)

    def _keeps_clear(self, own: Flags) -> bool:
        """Whether they stay above or below the rows of a player that goes up and down."""
        if not len(self.centres):
            return False
        top, bottom = np.quantile(self.centres[:, 1], [0.02, 0.98])
        low, high = np.quantile(self.seen.centre[own, 1], [0.05, 0.95])
        clear = max(top - high, low - bottom) > 2 * self.touch
        return bool(clear and bottom - top > self.seen.stride / 2 and (self.gap[own] <= 0).mean() < 0.05)

    def _lead_to(
        self,
        frames: Integers,
        events: Integers,
        delays: range,
        slack: int,
        share: float,
        explained: float = 0,
    ) -> bool:
        """Whether a `share` of the frames, and more than by chance, bring an event after one of the delays.

        The delay may vary by `slack` steps, and at least the share `explained` of the events must come so.
        """
        frames = np.unique(frames)
        happens = np.zeros(self.seen.frames + 2 * _LONGEST_DEATH + slack)
        happens[events + _LONGEST_DEATH] = 1
        soon = np.convolve(happens, np.ones(slack))[slack - 1 :] > 0
        hits = soon[frames[:, None] + _LONGEST_DEATH + np.array(delays[: 1 - slack])].sum(axis=0).max()
        rate = min(soon.sum() / self.seen.frames, 1)
        chance = rate * len(frames)
        least = max(
            2, share * len(frames), explained * len(events), chance + 3.5 * (chance * (1 - rate)) ** 0.5
        )
        return bool(hits >= least)

    def _drift(self, own: Flags, moves: Floats) -> Floats:
        """The mean of these sightings' moves in each frame."""
        frame, frames = self.seen.frame[own], self.seen.frames
        sums = np.array([np.bincount(frame, along, frames) for along in moves[own].T])
        drift: Floats = (sums / np.maximum(np.bincount(frame, minlength=frames), 1)).T
        return drift

    def player(self, shape: tuple[int, int]) -> Kind:
        pixels, stride = self.path[:, PIXELS], 2 * self.seen.stride
        steps = np.diff(np.where(pixels[:, None] > 0, centres_of(self.path), np.nan), axis=0, prepend=np.nan)
        steps[~(np.abs(steps).max(axis=1) <= stride)] = 0
        kind = unknown_kind("player", 1, stride, shape)._replace(
            roles=("player",), weight=0.0, linger=1, steering=steering_of(steps, self.play)
        )
        if not len(self.centres):
            return kind
        return kind._replace(
            weight=1.0, pixels=float(np.quantile(pixels[pixels > 0], 0.95)), walls=_walls_of(self.centres)
        )

    def kind(self, name: str, own: Flags) -> Kind:
        """Describes the sightings in `own`, and adds its role to the name."""
        seen, roles = self.seen, self.roles(own)
        pixels = np.bincount(seen.frame[own], seen.boxes[own, PIXELS])
        moves = self.travels[own].mean() > 0.1
        waits = (seen.frame - seen.frame[seen.earlier])[own & ~self.first]
        linger = int(np.quantile(waits, 0.97)) - 1 if len(waits) else 0
        worth = {"enemy": 1.3, "prize": 1.3, "target": 1.3, "mover": 1.0, "shot": 0.1, "fixture": 0.15}[
            roles[0]
        ]
        gaps = self.gap[own & np.isfinite(self.gap)]
        closest = np.quantile(gaps, 0.02) / self.touch if len(gaps) else 5
        if roles == ("mover",) and closest > 10:
            worth = 0.5
        if roles == ("fixture",) and closest < 3 and not moves:
            worth = 0.4
        if roles[0] == "enemy" and not moves:
            worth = 0.4
        # Scraps of scenery and sparks cannot be followed for long.
        worth *= min(1, own.sum() / max((own & self.first).sum(), 1) / 5)
        weight = worth * min(1, 2.5 * np.count_nonzero(pixels) / seen.frames) ** 0.5
        return Kind(
            name if roles[0] in ("mover", "fixture") else f"{name}_{roles[0]}",
            roles,
            round(float(weight), 2),
            float(np.quantile(pixels[pixels > 0], 0.95)),
            float(seen.stride * moves),
            linger,
            _walls_of(seen.centre[own & self.travels] if moves else seen.centre[own]),
            steering_of(self._drift(own, seen.step), self.play),
        )


def unknown_kind(name: str, pixels: float, stride: float, shape: tuple[int, int]) -> Kind:
    """A kind of which play showed nothing."""
    return Kind(
        name, ("other",), 0.2, float(pixels), float(stride), 0, (0.0, shape[1] - 1.0, 0.0, shape[0] - 1.0)
    )


def _walls_of(centres: Floats) -> tuple[float, float, float, float]:
    left, right, top, bottom = np.quantile(centres, [0.002, 0.998], axis=0).T.ravel().tolist()
    return left, right, top, bottom
