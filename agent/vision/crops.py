"""Finds the part of a frame that shows a thing, and cuts it out."""

from collections.abc import Sequence

from ...backends.protocols import VLM, Monitor, p_yes
from ...media.images import Picture

Box = tuple[float, float, float, float]
"""The left, top, right and bottom of a rectangle, as fractions of the frame's width and height."""

WHOLE_FRAME: Box = (0, 0, 1, 1)
MARGIN = 0.15
"""The fraction of a box's own size that is added on each side. An editor needs to see a thing's edges."""
MIN_SIDE = 0.2
"""The shortest side of a crop, as a fraction of the frame's. A smaller one would be too blurred to copy a look from."""
WINDOW_SIDE = 0.56
"""The side of a search window, as a fraction of the frame's."""
TOLERANCE = 0.05
"""How much less sure of a thing the VLM may be in a window than in the whole frame."""

_OFFSETS = (0, (1 - WINDOW_SIDE) / 2, 1 - WINDOW_SIDE)
WINDOWS: list[Box] = [(x, y, x + WINDOW_SIDE, y + WINDOW_SIDE) for y in _OFFSETS for x in _OFFSETS]
"""Nine overlapping windows that cover the frame, row by row."""


def crop(frame: Picture, box: Box) -> Picture:
    """Returns the part of the frame within the box. It is at least one pixel wide and high."""
    left = round(box[0] * frame.width)
    top = round(box[1] * frame.height)
    right = round(box[2] * frame.width)
    bottom = round(box[3] * frame.height)
    return frame.crop((left, top, max(right, left + 1), max(bottom, top + 1)))


def with_margin(box: Box) -> Box:
    """Returns the box with a margin and at least the smallest size, moved to lie within the frame."""
    left, top, right, bottom = box
    left, right = _widen(left, right)
    top, bottom = _widen(top, bottom)
    return left, top, right, bottom


def _widen(start: float, end: float) -> tuple[float, float]:
    length = (end - start) * (1 + 2 * MARGIN)
    length = min(1.0, max(MIN_SIDE, length))
    centred_start = (start + end - length) / 2
    start = min(max(0.0, centred_start), 1 - length)
    return start, start + length


def find_box(vlm: VLM, frame: Picture, question: str, monitor: Monitor, windows: Sequence[Box] = WINDOWS) -> Box:
    """Returns the window in which the VLM is surest that the answer is yes, or else the whole frame.

    This locates a thing with a VLM that gives no boxes.
    """
    probabilities = {}
    for box in [WHOLE_FRAME, *windows]:
        view = vlm.view([crop(frame, box)], monitor)
        probabilities[box] = p_yes(view, question)
    best = max(windows, key=lambda window: probabilities[window])
    if probabilities[best] >= probabilities[WHOLE_FRAME] - TOLERANCE:
        return best
    return WHOLE_FRAME
