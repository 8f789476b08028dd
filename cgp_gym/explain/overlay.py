"""Drawing one step: the picture, markers on what the program reads, the score and the action."""

from typing import Any

import numpy as np

from cgp_gym.basics.arrays import Floats
from cgp_gym.basics.extras import import_viz
from cgp_gym.perception.interface import Frame, Mark, Perception
from cgp_gym.program.genome import Genome
from cgp_gym.program.terms import program_formulas
from cgp_gym.program.wiring import Wiring
from cgp_gym.text.names import quoted

_MARKER = "#4df3ff"
_PANEL, _TEXT, _FAINT = "#16161a", "#f2f2f2", "#8a8a93"
_MOST_ROWS = 16
_LEAST_WIDTH = 160
_Box = tuple[int, int, int, int]


class Overlay:
    """Draws frames of one size. The perception `shown` marks its picture, and other inputs are listed."""

    def __init__(self, wiring: Wiring, genome: Genome, shown: Perception | None, scale: float | None) -> None:
        self._image, self._draw, self._fonts = (
            import_viz(f"PIL.{module}", "Watching an episode")
            for module in ("Image", "ImageDraw", "ImageFont")
        )
        self._scale, senses = scale, wiring.senses
        self._font: Any = None
        uses = list(senses.uses(program_formulas(wiring.kind, senses, genome).inputs.values()))
        self._marked = next((use for use in uses if use.part is shown), None)
        # The label, the slot, and the scale and centre that turn an input back into what was observed.
        self._rows = [
            (quoted(senses.labels[i]), senses.slots[i], senses.inputs[i].scale, senses.inputs[i].centre)
            for use in uses
            if use.part is not shown
            for i in use.read
        ]

    def frame(self, picture: Frame, inputs: Floats, step: int, score: float, action: str) -> Frame:
        rows, columns, _ = picture.shape
        scale = self._scale or max(1, 420 // max(rows, columns))
        size = max(1, round(columns * scale)), max(1, round(rows * scale))
        resampling = self._image.Resampling.NEAREST if scale >= 1 else self._image.Resampling.BOX
        scene = self._image.fromarray(np.broadcast_to(picture, (rows, columns, 3)).copy()).resize(
            size, resampling
        )
        width = max(size[0], _LEAST_WIDTH)
        if self._font is None:
            self._points = min(14, max(10, width // 22))
            self._font = self._fonts.load_default(self._points)
        if self._marked is not None:
            part, block, read = self._marked
            self._mark(scene, list(part.marks(inputs[block], list(read.values()))), scene.width / columns)

        line = self._points + 5
        height = size[1] + 4 + line * (2 + min(len(self._rows), _MOST_ROWS + 1))
        # Video codecs want even sides.
        canvas = self._image.new("RGB", (width + width % 2, height + height % 2), _PANEL)
        canvas.paste(scene, ((width - size[0]) // 2, 0))
        pen, top = self._draw.Draw(canvas), size[1] + 3
        pen.text((5, top), f"score {score:.6g}", _TEXT, self._font)
        pen.text((width - 5, top), f"step {step}", _FAINT, self._font, anchor="ra")
        pen.text((5, top + line), f"action {action}", _TEXT, self._font)
        self._list_values(pen, inputs, top + 2 * line, line, width)
        return np.asarray(canvas)

    def _mark(self, scene: Any, marks: list[Mark], zoom: float) -> None:
        """A ring on each thing, thin where it was last seen, and then the names."""
        pen, radius = self._draw.Draw(scene), round(scene.width / 26)

        def on_scene(point: tuple[float, float]) -> tuple[int, int]:
            return round(zoom * (point[0] + 0.5)), round(zoom * (point[1] + 0.5))

        for mark in marks:
            x, y = on_scene(mark.at)
            if mark.line_from:
                pen.line((*on_scene(mark.line_from), x, y), _MARKER)
            pen.ellipse(
                (x - radius, y - radius, x + radius, y + radius), outline=_MARKER, width=1 + mark.in_sight
            )
        taken: list[_Box] = []
        for mark in marks:
            size = round(pen.textlength(mark.name, self._font)) + 4, self._points + 2
            taken.append(_free_place(*on_scene(mark.at), radius, size, scene.size, taken))
            pen.rectangle(taken[-1], _PANEL)
            pen.text((taken[-1][0] + 2, taken[-1][1] - 1), mark.name, _MARKER, self._font)

    def _list_values(self, pen: Any, inputs: Floats, top: int, line: int, width: int) -> None:
        """Each input as observed, and a bar for what the program gets after scaling."""
        middle, half = round(0.83 * width), round(0.14 * width)
        for name, index, scale, centre in self._rows[:_MOST_ROWS]:
            while len(name) > 4 and pen.textlength(name, self._font) > 0.42 * width:
                name = name[:-4] + "..."
            pen.text((5, top), name, _MARKER, self._font)
            value = f"{inputs[index] * scale + centre:.3g}"
            pen.text((middle - half - 5, top), value, _TEXT, self._font, anchor="ra")
            end = middle + round(half * float(np.nan_to_num(inputs[index]).clip(-1, 1)))
            pen.rectangle((middle - half, top + 3, middle + half, top + line - 5), "#33333a")
            pen.rectangle((min(middle, end), top + 3, max(middle, end), top + line - 5), _MARKER)
            top += line
        if len(self._rows) > _MOST_ROWS:
            pen.text((5, top), f"and {len(self._rows) - _MOST_ROWS} more", _FAINT, self._font)


def _free_place(
    x: int, y: int, radius: int, size: tuple[int, int], scene: tuple[int, int], taken: list[_Box]
) -> _Box:
    """Room for a label above or below a ring, within the picture and clear of other labels if possible."""
    width, height = size
    left = max(0, min(x - width // 2, scene[0] - width))
    gaps = (radius + 2 + row * (height + 1) for row in range(len(taken) + 1))
    boxes = [(left, top, left + width, top + height) for gap in gaps for top in (y - gap - height, y + gap)]

    def is_free(box: _Box) -> bool:
        overlaps = (box[0] <= o[2] and o[0] <= box[2] and box[1] <= o[3] and o[1] <= box[3] for o in taken)
        return box[1] >= 0 and box[3] < scene[1] and not any(overlaps)

    return next(filter(is_free, boxes), boxes[0])
