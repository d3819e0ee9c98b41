"""Draws a video's memory scores over time as one picture, with a small line chart for each dimension."""

import math
from collections.abc import Mapping, Sequence

from PIL import Image, ImageDraw

from ..media.images import Picture
from ..media.lettering import font_for
from .dimension_score import DimensionScore

_COLUMNS = 2
_MIN_SCORE_RANGE = 0.1
"""A chart spans at least this much, so that the noise in a steady score does not look like drift."""
_LINE_COLOUR = (52, 112, 204)
_AXIS_COLOUR = (150, 150, 150)

# In pixels.
_PANEL_WIDTH = 420
_PANEL_HEIGHT = 150
_LEFT_MARGIN = 44
_RIGHT_MARGIN = 16
_TOP_MARGIN = 28
_BOTTOM_MARGIN = 24
_TITLE_OFFSET = 20
_PADDING = 5
_TIME_LABEL_GAP = 4
_FONT_SIZE = 12
_LINE_WIDTH = 2
_DOT_RADIUS = 2


def plot_scores(scores: Mapping[str, DimensionScore], seconds: float) -> Picture:
    """Draws a panel for each dimension that has a value. Each has its own scale, since their ranges differ widely."""
    panels = []
    for name, score in scores.items():
        if score.value is None:
            continue
        title = f"{name.replace('_', ' ')}: {score.describe()}"
        level_line = ((0.0, score.value), (1.0, score.value))
        panels.append(_draw_panel(title, score.series or level_line, seconds))
    if not panels:
        return _draw_empty_panel()

    columns = min(_COLUMNS, len(panels))
    rows = math.ceil(len(panels) / _COLUMNS)
    image = Image.new("RGB", (columns * _PANEL_WIDTH, rows * _PANEL_HEIGHT), "white")
    for index, panel in enumerate(panels):
        row, column = divmod(index, _COLUMNS)
        image.paste(panel, (column * _PANEL_WIDTH, row * _PANEL_HEIGHT))
    return image


def _draw_empty_panel() -> Picture:
    panel = Image.new("RGB", (_PANEL_WIDTH, _PANEL_HEIGHT), "white")
    font = font_for("", _FONT_SIZE)
    ImageDraw.Draw(panel).text((_LEFT_MARGIN, _TOP_MARGIN), "Nothing was scored.", "black", font)
    return panel


def _draw_panel(title: str, series: Sequence[tuple[float, float]], seconds: float) -> Picture:
    panel = Image.new("RGB", (_PANEL_WIDTH, _PANEL_HEIGHT), "white")
    draw = ImageDraw.Draw(panel)
    font = font_for(title, _FONT_SIZE)
    left = _LEFT_MARGIN
    right = _PANEL_WIDTH - _RIGHT_MARGIN
    top = _TOP_MARGIN
    bottom = _PANEL_HEIGHT - _BOTTOM_MARGIN
    draw.text((left, top - _TITLE_OFFSET), title, "black", font)
    draw.rectangle((left, top, right, bottom), outline=_AXIS_COLOUR)

    values = [value for _, value in series]
    highest = max(values)
    lowest = min(*values, highest - _MIN_SCORE_RANGE)
    highest_y = top + _PADDING
    lowest_y = bottom - _PADDING
    draw.text((left - _PADDING, highest_y), f"{100 * highest:.0f}", _AXIS_COLOUR, font, anchor="rm")
    draw.text((left - _PADDING, lowest_y), f"{100 * lowest:.0f}", _AXIS_COLOUR, font, anchor="rm")
    draw.text((left, bottom + _TIME_LABEL_GAP), "0 s", _AXIS_COLOUR, font, anchor="la")
    draw.text((right, bottom + _TIME_LABEL_GAP), f"{seconds:.1f} s", _AXIS_COLOUR, font, anchor="ra")

    points = []
    for time, value in series:
        drop = (highest - value) / (highest - lowest)
        x = left + time * (right - left)
        y = highest_y + drop * (lowest_y - highest_y)
        points.append((x, y))
    draw.line(points, _LINE_COLOUR, _LINE_WIDTH)
    for x, y in points:
        draw.ellipse((x - _DOT_RADIUS, y - _DOT_RADIUS, x + _DOT_RADIUS, y + _DOT_RADIUS), _LINE_COLOUR)
    return panel
