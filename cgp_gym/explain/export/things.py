"""Source that finds things on the screen, bit for bit as `program.inputs.things` does."""

import base64
import textwrap
import zlib

import numpy as np
from numpy.typing import NDArray

from cgp_gym.explain.export.draft import Draft, listed, member_source
from cgp_gym.explain.sources import thing_and_field, thing_names
from cgp_gym.perception.screen import Screen
from cgp_gym.perception.things import IGNORED, PLAYER, Patch, Things

FIELD_SOURCES = {
    "x": "{thing}.x",
    "y": "{thing}.y",
    "dx": "{thing}.x - {player}.x",
    "dy": "{thing}.y - {player}.y",
    "distance": "{thing}.distance({player})",
    "size": "{thing}.size",
}

_PAINTED = '''
def painted(colours, patches):
    """Which pixels have a patch's colour and lie within it."""
    found = np.zeros(colours.shape, bool)
    for colour, top, bottom, left, right in patches:
        found[top:bottom, left:right] |= colours[top:bottom, left:right] == colour
    return found
'''
_THING = '''
class Thing:
    """Where something was last seen, in half screen widths from the centre, and how much of it shows."""

    x = y = size = 0.0

    def locate(self, pixels, full_size{reach_parameters}):
        half_height, half_width = pixels.shape[0] / 2, pixels.shape[1] / 2
        ys, xs = np.nonzero(pixels)
        self.size = len(xs) / full_size
        if len(xs):{reach}
            self.x = (float(xs.mean()) - half_width) / half_width
            self.y = (float(ys.mean()) - half_height) / half_width
'''
_REACH = """
            if reach:  # Of many objects, only the one closest to the player counts.
                x, y = int(player.x * half_width + half_width), int(player.y * half_width + half_height)
                closest = np.argmin((xs - x) ** 2 + (ys - y) ** 2)
                near = (abs(xs - xs[closest]) <= reach) & (abs(ys - ys[closest]) <= reach)
                xs, ys = xs[near], ys[near]"""
_DISTANCE = """
    def distance(self, other):
        return abs(self.x - other.x) + abs(self.y - other.y)
"""
_FOLLOW = """
    def follow_nearest(self, things, player):
        self.size = 0.0
        if in_sight := [thing for thing in things if thing.size]:
            nearest = min(in_sight, key=player.distance)
            self.x, self.y, self.size = nearest.x, nearest.y, nearest.size
"""


def write_frame(draft: Draft, screen: Screen, observation: str) -> str:
    """Writes the lines that give the newest frame as (rows, columns, channels). Returns its name."""
    frame, step = draft.name("frame"), f"::{screen.stride}" if screen.stride > 1 else ":"
    index = [{"s": "-1", "c": "-3:"}.get(axis, step) for axis in screen.layout]
    index += ["None"] * ("c" not in screen.layout)
    picked = f"[{', '.join(index)}]" if set(index) != {":"} else ""
    turned = ".transpose(1, 2, 0)" if "cy" in screen.layout else ""
    draft.act.append(f"{frame} = np.asarray({observation}, float){picked}{turned}")
    low, high = float(screen.low), float(screen.high)
    scaled = frame if (low, high) == (0, 255) else f"({frame} - {low!r}) * {255 / (high - low)!r}"
    draft.act.append(f"{frame} = np.rint({scaled}).clip(0, 255).astype(int)")
    return frame


def write_things(draft: Draft, part: Things, wanted: list[int]) -> list[str]:
    """Writes what these inputs need, and returns an expression for each."""
    read = [thing_and_field(index) for index in wanted]
    nearest = len(part.things)
    needed = {thing for thing, _ in read}
    roaming = [index for index, thing in enumerate(part.things) if thing.roams]
    if nearest in needed:
        needed.update([PLAYER, *roaming])
    if _has_reach(part, needed) or any("{player}" in FIELD_SOURCES[field] for _, field in read):
        needed.add(PLAYER)
    names = {thing: draft.name(thing_names(part)[thing]) for thing in sorted(needed)}
    handles = {thing: f"self.{name}" for thing, name in names.items()}

    _write_locating(draft, part, _write_colours(draft, part, needed), names)
    if nearest in needed:
        others = listed(handles[thing] for thing in roaming)
        draft.act.append(f"{handles[nearest]}.follow_nearest({others}, {handles[PLAYER]})")
    draft.reset += [f"{handle} = Thing()" for handle in handles.values()]
    return [FIELD_SOURCES[field].format(thing=handles[t], player=handles.get(PLAYER)) for t, field in read]


