"""The boxes seen in a film, frame after frame, and the tracks that they form."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from cgp_gym.basics.arrays import Floats, Integers
from cgp_gym.basics.compiling import compiled
from cgp_gym.perception.objects.boxes import BOTTOM, KEY, LEFT, PIXELS, RIGHT, TOP, X_SUM, Y_SUM, Boxes

# A track outlasts this many frames in which its box is not drawn.
_LONGEST_GAP = 3


def centres_of(boxes: Boxes) -> Floats:
    centres: Floats = boxes[:, [X_SUM, Y_SUM]] / (boxes[:, [PIXELS]] * np.array([2, 1]))
    return centres


@dataclass(frozen=True, eq=False)
class Sightings:
    """Frame `t` shows `boxes[starts[t] : starts[t + 1]]`. Nothing moves more than `stride` in a step."""

    boxes: Boxes
    starts: Integers
    stride: int

    @staticmethod
    def of(frames: Iterable[Boxes], stride: int) -> "Sightings":
        found = list(frames)
        return Sightings(np.concatenate(found), np.cumsum([0, *map(len, found)]), stride)

    def only(self, chosen: NDArray[np.bool_]) -> "Sightings":
        return Sightings(self.boxes[chosen], np.r_[0, np.cumsum(chosen)][self.starts], self.stride)

    def with_keys(self, keys: Integers) -> "Sightings":
        boxes = self.boxes.copy()
        boxes[:, KEY] = keys
        return Sightings(boxes, self.starts, self.stride)

    @property
    def frames(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def frame(self) -> Integers:
        return np.repeat(np.arange(self.frames), np.diff(self.starts))

    @cached_property
    def key(self) -> Integers:
        return self.boxes[:, KEY].astype(np.int64)

    @cached_property
    def centre(self) -> Floats:
        return centres_of(self.boxes)

    @cached_property
    def size(self) -> Integers:
        return (self.boxes[:, [RIGHT, BOTTOM]] - self.boxes[:, [LEFT, TOP]] + 1).astype(np.int64)

    @cached_property
    def _links(self) -> tuple[Integers, Integers]:
        return _link(self.boxes, self.starts, self.stride)

    @property
    def earlier(self) -> Integers:
        """The last sighting of the same box, or the sighting itself if there was none."""
        return self._links[0]

    @property
    def track(self) -> Integers:
        return self._links[1]

    @cached_property
    def step(self) -> Floats:
        """How far the centre has come in each frame since the last sighting."""
        elapsed = np.maximum(self.frame - self.frame[self.earlier], 1)
        step: Floats = (self.centre - self.centre[self.earlier]) / elapsed[:, None]
        return step

    @cached_property
    def shift(self) -> Integers:
        """How far both edges have come since the last sighting. What only changes its shape has no shift."""
        edges = np.ascontiguousarray(self.boxes[:, LEFT : BOTTOM + 1])
        moves = edges - edges.take(self.earlier, axis=0)
        near, far = moves[:, ::2], moves[:, 1::2]
        shift: Integers = np.maximum(np.minimum(near, far), 0) + np.minimum(np.maximum(near, far), 0)
        return shift

    @cached_property
    def has_shifted(self) -> NDArray[np.bool_]:
        shifted: NDArray[np.bool_] = (self.shift[:, 0] | self.shift[:, 1]) != 0
        return shifted


@compiled
def _link(boxes: Boxes, starts: Integers, stride: int) -> tuple[Integers, Integers]:
    """Pairs boxes of one key that are each other's best match, in the frame before or else earlier."""
    earlier, track = np.arange(len(boxes)), np.arange(len(boxes))
    continued = np.zeros(len(boxes), np.bool_)
    cost, choice = np.empty(len(boxes), np.int64), np.empty(len(boxes), np.int64)
    tracks = 0
    for t in range(len(starts) - 1):
        for past in range(t - 1, max(t - 2 - _LONGEST_GAP, -1), -1):
            first, end = starts[past], starts[past + 1]
            cost[first:end] = 1 << 30
            for i in range(starts[t], starts[t + 1]):
                if earlier[i] != i:
                    continue
                while first < end and boxes[first, TOP] < boxes[i, TOP] - stride:
                    first += 1
                least, best = 2 * stride + 1, -1
                for j in range(first, end):
                    if boxes[j, TOP] > boxes[i, TOP] + stride:
                        break
                    if boxes[j, KEY] == boxes[i, KEY] and not continued[j]:
                        apart = 0
                        for edge in range(LEFT, BOTTOM + 1):
                            apart += abs(boxes[i, edge] - boxes[j, edge])
                        if apart < least:
                            least, best = apart, j
                        if apart == 0:
                            break
                if best >= 0 and least < cost[best]:
                    cost[best], choice[best] = least, i
            for j in range(starts[past], end):
                if cost[j] < 1 << 30:
                    earlier[choice[j]], continued[j] = j, True
        for i in range(starts[t], starts[t + 1]):
            track[i] = tracks if earlier[i] == i else track[earlier[i]]
            tracks += earlier[i] == i
    return earlier, track
