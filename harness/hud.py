"""Draws the HUD (head-up display): a panel of variables, the turn's caption, and a banner for the ending.

It goes on the replay film alone, never on a frame that a model sees. Every length here is in layout units, each about
the height of a line of text, so that the HUD looks the same at any size of frame.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from PIL import Image, ImageDraw

from ..media.images import Picture, Size
from ..media.lettering import font_for, wrap_text
from ..media.marks import AMBER, INK
from ..state.display import display_value
from .formatting import variable_label
from .schema.variables import Variable
from .schema.world import World

MAX_ROWS = 8

_SUPERSAMPLING = 2
_MIN_UNITS_ACROSS = 52
_MIN_UNITS_DOWN = 30
_MARGIN = 1
_CORNER_RADIUS = 0.45

_PANEL_COLOUR = (*INK, 200)
_DIM_TEXT_COLOUR = (176, 182, 198)
_BAR_TRACK_COLOUR = (78, 82, 98)
_DEFAULT_BAR_COLOUR = (92, 200, 132)

# The panel of variables, at the top left.
_LABEL_LEFT = 1.7
_LABEL_TEXT_SIZE = 0.78
_MAX_LABEL_WIDTH = 8
_VALUE_TEXT_SIZE = 0.8
_MAX_VALUE_LINES = 5
_VALUE_LINE_HEIGHT = 1.1
_VALUE_RIGHT_PADDING = 0.6
_COLUMN_GAP = 0.7
_ROW_GAP = 0.55
_FIRST_ROW_MIDDLE = 2.25
_PANEL_VERTICAL_PADDING = 0.85
_BAR_WIDTH = 7.2
_BAR_HALF_HEIGHT = 0.4
_DEFAULT_NUMBER_WIDTH = 2

# The caption, along the bottom.
_CAPTION_INSET = 2
_CAPTION_BOTTOM_MARGIN = 0.8
_CAPTION_HEADING_HEIGHT = 2.5
_CAPTION_HEADING_MIDDLE = 1.15
_ACTION_TEXT_SIZE = 0.8
_ACTION_SHARE_OF_HEADING = 0.45
_FIRED_TEXT_SIZE = 0.7
_FIRED_SHARE_OF_HEADING = 0.5
_STORY_TEXT_SIZE = 0.95
_STORY_LINE_HEIGHT = 1.3
_MAX_STORY_LINES = 2

# The ending's banner, along the top.
_BANNER_GAP = 0.8
_BANNER_SIDE_MARGIN = 8
_BANNER_HEIGHT = 3
_BANNER_TEXT_SIZE = 1.2
_BANNER_TEXT_PADDING = 0.6


@dataclass(frozen=True)
class Caption:
    """What the HUD says about one turn."""

    turn: int
    action: str
    story: str
    fired: tuple[str, ...]


@dataclass(frozen=True)
class _Row:
    """One variable in the panel."""

    label: str
    variable: Variable
    value: Any

    @property
    def is_bar(self) -> bool:
        return self.variable.type == "int" and self.variable.has_max and self.variable.hud != "text"

    @property
    def text(self) -> str:
        if self.variable.type == "int":
            return display_value(round(self.value))
        return display_value(self.value)


class _Painter:
    """Draws panels and text on a picture, taking every position and size in layout units."""

    def __init__(self, layer: Picture, pixels_per_unit: float) -> None:
        self._draw = ImageDraw.Draw(layer)
        self._unit = pixels_per_unit
        self.width = layer.width / pixels_per_unit
        self.height = layer.height / pixels_per_unit

    def panel(self, left: float, top: float, right: float, bottom: float, colour: Any = _PANEL_COLOUR) -> None:
        box = [edge * self._unit for edge in (left, top, max(left, right), bottom)]
        self._draw.rounded_rectangle(box, radius=self._unit * _CORNER_RADIUS, fill=colour)

    def wrap(self, text: str, size: float, max_width: float, max_lines: int) -> list[str]:
        return wrap_text(text, font_for(text, size * self._unit), max_width * self._unit, max_lines)

    def text_width(self, text: str, size: float) -> float:
        return font_for(text, size * self._unit).getlength(text) / self._unit

    def text(
        self, x: float, y: float, text: str, size: float, colour: Any, max_width: float, anchor: str = "lm"
    ) -> None:
        """Draws one line, shortened to fit. `anchor` is Pillow's, and by default (x, y) is the line's left middle."""
        line = "".join(self.wrap(text, size, max_width, max_lines=1))
        font = font_for(text, size * self._unit)
        self._draw.text((x * self._unit, y * self._unit), line, fill=colour, font=font, anchor=anchor)


def hud_layer(world: World, ledger: Mapping[str, Any], caption: Caption, size: Size, ending: str = "") -> Picture:
    """Returns the HUD as a transparent picture to lay over a frame.

    An int in `ledger` may be a fraction, while its bar is moving.
    """
    width, height = size
    layer = Image.new("RGBA", (width * _SUPERSAMPLING, height * _SUPERSAMPLING))
    pixels_per_unit = min(width / _MIN_UNITS_ACROSS, height / _MIN_UNITS_DOWN) * _SUPERSAMPLING
    painter = _Painter(layer, pixels_per_unit)

    rows = [
        _Row(variable_label(path, variable), variable, ledger[path])
        for path, variable in world.state.items()
        if variable.on_hud
    ]
    banner_left: float = _BANNER_SIDE_MARGIN
    if rows:
        panel_right = _draw_variables(painter, rows[:MAX_ROWS])
        banner_left = panel_right + _BANNER_GAP
    _draw_caption(painter, caption)
    if ending:
        _draw_banner(painter, ending, banner_left)
    return layer.reduce(_SUPERSAMPLING)


def _draw_variables(painter: _Painter, rows: list[_Row]) -> float:
    """Draws the panel of variables, as wide as its labels and numbers need, and returns its right edge."""
    widest_label = max(painter.text_width(row.label, _LABEL_TEXT_SIZE) for row in rows)
    values_left = _LABEL_LEFT + _COLUMN_GAP + min(_MAX_LABEL_WIDTH, widest_label)
    number_widths = [painter.text_width(str(row.variable.max), _VALUE_TEXT_SIZE) for row in rows if row.is_bar]
    widest_number = max(number_widths, default=_DEFAULT_NUMBER_WIDTH)
    right = values_left + _BAR_WIDTH + 2 * _COLUMN_GAP + widest_number

    value_width = right - values_left - _VALUE_RIGHT_PADDING
    lines_by_row = [painter.wrap(row.text, _VALUE_TEXT_SIZE, value_width, _MAX_VALUE_LINES) or [""] for row in rows]
    row_heights = [_ROW_GAP + _VALUE_LINE_HEIGHT * len(lines) for lines in lines_by_row]
    painter.panel(_MARGIN, _MARGIN, right, _MARGIN + _PANEL_VERTICAL_PADDING + sum(row_heights))

    y = _FIRST_ROW_MIDDLE
    for row, lines, row_height in zip(rows, lines_by_row, row_heights, strict=True):
        # The slack keeps rounding from shortening a label that just fits.
        painter.text(_LABEL_LEFT, y, row.label, _LABEL_TEXT_SIZE, _DIM_TEXT_COLOUR, max_width=_MAX_LABEL_WIDTH + 0.1)
        if row.is_bar:
            _draw_bar(painter, row, values_left, y)
            painter.text(right - _COLUMN_GAP, y, lines[0], _VALUE_TEXT_SIZE, "white", max_width=right, anchor="rm")
        else:
            for index, line in enumerate(lines):
                line_y = y + _VALUE_LINE_HEIGHT * index
                painter.text(values_left, line_y, line, _VALUE_TEXT_SIZE, "white", max_width=right)
        y += row_height
    return right


def _draw_bar(painter: _Painter, row: _Row, left: float, middle: float) -> None:
    top = middle - _BAR_HALF_HEIGHT
    bottom = middle + _BAR_HALF_HEIGHT
    painter.panel(left, top, left + _BAR_WIDTH, bottom, _BAR_TRACK_COLOUR)

    variable = row.variable
    empty_at = variable.min if variable.has_min else 0
    if row.value > empty_at:
        filled_width = _BAR_WIDTH * (row.value - empty_at) / (variable.max - empty_at)
        colour = tuple(round(channel) for channel in variable.colour or _DEFAULT_BAR_COLOUR)
        painter.panel(left, top, left + filled_width, bottom, colour)


def _draw_caption(painter: _Painter, caption: Caption) -> None:
    """Draws a heading, with the action on the left and the rules that fired on the right, and the story below it."""
    text_width = painter.width - 2 * _CAPTION_INSET
    story_lines = painter.wrap(caption.story, _STORY_TEXT_SIZE, text_width, _MAX_STORY_LINES)
    bottom = painter.height - _CAPTION_BOTTOM_MARGIN
    top = bottom - _CAPTION_HEADING_HEIGHT - _STORY_LINE_HEIGHT * len(story_lines)
    painter.panel(_MARGIN, top, painter.width - _MARGIN, bottom)

    heading_y = top + _CAPTION_HEADING_MIDDLE
    action_width = text_width * _ACTION_SHARE_OF_HEADING
    action = f"Turn {caption.turn}: {caption.action.replace('_', ' ')}"
    painter.text(_CAPTION_INSET, heading_y, action, _ACTION_TEXT_SIZE, AMBER, max_width=action_width)
    fired_width = text_width * _FIRED_SHARE_OF_HEADING
    fired = ", ".join(caption.fired)
    right = painter.width - _CAPTION_INSET
    painter.text(right, heading_y, fired, _FIRED_TEXT_SIZE, _DIM_TEXT_COLOUR, max_width=fired_width, anchor="rm")

    for index, line in enumerate(story_lines):
        line_y = top + _CAPTION_HEADING_HEIGHT + _STORY_LINE_HEIGHT * index
        painter.text(_CAPTION_INSET, line_y, line, _STORY_TEXT_SIZE, "white", max_width=painter.width)


def _draw_banner(painter: _Painter, text: str, left: float) -> None:
    right = painter.width - _BANNER_SIDE_MARGIN
    painter.panel(left, _MARGIN, right, _MARGIN + _BANNER_HEIGHT)
    centre = (left + right) / 2
    middle = _MARGIN + _BANNER_HEIGHT / 2
    max_width = right - left - 2 * _BANNER_TEXT_PADDING
    painter.text(centre, middle, text, _BANNER_TEXT_SIZE, AMBER, max_width, anchor="mm")
