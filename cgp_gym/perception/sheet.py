"""Drawing sample frames with every object outlined and named."""

import io
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from cgp_gym.basics.extras import import_viz
from cgp_gym.basics.files import PathLike, write_file
from cgp_gym.perception.interface import member
from cgp_gym.perception.objects.boxes import BOTTOM, KEY, LEFT, PIXELS, Boxes
from cgp_gym.perception.objects.scene import Scene

_ACROSS, _FRAMES, _SIDE = 3, 6, 420
_PANEL, _TEXT = "#16161a", "#f2f2f2"
_INKS = (
    "#ffffff",
    "#4df3ff",
    "#ffe14d",
    "#ff7ad9",
    "#7dff6b",
    "#ffa24d",
    "#a9b4ff",
    "#ff6b6b",
    "#5fd6b0",
    "#c9c9c9",
)
_LINE, _GAP = 18, 6


def save_sheet(path: PathLike, scene: Scene, samples: Callable[[], Sequence[Any]]) -> None:
    if Path(path).suffix.lower() != ".png":
        raise ValueError(
            f"A sight is drawn to a .png file, but got {str(path)!r}. To keep it, save its agent."
        )
    images, drawing, fonts = (
        import_viz(f"PIL.{name}", "Drawing a sight") for name in ("Image", "ImageDraw", "ImageFont")
    )
    font, find, kinds = fonts.load_default(13), scene.finder(), scene.cast.kinds
    observed = [member(one, scene.path) for one in samples()]
    shown = _most_telling([(one, find(one, np.zeros(scene.memory))) for one in observed])
    rows, columns, _ = np.asarray(scene.picture(observed[0])).shape
    scale = max(1, _SIDE // max(rows, columns))
    width, height, unit = scale * columns + _GAP, scale * rows + _GAP, scale * scene.zoom
    top = height * -(-len(shown) // _ACROSS) + _GAP
    sheet = images.new("RGB", (_ACROSS * width + _GAP, top + _LINE * len(kinds) + _GAP), _PANEL)
    for place, (one, objects) in enumerate(shown):
        picture = np.broadcast_to(np.asarray(scene.picture(one)), (rows, columns, 3))
        panel = images.fromarray(picture.repeat(scale, axis=0).repeat(scale, axis=1))
        _outline(drawing.Draw(panel), font, [kind.name for kind in kinds], objects, unit, panel.size)
        sheet.paste(panel, (_GAP + place % _ACROSS * width, _GAP + place // _ACROSS * height))
    pen = drawing.Draw(sheet)
    indent = 3 * _GAP + max(pen.textlength(kind.name, font) for kind in kinds)
    for index, kind in enumerate(kinds):
        pen.text((_GAP, top + _LINE * index), kind.name, _INKS[index % len(_INKS)], font)
        pen.text((indent, top + _LINE * index), scene.cast.meaning(kind.name), _TEXT, font)
    data = io.BytesIO()
    sheet.save(data, "PNG")
    write_file(path, data.getvalue())


def _most_telling(frames: list[tuple[Any, Boxes]]) -> list[tuple[Any, Boxes]]:
    """A few frames in their order, each chosen for the kinds that those before it showed least."""
    chosen: list[int] = []
    kinds = [set(objects[:, KEY].tolist()) for _, objects in frames]

    def worth(index: int) -> tuple[float, int, int]:
        news = sum(0.2 ** sum(kind in kinds[other] for other in chosen) for kind in kinds[index])
        return (
            round(news, 1),
            min(len(kinds[index]), 3),
            min((abs(index - other) for other in chosen), default=0),
        )

    for _ in range(min(_FRAMES, len(frames))):
        chosen.append(max((index for index in range(len(frames)) if index not in chosen), key=worth))
    return [frames[index] for index in sorted(chosen)]


def _outline(pen: Any, font: Any, names: list[str], objects: Boxes, unit: int, size: tuple[int, int]) -> None:
    """A box round each object, and each kind's name once, clear of the other names."""
    # The name goes to the largest.
    corners, objects = {}, objects[objects[:, PIXELS].argsort()]
    for kind, (left, right, top, bottom) in zip(
        objects[:, KEY].tolist(), (unit * objects[:, LEFT : BOTTOM + 1]).tolist(), strict=True
    ):
        pen.rectangle(
            (left - 2, top - 2, right + unit + 1, bottom + unit + 1), outline=_INKS[kind % len(_INKS)]
        )
        corners[kind] = left - 2, top - _LINE, bottom + unit + 3
    taken: list[tuple[float, float, float]] = []
    for kind, (left, above, below) in sorted(corners.items()):
        length = pen.textlength(names[kind], font) + 4
        x = max(0, min(left, size[0] - length))
        places = [y for step in range(len(corners)) for y in (above - step * _LINE, below + step * _LINE)]
        free = (
            y
            for y in places
            if 0 <= y <= size[1] - _LINE
            and not any(abs(y - v) < _LINE - 2 and u < x + length and x < w for u, v, w in taken)
        )
        y = next(free, 0)
        taken.append((x, y, x + length))
        pen.rectangle((x, y, x + length, y + _LINE - 4), _PANEL)
        pen.text((x + 2, y - 1), names[kind], _INKS[kind % len(_INKS)], font)
