"""Reads, samples and writes video files. Frames are streamed, so a whole clip is never held in memory."""

import math
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

import av
from av.container import OutputContainer

from ..errors import InputError
from .codec.animation import Animation, is_animation
from .codec.encoder import DRAFT_COMMENT, VideoEncoder
from .codec.filters import free_finished_chains
from .codec.movie import Movie
from .codec.source import Header as Header
from .codec.source import Source, TimedFrame, is_within
from .codec.source import Window as Window
from .codec.source import evenly_spaced_indices as evenly_spaced_indices
from .container import decode_error
from .files import atomic_write
from .images import Picture
from .sound import Sound, SoundWriter, read_sound

WHOLE_CLIP: Window = (0.0, 0.0)
"""The window that is all of a clip."""
VIDEO_SUFFIXES = (".mp4", ".webm", ".mov", ".mkv", ".m4v", ".avi", ".mpg", ".mxf", ".ts", ".gif")
"""How the names of videos end, for finding them in a folder. A file that is named outright may end in any way."""

_MAX_ROUNDING_SECONDS = 0.006
"""How late a timestamp may be through rounding alone. A GIF counts in hundredths of a second."""
_HELD_FRAME_RATIO = 1.5
"""A last frame that lasts this many times as long as another is being held on purpose."""
_MAX_STEADY_DRIFT = 0.25
"""How far from its place at the stated rate a frame of a steady clip may be, in frames."""
_MAX_STEADY_FPS = 120
_HELD_PER_SAMPLE = 8
"""How many frames of a stream may be held for each one that is wanted."""


def _source(path: Path) -> Source:
    return Animation(path) if is_animation(path) else Movie(path)


def check_clip(path: Path) -> None:
    """Decodes all of a clip's picture and sound, and raises an InputError if either cannot be used.

    Call it before any model runs, on a clip that will go into a film.
    """
    (last_frame,) = deque(_frames_within(path, WHOLE_CLIP), maxlen=1)
    last_frame.picture()
    for _ in read_sound(path):
        pass


def read_header(path: Path) -> Header:
    """Returns a video file's header. It is to be trusted only for clips that this package wrote."""
    return _source(path).header()


def frame_times(path: Path) -> list[float]:
    """Returns the seconds from a video's first frame to each of its frames, by its packets and not by its header."""
    return _source(path).times()


def duration(path: Path) -> float:
    """Returns the seconds from a video's first frame to its last."""
    return max(frame_times(path), default=0.0)


def read_frames(path: Path, window: Window = WHOLE_CLIP) -> Generator[Picture, None, None]:
    """Yields every frame of a video file, upright and at one size."""
    for frame in _frames_within(path, window):
        yield frame.picture()


def _frames_within(path: Path, window: Window) -> Iterator[TimedFrame]:
    """Yields the frames in a window, and raises an InputError if there are none."""
    has_begun = False
    for frame in _source(path).frames():
        if is_within(frame.time, window):
            has_begun = True
            yield frame
        elif has_begun and window != WHOLE_CLIP:
            return
    if not has_begun:
        raise _no_frames_error(path, window)


def _no_frames_error(path: Path, window: Window) -> InputError:
    if window == WHOLE_CLIP:
        return decode_error(path, "no frame could be read")
    start, _ = window
    return InputError(f"{path}: the part that starts at {start:g} s has no frames. Trim the video less.")


def read_frames_at_rate(path: Path, fps: float, window: Window = WHOLE_CLIP) -> Iterator[Picture]:
    """Yields a video's frames at another frame rate, ending on its true last frame.

    Frames are repeated or dropped, so the clip keeps its speed.
    """
    frames = _frames_within(path, window)
    current = next(frames)
    start_time = current.time
    shortest_step = math.inf
    yielded = 0
    for following in frames:
        step = following.time - current.time
        shortest_step = min(shortest_step, step)
        end = following.time - start_time - min(_MAX_ROUNDING_SECONDS, step / 4)
        repeats = math.ceil(end * fps) - yielded
        if repeats > 0:
            yield from _repeated(current, repeats)
            yielded += repeats
        current = following

    repeats = 1
    if current.duration > _HELD_FRAME_RATIO * shortest_step:
        end = current.time + current.duration - start_time
        _, length = window
        repeats = max(1, round(min(end, length or end) * fps) - yielded)
    yield from _repeated(current, repeats)


