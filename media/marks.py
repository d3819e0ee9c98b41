"""The marks that tell a draft from a rendering.

The storyboard stripe is part of the picture, so it is still recognised after the picture has
passed through other people's nodes, a resize or a video codec.
"""

import numpy as np
from PIL import ImageDraw

from .images import Picture
from .lettering import font_for

AMBER = (255, 184, 0)
INK = (24, 26, 34)
_CELLS = 24
_STRIPE = 0.025


def label_draft(image: Picture) -> Picture:
    marked = image.copy()
    draw = ImageDraw.Draw(marked)
    size = min(image.size) / 24
    font = font_for("DRAFT", size)
    corner = (image.width - size, image.height * _STRIPE + size)
    left, top, right, bottom = draw.textbbox(corner, "DRAFT", font, anchor="rt")
    draw.rounded_rectangle((left - size / 2, top - size / 3, right + size / 2, bottom + size / 3), size / 4, AMBER)
    draw.text(corner, "DRAFT", INK, font, anchor="rt")
    return marked


def mark_storyboard(image: Picture) -> Picture:
    marked = label_draft(image)
    draw = ImageDraw.Draw(marked)
    step = image.width / _CELLS
    for cell in range(_CELLS):
        box = (round(cell * step), 0, round((cell + 1) * step), max(3, image.height * _STRIPE))
        draw.rectangle(box, INK if cell % 2 else AMBER)
    return marked


def is_storyboard(image: Picture) -> bool:
    row = np.asarray(image.convert("RGB"))[int(image.height * _STRIPE / 2)].astype(int)
    centres = row[((np.arange(_CELLS) + 0.5) * image.width / _CELLS).astype(int)]
    return bool(np.abs(centres - np.array([AMBER, INK] * (_CELLS // 2))).mean() < 36)
