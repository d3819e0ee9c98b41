"""Sound as a stream of stereo blocks at one rate, so that a film's can be joined without holding it."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import av
import numpy as np

from .container import opened

RATE = 48_000
Sound = Iterable[np.ndarray]
"""Blocks of float32, 2 by any length."""


def has_sound(path: Path) -> bool:
    with opened(path) as container:
        return any(stream.codec_context for stream in container.streams.audio[:1])


def _converted(frames: Iterable[av.AudioFrame]) -> Iterator[np.ndarray]:
    resampler = av.AudioResampler("fltp", "stereo", RATE)
    for frame in chain(frames, [None]):
        yield from (block.to_ndarray() for block in resampler.resample(frame))


def as_frame(samples: np.ndarray, rate: int = RATE) -> av.AudioFrame:
    layout = "stereo" if len(samples) > 1 else "mono"
    frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples[:2], np.float32), "fltp", layout)
    frame.sample_rate = rate
    return frame


def from_samples(samples: np.ndarray, rate: int) -> Sound:
    """From channels by samples, at any rate."""
    return _converted([as_frame(samples, rate)])


def read_sound(path: Path) -> Iterator[np.ndarray]:
    """From the moment of the first picture, whenever the sound itself starts. Nothing if there is none."""
    if not has_sound(path):
        return
    with opened(path) as container:
        video, audio = container.streams.video[0], container.streams.audio[0]

        def decoded() -> Iterator[av.AudioFrame]:
            for packet in container.demux(audio):
                try:
                    yield from packet.decode()
                except av.InvalidDataError:
                    continue

        frames = decoded()
        if (first := next(frames, None)) is not None:
            lead = round(((first.time or 0) - float((video.start_time or 0) * (video.time_base or 0))) * RATE)
            yield from excerpt((), 0, max(0, lead))
            yield from excerpt(_converted(chain([first], frames)), max(0, -lead))


def sound_if_any(path: Path) -> Sound | None:
    return read_sound(path) if has_sound(path) else None


def excerpt(sound: Sound, skip: int, length: int | None = None) -> Iterator[np.ndarray]:
    """Exactly `length` samples after the first `skip`, with silence where the sound runs out."""
    for block in sound:
        block, skip = block[:, skip:][:, :length], max(0, skip - block.shape[1])
        if block.size:
            yield block
        if length is not None and not (length := length - block.shape[1]):
            return
    for start in range(0, length or 0, RATE):
        yield np.zeros((2, min(RATE, (length or 0) - start)), np.float32)
