"""Cuts an entity's reference picture out of a frame."""

from collections.abc import Sequence

from ...backends.protocols import VLM, Monitor, p_yes
from ...media.images import Picture

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, as shares of the frame's width and height."""

WHOLE: Box = (0, 0, 1, 1)
MARGIN = 0.15
"""Of the box's own size, on each side. An editor needs to see a thing's edges."""
MIN_SIDE = 0.2
"""Of the frame. A smaller crop would be too blurred to copy a look from."""
WINDOW = 0.56
TOLERANCE = 0.05
"""How much less sure of a thing the VLM may be in a window than in the whole frame."""

_OFFSETS = (0, (1 - WINDOW) / 2, 1 - WINDOW)
WINDOWS: list[Box] = [(x, y, x + WINDOW, y + WINDOW) for y in _OFFSETS for x in _OFFSETS]


def crop(frame: Picture, box: Box) -> Picture:
    left, top, right, bottom = (round(share * side) for share, side in zip(box, frame.size * 2, strict=True))
    return frame.crop((left, top, max(right, left + 1), max(bottom, top + 1)))


def with_margin(box: Box) -> Box:
    left, right = _widened(box[0], box[2])
    top, bottom = _widened(box[1], box[3])
    return left, top, right, bottom


def _widened(start: float, end: float) -> tuple[float, float]:
    length = min(1.0, max(MIN_SIDE, (end - start) * (1 + 2 * MARGIN)))
    start = min(max(0.0, (start + end - length) / 2), 1 - length)
    return start, start + length


def search(vlm: VLM, frame: Picture, question: str, monitor: Monitor, windows: Sequence[Box] = WINDOWS) -> Box:
    """For a VLM that gives no boxes: the window in which it is surest of the thing, or else the whole frame."""
    beliefs = {box: p_yes(vlm.view([crop(frame, box)], monitor), question) for box in [WHOLE, *windows]}
    best = max(windows, key=beliefs.__getitem__)
    return best if beliefs[best] >= beliefs[WHOLE] - TOLERANCE else WHOLE
