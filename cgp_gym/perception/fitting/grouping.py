"""Deciding which colours make up one sprite, and which sprites are of one kind."""

import numpy as np
from numpy.typing import NDArray

from cgp_gym.basics.arrays import Floats, Integers
from cgp_gym.perception.fitting.roles import Encounters
from cgp_gym.perception.fitting.sightings import Sightings
from cgp_gym.perception.objects.boxes import BOTTOM, LEFT, PIXELS, RANK, REACH
from cgp_gym.perception.objects.sorting import SIZE_CLASSES, size_class

_SAMPLES = 400


def find_families(pieces: Sightings, colours: int) -> Integers:
    """A family for each colour, shared by those that mostly touch and move together. 0 is the unknown."""
    lengths = np.bincount(pieces.track)
    shifts = np.bincount(pieces.track, pieces.has_shifted)
    restless = ((lengths < 5) | (shifts > 0.05 * lengths))[pieces.track]
    touching, total = np.zeros((colours, colours)), np.zeros(colours)
    # Every colour gets a frame, however rare it is.
    firsts = pieces.frame[np.unique(pieces.key, return_index=True)[1]]
    for t in {*range(0, pieces.frames, 1 + pieces.frames // _SAMPLES), *firsts.tolist()}:
        own = slice(pieces.starts[t], pieces.starts[t + 1])
        left, right, top, bottom = pieces.boxes[own, LEFT : BOTTOM + 1].T
        key, pixels = pieces.key[own], pieces.boxes[own, PIXELS]
        near = (left[:, None] <= right + REACH) & (top[:, None] <= bottom + REACH)
        one, other = np.nonzero(near & near.T & (restless[own, None] == restless[own]))
        one, colour = np.divmod(np.unique(one * colours + key[other]), colours)
        np.add.at(touching, (key[one], colour), pixels[one])
        total += np.bincount(key, pixels, colours)
    share = touching / np.maximum(total, 1)[:, None]
    np.fill_diagonal(share, 0)
    # A rare colour that touches two sprites, as a blend of them does, must not make them one.
    best = np.arange(colours) == (share * (1 + 1e-6 * np.argsort(np.argsort(total)))).argmax(axis=1)[:, None]
    common = np.bincount(pieces.key, minlength=colours) > 0.25 * pieces.frames
    linked = (share >= 0.6) & (best | (share.T >= 0.3) | common[:, None])
    linked[0] = linked[:, 0] = False
    families = _connected(linked)
    families[total == 0] = 0
    return np.unique(families, return_inverse=True)[1]


def rank_colours(pieces: Sightings, colours: int) -> Integers:
    """Orders the colours by how well they tell sprites apart: the scarcest first, but rarities last."""
    counts = np.bincount(pieces.key, minlength=colours)
    pixels = np.bincount(pieces.key, pieces.boxes[:, PIXELS], colours)
    telling = (counts > 0.05 * pieces.frames) & (pixels > 3 * counts)
    counts[0], telling[0] = -1, False
    return np.argsort(np.lexsort((np.where(telling, counts, -counts), ~telling)))


def find_kinds(objects: Sightings, families: Integers) -> Integers:
    """A kind for each rank, width class and height class. Kind 0 is for what is unlike anything seen.

    `families` gives each rank's family.
    """
    look, shapes = looks_of(objects, objects.boxes[:, RANK]), SIZE_CLASSES**2
    used, place, sightings = np.unique(look, return_inverse=True, return_counts=True)
    sizes = np.array(np.divmod(np.arange(shapes), SIZE_CLASSES)).T
    apart = np.abs(sizes[:, None] - sizes).sum(axis=2)
    # How often a track passes from one look to another, as a sprite does that changes its shape.
    changes = np.zeros((len(used), len(used)))
    np.add.at(changes, (place, place[objects.earlier]), 1)
    changes += changes.T
    kinds = np.zeros(len(families) * shapes, np.int64)
    leaders: list[int] = []
    for at in np.argsort(-sightings, kind="stable"):
        rank, size = divmod(used[at], shapes)
        ties = np.bincount(kinds[used], changes[at], len(leaders) + 1)[1:] / sightings[at]
        ties += [0.2 * (lead // shapes == rank and apart[size, lead % shapes] <= 1) for lead in leaders]
        if families[rank] and len(ties) and ties.max() > 0.12:
            kinds[used[at]] = 1 + ties.argmax()
        elif families[rank] and sightings[at] >= 0.01 * objects.frames:
            leaders.append(used[at])
            kinds[used[at]] = len(leaders)
    kinds = _join_recoloured(objects, kinds[look], len(leaders) + 1)[kinds]
    # A look that was seldom or never seen goes with the nearest in its family that was.
    known = np.flatnonzero(kinds)
    table = np.zeros((len(families), shapes), np.int64)
    for rank, family in enumerate(families):
        if len(kin := known[families[known // shapes] == family]):
            table[rank] = kinds[kin[(apart[:, kin % shapes] + 1.5 * (kin // shapes != rank)).argmin(axis=1)]]
    return table.reshape(-1, SIZE_CLASSES, SIZE_CLASSES)


def join_alike(met: Encounters, family: Integers, count: int) -> Integers:
    """Makes one kind of those that have one role, and one family of colours or about one size.

    Where play showed no role, it takes both. A still thing like a still prize is one that was never reached.
    """
    alike = np.zeros((count, count), np.bool_)
    traits: dict[int, tuple[str, int, Floats]] = {}
    kinds = np.unique(met.seen.key[met.seen.key > 0]).tolist()
    still = {kind for kind in kinds if met.travels[met.seen.key == kind].mean() <= 0.1}
    for kind in kinds:
        own = met.seen.key == kind
        role, colours = met.roles(own)[0], int(np.bincount(family[own]).argmax())
        size = np.log(np.median(met.seen.size[own], axis=0) + 2)
        for other, (its_role, its_colours, its_size) in traits.items():
            shared = (colours == its_colours) + int(np.abs(size - its_size).max() < 0.45)
            roles = {role, its_role}
            alike[kind, other] = len(roles) == 1 and shared > (role in ("mover", "fixture"))
            alike[kind, other] |= roles == {"prize", "fixture"} and shared > 0 and {kind, other} <= still
        traits[kind] = role, colours, size
    return _connected(alike)


def looks_of(seen: Sightings, colour: NDArray[np.integer]) -> Integers:
    """Each sighting's key, width class and height class, as an index into a flat table."""
    classes = np.array([size_class(length) for length in range(seen.size.max(initial=0) + 1)])
    looks: Integers = (colour * SIZE_CLASSES + classes[seen.size[:, 0]]) * SIZE_CLASSES + classes[
        seen.size[:, 1]
    ]
    return looks


def _join_recoloured(objects: Sightings, kind: Integers, count: int) -> Integers:
    """Makes one kind of those that take the very same shapes. Plain rectangles are too common to tell."""
    pixels = objects.boxes[:, PIXELS].astype(np.int64)
    telling = (pixels < objects.size.prod(axis=1)) & (pixels > 8) & (kind > 0)
    _, shape = np.unique(
        (pixels << 32 | objects.size[:, 0] << 16 | objects.size[:, 1])[telling], return_inverse=True
    )
    shares: Floats = np.zeros((count, shape.max(initial=0) + 1))
    np.add.at(shares, (kind[telling], shape), 1)
    shares /= np.maximum(np.bincount(kind, minlength=count), 1)[:, None]
    return _connected(np.array([np.minimum(one, shares).sum(axis=1) > 0.3 for one in shares]))


def _connected(linked: NDArray[np.bool_]) -> Integers:
    """The lowest index that each can reach."""
    linked = linked | linked.T | np.eye(len(linked), dtype=np.bool_)
    labels = np.arange(len(linked))
    while ((lowest := np.where(linked, labels, len(linked)).min(axis=1)) != labels).any():
        labels = lowest
    return labels
