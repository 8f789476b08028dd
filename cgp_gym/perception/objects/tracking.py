"""Following the objects nearest to the player from step to step, and foreseeing where they will go.

All lengths are in pixels, and times in steps.
"""

import numpy as np
from numba.extending import register_jitable

from cgp_gym.basics.arrays import Floats
from cgp_gym.perception.objects.boxes import BOTTOM, KEY, LEFT, PIXELS, RIGHT, TOP, X_SUM, Y_SUM, Boxes

# A track's columns. AGE is 0 for no object, 1 for one in sight, and counts on while it flickers.
# It is -1 for a player that is lost and keeps its last place. NEW is 1 until its speed is known.
X, Y, VX, VY, HALF_WIDTH, HALF_HEIGHT, AGE, NEW = range(8)
TRACK_COLUMNS = 8
# How many objects of each thing are followed.
TRACKS = 4
# How many steps ahead a risk is seen.
HORIZON = 10
# The stick's positions. Move m goes m % 3 - 1 along x and m // 3 - 1 along y.
MOVES, STAY = 9, 4


@register_jitable
def as_tracks(objects: Boxes) -> Floats:
    """Each object as a track without a past."""
    fresh = np.zeros((len(objects), TRACK_COLUMNS))
    for i in range(len(objects)):
        fresh[i, X] = objects[i, X_SUM] / (2 * objects[i, PIXELS])
        fresh[i, Y] = objects[i, Y_SUM] / objects[i, PIXELS]
        fresh[i, HALF_WIDTH] = (objects[i, RIGHT] - objects[i, LEFT]) / 2
        fresh[i, HALF_HEIGHT] = (objects[i, BOTTOM] - objects[i, TOP]) / 2
        fresh[i, AGE], fresh[i, NEW] = 1, 1
    return fresh


@register_jitable
def follow_thing(
    tracks: Floats,
    objects: Boxes,
    fresh: Floats,
    thing: int,
    stride: float,
    linger: float,
    x: float,
    y: float,
) -> None:
    """Renews one thing's tracks, nearest to (`x`, `y`) first. An unseen object coasts for `linger` steps."""
    past = tracks.copy()
    tracks[:] = 0
    taken = np.full(TRACKS, -1)
    for old in range(TRACKS):
        age = past[old, AGE]
        if age <= 0 or stride == 0:
            break
        best, least = -1, np.inf
        for i in range(len(objects)):
            if objects[i, KEY] == thing:
                across, down = fresh[i, X] - past[old, X], fresh[i, Y] - past[old, Y]
                miss = abs(across - past[old, VX]) + abs(down - past[old, VY])
                if miss < least and max(abs(across), abs(down)) <= stride:
                    free = True
                    for other in range(old):
                        free = free and taken[other] != i
                    if free:
                        best, least = i, miss
        taken[old] = best
        if best >= 0:
            fresh[best, NEW] = 0
            for axis in range(2):
                before = past[old, VX + axis]
                moved = before + (fresh[best, X + axis] - past[old, X + axis] - before) / age
                # Whole pixels make a steady speed jitter, which averaging evens out. A turn shows at once.
                steady = abs(moved - before) <= 0.1 * stride and moved * before > 0
                fresh[best, VX + axis] = (moved + before) / 2 if steady else moved
        elif age <= linger:
            past[old, X] += past[old, VX]
            past[old, Y] += past[old, VY]
            past[old, AGE] += 1
            keep_if_near(tracks, past, old, x, y)
    for i in range(len(objects)):
        if objects[i, KEY] == thing:
            fresh[i, NEW] *= stride > 0
            keep_if_near(tracks, fresh, i, x, y)


@register_jitable
def keep_if_near(tracks: Floats, source: Floats, i: int, x: float, y: float) -> None:
    distance, at = abs(source[i, X] - x) + abs(source[i, Y] - y), TRACKS
    while at and (
        tracks[at - 1, AGE] == 0 or distance < abs(tracks[at - 1, X] - x) + abs(tracks[at - 1, Y] - y)
    ):
        at -= 1
    for row in range(TRACKS - 1, at - 1, -1):
        for column in range(TRACK_COLUMNS):
            tracks[row, column] = tracks[row - 1, column] if row > at else source[i, column]


@register_jitable
def arrival(at: float, speed: float, gap: float, closing: float, low: float, high: float) -> float:
    """Where along one axis an object that bounces will be, once it has closed a `gap` along the other."""
    if gap * closing <= 0 or abs(gap) > 8 * HORIZON * abs(closing):
        return at
    low, high = min(low, at), max(high, at)
    if high == low:
        return at
    travelled = (at + speed * gap / closing - low) % (2 * (high - low))
    return low + min(travelled, 2 * (high - low) - travelled)


@register_jitable
def weigh_moves(
    tracks: Floats, player: Floats, speeds: Floats, room: Floats, margin: float, costs: Floats
) -> float:
    """Adds up how near the objects would come on each move. Returns the worst, 0 to 1, if the player stays.

    `room` holds the least and greatest x, and then y, to which the player can go.
    """
    risk = 0.0
    gaps = np.empty((2, 3))
    for i in range(TRACKS):
        if tracks[i, AGE] == 0:
            break
        # Nothing is known yet of where a new object is going, and it may be the player's own shot.
        near = not tracks[i, NEW]
        for axis in range(2):
            apart = (
                abs(tracks[i, X + axis] - player[X + axis])
                - tracks[i, HALF_WIDTH + axis]
                - player[HALF_WIDTH + axis]
            )
            near = near and apart < margin + HORIZON * (abs(tracks[i, VX + axis]) + speeds[axis])
        for step in range(1, HORIZON + 1 if near else 0):
            for axis in range(2):
                there = tracks[i, X + axis] + step * tracks[i, VX + axis]
                touch = tracks[i, HALF_WIDTH + axis] + player[HALF_WIDTH + axis]
                for way in range(3):
                    here = player[X + axis] + (way - 1) * (step - 0.5) * speeds[axis]
                    here = min(max(here, room[2 * axis]), room[2 * axis + 1])
                    gaps[axis, way] = 1 - (abs(there - here) - touch) / margin
            urgency = 1 - (step - 1) / (2 * HORIZON)
            risk = max(risk, urgency * min(gaps[0, 1], gaps[1, 1], 1.0))
            for move in range(MOVES):
                nearness = max(min(gaps[0, move % 3], gaps[1, move // 3]), 0.0)
                costs[move] += urgency * urgency * nearness * nearness
    return risk


@register_jitable
def safest_move(costs: Floats) -> int:
    """The move of least cost. Of nearly equal ones, that along fewer axes wins."""
    best, least = STAY, costs[STAY]
    for move in range(MOVES):
        cost = costs[move] + 0.01 * costs[STAY] * (abs(move % 3 - 1) + abs(move // 3 - 1))
        if cost < least:
            best, least = move, cost
    return best
