"""Compares an edited still with the frame it was made from: did it change, and did the picture stay put?"""

import math
from dataclasses import dataclass

import numpy as np
from PIL import Image

from ..media.images import Picture, shrink, stretch
from ..media.matching import overlay_motion

MAX_DRIFT = 0.03
"""Of the longer side. Less is undone; more fails the edit, since undoing it would lose too much of the border."""
MIN_CHANGED = 0.0004
"""The share of pixels that must differ. A marble on a table is about three times this."""

_WORKING_SIDE = 640
_VISIBLE_STEP = 24


@dataclass(frozen=True)
class Registration:
    image: Picture
    """The edit at the frame's size, moved back into place if it had drifted a little."""
    changed: float
    drift: float

    @property
    def shifted(self) -> bool:
        return self.drift > MAX_DRIFT

    @property
    def fault(self) -> str:
        if self.shifted:
            return f"the edit shifted or zoomed the picture by {self.drift:.0%}"
        return "the edit changed nothing" if self.changed < MIN_CHANGED else ""

    @property
    def remedy(self) -> str:
        """What to tell the editor after that fault."""
        if self.shifted:
            return "Keep the framing exactly as it is, with no zoom, crop or shift."
        return "The result must plainly differ from Picture 1."


def register(frame: Picture, edit: Picture, camera_moves: bool = False) -> Registration:
    import cv2

    edit = stretch(edit.convert("RGB"), frame.size)
    small = np.asarray(shrink(frame, _WORKING_SIDE))
    motion = None if camera_moves else overlay_motion(small, np.asarray(shrink(edit, _WORKING_SIDE)))
    drift = 0.0
    if motion is not None:
        height, width = small.shape[:2]
        corners = np.array([[0, 0, 1], [width, 0, 1], [0, height, 1], [width, height, 1]])
        drift = float(np.linalg.norm(corners @ motion.T - corners[:, :2], axis=1).max() / max(width, height))
        if drift <= MAX_DRIFT:
            motion[:, 2] *= frame.width / width
            # What the edit does not cover keeps the frame's own pixels.
            moved = cv2.warpAffine(
                np.asarray(edit), motion, frame.size, np.array(frame), cv2.INTER_CUBIC, cv2.BORDER_TRANSPARENT
            )
            edit = Image.fromarray(moved)
    changed = _differs(small, np.asarray(shrink(edit, _WORKING_SIDE)))
    if 0 < drift <= MAX_DRIFT:
        # The seam where the moved edit meets the frame's own border is no change.
        seam = math.ceil(drift * max(changed.shape)) + 3
        changed = changed[seam:-seam, seam:-seam]
    return Registration(edit, float(changed.mean()), drift)


def _differs(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Blurred first, so that a VAE's grain is not taken for a change."""
    import cv2

    soft = [cv2.GaussianBlur(image, (0, 0), 1.5) for image in (first, second)]
    return cv2.absdiff(*soft).max(axis=2) > _VISIBLE_STEP
