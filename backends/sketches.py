"""Draws a draft keyframe of a story: a card for everyone and everything in view, and a list of what is hidden where.

The two bands are opaque and always in the same places, so drawing on an earlier keyframe leaves nothing of its state.
"""

import math

from PIL import ImageDraw, ImageOps

from ..media.files import digest
from ..media.images import Picture
from ..media.lettering import font_for, wrap_text
from ..media.marks import AMBER, INK
from .protocols import Sketch

MAX_CARDS = 12

_TEXT_SIZE = 1 / 28
"""As a share of the frame's shorter side."""

# In shares of the frame's height.
_HEADING_TOP = 0.054
_CARDS_TOP = 0.12
_CARDS_BOTTOM = 0.47
_HIDDEN_TOP = 0.6
_HIDDEN_BOTTOM = 0.76

_LINE_SPACING = 1.25
_CARDS_IN_ROW = 4
"""A row has room for at least this many cards, and there is a second row past this many."""
_CARDS_IN_UPRIGHT_ROW = 2
"""A frame that is taller than it is wide has this many cards in a row, and as many rows as that takes."""
_WORDS_FOR_COLOUR = 2
"""A card's colour comes from its first words, so that it stays the same when the thing moves."""

_Box = tuple[int, int, int, int]


def colour_of(name: str) -> str:
    """Returns a colour that is always the same for this name, and dark enough for white text."""
    hue = int(digest(name)[:4], 16) % 360
    return f"hsl({hue}, 45%, 36%)"


def draw_sketch(frame: Picture, sketch: Sketch) -> Picture:
    """Returns the frame with the sketch's two bands drawn on it. Between them, the frame still shows."""
    view = frame.convert("RGB")
    draw = ImageDraw.Draw(view)
    text_size = min(view.size) * _TEXT_SIZE
    margin = max(1, round(text_size / 2))

    draw.rectangle((0, 0, view.width, view.height * _CARDS_BOTTOM + margin), INK)
    heading_box = (margin, round(view.height * _HEADING_TOP), view.width * 3 // 4, round(view.height * _CARDS_TOP))
    _write(draw, sketch.setting, heading_box, text_size, AMBER)
    _draw_cards(view, sketch, text_size, margin)

    top = round(view.height * _HIDDEN_TOP)
    bottom = round(view.height * _HIDDEN_BOTTOM)
    draw.rectangle((0, top, view.width, bottom), INK)
    hidden = f"Hidden: {'; '.join(sketch.hidden)}." if sketch.hidden else "Nothing is hidden."
    _write(draw, hidden, (margin, top + margin // 2, view.width - margin, bottom), text_size, AMBER)
    return view


def _draw_cards(view: Picture, sketch: Sketch, text_size: float, margin: int) -> None:
    cards = list(sketch.in_view) or [("Nobody and nothing that is named", None)]
    if len(cards) > MAX_CARDS:
        cards[MAX_CARDS - 1 :] = [(f"and {len(cards) - MAX_CARDS + 1} more", None)]
    rows, columns = _grid(view, len(cards))
    width = (view.width - margin) / columns
    height = (view.height * (_CARDS_BOTTOM - _CARDS_TOP) + margin) / rows
    for index, (phrase, picture) in enumerate(cards):
        row, column = divmod(index, columns)
        left = round(margin + column * width)
        top = round(view.height * _CARDS_TOP + row * height)
        box = (left, top, left + max(1, round(width - margin)), top + max(1, round(height - margin)))
        _draw_card(view, box, phrase, picture, text_size)


def _grid(view: Picture, card_count: int) -> tuple[int, int]:
    """Returns how many rows and columns the cards stand in."""
    if view.height > view.width:
        return max(2, math.ceil(card_count / _CARDS_IN_UPRIGHT_ROW)), _CARDS_IN_UPRIGHT_ROW
    rows = 1 if card_count <= _CARDS_IN_ROW else 2
    return rows, max(_CARDS_IN_ROW, math.ceil(card_count / rows))


def _draw_card(view: Picture, box: _Box, phrase: str, picture: Picture | None, text_size: float) -> None:
    left, top, right, bottom = box
    draw = ImageDraw.Draw(view)
    first_words = phrase.partition(",")[0].split()[:_WORDS_FOR_COLOUR]
    draw.rectangle(box, colour_of(" ".join(first_words)))
    if picture is not None:
        picture_width = max(1, (right - left) * 2 // 5)
        view.paste(ImageOps.fit(picture, (picture_width, bottom - top)), (left, top))
        left += picture_width
    padding = round(text_size / 4)
    _write(draw, phrase, (left + padding, top + padding, right - padding, bottom), text_size, "white")


def _write(draw: ImageDraw.ImageDraw, text: str, box: _Box, size: float, colour: str | tuple[int, int, int]) -> None:
    """Writes as much of the text as fits in the box."""
    left, top, right, bottom = box
    font = font_for(text, size)
    line_height = size * _LINE_SPACING
    max_lines = max(1, int((bottom - top) / line_height))
    for index, line in enumerate(wrap_text(text, font, right - left, max_lines)):
        draw.text((left, top + index * line_height), line, colour, font)
