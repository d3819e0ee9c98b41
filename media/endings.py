"""Takes the last moments of a clip, with their sound, as frames in memory."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .codec.source import is_within
from .images import Picture, Size, cover
from .sound import SAMPLE_RATE, Sound, excerpt, samples_in, sound_if_any
from .video import WHOLE_CLIP, Window, frame_times, read_frames, read_header, sample_frames

_MAX_FPS = 30
"""Of a faster clip, every second or third frame is kept."""
_TIME_MARGIN = 0.001


@dataclass(frozen=True)
class Ending:
    """The last frames of a clip, oldest first, and the samples that play during them."""

    frames: Sequence[Picture]
    fps: float
    sound: np.ndarray | None = None

    @classmethod
    def of(cls, frames: Sequence[Picture], fps: float, sound: Sound | None, start_seconds: float) -> "Ending":
        """Returns these frames with their part of a whole clip's sound, given the time of the first."""
        if sound is None:
            return cls(frames, fps)
        blocks = excerpt(sound, round(start_seconds * SAMPLE_RATE), samples_in(len(frames), fps))
        return cls(frames, fps, np.concatenate(list(blocks), axis=1))

    @classmethod
    def read(cls, path: Path) -> "Ending":
        """Returns all of a short clip that this package wrote."""
        return cls.of(list(read_frames(path)), read_header(path).fps, sound_if_any(path), start_seconds=0)

    def length_at(self, fps: float) -> int:
        """Returns how many frames it has at another rate."""
        return math.floor((len(self.frames) - 0.51) * fps / self.fps) + 1

    def last(self, count: int, fps: float, size: Size) -> "Ending":
        """Returns up to `count` of its last frames, at this rate and size. It still ends on the same frame."""
        count = min(count, self.length_at(fps))
        steps_back = [round(step * self.fps / fps) for step in reversed(range(count))]
        frames = [cover(self.frames[-1 - step], size) for step in steps_back]
        if self.sound is None:
            return Ending(frames, fps)
        # The sound is placed by the moment at which the last frame appears, since a new clip begins on that frame.
        start = samples_in(len(self.frames) - 1, self.fps) - samples_in(count - 1, fps)
        padded = np.pad(self.sound, ((0, 0), (max(0, -start), 0)))
        return Ending.of(frames, fps, [padded], max(0, start) / SAMPLE_RATE)


def read_ending(path: Path, seconds: float, window: Window = WHOLE_CLIP) -> Ending | None:
    """Returns the last `seconds` of any video file, or None if it has only one frame in that time."""
    times = [time for time in frame_times(path) if is_within(time, window)]
    if not times:
        return None
    times = times[bisect_left(times, times[-1] - seconds - _TIME_MARGIN) :]
    if times[0] == times[-1]:
        return None
    source_fps = (len(times) - 1) / (times[-1] - times[0])
    stride = min(len(times) - 1, math.ceil(round(source_fps) / _MAX_FPS))
    times = times[(len(times) - 1) % stride :: stride]

    start = max(0.0, times[0] - _TIME_MARGIN)
    span = times[-1] - times[0]
    length = 0.0 if window == WHOLE_CLIP else span + 2 * _TIME_MARGIN
    frames = sample_frames(path, len(times), (start, length))
    if len(frames) < 2:
        return None
    return Ending.of(frames, (len(frames) - 1) / span, sound_if_any(path), times[0])
