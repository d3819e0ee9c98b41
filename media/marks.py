"""Draws and recognises the marks that tell a draft from a real rendering.

Every draft frame has a DRAFT label. A storyboard, which only describes a change in words, also has a striped band
along its top edge. The stripe is part of the picture, so it is still recognised after the picture has passed through
other people's nodes, a resize or a video codec.
"""

import numpy as np
from PIL import ImageDraw

from .images import Picture
from .lettering import font_for

AMBER = (255, 184, 0)
INK = (24, 26, 34)

_LABEL = "DRAFT"
_LABEL_HEIGHTS_PER_SIDE = 24

_STRIPE_COLOURS = (AMBER, INK) * 12
"""The colour of each cell of the stripe, from left to right."""
_STRIPE_HEIGHT = 0.025
"""As a share of the picture's height."""
_MIN_STRIPE_PIXELS = 3
_STRIPE_TOLERANCE = 36
"""The mean error, in 8-bit levels, below which a row of pixels counts as the stripe."""


def label_draft(image: Picture) -> Picture:
    """Returns a copy of the image with the DRAFT label in its top right corner."""
    marked = image.copy()
    draw = ImageDraw.Draw(marked)
    text_size = min(image.size) / _LABEL_HEIGHTS_PER_SIDE
    font = font_for(_LABEL, text_size)
    corner = (image.width - text_size, image.height * _STRIPE_HEIGHT + text_size)

    left, top, right, bottom = draw.textbbox(corner, _LABEL, font, anchor="rt")
    padding_x = text_size / 2
    padding_y = text_size / 3
    badge = (left - padding_x, top - padding_y, right + padding_x, bottom + padding_y)
    draw.rounded_rectangle(badge, radius=text_size / 4, fill=AMBER)
    draw.text(corner, _LABEL, INK, font, anchor="rt")
    return marked


def mark_storyboard(image: Picture) -> Picture:
    """Returns a copy of the image with the DRAFT label and the storyboard stripe."""
    marked = label_draft(image)
    draw = ImageDraw.Draw(marked)
    cell_width = image.width / len(_STRIPE_COLOURS)
    stripe_height = max(_MIN_STRIPE_PIXELS, image.height * _STRIPE_HEIGHT)
    for cell, colour in enumerate(_STRIPE_COLOURS):
        left = round(cell * cell_width)
        right = round((cell + 1) * cell_width)
        draw.rectangle((left, 0, right, stripe_height), colour)
    return marked


def is_storyboard(image: Picture) -> bool:
    """Returns whether the image has the storyboard stripe.

    This is for a bare picture, whose origin is unknown. Where the back end or the saved attempt is at hand, ask
    `pipeline.capabilities` instead.
    """
    cell_count = len(_STRIPE_COLOURS)
    middle_of_stripe = int(image.height * _STRIPE_HEIGHT / 2)
    row = np.asarray(image.convert("RGB"))[middle_of_stripe].astype(int)
    cell_centres = ((np.arange(cell_count) + 0.5) * image.width / cell_count).astype(int)
    error = np.abs(row[cell_centres] - np.array(_STRIPE_COLOURS)).mean()
    return bool(error < _STRIPE_TOLERANCE)
