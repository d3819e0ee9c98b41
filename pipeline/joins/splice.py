"""Joins clips into one film. The frame that two clips share appears once.

`write_spliced` copies the clips into a file as they are. `splice` decodes them, for a caller that changes the frames.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...backends.protocols import SILENT, Monitor
from ...media.codec.filters import free_finished_chains
from ...media.images import Picture, Size, cover
from ...media.joining import ClipPart, write_joined
from ...media.sound import Sound, excerpt, has_sound, read_sound, samples_in
from ...media.video import Header, read_frames, read_header

_CLIPS_BETWEEN_FREEING = 8

Overlay = Callable[[Picture, float], Picture]
"""Draws on a frame, given how far through its clip the frame is, from 0 to 1."""


@dataclass(frozen=True)
class Segment:
    """One clip of a film. Unless it follows a cut, its first frame repeats the last frame of the clip before."""

    path: Path
    cut: bool
    overlay: Overlay = lambda frame, progress: frame


class Film(NamedTuple):
    """A film that has yet to be written. Its fields are the arguments of `write_video`."""

    frames: Iterator[Picture]
    fps: float
    draft: bool
    sound: Sound | None


class _Span(NamedTuple):
    """The frames of a segment that go into the film: from `start` to the end of its `length`."""

    segment: Segment
    start: int
    length: int


def splice(segments: Sequence[Segment], monitor: Monitor = SILENT, continues: bool = False) -> Film:
    """Returns the segments as one film, at the size and frame rate of the first.

    `continues` says that they are a later part of a film, so that the first too may begin on a repeated frame.
    """
    headers = [read_header(segment.path) for segment in segments]
    spans = _spans(segments, headers, continues)
    fps = headers[0].fps
    frames = _joined_frames(spans, headers[0].size, monitor)
    return Film(frames, fps, draft=any(header.draft for header in headers), sound=_sound_if_any(spans, fps))


def write_spliced(path: Path, segments: Sequence[Segment], monitor: Monitor = SILENT, continues: bool = False) -> int:
    """Writes the film that `splice` gives, without any overlay, and returns its number of frames."""
    headers = [read_header(segment.path) for segment in segments]
    spans = _spans(segments, headers, continues)
    parts = _clip_parts(spans)

    def reported_parts() -> Iterator[ClipPart]:
        for number, part in enumerate(parts):
            monitor.report("Joining the film", number, len(parts))
            yield part

    first = headers[0]
    draft = any(header.draft for header in headers)
    sound = _sound_if_any(spans, first.fps)
    return write_joined(path, reported_parts(), first.size, first.fps, draft, sound, monitor.check_cancel)


def spliced_parts(segments: Sequence[Segment], continues: bool = False) -> list[ClipPart]:
    """Returns the part of each clip that goes into the film."""
    headers = [read_header(segment.path) for segment in segments]
    return _clip_parts(_spans(segments, headers, continues))


def spliced_length(segments: Sequence[Segment], continues: bool = False) -> int:
    """Returns how many frames `splice` gives, without decoding any."""
    headers = [read_header(segment.path) for segment in segments]
    return sum(span.length - span.start for span in _spans(segments, headers, continues))


def _spans(segments: Sequence[Segment], headers: Sequence[Header], continues: bool) -> list[_Span]:
    spans = []
    for index, (segment, header) in enumerate(zip(segments, headers, strict=True)):
        follows_a_clip = continues or index > 0
        repeats_a_frame = follows_a_clip and not segment.cut
        spans.append(_Span(segment, start=1 if repeats_a_frame else 0, length=header.length))
    return spans


def _clip_parts(spans: Sequence[_Span]) -> list[ClipPart]:
    return [ClipPart(span.segment.path, span.start) for span in spans if span.start < span.length]


def _joined_frames(spans: Sequence[_Span], size: Size, monitor: Monitor) -> Iterator[Picture]:
    for number, (segment, start, length) in enumerate(spans):
        monitor.report("Joining the film", number, len(spans))
        if number > 0 and number % _CLIPS_BETWEEN_FREEING == 0:
            free_finished_chains()
        for index, frame in enumerate(read_frames(segment.path)):
            if index >= start:
                progress = index / max(1, length - 1)
                yield segment.overlay(cover(frame, size), progress)


def _sound_if_any(spans: Sequence[_Span], fps: float) -> Sound | None:
    if any(has_sound(span.segment.path) for span in spans):
        return _joined_sound(spans, fps)
    return None


def _joined_sound(spans: Sequence[_Span], fps: float) -> Iterator[np.ndarray]:
    """Yields each clip's sound. Each boundary is counted from the film's start, so rounding never adds up."""
    frames_before = 0
    for segment, start, length in spans:
        frames_after = frames_before + length - start
        sample_count = samples_in(frames_after, fps) - samples_in(frames_before, fps)
        yield from excerpt(read_sound(segment.path), samples_in(start, fps), sample_count)
        frames_before = frames_after