def _repeated(frame: TimedFrame, count: int) -> Iterator[Picture]:
    picture = frame.picture()
    for _ in range(count - 1):
        yield picture.copy()
    yield picture


def read_steadily(path: Path, window: Window = WHOLE_CLIP) -> tuple[Iterator[Picture], float]:
    """Returns a video's frames at a constant frame rate, and that rate.

    A clip that keeps to its stated rate gives each frame once. Any other is read at the rate of its fastest tenth.
    """
    source = _source(path)
    stated_fps = source.header().fps
    times = source.times()
    is_steady = all(abs(time * stated_fps - index) < _MAX_STEADY_DRIFT for index, time in enumerate(times))
    steps = [later - earlier for earlier, later in pairwise(times) if later > earlier]
    if is_steady or not steps:
        return read_frames(path, window), stated_fps
    short_step = sorted(steps)[len(steps) // 10]
    fps = min(max(round(1 / short_step), 1), _MAX_STEADY_FPS)
    return read_frames_at_rate(path, fps, window), fps


def sample_stream(frames: Iterable[Picture], count: int) -> list[Picture]:
    """Returns up to `count` evenly spaced frames of a stream of unknown length, ending with its last.

    It holds one frame in every `stride`, and doubles the stride whenever it holds too many.
    """
    held: dict[int, Picture] = {}
    stride = 1
    for index, frame in enumerate(frames):
        previous = index - 1
        if previous % stride != 0:  # That frame was held only in case it was the last.
            del held[previous]
        if len(held) > _HELD_PER_SAMPLE * count:
            stride *= 2
            held = {position: picture for position, picture in held.items() if position % stride == 0}
        held[index] = frame
    positions = list(held)
    return [held[positions[index]] for index in evenly_spaced_indices(positions, count)]


def sample_frames(path: Path, count: int, window: Window = WHOLE_CLIP) -> list[Picture]:
    """Returns up to `count` upright frames at even times, in order, ending with the true last frame.

    Times come from the packets, since headers misstate both length and frame rate.
    """
    source = _source(path)
    frames = source.sample_by_seeking(count, window)
    if not frames:
        frames = _sample_by_decoding(source, count, window)
    if not frames:
        raise _no_frames_error(path, window)
    return frames


def _sample_by_decoding(source: Source, count: int, window: Window) -> list[Picture]:
    """Decodes the whole file twice: once to learn the frames' times, and once to keep the samples."""
    times = sorted(frame.time for frame in source.frames())
    indices = [index for index, time in enumerate(times) if is_within(time - times[0], window)]
    times_in_window = [times[index] for index in indices]
    wanted = {indices[position] for position in evenly_spaced_indices(times_in_window, count)}
    return [frame.picture() for index, frame in enumerate(source.frames()) if index in wanted]


def write_video(
    path: Path,
    frames: Iterable[Picture],
    fps: float,
    draft: bool = False,
    sound: Sound | None = None,
    lossless: bool = False,
) -> int:
    """Streams frames of one size into an H.264 MP4, and returns how many there were. The sound ends when they do.

    A `lossless` file is for reading back, since few players open one.
    """
    with new_mp4(path, draft) as container:
        frame_count = _encode(container, frames, fps, sound, lossless)
        if frame_count == 0:
            raise InputError(f"{path.name}: there are no frames to write.")
    free_finished_chains()
    return frame_count


def _encode(
    container: OutputContainer, frames: Iterable[Picture], fps: float, sound: Sound | None, lossless: bool
) -> int:
    """Adds the streams to an open file, and returns the number of frames. Its filters are finished when it returns."""
    encoder = VideoEncoder(container, fps, lossless)
    sound_writer = None if sound is None else SoundWriter(container, sound, lossless)
    for picture in frames:
        encoder.write(picture)
        if sound_writer:
            sound_writer.write_until(encoder.frame_count / fps)

    if encoder.frame_count > 0:
        encoder.finish()
        if sound_writer:
            sound_writer.finish()
    return encoder.frame_count


@contextmanager
def new_mp4(path: Path, draft: bool) -> Iterator[OutputContainer]:
    """Opens an MP4 for writing. It takes the name `path` only once it is whole."""
    with (
        atomic_write(path) as scratch,
        av.open(str(scratch.resolve()), "w", format="mp4", options={"movflags": "+faststart"}) as container,
    ):
        if draft:
            container.metadata["comment"] = DRAFT_COMMENT
        yield container
