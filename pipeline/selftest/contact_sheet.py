"""Draws the self-test's contact sheet: the history, the edit and the clip, each in a row."""

from collections.abc import Mapping, Sequence

from PIL import Image, ImageDraw, ImageOps

from ...media.images import Picture
from ...media.lettering import font_for
from ...media.marks import AMBER, INK
from .report import Report
from .stages import FRAME_COUNT

_ROW_CAPTIONS = {
    "parse": "The bundled history, in which a ball is shut in a box",
    "edit": "The last frame, the reference, and the editor's picture of the opened box",
    "render": "The renderer's clip, in which the box should open",
}

# In pixels.
_CELL_WIDTH = 364
_CELL_HEIGHT = 210
_GAP = 10
_FONT_SIZE = 18
_LINE_HEIGHT = 30


def contact_sheet(report: Report, pictures: Mapping[str, Sequence[Picture]]) -> Picture:
    """Returns the sheet. `pictures` has each stage's by its name, and the row of a stage that gave none says so."""
    row_height = _LINE_HEIGHT + _CELL_HEIGHT + _GAP
    width = _GAP + FRAME_COUNT * (_CELL_WIDTH + _GAP)
    height = _GAP + _LINE_HEIGHT + len(_ROW_CAPTIONS) * row_height
    sheet = Image.new("RGB", (width, height), INK)
    draw = ImageDraw.Draw(sheet)
    font = font_for(report.title, _FONT_SIZE)
    draw.text((_GAP, _GAP), report.title, AMBER, font)

    statuses = {stage.name: stage.status for stage in report.stages}
    for row, (stage, caption) in enumerate(_ROW_CAPTIONS.items()):
        top = _GAP + _LINE_HEIGHT + row * row_height
        draw.text((_GAP, top), f"{caption} ({stage}: {statuses.get(stage, 'not run')})", "white", font)
        if stage not in pictures:
            draw.text((_GAP, top + _LINE_HEIGHT), "There is no picture.", "grey", font)
        for column, picture in enumerate(pictures.get(stage, ())):
            cell = ImageOps.pad(picture, (_CELL_WIDTH, _CELL_HEIGHT), color=INK)
            sheet.paste(cell, (_GAP + column * (_CELL_WIDTH + _GAP), top + _LINE_HEIGHT))
    return sheet
