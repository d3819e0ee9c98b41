"""What every kind of video file offers, and how frames are chosen from it by their times."""

import bisect
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from ..images import Picture, Size

Window = tuple[float, float]
"""A part of a clip, as its start and its duration in seconds. A duration of 0 runs to the end."""

_TIME_TOLERANCE = 1e-6


class Header(NamedTuple):
    """What a video file says of itself."""

    size: Size
    fps: float
    length: int
    """The number of frames."""
    draft: bool


class TimedFrame(NamedTuple):
    """A decoded frame, which is turned into a picture only if it is wanted."""

    time: float
    """The seconds since the clip's first frame."""
    duration: float
    picture: Callable[[], Picture]


class Source(Protocol):
    """A video file. Each method opens it afresh."""

    def header(self) -> Header:
        """Returns what the file says of itself."""

    def times(self) -> list[float]:
        """Returns each frame's time in seconds since the first, as cheaply as the format allows."""

    def frames(self) -> Iterator[TimedFrame]:
        """Yields every frame in order."""

    def sample_by_seeking(self, count: int, window: Window) -> list[Picture] | None:
        """Returns up to `count` frames at even times without decoding them all, or None if that cannot be done."""


def is_within(seconds: float, window: Window) -> bool:
    """Returns whether a time is in a window."""
    start, length = window
    if seconds < start - _TIME_TOLERANCE:
        return False
    return not length or seconds < start + length - _TIME_TOLERANCE


def evenly_spaced_indices(positions: Sequence[float], count: int) -> list[int]:
    """Returns the indices of up to `count` of the sorted positions, at even steps. The last is always among them."""
    if len(positions) <= count:
        return list(range(len(positions)))
    # The targets run backwards, so that a count of 1 gives the last position.
    targets = np.linspace(positions[-1], positions[0], count)
    return sorted({index_at_or_before(positions, target) for target in targets})


def index_at_or_before(positions: Sequence[float], target: float) -> int:
    """Returns the index of the last of the sorted positions that is not past the target, or else 0."""
    return max(0, bisect.bisect_right(positions, target) - 1)
