"""Reads the picture of any video file that FFmpeg can open."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import av
from av.container import InputContainer

from ..container import open_video, video_stream
from ..images import Picture
from .decoder import VideoDecoder
from .encoder import DRAFT_COMMENT
from .packets import Timeline, cut_short_error
from .source import Header, TimedFrame, Window, evenly_spaced_indices, index_at_or_before, is_within

_ASSUMED_FPS = 25
"""For a file that states no frame rate."""
_HAS_NO_TIMESTAMPS = 0x80
"""FFmpeg's format flag AVFMT_NOTIMESTAMPS."""
_MAX_DAMAGED_AT_END = 2
"""More frames than this mean that the end never arrived, as in an unfinished download that has its full size."""


class _PacketIndex(NamedTuple):
    """The sorted timestamps of a video's frames, and of those among them that can be sought to."""

    frames: list[int]
    keyframes: list[int]
    times: list[float]
    """Each frame's seconds since the first."""


class Movie:
    """A `Source` that FFmpeg decodes."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def header(self) -> Header:
        """Returns what the file says of itself."""
        with open_video(self._path) as container:
            stream = video_stream(container, self._path)
            is_draft = container.metadata.get("comment") == DRAFT_COMMENT
            return Header((stream.width, stream.height), _frame_rate(container, stream), stream.frames, is_draft)

    def times(self) -> list[float]:
        """Returns each frame's time, from the packets if they have timestamps."""
        with open_video(self._path) as container:
            index = self._index_packets(container)
        if index is None:
            return [frame.time for frame in self.frames()]
        return index.times

    def frames(self) -> Iterator[TimedFrame]:
        """Yields every frame in order. One without a timestamp follows the one before at the frame rate."""
        with open_video(self._path) as container:
            stream = video_stream(container, self._path)
            decoder = VideoDecoder(stream)
            interval = 1 / _frame_rate(container, stream)
            tick = float(stream.time_base or 0)
            # AVI stamps frames in the order of decoding, which is not that of showing if there are B-frames.
            has_true_times = tick and not (container.format.name == "avi" and stream.codec_context.has_b_frames)

            start = None
            time = -interval
            for frame in decoder.decode(Timeline(container, self._path).packets(stream)):
                if has_true_times and frame.pts is not None:
                    time = frame.pts * tick
                else:
                    time += interval
                if start is None:
                    start = time
                duration = (frame.duration or 0) * tick
                yield TimedFrame(time - start, duration or interval, partial(decoder.picture, frame))
            if start is not None and decoder.damaged_in_a_row > _MAX_DAMAGED_AT_END:
                raise cut_short_error(self._path)

    def sample_by_seeking(self, count: int, window: Window) -> list[Picture] | None:
        """Decodes only from the keyframe before each sample. Returns None if the timestamps cannot be trusted."""
        with open_video(self._path) as container:
            stream = video_stream(container, self._path)
            decoder = VideoDecoder(stream)
            index = self._index_packets(container)
            if index is None:
                return None
            timestamps = [pts for pts, time in zip(index.frames, index.times, strict=True) if is_within(time, window)]
            targets = [timestamps[position] for position in evenly_spaced_indices(timestamps, count)]

            pictures: list[Picture] = []
            frames: Iterator[av.VideoFrame] = iter(())
            previous_target = None
            for target in targets:
                keyframe = index.keyframes[index_at_or_before(index.keyframes, target)]
                if previous_target is None or keyframe > previous_target:
                    try:
                        container.seek(keyframe, stream=stream)
                    except av.FFmpegError:
                        return None
                    frames = decoder.decode(container.demux(stream))
                frame = _advance_to(frames, target)
                if frame is None:
                    return None
                pictures.append(decoder.picture(frame))
                previous_target = target

            # Some containers stamp frames in decoding order, so the latest timestamp need not be the last frame's.
            _, length = window
            if not length and next(frames, None) is not None:
                return None
            return pictures

    def _index_packets(self, container: InputContainer) -> _PacketIndex | None:
        """Lists the timestamps without decoding anything. Returns None if any are missing, or the clock restarts."""
        stream = video_stream(container, self._path)
        timeline = Timeline(container, self._path)
        frames = []
        keyframes = []
        for packet in timeline.packets(stream):
            if packet.pts is None or timeline.has_jumped:
                return None
            if packet.is_keyframe:
                keyframes.append(packet.pts)
            if not packet.is_discard:
                frames.append(packet.pts)
        if not frames or not keyframes or not stream.time_base:
            return None
        frames.sort()
        tick = stream.time_base
        times = [(pts - frames[0]) * tick.numerator / tick.denominator for pts in frames]
        return _PacketIndex(frames, sorted(keyframes), times)


def _frame_rate(container: InputContainer, stream: av.VideoStream) -> float:
    """Returns the mean frame rate. FFmpeg gives every raw stream a mean of 25, so there the codec's own is taken."""
    is_raw = container.format.flags & _HAS_NO_TIMESTAMPS
    if is_raw and stream.guessed_rate:
        return float(stream.guessed_rate)
    return float(stream.average_rate or stream.guessed_rate or _ASSUMED_FPS)


def _advance_to(frames: Iterator[av.VideoFrame], timestamp: int) -> av.VideoFrame | None:
    """Decodes up to the frame with this timestamp, and returns it. Returns None if it is not where it should be."""
    for frame in frames:
        if frame.pts == timestamp:
            return frame
        if frame.pts is None or frame.pts > timestamp:
            return None
    return None
