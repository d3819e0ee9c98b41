"""Reads, trims and writes sound as a stream of stereo blocks at one sample rate.

A film's sound can therefore be joined from its clips without holding all of it in memory.
"""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer, OutputContainer

from .container import open_video

SAMPLE_RATE = 48_000
"""The number of samples in a second."""

Sound = Iterable[np.ndarray]
"""Blocks of float32 samples. Each block has two rows, one for each channel, and any length."""

_CHANNELS = 2
_PLANAR_FLOAT = "fltp"


def has_sound(path: Path) -> bool:
    """Returns whether a video file's first audio stream exists and can be decoded."""
    with open_video(path) as container:
        streams = container.streams.audio
        return bool(streams and streams[0].codec_context)


def sound_if_any(path: Path) -> Sound | None:
    """Returns the sound of a video file, or None if it has none."""
    return read_sound(path) if has_sound(path) else None


def read_sound(path: Path) -> Iterator[np.ndarray]:
    """Yields the sound of a video file from the moment of its first picture, or nothing if it has no sound.

    Sound that starts late is led in with silence, and sound that starts early is trimmed.
    """
    if not has_sound(path):
        return
    with open_video(path) as container:
        frames = _decode_audio(container)
        first_frame = next(frames, None)
        if first_frame is None:
            return

        video = container.streams.video[0]
        video_start = float((video.start_time or 0) * (video.time_base or 0))
        audio_start = first_frame.time or 0
        delay = round((audio_start - video_start) * SAMPLE_RATE)
        blocks = _resample(chain([first_frame], frames))
        yield from _silence(max(0, delay))
        yield from excerpt(blocks, skip=max(0, -delay))


def sound_from_samples(samples: np.ndarray, rate: int) -> Sound:
    """Converts an array with a row for each channel, at any sample rate, to a Sound."""
    return _resample([_to_audio_frame(samples, rate)])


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
    """Adds an AAC track to a video that is being written. It keeps pace with the frames, so that neither piles up."""

    def __init__(self, container: OutputContainer, sound: Sound) -> None:
        self._container = container
        self._stream = container.add_stream("aac", SAMPLE_RATE, layout="stereo")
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
            frame = _to_audio_frame(self._pending[:, :needed], SAMPLE_RATE)
            frame.pts = self._samples_written
            self._pending = self._pending[:, needed:]
            self._samples_written += frame.samples
            self._container.mux(self._stream.encode(frame))

    def finish(self) -> None:
        """Writes what the encoder still holds."""
        self._container.mux(self._stream.encode())


def _decode_audio(container: InputContainer) -> Iterator[av.AudioFrame]:
    """Yields the frames of the first audio stream, and passes over damaged packets."""
    for packet in container.demux(container.streams.audio[0]):
        try:
            yield from packet.decode()
        except av.InvalidDataError:
            continue


def _resample(frames: Iterable[av.AudioFrame]) -> Iterator[np.ndarray]:
    resampler = av.AudioResampler(_PLANAR_FLOAT, "stereo", SAMPLE_RATE)
    for frame in chain(frames, [None]):  # None flushes the resampler.
        for resampled in resampler.resample(frame):
            yield resampled.to_ndarray()


def _to_audio_frame(samples: np.ndarray, rate: int) -> av.AudioFrame:
    layout = "stereo" if len(samples) > 1 else "mono"
    channels = np.ascontiguousarray(samples[:_CHANNELS], np.float32)
    frame = av.AudioFrame.from_ndarray(channels, _PLANAR_FLOAT, layout)
    frame.sample_rate = rate
    return frame


def _silence(length: int) -> Iterator[np.ndarray]:
    """Yields `length` samples of silence, at most a second at a time."""
    for start in range(0, length, SAMPLE_RATE):
        yield _silent_block(min(SAMPLE_RATE, length - start))


def _silent_block(length: int) -> np.ndarray:
    return np.zeros((_CHANNELS, length), np.float32)
