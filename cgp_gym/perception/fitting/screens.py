"""Fitting the perception of a screen to recorded play."""

import colorsys
from collections import Counter
from typing import Any

import numpy as np

from cgp_gym.basics.arrays import Integers
from cgp_gym.perception.fitting.control import steered_sightings
from cgp_gym.perception.fitting.film import Film
from cgp_gym.perception.fitting.grouping import find_families, find_kinds, join_alike, looks_of, rank_colours
from cgp_gym.perception.fitting.likeness import follow, learn_likeness
from cgp_gym.perception.fitting.mazes import screen_maze
from cgp_gym.perception.fitting.roles import Encounters, unknown_kind
from cgp_gym.perception.fitting.scenery import find_scenery
from cgp_gym.perception.fitting.sightings import Sightings
from cgp_gym.perception.interface import Path, Play
from cgp_gym.perception.objects.boxes import (
    BOTTOM,
    KEY,
    PIXELS,
    RANK,
    TOP,
    Bytes,
    colour_keys,
    find_pieces_compiled,
    join_compiled,
)
from cgp_gym.perception.objects.cast import NO_MAZE, Cast, Kind
from cgp_gym.perception.objects.sorting import CELL
from cgp_gym.perception.objects.sprites import Sprites
from cgp_gym.perception.screen import Screen

MOST_KINDS = 8
_LEAST_WEIGHT = 0.06
_HUES = {15: "red", 45: "orange", 75: "yellow", 160: "green", 195: "cyan", 255: "blue", 295: "purple"}


class ScreenRecorder:
    def __init__(self, path: Path, screen: Screen) -> None:
        self._path, self._screen, self._film = path, screen, Film()

    def add(self, observed: Any) -> None:
        self._film.add(self._screen.frame(observed))

    def fit(self, play: Play) -> list[Sprites]:
        return [fit_sprites(self._path, self._screen, self._film, play)]


def fit_sprites(path: Path, screen: Screen, film: Film, play: Play) -> Sprites:
    scenery, palette = find_scenery(film), film.palette
    shape = rows, columns = len(scenery.background), film.columns
    stride, touch = max(4, round(columns / 10)), max(2, round(columns / 50))
    # The film's frames hold indices, which read as greys.
    keys = colour_keys(np.arange(len(palette)) * 0x010101)
    keys[0] = 0
    tables = scenery.background[..., None], 0xFF, keys, scenery.hidden
    pieces = Sightings.of((find_pieces_compiled(frame[..., None], *tables) for frame in film.frames), stride)

    likeness = learn_likeness(pieces, steered_sightings(pieces, play, columns), shape, len(palette))
    player, taken = follow(pieces, likeness)
    met = Encounters(pieces.only(~taken), player, play, touch)
    hidden = scenery.hidden | _displays(met, scenery.background, scenery.hidden)
    met = met.of(met.seen.only(hidden[met.seen.boxes[:, TOP], met.seen.key] == 0))
    families, table, found = _sort_pieces(met, palette)

    order = sorted(found, key=lambda index: -found[index].weight)
    kept = [index for index in order[:MOST_KINDS] if found[index].weight >= _LEAST_WEIGHT]
    labels = np.full(table.max() + 1, -1, np.int64)
    labels[[0, *(index for index in order if not {"shot", "fixture"} & set(found[index].roles))]] = (
        len(kept) + 1
    )
    labels[kept] = np.arange(1, len(kept) + 1)
    kinds = [
        met.player(shape),
        *(found[index] for index in kept),
        unknown_kind("other", (columns / 20) ** 2, stride, shape),
    ]

    behind, maze = scenery.background[:, :columns], NO_MAZE
    if all(axis.speed for axis in kinds[0].steering) and scenery.constancy > 0.85:
        maze = screen_maze(behind, met.centres, likeness.width, likeness.height, CELL)
    return Sprites(
        path,
        Cast((rows, columns), _numbered(kinds), columns / 18, CELL, maze, play.has_diagonals),
        labels=tuple(range(len(kinds))),
        screen=screen,
        mask=film.mask,
        palette=palette,
        background=(palette[behind[..., None]] >> np.array([16, 8, 0][: film.channels])).astype(np.uint8),
        hidden=hidden,
        looks=likeness.looks,
        places=likeness.places,
        player_size=(likeness.width, likeness.height),
        families=families,
        kinds=labels[table],
    )


