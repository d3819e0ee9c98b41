"""Copies the compressed frames of this package's clips into one video stream, without decoding them."""

from collections.abc import Iterator
from functools import lru_cache
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import av
from av.container import OutputContainer
from PIL import Image

from ..container import open_video, video_stream
from ..images import Size
from .encoder import VideoEncoder, rate_of

_REORDER_DELAY = 2
"""The most frames by which the encoder stores a frame ahead of its turn to be shown."""


class ClipPart(NamedTuple):
    """The frames of a clip from `start` to its end."""

    path: Path
    start: int = 0


@lru_cache(maxsize=8)
def _sample_clip(size: Size, fps: float) -> bytes:
    """Returns a clip of one frame, which has the decoder settings that every clip of this size and rate is given."""
    file = BytesIO()
    with av.open(file, "w", format="mp4") as container:
        encoder = VideoEncoder(container, fps)
        encoder.write(Image.new("RGB", size))
        encoder.finish()
    return file.getvalue()


def can_copy(part: ClipPart, size: Size, fps: float) -> bool:
    """Returns whether these frames can go as they are into a film of this size and rate.

    They must have been compressed with the film's own decoder settings, and begin with a keyframe.
    """
    with av.open(BytesIO(_sample_clip(size, fps)), "r") as sample:
        settings = sample.streams.video[0].codec_context.extradata
    with open_video(part.path) as container:
        stream = video_stream(container, part.path)
        if stream.codec_context.extradata != settings:
            return False
        first = next(islice(container.demux(stream), part.start, None), None)
        return first is not None and first.is_keyframe and _frame_number(first, fps) == part.start


def _frame_number(packet: av.Packet, fps: float) -> int:
    assert packet.pts is not None and packet.time_base is not None
    return round(packet.pts * packet.time_base * rate_of(fps))


class VideoCopier:
    """Adds a video stream to a file that is being written, and fills it from clips for which `can_copy` is true."""

    def __init__(self, container: OutputContainer, size: Size, fps: float) -> None:
        self.frame_count = 0
        self._container = container
        self._fps = fps
        with av.open(BytesIO(_sample_clip(size, fps)), "r") as sample:
            self._stream = container.add_stream_from_template(sample.streams.video[0])

    def copy(self, part: ClipPart) -> Iterator[int]:
        """Appends the frames, and yields the stream's length after each one."""
        shift = self.frame_count - part.start
        with open_video(part.path) as source:
            packets = (packet for packet in source.demux(video_stream(source, part.path)) if packet.size)
            for packet in islice(packets, part.start, None):
                packet.pts = _frame_number(packet, self._fps) + shift
                packet.dts = self.frame_count - _REORDER_DELAY
                packet.duration = 1
                packet.time_base = 1 / rate_of(self._fps)
                packet.stream = self._stream
                self._container.mux(packet)
                self.frame_count += 1
                yield self.frame_count
