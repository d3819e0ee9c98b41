"""Chooses the frames of a clip that show most of what happens in it, for a VLM that can read only a few."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
from PIL import Image

from .images import Picture
from .video import evenly_spaced_indices, sample_frames

MAX_CANDIDATES = 48
_CANDIDATES_PER_FRAME = 6
_GRID_SIZE = (96, 64)
_VISIBLE_DIFFERENCE = 28
"""In 8-bit levels."""
_SHARE_BY_CHANGE = 0.6
"""The rest of the frames are spread by time, so that a quiet stretch is still looked at."""


def coarse_grid(frame: Picture) -> np.ndarray:
    """Returns the frame's mean colour in each cell of a coarse grid, which averages away grain."""
    coarse = frame.convert("RGB").resize(_GRID_SIZE, Image.Resampling.BOX)
    return np.asarray(coarse, np.int16)


def changed_cells(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Returns a mask of the cells that plainly differ between two frames' coarse grids."""
    return np.abs(first - second).max(axis=2) > _VISIBLE_DIFFERENCE


def candidate_count(count: int) -> int:
    """Returns how many evenly spaced frames to decode, in order to choose `count` of them."""
    candidates = min(MAX_CANDIDATES, _CANDIDATES_PER_FRAME * count)
    return max(count, candidates)


def choose_moments(frames: Sequence[Picture], count: int) -> list[Picture]:
    """Returns up to `count` of the frames in order, closer together where more changes.

    The first and the last are among them.
    """
    if len(frames) <= count:
        return list(frames)
    progress = _progress(frames)
    chosen = set(evenly_spaced_indices(progress.tolist(), count))
    while len(chosen) < count:
        # Several targets fell between the same two frames, so add the frame furthest from any that is chosen.
        distances = np.abs(progress[:, None] - progress[sorted(chosen)])
        distance_to_nearest = distances.min(axis=1)
        chosen.add(int(np.argmax(distance_to_nearest)))
    return [frames[index] for index in sorted(chosen)]


def _progress(frames: Sequence[Picture]) -> np.ndarray:
    """Returns how far through the clip each frame is, from 0 to 1, by a blend of time and of change so far."""
    grids = [coarse_grid(frame) for frame in frames]
    changed_shares = [changed_cells(before, after).mean() for before, after in pairwise(grids)]
    # The square root lets a small thing that moves count for something beside a pan.
    changes = [np.sqrt(share) for share in changed_shares]

    by_time = np.linspace(0, 1, len(frames))
    by_change = by_time
    if any(changes):
        by_change = np.cumsum([0, *changes]) / sum(changes)
    return _SHARE_BY_CHANGE * by_change + (1 - _SHARE_BY_CHANGE) * by_time


def sample_moments(path: Path, count: int) -> list[Picture]:
    """Returns up to `count` frames of a video file, closer together where more changes. Parse reads these."""
    candidates = sample_frames(path, candidate_count(count))
    return choose_moments(candidates, count)