def define_thing(draft: Draft) -> None:
    """Defines `Thing` with what the lines written so far use of it, if they use it."""
    uses = "\n".join(line.partition("  # ")[0] for line in draft.act)
    if ".locate(" not in uses:
        return
    reach, follows = "reach=" in uses, ".follow_nearest(" in uses
    source = _THING.format(reach_parameters=", reach=0, player=None" * reach, reach=_REACH * reach)
    draft.define(_PAINTED)
    draft.define(source + _DISTANCE * (follows or ".distance(" in uses) + _FOLLOW * follows)


def _has_reach(part: Things, needed: set[int]) -> bool:
    return any(thing.reach for index, thing in enumerate(part.things) if index in needed)


def _patches(part: Things, thing: int) -> list[Patch]:
    cut = (p._replace(top=max(p.top, part.top), bottom=min(p.bottom, part.bottom)) for p in part.patches)
    return [patch for patch in cut if patch.thing == thing and patch.top < patch.bottom]


def _write_colours(draft: Draft, part: Things, needed: set[int]) -> str:
    """Writes the lines that give each pixel's colour as 0xRRGGBB, or -1 for background."""
    frame, colours = write_frame(draft, part.screen, member_source(part.path)), draft.name("colours")
    weights = [0x10000, 0x100, 1] if part.background.shape[2] == 3 else [0x10101]
    masked = frame if part.mask == 0xFF else f"({frame} & 0x{part.mask:X})"
    draft.act.append(f"{colours} = {masked} @ [{', '.join(f'0x{weight:X}' for weight in weights)}]")

    background = part.background.astype(np.int64) @ weights
    matters = np.zeros(background.shape, bool)
    if len(part.things) - 1 in needed:
        matters[part.top : part.bottom] = True
        if part.top > 0 or part.bottom < len(background):
            draft.act.append(f"{colours}[:{int(part.top)}] = {colours}[{int(part.bottom)}:] = -1")
    for colour, top, bottom, left, right, _ in (p for thing in needed for p in _patches(part, thing)):
        matters[top:bottom, left:right] |= background[top:bottom, left:right] == colour
    if matters.any():
        name = draft.name("BACKGROUND")
        draft.imports += ["base64", "zlib"]
        draft.constants += _background_lines(name, np.where(matters, background, -1))
        draft.act.append(f"{colours}[{colours} == {name}] = -1")
    return colours


def _background_lines(name: str, background: NDArray[np.int64]) -> list[str]:
    # Most rows repeat the one above, so their differences compress far better than they do.
    differences = np.diff(background, axis=0, prepend=0).astype("<i4")
    text = base64.b64encode(zlib.compress(differences.tobytes(), 9)).decode()
    return [
        "# The colour of the empty screen, wherever it could be taken for a thing.",
        f"{name} = np.frombuffer(zlib.decompress(base64.b64decode(",
        *(f'    "{line}"' for line in textwrap.wrap(text, 100)),
        f')), "<i4").reshape{background.shape}.cumsum(axis=0)',
    ]


def _write_locating(draft: Draft, part: Things, colours: str, names: dict[int, str]) -> None:
    other = len(part.things) - 1
    draft.constants.append("# Patches: a colour, and the top, bottom, left and right of where it counts.")

    def constant(name: str, patches: list[Patch]) -> str:
        name = draft.name(name)
        rows = (f"(0x{patch.colour:06X}, {', '.join(map(str, patch[1:5]))})" for patch in patches)
        draft.constants.append(f"{name} = {listed(rows)}")
        return name

    own = {t: constant(name.upper(), _patches(part, t)) for t, name in names.items() if t < other}
    pixels = {thing: f"painted({colours}, {name})" for thing, name in own.items()}
    if other in names:
        unread = [p for thing in (IGNORED, *range(other)) if thing not in own for p in _patches(part, thing)]
        known = " + ".join([*own.values(), constant("UNREAD", unread)])
        draft.constants.append(f"{(name := draft.name('KNOWN'))} = {known}")
        pixels[other] = f"({colours} >= 0) & ~painted({colours}, {name})"
    for index, source in pixels.items():
        thing = part.things[index]
        reach = f", reach={thing.reach}, player=self.{names[PLAYER]}" if thing.reach else ""
        draft.act.append(f"self.{names[index]}.locate({source}, {thing.pixels}{reach})")
