"""The HUD. It is drawn on the replay film alone, never on a frame that a model sees."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from PIL import Image, ImageDraw

from ..media.images import Picture, Size
from ..media.lettering import font_for, wrap
from ..media.marks import AMBER, INK
from .formatting import label, shown_value
from .schema.variables import Variable
from .schema.world import World

MAX_ROWS = 8

_SCALE = 2
_LABEL, _BAR_WIDTH, _LIST_LINES = 8, 7.2, 5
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
    shown = [(path, variable) for path, variable in world.state.items() if variable.hud != "false"][:MAX_ROWS]
    edge = pen.status([(label(path, variable), variable, ledger[path]) for path, variable in shown])

    width, height = layer.width / pen.unit, layer.height / pen.unit
    lines = pen.wrapped(caption.story, 0.95, width - 4, 2)
    top = height - 3.3 - 1.3 * len(lines)
    pen.panel(1, top, width - 1, height - 0.8)
    pen.text(2, top + 1.15, f"Turn {caption.turn}: {caption.action.replace('_', ' ')}", 0.8, AMBER, (width - 4) * 0.45)
    pen.text(width - 2, top + 1.15, ", ".join(caption.fired), 0.7, _DIM, (width - 4) * 0.5, "rm")
    for index, line in enumerate(lines):
        pen.text(2, top + 2.5 + 1.3 * index, line, 0.95, "white", width)
    if ending:
        pen.panel(edge + 0.8, 1, width - 8, 4)
        pen.text((edge + width - 7.2) / 2, 2.5, ending, 1.2, AMBER, width - edge - 10, "mm")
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

    def span(self, text: str, size: float) -> float:
        return font_for(text, size * self.unit).getlength(text) / self.unit

    def text(self, x: float, y: float, text: str, size: float, colour: Any, width: float, anchor: str = "lm") -> None:
        """Cut to `width`."""
        line = "".join(self.wrapped(text, size, width, 1))
        self.draw.text((x * self.unit, y * self.unit), line, colour, font_for(text, size * self.unit), anchor)

    def status(self, rows: list[tuple[str, Variable, Any]]) -> float:
        """The panel of variables, as wide as its labels and numbers need. Returns its right edge."""
        if not rows:
            return 7.2
        left = 2.4 + min(_LABEL, max(self.span(name, 0.78) for name, _, _ in rows))
        limits = [f"{variable.max}" for _, variable, _ in rows if _is_bar(variable)]
        right = left + _BAR_WIDTH + 1.4 + max((self.span(limit, 0.8) for limit in limits), default=2)
        values = [shown_value(round(value) if v.type == "int" else value) for _, v, value in rows]
        lines = [self.wrapped(value, 0.8, right - left - 0.6, _LIST_LINES) or [""] for value in values]
        self.panel(1, 1, right, 1.85 + sum(0.55 + 1.1 * len(wrapped) for wrapped in lines))
        y = 2.25
        for (name, variable, value), wrapped in zip(rows, lines, strict=True):
            self.text(1.7, y, name, 0.78, _DIM, _LABEL + 0.1)
            if _is_bar(variable):
                low = variable.min if "min" in variable.model_fields_set else 0
                self.panel(left, y - 0.4, left + _BAR_WIDTH, y + 0.4, _TRACK)
                if value > low:
                    filled = _BAR_WIDTH * (value - low) / (variable.max - low)
                    self.panel(left, y - 0.4, left + filled, y + 0.4, tuple(map(round, variable.colour or _BAR)))
                self.text(right - 0.7, y, wrapped[0], 0.8, "white", right, "rm")
            else:
                for index, line in enumerate(wrapped):
                    self.text(left, y + 1.1 * index, line, 0.8, "white", right)
            y += 0.55 + 1.1 * len(wrapped)
        return right


def _is_bar(variable: Variable) -> bool:
    return variable.type == "int" and "max" in variable.model_fields_set and variable.hud != "text"
