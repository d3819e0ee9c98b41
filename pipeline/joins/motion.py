"""Measures how much the motion in a picture changes at a seam, by optical flow."""

from collections.abc import Sequence

import numpy as np

from ...media.images import Picture, shrink, stretch

FRAMES_EACH_SIDE = 5
"""How many frames of each clip are compared, counting the one that they share."""

_WORKING_SIDE = 256
_MIN_SIDE = 32
_MOVING_PERCENTILE = 90
"""Only the tenth of the picture that moves most is counted, so that a still background does not hide a hand."""
_STILL_PIXELS = 0.25
"""Motion of about this much in two frames, at the working size, is noise."""


def motion_jump(before: Sequence[Picture], after: Sequence[Picture]) -> float | None:
    """Returns 0 where motion runs on across a seam, and up to 1 where it stops, starts or turns there.

    `before` ends on the frame that `after` begins with. It returns None if either has too few frames.
    """
    if min(len(before), len(after)) < FRAMES_EACH_SIDE:
        return None
    # Velocities are over two frames, since many clips show each picture twice.
    just_before, well_before = (-flow for flow in _velocities(before[::-1]))
    just_after, well_after = _velocities(after)
    flows = np.stack([well_before, just_before, just_after, well_after])

    top_speed = _lengths(flows).max(axis=0)
    moving = top_speed >= np.percentile(top_speed, _MOVING_PERCENTILE)
    velocities = flows[:, moving]
    return float(np.clip(max(_stall(velocities), _turn(velocities)), 0, 1))


def _stall(velocities: np.ndarray) -> float:
    """Returns by what share the slower side of the seam falls short of the speed around it."""
    speeds = _lengths(velocities).mean(axis=1) + _STILL_PIXELS
    _, just_before, just_after, _ = speeds
    return float(1 - min(just_before, just_after) / speeds.mean())


def _turn(velocities: np.ndarray) -> float:
    """Returns how much the velocity changes at the seam, beyond its ordinary changes on either side."""
    change_before, change_at_seam, change_after = _lengths(np.diff(velocities, axis=0)).mean(axis=1)
    _, just_before, just_after, _ = _lengths(velocities).mean(axis=1)
    return float((change_at_seam - change_before - change_after) / (just_before + just_after + _STILL_PIXELS))


def _velocities(frames: Sequence[Picture]) -> tuple[np.ndarray, np.ndarray]:
    """Returns how each pixel of the first frame moves in the next two frames, and in the two after those."""
    import cv2

    width, height = shrink(frames[0], _WORKING_SIDE).size
    size = (max(_MIN_SIDE, width), max(_MIN_SIDE, height))
    start, near, far = (np.asarray(stretch(frame.convert("L"), size)) for frame in frames[:FRAMES_EACH_SIDE:2])
    flow = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    to_near = flow.calc(start, near, None)
    to_far = flow.calc(start, far, None)
    return to_near, to_far - to_near


def _lengths(vectors: np.ndarray) -> np.ndarray:
    return np.asarray(np.linalg.norm(vectors, axis=-1))
