"""The HUD. It is drawn on the replay film alone, never on a frame that a model sees."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from PIL import Image, ImageDraw

from ..media.images import Picture, Size
from ..media.lettering import font_for, wrap
from ..media.marks import AMBER, INK
from .telling import label, shown_value
from .variables import Variable
from .world import World

MAX_ROWS = 8

_SCALE = 2
_PANEL, _TRACK, _DIM, _BAR = (*INK, 200), (78, 82, 98), (176, 182, 198), (92, 200, 132)


@dataclass(frozen=True)
class Caption:
    turn: int
    action: str
    story: str
    fired: tuple[str, ...]


def hud_layer(world: World, ledger: Mapping[str, Any], caption: Caption, size: Size, ending: str = "") -> Picture:
    """A transparent picture to lay over a frame. An int may be a fraction, while its bar is moving."""
    layer = Image.new("RGBA", (size[0] * _SCALE, size[1] * _SCALE))
    pen = _Pen(layer, min(size[0] / 52, size[1] / 30) * _SCALE)
    rows = [(path, variable) for path, variable in world.state.items() if variable.hud != "false"][:MAX_ROWS]
    if rows:
        pen.panel(1, 1, 16.4, 1.9 + 1.65 * len(rows))
    for index, (path, variable) in enumerate(rows):
        pen.row(2.25 + 1.65 * index, label(path, variable), variable, ledger[path])

    width, height = layer.width / pen.unit, layer.height / pen.unit
    lines = pen.wrapped(caption.story, 0.95, width - 4, 2)
    top = height - 3.3 - 1.3 * len(lines)
    pen.panel(1, top, width - 1, height - 0.8)
    pen.text(2, top + 1.15, f"Turn {caption.turn}: {caption.action.replace('_', ' ')}", 0.8, AMBER, (width - 4) * 0.45)
    pen.text(width - 2, top + 1.15, ", ".join(caption.fired), 0.7, _DIM, (width - 4) * 0.5, "rm")
    for index, line in enumerate(lines):
        pen.text(2, top + 2.5 + 1.3 * index, line, 0.95, "white", width)
    if ending:
        pen.panel(17.2, 1, width - 8, 4)
        pen.text((width + 9.2) / 2, 2.5, ending, 1.3, AMBER, width - 26.5, "mm")
    return layer.reduce(_SCALE)


class _Pen:
    """Draws in units of about one line of text."""

    def __init__(self, layer: Picture, unit: float) -> None:
        self.draw, self.unit = ImageDraw.Draw(layer), unit

    def panel(self, left: float, top: float, right: float, bottom: float, colour: Any = _PANEL) -> None:
        box = [side * self.unit for side in (left, top, max(left, right), bottom)]
        self.draw.rounded_rectangle(box, self.unit * 0.45, colour)

    def wrapped(self, text: str, size: float, width: float, lines: int) -> list[str]:
        return wrap(text, font_for(text, size * self.unit), width * self.unit, lines)

    def text(self, x: float, y: float, text: str, size: float, colour: Any, width: float, anchor: str = "lm") -> float:
        """Cut to `width`. Returns the width that it took."""
        line, font = "".join(self.wrapped(text, size, width, 1)), font_for(text, size * self.unit)
        self.draw.text((x * self.unit, y * self.unit), line, colour, font, anchor)
        return font.getlength(line) / self.unit

    def row(self, y: float, name: str, variable: Variable, value: Any) -> None:
        colour = tuple(map(round, variable.colour or _BAR))
        self.text(1.7, y, name, 0.78, _DIM, 4.5)
        if variable.type == "int" and "max" in variable.model_fields_set and variable.hud != "text":
            low = variable.min if "min" in variable.model_fields_set else 0
            share = max(0.0, (value - low) / max(1, variable.max - low))
            self.panel(6.4, y - 0.4, 13.6, y + 0.4, _TRACK)
            if share:
                self.panel(6.4, y - 0.4, 6.4 + 7.2 * share, y + 0.4, colour)
            self.text(15.7, y, str(round(value)), 0.8, "white", 2, "rm")
        else:
            self.text(6.4, y, shown_value(round(value) if variable.type == "int" else value), 0.8, "white", 9.4)
