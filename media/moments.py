"""Chooses the frames of a clip that tell most of what happens in it."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
from PIL import Image

from .images import Picture
from .video import sample_frames, spread

MAX_CANDIDATES = 48
_CANDIDATES_PER_FRAME = 6
_GRID = (96, 64)
_VISIBLE_STEP = 28
_SHARE_BY_CHANGE = 0.6
"""The rest of the frames are spread by time, so that a quiet stretch is still looked at."""


def cells_of(frame: Picture) -> np.ndarray:
    """The frame on a coarse grid, which averages away grain."""
    return np.asarray(frame.convert("RGB").resize(_GRID, Image.Resampling.BOX), np.int16)


def unlike(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Which cells plainly differ."""
    return np.abs(first - second).max(axis=2) > _VISIBLE_STEP


def candidates_for(count: int) -> int:
    """How many evenly spaced frames to choose so many from."""
    return max(count, min(MAX_CANDIDATES, _CANDIDATES_PER_FRAME * count))


def choose_moments(frames: Sequence[Picture], count: int) -> list[Picture]:
    """Up to `count` of the frames in order, closer together where more changes. The first and last are among them."""
    if len(frames) <= count:
        return list(frames)
    # The root lets a small thing that moves count for something beside a pan.
    changes = [np.sqrt(unlike(*pair).mean()) for pair in pairwise(map(cells_of, frames))]
    by_time = np.linspace(0, 1, len(frames))
    by_change = np.cumsum([0, *changes]) / sum(changes) if any(changes) else by_time
    progress = _SHARE_BY_CHANGE * by_change + (1 - _SHARE_BY_CHANGE) * by_time
    chosen = set(spread(progress.tolist(), count))
    while len(chosen) < count:
        # Several targets fell within one step, so the frame furthest from any that is chosen is added.
        chosen.add(int(np.argmax(np.abs(progress[:, None] - progress[sorted(chosen)]).min(axis=1))))
    return [frames[index] for index in sorted(chosen)]


def sample_moments(path: Path, count: int) -> list[Picture]:
    """The frames of a history clip that Parse reads."""
    return choose_moments(sample_frames(path, candidates_for(count)), count)
