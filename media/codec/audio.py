"""Decodes a sound track, and converts audio frames of any layout and rate to clean stereo at one rate."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from ...errors import InputError
from .filters import FilterChain
from .packets import Timeline

SAMPLE_RATE = 48_000
"""The number of samples in a second."""

MAX_CHANNELS = 64
"""The most that FFmpeg can mix."""

_TO_STEREO = "aformat=sample_fmts=fltp:channel_layouts=stereo"
_USUAL_LAYOUTS = {1: "mono", 2: "stereo", 3: "3.0", 4: "quad", 5: "5.0", 6: "5.1", 7: "6.1", 8: "7.1"}
"""What channels without names are taken to be, by their number."""


def sound_track(container: InputContainer, path: Path) -> av.AudioStream | None:
    """Returns the track that a player would choose: the default one, or else the first, of those with a decoder.

    Returns None if the file has no sound, and raises an InputError if it has sound that cannot be decoded.
    """
    if not container.streams.audio:
        return None
    decodable = [stream for stream in container.streams.audio if stream.codec_context is not None]
    if not decodable:
        raise _sound_error(path, "unknown codec")
    return max(decodable, key=lambda stream: bool(stream.disposition & av.stream.Disposition.default))


def decode_track(container: InputContainer, track: av.AudioStream, path: Path) -> Iterator[av.AudioFrame]:
    """Yields a track's frames. A damaged packet leaves a gap, but a track that is mostly damaged is refused."""
    packet_count = 0
    damaged_count = 0
    for packet in Timeline(container, path).packets(track):
        packet_count += 1
        try:
            yield from track.decode(packet)
        except av.FFmpegError:
            damaged_count += 1
    if damaged_count > packet_count / 2:
        raise _sound_error(path, f"{damaged_count} of its {packet_count} packets are damaged")
    if packet_count:
        for frame in track.decode(None):  # These are the frames that the decoder still holds.
            frame.time_base = track.time_base
            yield frame


def _sound_error(path: Path, cause: str) -> InputError:
    return InputError(f"{path}: its sound cannot be decoded ({cause}). Export it again with AAC sound, or with none.")


def to_stereo_blocks(frames: Iterable[av.AudioFrame]) -> Iterator[np.ndarray]:
    """Converts frames that share one format, layout and rate to blocks of clean stereo at `SAMPLE_RATE`."""
    remaining = iter(frames)
    first = next(remaining, None)
    if first is None:
        return
    mixer = _stereo_mixer(first)
    rate = first.sample_rate
    resampler = av.AudioResampler("fltp", "stereo", SAMPLE_RATE)
    for frame in chain([first], remaining):
        for mixed in mixer.run(frame):
            # This comes before resampling, which would spread one bad sample over its neighbours.
            cleaned = stereo_frame(clean_samples(mixed.to_ndarray()), rate)
            for resampled in resampler.resample(cleaned):
                yield clean_samples(resampled.to_ndarray())
    for resampled in resampler.resample(None):
        yield clean_samples(resampled.to_ndarray())


def _stereo_mixer(frame: av.AudioFrame) -> FilterChain:
    """Returns FFmpeg's standard downmix. Where there is none for the layout, all channels are mixed equally."""
    count = frame.layout.nb_channels
    channels = [f"c{index}" for index in range(count)]
    equal_mix = [f"pan=stereo|c0<{'+'.join(channels)}|c1<{'+'.join(channels)}", _TO_STEREO]

    has_names = frame.layout.name != _unnamed_layout(count)
    if has_names:
        try:
            return FilterChain(frame, [_TO_STEREO])
        except av.FFmpegError:
            return FilterChain(frame, equal_mix)
    if count not in _USUAL_LAYOUTS:
        return FilterChain(frame, equal_mix)
    unchanged = "|".join(f"{channel}={channel}" for channel in channels)
    return FilterChain(frame, [f"pan={_USUAL_LAYOUTS[count]}|{unchanged}", _TO_STEREO])


def _unnamed_layout(count: int) -> str:
    return f"{count} channels"


def clean_samples(samples: np.ndarray) -> np.ndarray:
    """Returns the samples with silence for any that is NaN or infinite, and the rest clipped to full scale."""
    finite = np.nan_to_num(samples, nan=0, posinf=0, neginf=0)
    return np.clip(finite, -1, 1)


def stereo_frame(samples: np.ndarray, rate: int) -> av.AudioFrame:
    """Returns two rows of samples as an audio frame."""
    frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples, np.float32), "fltp", "stereo")
    frame.sample_rate = rate
    return frame


def unnamed_frame(samples: np.ndarray, rate: int) -> av.AudioFrame:
    """Returns a row of samples for each of any number of channels as an audio frame."""
    interleaved = np.ascontiguousarray(samples.T, np.float32).reshape(1, -1)
    frame = av.AudioFrame.from_ndarray(interleaved, "flt", _unnamed_layout(len(samples)))
    frame.sample_rate = rate
    return frame
