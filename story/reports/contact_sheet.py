"""Draws the contact sheet: a grid with a cell for each shot, which shows its keyframes side by side and its prompt."""

import math
from collections.abc import Iterator

from PIL import Image, ImageDraw, ImageOps

from ...media.images import Picture
from ...media.lettering import font_for, wrap_text
from ...media.marks import AMBER, INK
from ...media.store import Store
from ..board import Panel, Storyboard

_COLUMNS = 3
_MAX_ROWS = 4
_SHOTS_PER_PAGE = _COLUMNS * _MAX_ROWS
_PROMPT_LINES = 3

# In pixels.
_CELL_WIDTH = 616
_CELL_HEIGHT = 250
_CELL_GAP = 14
_FONT_SIZE = 14
_LINE_HEIGHT = 18
_KEYFRAME_TOP = _LINE_HEIGHT + 2
_KEYFRAME_HEIGHT = 176
_KEYFRAME_GAP = 4
_PROMPT_TOP = _KEYFRAME_TOP + _KEYFRAME_HEIGHT + 1


def contact_sheets(board: Storyboard, store: Store) -> Iterator[Picture]:
    """Yields pages of up to twelve shots, all of one size."""
    rows = min(_MAX_ROWS, math.ceil(len(board.shots) / _COLUMNS))
    page_size = _cell_corner(column=_COLUMNS, row=rows)
    for first_index in range(0, len(board.shots), _SHOTS_PER_PAGE):
        page = Image.new("RGB", page_size, INK)
        for position, panel in enumerate(board.shots[first_index : first_index + _SHOTS_PER_PAGE]):
            row, column = divmod(position, _COLUMNS)
            heading = _heading(first_index + position + 1, panel, board.draft)
            page.paste(_draw_cell(heading, panel, store), _cell_corner(column, row))
        yield page


def _cell_corner(column: int, row: int) -> tuple[int, int]:
    left = _CELL_GAP + column * (_CELL_WIDTH + _CELL_GAP)
    top = _CELL_GAP + row * (_CELL_HEIGHT + _CELL_GAP)
    return left, top


def _heading(number: int, panel: Panel, draft: bool) -> str:
    parts = [f"Shot {number}"]
    if panel.cut:
        parts.append("cut")
    if panel.pinned:
        parts.append("pinned")
    if panel.flags:
        parts.append("failed its check")
    if draft:
        parts.append("draft")
    return ", ".join(parts)


def _draw_cell(heading: str, panel: Panel, store: Store) -> Picture:
    cell = Image.new("RGB", (_CELL_WIDTH, _CELL_HEIGHT), INK)
    slot_width = _CELL_WIDTH // len(panel.keyframes)
    for index, frame in enumerate(panel.keyframes):
        thumbnail = ImageOps.contain(store.get(frame), (slot_width - _KEYFRAME_GAP, _KEYFRAME_HEIGHT))
        cell.paste(thumbnail, (index * slot_width, _KEYFRAME_TOP))

    draw = ImageDraw.Draw(cell)
    font = font_for(panel.prompt, _FONT_SIZE)
    draw.text((0, 0), heading, AMBER, font)
    for index, line in enumerate(wrap_text(panel.prompt, font, _CELL_WIDTH, _PROMPT_LINES)):
        draw.text((0, _PROMPT_TOP + index * _LINE_HEIGHT), line, "white", font)
    return cell
