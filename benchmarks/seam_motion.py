"""Measures whether a seam's motion jump tells footage that runs on from the same footage stopped and restarted.

Seams are placed evenly through each video. Those where the picture is still have no motion to lose, and are left out.

Run with: python benchmarks/seam_motion.py VIDEO...
"""

import sys
from collections.abc import Sequence
from math import ceil, floor
from pathlib import Path
from statistics import median

import numpy as np
from PIL import Image

from worldstate.media.images import Picture, shrink
from worldstate.media.video import read_frames_at_rate
from worldstate.pipeline.joins.motion import FRAMES_EACH_SIDE, motion_jump

FPS = 16
SEAMS_PER_VIDEO = 12
THRESHOLD = 0.5
MAX_SIDE = 480
EASING_FRAMES = 8
"""How many frames a stopped clip takes to get back to the footage's own speed."""
CHANGED_LEVELS = 20
MIN_CHANGED_SHARE = 0.02
"""A seam counts if this share of the pixels changes by `CHANGED_LEVELS`, both just before it and just after."""

STEADY = [float(step) for step in range(FRAMES_EACH_SIDE)]
EASED = [step**2 / (2 * EASING_FRAMES) for step in STEADY]
PACES = {"runs on": (STEADY, STEADY), "restarts": (STEADY, EASED), "slows and restarts": (EASED, EASED)}
"""How far from the seam each frame is taken, for the clip before it and the clip after."""


def changed_share(first: Picture, second: Picture) -> float:
    """Returns the share of the pixels that clearly differ."""
    difference = np.asarray(first.convert("L"), int) - np.asarray(second.convert("L"))
    return float((np.abs(difference) > CHANGED_LEVELS).mean())


def moving_seams(frames: Sequence[Picture]) -> list[int]:
    """Returns the frames at which a seam is tried."""
    reach = FRAMES_EACH_SIDE - 1
    seams = []
    for seam in np.linspace(reach, len(frames) - 1 - reach, SEAMS_PER_VIDEO).astype(int).tolist():
        shares = [changed_share(frames[seam], frames[seam + step]) for step in (-reach, reach)]
        if min(shares) >= MIN_CHANGED_SHARE:
            seams.append(seam)
    return seams


def frame_at(frames: Sequence[Picture], position: float) -> Picture:
    """Returns the picture at a position that may lie between two frames."""
    return Image.blend(frames[floor(position)], frames[ceil(position)], position % 1)


def jumps_at(frames: Sequence[Picture], seam: int) -> dict[str, float]:
    """Returns the motion jump at one frame, for each pace."""
    jumps = {}
    for pace, (steps_before, steps_after) in PACES.items():
        before = [frame_at(frames, seam - step) for step in reversed(steps_before)]
        after = [frame_at(frames, seam + step) for step in steps_after]
        jump = motion_jump(before, after)
        assert jump is not None
        jumps[pace] = jump
    return jumps


def describe(seams: Sequence[dict[str, float]]) -> str:
    """Returns, for each pace, the median jump and how many seams are above the threshold."""
    parts = [f"{len(seams)} seams"]
    for pace in PACES:
        jumps = [seam[pace] for seam in seams]
        parts.append(f"{pace} {median(jumps):.2f}, {sum(jump > THRESHOLD for jump in jumps)} above {THRESHOLD}")
    return "; ".join(parts)


def main() -> None:
    """Prints the figures for each video, and for all of them."""
    all_seams = []
    for video in map(Path, sys.argv[1:]):
        frames = [shrink(frame, MAX_SIDE) for frame in read_frames_at_rate(video, FPS)]
        seams = [jumps_at(frames, seam) for seam in moving_seams(frames)]
        if seams:
            print(f"{video.name}: {describe(seams)}")
        all_seams += seams
    if not all_seams:
        sys.exit("Give one or more videos in which something moves.")
    print(f"All: {describe(all_seams)}")


if __name__ == "__main__":
    main()
