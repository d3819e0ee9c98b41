"""Encodes what raters watch, in a form that every browser plays and that keeps nothing of a clip but its pictures.

The two clips of a pair become the halves of one video. They therefore play in step, and share one file's name, time,
size, tags and frame rate.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import repeat, zip_longest
from pathlib import Path

from PIL import Image

from ...media.images import Picture, Size, cover, shrink
from ...media.video import duration, read_frames_at_rate, read_steadily, sample_frames, write_video

MAX_CLIP_SIDE = 960
MAX_REFERENCE_SIDE = 640

_MAX_FPS = 60
_MAX_CROPPED_RATIO = 1.1
"""Clips whose proportions differ by less than this are cropped to one shape. Others keep theirs, and get bars."""
_MAX_UNNOTICED_SECONDS = 0.25
_END_HOLD_SECONDS = 1
_GAPS_PER_WIDTH = 50
"""The gap between the halves is this many times narrower than a half."""


@dataclass(frozen=True)
class SourceClip:
    """A clip's file, and how it plays."""

    path: Path
    size: Size
    fps: float
    seconds: float

    @classmethod
    def read(cls, path: Path) -> "SourceClip":
        """Measures a clip by its frames, since a header can be wrong and gives the size before any rotation."""
        _frames, fps = read_steadily(path)
        return cls(path, sample_frames(path, 1)[-1].size, fps, duration(path) + 1 / fps)

    @property
    def aspect(self) -> float:
        """Returns the width over the height."""
        width, height = self.size
        return width / height


def are_same_clip(first: SourceClip, second: SourceClip) -> bool:
    """Returns whether two stored clips have the same content, whose hash is the name of each."""
    return first.path.stem == second.path.stem


def differ_in_shape(first: SourceClip, second: SourceClip) -> bool:
    """Returns whether two clips' proportions are so unlike that cropping one to the other would hide too much."""
    return max(first.aspect / second.aspect, second.aspect / first.aspect) > _MAX_CROPPED_RATIO


def differ_in_length(first: SourceClip, second: SourceClip) -> bool:
    """Returns whether a rater would see one clip end before the other."""
    return abs(first.seconds - second.seconds) > _MAX_UNNOTICED_SECONDS


def write_side_by_side(path: Path, left: SourceClip, right: SourceClip) -> None:
    """Writes two clips as one silent video. Each keeps its speed, and the shorter holds its last frame."""
    fps = _shared_rate(left.fps, right.fps)
    write_video(path, _with_end_held(_side_by_side_frames(left, right, fps), fps), fps)


def write_reference(path: Path, clip: SourceClip) -> None:
    """Writes a small, silent copy of a history clip."""
    frames, fps = read_steadily(clip.path)
    small_frames = (shrink(frame, MAX_REFERENCE_SIDE) for frame in frames)
    write_video(path, _with_end_held(small_frames, fps), fps)


def _with_end_held(frames: Iterator[Picture], fps: float) -> Iterator[Picture]:
    """Repeats the last frame. The page plays in a loop, and the ending is what raters most need to see."""
    for frame in frames:
        yield frame
    yield from repeat(frame, round(_END_HOLD_SECONDS * fps))


def _shared_rate(first: float, second: float) -> float:
    """Returns a rate at which neither clip judders more than a screen would make it: a multiple of both, if it can."""
    if first == second:
        return min(first, _MAX_FPS)
    return min(math.lcm(max(1, round(first)), max(1, round(second))), _MAX_FPS)


def _shown_sizes(left: SourceClip, right: SourceClip) -> list[Size]:
    """Returns the size at which each clip is shown. Both get the smaller one's area, so neither is the sharper."""
    area = min(math.prod(left.size), math.prod(right.size))
    aspects = [left.aspect, right.aspect]
    if not differ_in_shape(left, right):
        aspects = [math.sqrt(left.aspect * right.aspect)] * 2
    sizes = [(math.sqrt(area * aspect), math.sqrt(area / aspect)) for aspect in aspects]
    scale = min(1.0, MAX_CLIP_SIDE / max(max(size) for size in sizes))
    return [(_even(width * scale), _even(height * scale)) for width, height in sizes]


def _even(pixels: float) -> int:
    """Rounds to an even number. H.264 keeps colour for blocks of two pixels, and both halves must start on one."""
    return max(2, 2 * round(pixels / 2))


def _side_by_side_frames(left: SourceClip, right: SourceClip, fps: float) -> Iterator[Picture]:
    sizes = _shown_sizes(left, right)
    half_width = max(width for width, _height in sizes)
    half_height = max(height for _width, height in sizes)
    gap = _even(half_width / _GAPS_PER_WIDTH)
    half_starts = (0, half_width + gap)

    canvas = Image.new("RGB", (2 * half_width + gap, half_height))
    for frames in zip_longest(read_frames_at_rate(left.path, fps), read_frames_at_rate(right.path, fps)):
        for frame, (width, height), start in zip(frames, sizes, half_starts, strict=True):
            if frame is not None:  # A clip that has ended stays on the canvas.
                corner = (start + (half_width - width) // 2, (half_height - height) // 2)
                canvas.paste(cover(frame, (width, height)), corner)
        yield canvas.copy()
