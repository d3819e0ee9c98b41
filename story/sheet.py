"""The contact sheet: each shot's keyframes, side by side."""

from collections.abc import Iterator

from PIL import Image, ImageDraw, ImageOps

from ..media.images import Picture
from ..media.lettering import font_for, wrap
from ..media.marks import AMBER, INK
from ..media.store import Store
from .board import Panel, Storyboard

_COLUMNS, _ROWS = 3, 4
_CELL, _FRAMES_HEIGHT, _GAP, _LINE = (616, 250), 176, 14, 18


def contact_sheets(board: Storyboard, store: Store) -> Iterator[Picture]:
    """Pages of twelve shots, all of one size."""
    rows = min(_ROWS, -(-len(board.shots) // _COLUMNS))
    for start in range(0, len(board.shots), _COLUMNS * _ROWS):
        page = Image.new("RGB", (_COLUMNS * (_CELL[0] + _GAP) + _GAP, rows * (_CELL[1] + _GAP) + _GAP), INK)
        for index, panel in enumerate(board.shots[start : start + _COLUMNS * _ROWS]):
            corner = (_GAP + index % _COLUMNS * (_CELL[0] + _GAP), _GAP + index // _COLUMNS * (_CELL[1] + _GAP))
            page.paste(_cell(start + index + 1, panel, board.draft, store), corner)
        yield page


def _cell(number: int, panel: Panel, draft: bool, store: Store) -> Picture:
    cell = Image.new("RGB", _CELL, INK)
    width = _CELL[0] // len(panel.keyframes)
    for index, frame in enumerate(panel.keyframes):
        cell.paste(ImageOps.contain(store.get(frame), (width - 4, _FRAMES_HEIGHT)), (index * width, _LINE + 2))
    marks = {"cut": panel.cut, "pinned": panel.pinned, "failed its check": panel.flags, "draft": draft}
    heading = ", ".join([f"Shot {number}", *(mark for mark, holds in marks.items() if holds)])
    draw, font = ImageDraw.Draw(cell), font_for(panel.prompt, 14)
    draw.text((0, 0), heading, AMBER, font)
    for index, line in enumerate(wrap(panel.prompt, font, _CELL[0], 3)):
        draw.text((0, _FRAMES_HEIGHT + _LINE * (index + 1) + 3), line, "white", font)
    return cell
