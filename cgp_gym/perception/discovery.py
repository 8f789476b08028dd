"""Deciding, from frames of random play, which things a screen shows and which is the player."""

import colorsys
from collections import Counter
from typing import Any

import numpy as np

from cgp_gym.basics.arrays import Floats
from cgp_gym.perception.film import Film
from cgp_gym.perception.interface import Path, Play
from cgp_gym.perception.locating import IGNORED
from cgp_gym.perception.screen import Screen
from cgp_gym.perception.things import Patch, Thing, Things
from cgp_gym.perception.tracks import Track, find_tracks, is_many

MAX_THINGS = 10
_LIVELY = 0.12
_MOBILE = 0.05
_STEERED = 0.04
_HUES = {15: "red", 45: "orange", 75: "yellow", 160: "green", 195: "cyan", 255: "blue", 295: "purple"}


class ThingRecorder:
    def __init__(self, path: Path, screen: Screen) -> None:
        self._path, self._screen, self._film = path, screen, Film()

    def add(self, observed: Any) -> None:
        self._film.add(self._screen.frame(observed))

    def fit(self, play: Play) -> list[Things]:
        return [discover_things(self._path, self._screen, self._film, play.controls)]


def discover_things(path: Path, screen: Screen, film: Film, controls: Floats) -> Things:
    """`controls` holds the program outputs that were played at each frame of the film."""
    background, runs = film.split()
    rows, columns, _ = background.shape
    reach = max(2, columns // 20)
    tracks = [
        track
        for index in film.indices
        for track in find_tracks(film.colour(index), runs[runs.colour == index], len(controls), rows, columns)
    ]
    player, steering = _find_player(tracks, controls, reach)
    lively = [track for track in tracks if track.liveliness >= _LIVELY and track not in player]
    groups = sorted(_group(lively, reach), key=_liveliness, reverse=True)
    groups, crowd = groups[:MAX_THINGS], [track for group in groups[MAX_THINGS:] for track in group]

    things = [Thing("player", _most_pixels(player), 0, float(bool(player)), False)]
    for name, group in zip(_names(groups), groups, strict=True):
        roams = group[0].turnover > _MOBILE and not (player and group[0].comes_from(player[0], 2.5 * reach))
        weight = round(_liveliness(group) ** 0.5 * (1 if roams else 0.6), 2)
        things.append(
            Thing(name, _most_pixels(group), reach if is_many(group, reach // 2) else 0, weight, roams)
        )
    things.append(Thing("other", max(_most_pixels(crowd), reach**2), reach, 0.4 if crowd else 0.15, True))

    owner = {track: index for index, group in enumerate([player, *groups, crowd]) for track in group}
    # Too little is known of a rarity to ignore it.
    owner |= {t: len(things) - 1 for t in tracks if t not in owner and 0 < t.visible.mean() < 0.01}
    patches = [Patch(t.colour, *t.rows, *t.columns, owner.get(t, IGNORED)) for t in tracks]
    # The reader searches the patches in order, so the busiest go first.
    order = np.argsort([-len(track.runs.y) for track in tracks], kind="stable")
    # Scores lie outside the rows where things move, and may first change long after the warm-up.
    field = [int(end) for track in player + lively for end in (track.runs.y.min(), track.runs.y.max() + 1)]
    top, bottom = (min(field), max(field)) if field and np.ptp(field) > rows / 2 else (0, rows)
    return Things(
        path,
        screen,
        film.mask,
        background,
        top,
        bottom,
        tuple(patches[i] for i in order),
        tuple(things),
        steering,
    )


def _find_player(tracks: list[Track], controls: Floats, reach: int) -> tuple[list[Track], tuple[int, int]]:
    """The tracks of the sprite that follows the controls best."""
    scores = [track.steering(controls) for track in tracks]
    # Faint evidence will do for a lone sprite that is often in sight.
    steered = [
        i
        for i, (track, (score, _)) in enumerate(zip(tracks, scores, strict=True))
        if score > _STEERED
        or (score > _STEERED / 8 and track.visible.mean() > 0.4 and not is_many([track], reach))
    ]
    if not steered:
        return [], (-1, -1)
    # A shot follows the controls as well as the ship that fires it, but is smaller.
    best = max(steered, key=lambda i: scores[i][0] * tracks[i].pixels.mean() ** 0.15)
    main = tracks[best]
    # What follows the controls best may be only a sprite's edge, so the largest part leads.
    main = max([main, *(t for t in tracks if main.accompanies(t, 1.5 * reach))], key=lambda t: t.pixels.sum())
    parts = [t for t in tracks if t is main or t.accompanies(main, 1.5 * reach) or t.recolours(main)]
    return sorted(parts, key=lambda t: t is not main), scores[best][1]


def _group(tracks: list[Track], reach: int) -> list[list[Track]]:
    """Joins the tracks of one colour, and the colours of one sprite."""
    groups: list[list[Track]] = []
    for track in sorted(tracks, key=lambda t: -t.pixels.sum()):
        homes = [g for g in groups if any(track.accompanies(t, 1.5 * reach) for t in g)]
        homes += [g for g in groups if g[0].colour == track.colour]
        if homes:
            homes[0].append(track)
        else:
            groups.append([track])
    return groups


def _liveliness(group: list[Track]) -> float:
    return round(max(track.liveliness for track in group), 2)


def _most_pixels(group: list[Track]) -> int:
    pixels = np.atleast_1d(sum(track.pixels for track in group))
    return int(np.quantile(pixels[pixels > 0], 0.95)) if pixels.any() else 1


def _names(groups: list[list[Track]]) -> list[str]:
    used: Counter[str] = Counter()
    names = []
    for group in groups:
        name = colour_name(group[0].colour)
        used[name] += 1
        names.append(name if used[name] == 1 else f"{name}{used[name]}")
    return names


def colour_name(colour: int) -> str:
    hue, saturation, value = colorsys.rgb_to_hsv(*((colour >> shift & 255) / 255 for shift in (16, 8, 0)))
    if value < 0.15:
        return "black"
    if saturation < 0.15:
        return "white" if value > 0.78 else "grey"
    name = next((name for end, name in _HUES.items() if hue * 360 < end), "pink" if hue < 0.96 else "red")
    return "brown" if name == "orange" and value < 0.65 else name
