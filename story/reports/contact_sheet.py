"""Draws the contact sheet: a grid with a cell for each shot, which has its keyframes and, under them, its words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple, TypeVar

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from ...media.images import Picture, Size
from ...media.lettering import font_for, wrap_text
from ...media.marks import AMBER, INK
from ...media.store import Store
from ..board import Panel, Storyboard
from .captions import shot_details, shot_setting, shot_tags

Colour = tuple[int, int, int]
Item = TypeVar("Item")

_COLUMNS = 3
_MAX_ROWS = 4
_MAX_ANCHORS = 5
"""The most frames between the first and the end frame that a cell shows."""
_PROMPT_LINES = 4
_DETAIL_LINES = 4
"""The most lines under one label. The report has the rest."""

_CELL_COLOUR = (38, 41, 52)
_TEXT_COLOUR = (255, 255, 255)
_DIM_COLOUR = (176, 182, 198)
_HIDDEN_COLOUR = (200, 176, 255)
_FLAG_COLOUR = (255, 138, 128)

# In pixels.
_CELL_WIDTH = 616
_CELL_GAP = 14
_PADDING = 10
_CONTENT_WIDTH = _CELL_WIDTH - 2 * _PADDING
_FONT_SIZE = 16
_LINE_HEIGHT = 22
_LABEL_WIDTH = 128
_FRAME_GAP = 6
_MAX_FRAME_HEIGHT = 320


class _Line(NamedTuple):
    text: str
    colour: Colour
    label: str = ""
    indent: int = 0


class _Frame(NamedTuple):
    key: str
    corner: tuple[int, int]
    size: Size


@dataclass(frozen=True)
class _Cell:
    """One shot, laid out. It holds no picture, so that a whole story can be measured before a page is drawn."""

    heading: list[_Line]
    frames: list[_Frame]
    words: list[_Line]

    @property
    def words_top(self) -> int:
        heading_bottom = _PADDING + len(self.heading) * _LINE_HEIGHT
        frame_bottoms = [frame.corner[1] + frame.size[1] for frame in self.frames]
        return max(frame_bottoms, default=heading_bottom) + _FRAME_GAP

    @property
    def height(self) -> int:
        return self.words_top + len(self.words) * _LINE_HEIGHT + _PADDING


def contact_sheets(board: Storyboard, store: Store) -> Iterator[Picture]:
    """Yields pages of up to twelve shots, all of one size."""
    cells = [_lay_out(number, panel, board) for number, panel in enumerate(board.shots, 1)]
    pages = _batches(_batches(cells, _COLUMNS), _MAX_ROWS)
    width = _CELL_GAP + min(_COLUMNS, len(cells)) * (_CELL_WIDTH + _CELL_GAP)
    page_heights = [_CELL_GAP + sum(_row_height(row) + _CELL_GAP for row in rows) for rows in pages]
    for rows in pages:
        page = Image.new("RGB", (width, max(page_heights)), INK)
        top = _CELL_GAP
        for row in rows:
            for column, cell in enumerate(row):
                left = _CELL_GAP + column * (_CELL_WIDTH + _CELL_GAP)
                page.paste(_draw_cell(cell, _row_height(row), store), (left, top))
            top += _row_height(row) + _CELL_GAP
        yield page


def _batches(items: Sequence[Item], size: int) -> list[Sequence[Item]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def _row_height(row: Sequence[_Cell]) -> int:
    return max(cell.height for cell in row)


def _lay_out(number: int, panel: Panel, board: Storyboard) -> _Cell:
    tags = [f"Shot {number}", *shot_tags(panel)]
    if len(panel.keyframes) == 1:
        tags.append("no end frame")
    if len(panel.keyframes) > _MAX_ANCHORS + 2:
        tags.append(f"{_MAX_ANCHORS + 2} of {len(panel.keyframes)} keyframes")
    if board.draft:
        tags.append("draft")
    heading = _wrap(" | ".join(tags), AMBER, max_lines=2) + _wrap(shot_setting(panel), _DIM_COLOUR, max_lines=2)
    frames_top = _PADDING + max(2, len(heading)) * _LINE_HEIGHT + _FRAME_GAP

    words = _wrap(panel.prompt, _TEXT_COLOUR, _PROMPT_LINES)
    for label, group in groupby(shot_details(panel), key=lambda detail: detail.label):
        details = list(group)
        colour = _HIDDEN_COLOUR if details[0].is_hidden else _TEXT_COLOUR
        words += _wrap(" / ".join(detail.text for detail in details), colour, _DETAIL_LINES, label)
    words += _wrap(" ".join(panel.flags), _FLAG_COLOUR, _DETAIL_LINES, "Flagged")
    return _Cell(heading, _place_frames(panel.keyframes, board, frames_top), words)


def _wrap(text: str, colour: Colour, max_lines: int, label: str = "") -> list[_Line]:
    indent = _LABEL_WIDTH if label else 0
    lines: list[_Line] = []
    for line in wrap_text(text, font_for(text, _FONT_SIZE), _CONTENT_WIDTH - indent, max_lines):
        lines.append(_Line(line, colour, "" if lines else label, indent))
    return lines


def _place_frames(keyframes: Sequence[str], board: Storyboard, top: int) -> list[_Frame]:
    """Puts the first and the end frame side by side, and those between them in a smaller row below."""
    ends = [*keyframes[:1], *keyframes[1:][-1:]]
    frames = _frame_row(ends, 2, board, top)
    anchors = keyframes[1:-1]
    if not anchors:
        return frames
    chosen = np.linspace(0, len(anchors) - 1, min(len(anchors), _MAX_ANCHORS)).round().astype(int)
    anchors_top = top + frames[0].size[1] + _FRAME_GAP
    return frames + _frame_row([anchors[index] for index in chosen], _MAX_ANCHORS, board, anchors_top)


def _frame_row(keys: Sequence[str], slots: int, board: Storyboard, top: int) -> list[_Frame]:
    slot_width = (_CONTENT_WIDTH + _FRAME_GAP) // slots - _FRAME_GAP
    scale = min(slot_width / board.width, _MAX_FRAME_HEIGHT / board.height)
    size = (max(1, round(board.width * scale)), max(1, round(board.height * scale)))
    return [_Frame(key, (_PADDING + index * (size[0] + _FRAME_GAP), top), size) for index, key in enumerate(keys)]


def _draw_cell(cell: _Cell, height: int, store: Store) -> Picture:
    picture = Image.new("RGB", (_CELL_WIDTH, height), _CELL_COLOUR)
    for frame in cell.frames:
        picture.paste(ImageOps.pad(store.get(frame.key), frame.size, color=_CELL_COLOUR), frame.corner)
    _draw_lines(picture, cell.heading, _PADDING)
    _draw_lines(picture, cell.words, cell.words_top)
    return picture


def _draw_lines(picture: Picture, lines: Sequence[_Line], top: int) -> None:
    draw = ImageDraw.Draw(picture)
    for index, line in enumerate(lines):
        font = font_for(line.text, _FONT_SIZE)
        line_top = top + index * _LINE_HEIGHT
        draw.text((_PADDING, line_top), line.label, _DIM_COLOUR, font)
        draw.text((_PADDING + line.indent, line_top), line.text, line.colour, font)
