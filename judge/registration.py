"""Aligns an edited still with the frame it was made from, and tells whether it changed and whether it stayed put."""

import math
from dataclasses import dataclass

import numpy as np
from PIL import Image

from ..media.images import Picture, shrink, stretch
from ..media.matching import overlay_motion

MAX_SHIFT = 0.03
"""As a share of the longer side. Less is undone; more fails the edit, since undoing it would lose too much border."""
MIN_CHANGED = 0.0004
"""The share of pixels that must differ. A marble on a table is about three times this."""

_WORKING_SIDE = 640
_BLUR_SIGMA = 1.5
_VISIBLE_DIFFERENCE = 24
"""In 8-bit levels."""
_BORDER_MARGIN = 3
"""The pixels by which blurring and interpolation widen the border of a moved edit."""


@dataclass(frozen=True)
class Registration:
    """The result of aligning an edit with its frame."""

    image: Picture
    """The edit at the frame's size, moved back into place if it had shifted a little."""
    changed: float
    """The share of pixels that differ."""
    shift: float
    """How far the editor moved the picture, as a share of the longer side."""

    @property
    def shifted(self) -> bool:
        """Whether the picture moved too far to be put back."""
        return self.shift > MAX_SHIFT

    @property
    def fault(self) -> str:
        """What is wrong with the edit, or an empty string."""
        if self.shifted:
            return f"the edit shifted or zoomed the picture by {self.shift:.0%}"
        if self.changed < MIN_CHANGED:
            return "the edit changed nothing"
        return ""

    @property
    def remedy(self) -> str:
        """What to tell the editor after that fault."""
        if self.shifted:
            return "Keep the framing exactly as it is, with no zoom, crop or shift."
        return "The change must be plain to see."


def register(frame: Picture, edit: Picture, camera_moves: bool = False) -> Registration:
    """Aligns the edit with the frame and compares them. If the camera is meant to move, nothing is aligned."""
    edit = stretch(edit.convert("RGB"), frame.size)
    small_frame = _working_copy(frame)
    height, width = small_frame.shape[:2]
    small_edit = _working_copy(edit)
    motion = None if camera_moves else overlay_motion(small_frame, small_edit)

    shift = 0.0
    if motion is not None:
        shift = _largest_corner_shift(motion, width, height)
        if shift <= MAX_SHIFT:
            motion[:, 2] *= frame.width / width  # The translation, from working pixels to the frame's own.
            edit = _warp_onto(frame, edit, motion)
            small_edit = _working_copy(edit)

    changed = _changed_pixels(small_frame, small_edit)
    if 0 < shift <= MAX_SHIFT:
        # The line where the moved edit meets the frame's own border is no change.
        border = math.ceil(shift * max(changed.shape)) + _BORDER_MARGIN
        changed = changed[border:-border, border:-border]
    return Registration(edit, float(changed.mean()), shift)


def _working_copy(picture: Picture) -> np.ndarray:
    return np.asarray(shrink(picture, _WORKING_SIDE))


def _largest_corner_shift(motion: np.ndarray, width: int, height: int) -> float:
    """Returns how far an affine motion moves the corner that it moves most, as a share of the longer side."""
    corners = np.array([[0, 0, 1], [width, 0, 1], [0, height, 1], [width, height, 1]])
    moved_corners = corners @ motion.T
    distances = np.linalg.norm(moved_corners - corners[:, :2], axis=1)
    return float(distances.max() / max(width, height))


def _warp_onto(frame: Picture, edit: Picture, motion: np.ndarray) -> Picture:
    """Returns the edit moved by an affine motion. What it no longer covers keeps the frame's own pixels."""
    import cv2

    background = np.array(frame)
    moved = cv2.warpAffine(np.asarray(edit), motion, frame.size, background, cv2.INTER_CUBIC, cv2.BORDER_TRANSPARENT)
    return Image.fromarray(moved)


def _changed_pixels(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Returns which pixels differ. Both pictures are blurred first, so that a VAE's grain is not taken for a change."""
    import cv2

    blurred_first = cv2.GaussianBlur(first, (0, 0), _BLUR_SIGMA)
    blurred_second = cv2.GaussianBlur(second, (0, 0), _BLUR_SIGMA)
    return cv2.absdiff(blurred_first, blurred_second).max(axis=2) > _VISIBLE_DIFFERENCE
