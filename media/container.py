"""The PyAV layer under `video` and `sound`: opens a video file, decodes its frames and rewrites its tags.

A file that will not open raises an InputError that says what is wrong with it.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from PIL import Image

from ..errors import InputError
from .files import atomic_write, require_file
from .images import Picture, stretch

_SWS_BILINEAR = 0x2
_SWS_FULL_CHR_H_INT = 0x2000
_SWS_FULL_CHR_H_INP = 0x4000
_SWS_ACCURATE_RND = 0x40000
EXACT_CONVERSION: Any = _SWS_BILINEAR | _SWS_FULL_CHR_H_INT | _SWS_FULL_CHR_H_INP | _SWS_ACCURATE_RND
"""FFmpeg's flags for converting between RGB and YUV. Without them, each pass darkens the picture by a level."""


@contextmanager
def open_video(path: Path) -> Iterator[InputContainer]:
    """Opens a file that has a video stream. FFmpeg's errors within the block become InputErrors too."""
    require_file(path, "video")
    # A playlist posing as a video must not make the decoder fetch anything.
    options = {"protocol_whitelist": "file"}
    try:
        with av.open(str(path.resolve()), options=options, metadata_errors="replace") as container:
            if not container.streams.video:
                raise InputError(f"{path}: this file holds no video stream. Give a video file.")
            is_plain_text = container.format.name == "tty"  # FFmpeg would play it as terminal art.
            if container.streams.video[0].codec_context is None or is_plain_text:
                raise decode_error(path, "unknown codec")
            yield container
    except av.FFmpegError as error:
        raise decode_error(path, error.strerror or "unknown format") from error


def decode_error(path: Path, cause: str) -> InputError:
    """Returns the error to raise for a file that cannot be decoded as video."""
    return InputError(f"{path}: cannot be decoded as video ({cause}). Export it again, for example as H.264 MP4.")


def decode_frames(container: InputContainer) -> Iterator[av.VideoFrame]:
    """Yields the video frames from the current position on. A damaged packet costs its own frame, not the clip."""
    for packet in container.demux(container.streams.video[0]):
        try:
            frames = packet.decode()
        except av.InvalidDataError:
            continue
        for frame in frames:
            if isinstance(frame, av.VideoFrame):
                yield frame


def upright_picture(frame: av.VideoFrame, container: InputContainer) -> Picture:
    """Returns a decoded frame as a player would show it: in RGB, with square pixels, and turned upright."""
    image = Image.fromarray(frame.to_ndarray(format="rgb24", interpolation=EXACT_CONVERSION))
    pixel_aspect = container.streams.video[0].sample_aspect_ratio
    if pixel_aspect and pixel_aspect != 1:
        image = stretch(image, (round(image.width * pixel_aspect), image.height))
    if frame.rotation:
        image = image.rotate(frame.rotation, expand=True)
    return image


def add_metadata(path: Path, entries: dict[str, str]) -> None:
    """Rewrites an MP4 with more tags. Its streams are copied, not encoded again."""
    options = {"movflags": "+faststart+use_metadata_tags"}
    with (
        atomic_write(path) as scratch,
        open_video(path) as source,
        av.open(str(scratch.resolve()), "w", format="mp4", options=options) as target,
    ):
        target.metadata.update({**source.metadata, **entries})
        target_streams = {stream.index: target.add_stream_from_template(stream) for stream in source.streams}
        for packet in source.demux():
            if packet.dts is None:  # An empty packet marks the end of each stream.
                continue
            packet.stream = target_streams[packet.stream.index]
            target.mux(packet)
