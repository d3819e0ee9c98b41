"""Reads, trims and writes sound as a stream of stereo blocks at one sample rate.

A film's sound can therefore be joined from its clips without holding all of it in memory.
"""

from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import av
import numpy as np
from av.container import InputContainer, OutputContainer

from ..errors import InputError
from .codec.animation import is_animation
from .codec.audio import (
    MAX_CHANNELS,
    clean_samples,
    decode_track,
    sound_track,
    stereo_frame,
    to_stereo_blocks,
    unnamed_frame,
)
from .codec.audio import SAMPLE_RATE as SAMPLE_RATE
from .container import film_streams, open_media
from .files import require_file

Sound = Iterable[np.ndarray]
"""Blocks of float32 samples. Each block has two rows, one for each channel, and any length."""

_CHANNELS = 2
_MAX_DRIFT_SECONDS = 0.03
"""A frame this near to the end of the one before follows on from it, since timestamps are rounded and jitter."""


def has_sound(path: Path) -> bool:
    """Returns whether a video or sound file has a sound track. Raises an InputError if none has a known codec."""
    require_file(path, "video or sound")
    if is_animation(path):
        return False
    with open_media(path, "sound") as container:
        return sound_track(container, path) is not None


def sound_if_any(path: Path) -> Sound | None:
    """Returns the sound of a video or sound file, or None if it has none."""
    return read_sound(path) if has_sound(path) else None


def read_sound(path: Path) -> Iterator[np.ndarray]:
    """Yields the sound of a video or sound file, or nothing if it has none.

    A video's sound is read from the moment of its first picture, and stays in step with it: a late start or a gap is
    filled with silence, and an early start or an overlap is trimmed.
    """
    if not has_sound(path):
        return
    with open_media(path, "sound") as container:
        track = sound_track(container, path)
        assert track is not None
        runs = _RunFinder(origin=_first_picture_time(container))
        position = 0
        for run, frames in groupby(decode_track(container, track, path), runs.run_of):
            gap = round(run.start * SAMPLE_RATE) - position
            yield from _silence(gap)
            position += max(0, gap)
            for block in excerpt(to_stereo_blocks(frames), skip=max(0, -gap)):
                position += block.shape[1]
                yield block


def _first_picture_time(container: InputContainer) -> float | None:
    streams = film_streams(container)
    if not streams:
        return None
    return float((streams[0].start_time or 0) * (streams[0].time_base or 0))


class _Run(NamedTuple):
    """Audio frames of one format that follow each other without a gap or an overlap."""

    number: int
    start: float
    format: tuple[str, str, int]


class _RunFinder:
    """Divides a track into runs. Their times count from `origin`, or without one from the first frame."""

    def __init__(self, origin: float | None) -> None:
        self._origin = origin
        self._run = _Run(0, 0.0, ("", "", 0))
        self._end = 0.0

    def run_of(self, frame: av.AudioFrame) -> _Run:
        time = self._end
        if frame.time is not None:
            if self._origin is None:
                self._origin = frame.time
            time = frame.time - self._origin
        frame_format = (frame.format.name, frame.layout.name, frame.sample_rate)
        if frame_format != self._run.format or abs(time - self._end) > _MAX_DRIFT_SECONDS:
            self._run = _Run(self._run.number + 1, time, frame_format)
            self._end = time
        self._end += frame.samples / frame.sample_rate
        return self._run


def sound_from_samples(samples: np.ndarray, rate: int) -> Sound:
    """Converts an array with a row for each channel, at any sample rate, to a Sound. Surround sound is mixed down."""
    if samples.ndim != 2 or not 1 <= len(samples) <= MAX_CHANNELS or rate <= 0:
        raise InputError(
            f"This sound has the shape {samples.shape} and a sample rate of {rate}. "
            f"Give one row of samples for each of 1 to {MAX_CHANNELS} channels, and a rate above 0."
        )
    seconds = (samples[:, start : start + rate] for start in range(0, samples.shape[1], rate))
    return to_stereo_blocks(unnamed_frame(second, rate) for second in seconds)


def samples_in(frame_count: int, fps: float) -> int:
    """Returns how many samples play during so many frames."""
    return round(frame_count * SAMPLE_RATE / fps)


def excerpt(sound: Sound, skip: int, length: int | None = None) -> Iterator[np.ndarray]:
    """Yields exactly `length` samples after the first `skip`, with silence where the sound runs out.

    Without a length, it yields all that follows the first `skip`.
    """
    remaining = length
    for block in sound:
        part = block[:, skip:]
        skip = max(0, skip - block.shape[1])
        if remaining is not None:
            part = part[:, :remaining]
            remaining -= part.shape[1]
        if part.size:
            yield part
        if remaining == 0:
            return
    if remaining is not None:
        yield from _silence(remaining)


class SoundWriter:
    """Adds a sound track to a video that is being written. It keeps pace with the frames, so that neither piles up."""

    def __init__(self, container: OutputContainer, sound: Sound, lossless: bool = False) -> None:
        codec = "alac" if lossless else "aac"
        self._container = container
        self._stream: Any = container.add_stream(codec, SAMPLE_RATE, layout="stereo")
        self._blocks = iter(sound)
        self._pending = _silent_block(0)
        self._samples_written = 0

    def write_until(self, seconds: float) -> None:
        """Writes the sound up to this time in the video, with silence if the sound has run out."""
        end = round(seconds * SAMPLE_RATE)
        while self._samples_written < end:
            needed = end - self._samples_written
            if not self._pending.size:
                self._pending = next(self._blocks, _silent_block(needed))
                continue
            frame = stereo_frame(clean_samples(self._pending[:, :needed]), SAMPLE_RATE)
            frame.pts = self._samples_written
            self._pending = self._pending[:, needed:]
            self._samples_written += frame.samples
            self._container.mux(self._stream.encode(frame))

    def finish(self) -> None:
        """Writes what the encoder still holds."""
        self._container.mux(self._stream.encode())


def _silence(length: int) -> Iterator[np.ndarray]:
    """Yields `length` samples of silence, at most a second at a time."""
    for start in range(0, length, SAMPLE_RATE):
        yield _silent_block(min(SAMPLE_RATE, length - start))


def _silent_block(length: int) -> np.ndarray:
    return np.zeros((_CHANNELS, length), np.float32)
