"""Joins clips into one film, a frame at a time. The frame that two clips share appears once."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...backends.protocols import SILENT, Monitor
from ...media.images import Picture, cover
from ...media.sound import RATE, Sound, excerpt, has_sound, read_sound
from ...media.video import measure, read_frames

Overlay = Callable[[Picture, float], Picture]
"""Takes a frame and how far through its clip it is, from 0 to 1."""


@dataclass(frozen=True)
class Segment:
    path: Path
    cut: bool
    overlay: Overlay = lambda frame, part: frame


class Film(NamedTuple):
    """The arguments of `write_video`."""

    frames: Iterator[Picture]
    fps: float
    draft: bool
    sound: Sound | None


def splice(segments: Sequence[Segment], monitor: Monitor = SILENT) -> Film:
    """At the size and rate of the first."""
    headers = [measure(segment.path) for segment in segments]
    size, fps = headers[0].size, headers[0].fps
    skips = [int(number > 0 and not segment.cut) for number, segment in enumerate(segments)]

    def frames() -> Iterator[Picture]:
        for number, (segment, header, skip) in enumerate(zip(segments, headers, skips, strict=True)):
            monitor.report("Joining the film", number, len(segments))
            for index, frame in enumerate(read_frames(segment.path)):
                if index >= skip:
                    yield segment.overlay(cover(frame, size), index / max(1, header.length - 1))

    def sound() -> Iterator[np.ndarray]:
        """Each boundary is counted from the film's start, so rounding never adds up."""
        shown = 0
        for segment, header, skip in zip(segments, headers, skips, strict=True):
            start, shown = round(shown * RATE / fps), shown + header.length - skip
            yield from excerpt(read_sound(segment.path), round(skip * RATE / fps), round(shown * RATE / fps) - start)

    audible = any(has_sound(segment.path) for segment in segments)
    return Film(frames(), fps, any(header.draft for header in headers), sound() if audible else None)
