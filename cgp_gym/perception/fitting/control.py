"""Finding what answers the controls."""

import numpy as np

from cgp_gym.basics.arrays import Floats, Integers
from cgp_gym.perception.fitting.sightings import Sightings
from cgp_gym.perception.interface import Play
from cgp_gym.perception.objects.boxes import PIXELS
from cgp_gym.perception.objects.cast import Steering

_STRETCH = 8
_LEAST_STRENGTH, _LEAST_SCORE = 3.2, 1.5
_LEAST_SIGHTINGS = 20


def pushes(controls: Floats) -> Floats:
    """The controls that account for the move into each frame: the last two, as an action can take a while."""
    centred = controls - controls.mean(axis=0)
    result: Floats = np.roll(centred, 1, axis=0) + 0.7 * np.roll(centred, 2, axis=0)
    return result


def evidence(products: Floats) -> Floats:
    """How many standard errors each column's sum is from 0. Controls are held, so frames go in stretches."""
    sums = np.add.reduceat(products, np.arange(0, len(products), _STRETCH))
    result: Floats = sums.sum(axis=0) / np.sqrt((sums**2).sum(axis=0) + 8)
    return result


def steering_of(steps: Floats, play: Play) -> tuple[Steering, Steering]:
    """What causes these moves into each frame. If nothing shows, a stick is taken at its word."""
    found = []
    for step, named in zip(steps.T, play.stick, strict=True):
        products = pushes(play.controls) * np.tanh(np.where(np.abs(step) > 0.4, step, 0))[:, None]
        strengths = evidence(products)
        output = int(np.abs(strengths).argmax())
        if named >= 0 and (output == named or strengths[named] > max(2.5, 0.5 * abs(strengths[output]))):
            output, strengths = named, np.maximum(strengths, 0)
        strength = float(strengths[output])
        if abs(strength) > (2.5 if output == named else 4.5):
            speed = float(np.quantile(np.abs(step[products[:, output] * strength > 0]), 0.6))
            found.append((abs(strength), Steering(output, 1 if strength > 0 else -1, round(speed, 2))))
        else:
            found.append((0.0, Steering(named)))
    (x_strength, x), (y_strength, y) = found
    if x.output == y.output:
        return (x, Steering()) if x_strength >= y_strength else (Steering(), y)
    return x, y


def steered_sightings(seen: Sightings, play: Play, columns: int) -> Integers:
    """The sightings of the key and size that answer the controls best, or none."""
    efforts = np.abs(play.controls)
    tilt = efforts[:, [output for output in play.stick if output >= 0]].max(axis=1, initial=0)
    causes = pushes(np.c_[play.controls, efforts, tilt])
    pixels, lengths = seen.boxes[:, PIXELS], np.bincount(seen.track)
    # A player that the view follows may only turn or change its pose.
    effects = np.c_[np.tanh(seen.shift / 2) + 0.3 * np.tanh(seen.step), pixels != pixels[seen.earlier]]
    active = np.bincount(seen.key, effects.any(axis=1)) >= _LEAST_SIGHTINGS
    for effect in effects.T:
        effect -= (np.bincount(seen.track, effect) / (lengths + 3))[seen.track]
    scale = (np.bincount(seen.track, np.log2(pixels)) / lengths / 2).astype(np.int64)[seen.track]
    best, chosen = _LEAST_SCORE, np.zeros(0, np.int64)
    for key in np.flatnonzero(active):
        own = np.flatnonzero(seen.key == key)
        for low in np.unique(scale[own]):
            members = own[(scale[own] == low) | (scale[own] == low + 1)]
            if len(members) >= 0.05 * seen.frames:
                agreement = _agreement(seen.frame[members], causes, effects[members], play.stick)
                score, picks = _as_player(seen, members, agreement, columns)
                if score > best:
                    best, chosen = score, picks
    return chosen


def _agreement(frame: Integers, causes: Floats, effects: Floats, stick: tuple[int, int]) -> Floats:
    """How well each sighting's move along x and y, and its change of shape, fit their likeliest causes."""
    agreement, outputs = np.zeros(len(frame)), causes.shape[1] // 2
    with_stick = [0.0]
    for axis, effect in enumerate(effects.T):
        found = evidence(causes * np.bincount(frame, effect, len(causes))[:, None])
        # Effort in any direction can change a shape, but only a direction explains a move.
        found[outputs:] = np.maximum(found[outputs:], 0) * (axis == 2)
        if axis < 2 and stick[axis] >= 0:
            with_stick.append(found[stick[axis]])
            found *= 0.7
            found[stick[axis]] = max(with_stick[-1], 0)
        cause = np.abs(found).argmax()
        if abs(found[cause]) > 2.3:
            agreement += causes[frame, cause] * effect * np.sign(found[cause])
    # What only moves against the stick is scenery that scrolls.
    return agreement if min(with_stick) > -4 or max(with_stick) > 3 else np.zeros(len(frame))


def _as_player(seen: Sightings, members: Integers, agreement: Floats, columns: int) -> tuple[float, Integers]:
    """A score for some sightings as the player, and in each frame the one whose track agrees best."""
    frame = seen.frame[members]
    _, track, lengths = np.unique(seen.track[members], return_inverse=True, return_counts=True)
    merit = (np.bincount(track, agreement) / np.sqrt(np.bincount(track, agreement**2) + 2))[track]
    best = np.lexsort((-merit, frame))
    best = best[np.diff(frame[best], prepend=-1) > 0]
    best = best[merit[best] > -0.5 * (len(best) > 0.8 * len(members))]
    picks = members[best]
    # Faint evidence will do for a lone sprite that stays in sight.
    lone = (lengths[track[best]] > 30).sum() / max(len(members), seen.frames)
    strength = float(evidence(np.bincount(frame, agreement).astype(np.float64))) + 1.5 * lone
    if len(picks) < _LEAST_SIGHTINGS or strength < _LEAST_STRENGTH:
        return 0.0, picks
    # Scraps of moving scenery have no steady size.
    pixels = np.median(seen.boxes[picks, PIXELS])
    steady = (np.abs(np.log(seen.boxes[picks, PIXELS] / pixels)) < 0.4).mean()
    # A crowd that moves as one is scenery too, and a shot is smaller and rarer than what fires it.
    alone = np.abs(agreement[best]).sum() / np.abs(agreement).sum()
    closeness = max(agreement[best].sum(), 0) / (np.abs(agreement[best]).sum() + 1)
    score = (
        strength * alone * (steady * closeness * len(picks) / seen.frames) ** 0.5 * min(pixels, 60) ** 0.15
    )
    # A player that never gets anywhere is kept in the middle by the view, or has a part on either side of it.
    # Anything else that keeps its place is a display.
    place = np.abs(seen.centre[members] - [columns / 2, 0])
    low, high = np.quantile(place[best], [0.03, 0.97], axis=0)
    if (high - low < [0.06 * columns, 0.12 * columns]).all() or seen.has_shifted[picks].mean() < 0.01:
        picks = members[((place > low - columns / 40) & (place < high + columns / 40)).all(axis=1)]
        score *= 0.7 * (abs(seen.centre[picks, 0].mean() / columns - 0.5) < 0.1)
    return float(score), picks
