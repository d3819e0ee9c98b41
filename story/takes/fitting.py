"""Fits clips that were not filmed for the present film to its size, its frame rate and the script's times."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from ...media.files import digest
from ...media.images import Size, cover
from ...media.joining import ClipPart, can_copy
from ...media.sound import excerpt, samples_in, sound_if_any
from ...media.video import read_frames_at_rate, read_header
from ...pipeline.cache import Cache


class FilmFormat(NamedTuple):
    """The size and the frame rate that all the clips of a film have."""

    size: Size
    fps: float


class FittedClips(NamedTuple):
    """The clips of one shot, as they go into the film."""

    clips: tuple[str, ...]
    frames: int
    """How many frames they add to the film."""
    trimmed: bool
    """Whether the last frame is now another."""


def conformed(cache: Cache, clip: str, film: FilmFormat, start: int = 0, stop: int | None = None) -> str:
    """Returns the hash of a clip in the film's format, with its frames from `start` to before `stop`."""

    def conform() -> str:
        path = cache.get_clip(clip)
        if start == 0 and stop is None and can_copy(ClipPart(path), film.size, film.fps):
            return clip
        frames = islice(read_frames_at_rate(path, film.fps), start, stop)
        sound = sound_if_any(path)
        if sound is not None:
            sound = excerpt(sound, skip=samples_in(start, film.fps))
        fitted_frames = (cover(frame, film.size) for frame in frames)
        new_clip, _ = cache.put_clip(fitted_frames, film.fps, read_header(path).draft, sound)
        return new_clip

    key = digest("conform clip", clip, film, start, stop)
    return str(cache.get_or_compute(key, conform, files=lambda new_clip: [cache.clip_path(new_clip)]))


def fit_take(
    cache: Cache, clips: Sequence[str], film: FilmFormat, wanted_frames: int | None, cut: bool, skip_first: bool
) -> FittedClips:
    """Returns a take's clips in the film's format, adding at most `wanted_frames`. One that fits is not encoded again.

    With `cut`, the first clip's first frame is in the film. With `skip_first`, the present first frame is removed.
    """
    fitted: list[str] = []
    frames = 0
    for index, clip in enumerate(clips):
        if frames == wanted_frames:
            return FittedClips(tuple(fitted), frames, trimmed=True)
        header = read_header(cache.get_clip(clip))
        start = 1 if skip_first and index == 0 else 0
        if start or header.size != film.size or round(header.fps, 2) != round(film.fps, 2):
            clip = conformed(cache, clip, film, start)
            header = read_header(cache.get_clip(clip))

        repeated_frames = 0 if cut and index == 0 else 1
        added_frames = header.length - repeated_frames
        if wanted_frames is not None and frames + added_frames > wanted_frames:
            stop = wanted_frames - frames + repeated_frames
            return FittedClips((*fitted, conformed(cache, clip, film, stop=stop)), wanted_frames, trimmed=True)
        fitted.append(clip)
        frames += added_frames
    return FittedClips(tuple(fitted), frames, trimmed=False)


def frames_in_film(seconds: float | None, film: FilmFormat) -> int | None:
    """Returns how many frames a shot of this length adds to the film, or None if the script gives it no length."""
    if seconds is None:
        return None
    return max(1, round(seconds * film.fps))
