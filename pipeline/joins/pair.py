"""Joins two finished clips that may come from anywhere, treating their seam as a story treats one."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ...backends.protocols import SILENT, Monitor
from ...errors import InputError
from ...media.colour import apply_grade, mean_difference
from ...media.images import Picture, cover
from ...media.joining import ClipPart, can_copy
from ...media.sound import excerpt, samples_in, sound_if_any
from ...media.video import Header, frame_times, read_frames_at_rate, read_header, sample_frames
from ..cache import Cache
from ..capabilities import capabilities_of
from ..record import Seam
from .motion import FRAMES_EACH_SIDE, motion_jump
from .seams import ColourTarget, Grades, colour_grades, ramp_grade
from .splice import Segment, write_spliced

_MIN_CORRECTION = 1.0
"""A smaller correction, in 8-bit levels, is not worth compressing a clip again."""


class Joined(NamedTuple):
    """Two clips as one."""

    clip: str
    """Its hash in the cache."""
    header: Header
    seam: Seam | None
    """How well they join. A cut has no seam."""
    notes: list[str]

    def describe(self) -> str:
        """Returns a line about the film, one about the seam, and then the notes."""
        width, height = self.header.size
        lines = [f"{self.header.length} frames of {width}x{height} at {self.header.fps:.5g} fps."]
        lines.append(_describe_seam(self.seam) if self.seam else "The clips meet at a cut.")
        return "\n".join([*lines, *self.notes])


def _describe_seam(seam: Seam) -> str:
    text = f"The picture changes by {seam.step:.1f} of 255 levels at the seam"
    if seam.step_left is not None:
        text += f", and by {seam.step_left:.1f} once its colour is corrected"
    if seam.motion is None:
        return f"{text}."
    return f"{text}. The jump in motion is {seam.motion:.2f}, from 0 if it runs on to 1 if it stops."


@dataclass(frozen=True)
class _NextClip:
    """The second clip, at the first one's size and rate, from the last frame that it repeats."""

    path: Path
    film: Header
    start: int

    def frames(self) -> Iterator[Picture]:
        for frame in islice(read_frames_at_rate(self.path, self.film.fps), self.start, None):
            yield cover(frame, self.film.size)

    def store(self, frames: Iterator[Picture], cache: Cache) -> Path:
        sound = sound_if_any(self.path)
        if sound is not None:
            sound = excerpt(sound, skip=samples_in(self.start, self.film.fps))
        clip, _ = cache.put_clip(frames, self.film.fps, read_header(self.path).draft, sound)
        return cache.clip_path(clip)


def join_pair(
    before: Path, after: Path, shared_frames: int, cut: bool, hold_colour: bool, cache: Cache, monitor: Monitor = SILENT
) -> Joined:
    """Returns one clip with the size and rate of `before`, which this package must have written.

    The first `shared_frames` of `after` repeat the end of `before`, and are dropped with their sound. A cut has none.
    """
    film = read_header(before)
    own = read_header(after)
    has_shared_frame = shared_frames > 0 and not cut
    start = _last_shared_index(after, shared_frames, film.fps) if has_shared_frame else 0
    next_clip = _NextClip(after, film, start)
    first_frames, last_frame, length = _survey(next_clip, monitor)
    if last_frame is None or (has_shared_frame and length < 2):
        raise _too_many_shared_error(shared_frames)

    seam = None
    grades = None
    if not cut:
        ending = _last_frames(before, film)
        boundary = cache.put(ending[-1])
        target = ColourTarget(boundary, anchor=boundary, change_is_meant=False)
        measured = colour_grades(cache, first_frames[0], last_frame, target)
        seam = measured.seam.uncorrected()
        can_correct = capabilities_of(film).can_correct_colour and capabilities_of(own).can_correct_colour
        if hold_colour and can_correct and _is_worth_applying(measured, first_frames[0], last_frame):
            grades = measured
            seam = measured.seam
        opening = first_frames if has_shared_frame else [ending[-1], *first_frames]
        seam = seam.but(motion=motion_jump(ending, opening))

    if grades:
        after = next_clip.store(ramp_grade(next_clip.frames(), length, grades.opening, grades.closing), cache)
    elif start > 0 or not can_copy(ClipPart(after), film.size, film.fps):
        after = next_clip.store(next_clip.frames(), cache)
    segments = [Segment(before, cut=True), Segment(after, cut=not has_shared_frame)]
    clip, _ = cache.put_written(partial(write_spliced, segments=segments, monitor=monitor))
    return Joined(clip, read_header(cache.clip_path(clip)), seam, _format_notes(film, own))


def _last_shared_index(clip: Path, shared_frames: int, fps: float) -> int:
    """Returns where the last shared frame falls at another rate. A header's rate is a mean, so it is not used."""
    times = frame_times(clip)
    if len(times) <= shared_frames:
        raise _too_many_shared_error(shared_frames)
    return round(times[shared_frames - 1] * fps)


def _too_many_shared_error(shared_frames: int) -> InputError:
    return InputError(f"The second clip has no frames after the {shared_frames} that it shares. Share fewer.")


def _survey(clip: _NextClip, monitor: Monitor) -> tuple[list[Picture], Picture | None, int]:
    """Returns a clip's first few frames, its last frame and its length."""
    first_frames: list[Picture] = []
    last_frame = None
    length = 0
    for last_frame in clip.frames():
        monitor.check_cancel()
        length += 1
        if length <= FRAMES_EACH_SIDE:
            first_frames.append(last_frame)
    return first_frames, last_frame, length


def _last_frames(path: Path, header: Header) -> list[Picture]:
    start = max(0, header.length - FRAMES_EACH_SIDE - 0.5) / header.fps
    return sample_frames(path, FRAMES_EACH_SIDE, (start, 0.0))


def _is_worth_applying(grades: Grades, first: Picture, last: Picture) -> bool:
    at_start = mean_difference(apply_grade(first, grades.opening), first)
    at_end = mean_difference(apply_grade(last, grades.closing), last)
    return max(at_start, at_end) >= _MIN_CORRECTION


def _format_notes(film: Header, second: Header) -> list[str]:
    notes = []
    if second.size != film.size:
        width, height = second.size
        notes.append(f"The second clip was {width}x{height}, and has been scaled and cropped to match the first.")
    if round(second.fps, 2) != round(film.fps, 2):
        notes.append(f"The second clip had {second.fps:.5g} fps, so frames were repeated or dropped to keep its speed.")
    return notes