def _sort_pieces(met: Encounters, palette: Integers) -> tuple[Integers, Integers, dict[int, Kind]]:
    """Each colour's family and rank, the table of kinds by rank and size, and those kinds."""
    pieces = met.seen
    families, ranks = find_families(pieces, len(palette)), rank_colours(pieces, len(palette))
    boxes = pieces.boxes.copy()
    boxes[:, KEY], boxes[:, RANK] = families[pieces.key], ranks[pieces.key]
    joined = (own[: join_compiled(own, len(own))] for own in np.split(boxes, pieces.starts[1:-1]))
    objects = Sightings.of(joined, pieces.stride)
    table, look = find_kinds(objects, families[np.argsort(ranks)]), looks_of(objects, objects.boxes[:, RANK])
    table = join_alike(met.of(objects.with_keys(table.ravel()[look])), objects.key, table.max() + 1)[table]
    met = met.of(objects.with_keys(table.ravel()[look]))
    pixels = np.bincount(pieces.key, pieces.boxes[:, PIXELS], len(palette))
    found = {}
    for index in np.unique(met.seen.key[met.seen.key > 0]).tolist():
        own = met.seen.key == index
        # What clings to the player is a part of it that its likeness misses.
        if (met.gap[own] <= 1).mean() < 0.8:
            family = families == np.bincount(objects.key[own]).argmax()
            found[index] = met.kind(_colour_name(int(palette[(pixels * family).argmax()])), own)
    return np.c_[families, ranks].astype(np.int64), table, found


def _displays(met: Encounters, background: Bytes, hidden: Bytes) -> Bytes:
    """By row and colour, the scores and gauges: what keeps still above or below all the action."""
    seen, displays = met.seen, np.zeros_like(hidden)
    visible = met.path[met.path[:, PIXELS] > 0]
    involved = (met.gap < 6 * met.touch) | (len(visible) == 0)
    acts = met.travels & (np.bincount(seen.track, involved) > 0)[seen.track]
    action = np.concatenate([seen.boxes[acts], visible])
    if not len(action):
        return displays
    top, bottom = np.quantile(action[:, TOP], 0.002), np.quantile(action[:, BOTTOM], 0.998)
    # Displays lie along the edges, and the action may yet spread.
    rows = np.arange(len(hidden))
    outside = (rows < min(top, 0.2 * len(rows))) | (rows > max(bottom, 0.75 * len(rows)))
    counts = np.zeros((2, len(rows) + 1, hidden.shape[1]))
    for edge, change in ((seen.boxes[:, TOP], 1), (seen.boxes[:, BOTTOM] + 1, -1)):
        np.add.at(counts, (met.travels.astype(np.intp), edge, seen.key), change)
    still, moving = counts.cumsum(axis=1)[:, :-1]
    still[rows[:, None], background] += 1
    still[:, 0] = np.maximum(still[:, 0], still.max(axis=1) > 0.1 * seen.frames)
    # A colour that is mostly on the move elsewhere would go unseen when it got there.
    roams = (moving[~outside].sum(axis=0) > still[~outside].sum(axis=0)) & (still < 0.05 * seen.frames)
    displays[outside] = ((still > moving) & ~roams)[outside]
    return displays


def _numbered(kinds: list[Kind]) -> tuple[Kind, ...]:
    """Gives kinds of one name a number each, from the second on."""
    used: Counter[str] = Counter()
    named = []
    for kind in kinds:
        used[kind.name] += 1
        named.append(kind._replace(name=f"{kind.name}{used[kind.name]}") if used[kind.name] > 1 else kind)
    return tuple(named)


def _colour_name(colour: int) -> str:
    hue, saturation, value = colorsys.rgb_to_hsv(*((colour >> shift & 255) / 255 for shift in (16, 8, 0)))
    if value < 0.15:
        return "black"
    if saturation < 0.15:
        return "white" if value > 0.78 else "grey"
    name = next((name for end, name in _HUES.items() if hue * 360 < end), "pink" if hue < 0.96 else "red")
    return "brown" if name == "orange" and value < 0.65 else name
