"""Opens a video or sound file with PyAV, chooses its video stream, and rewrites its tags.

A file that will not open raises an InputError that says what is wrong with it.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition

from ..errors import InputError
from .files import atomic_write, require_file

_COVER_ART = Disposition.attached_pic | Disposition.timed_thumbnails
_STILL_CODECS = ("mjpeg", "png")
_REMEDIES = {"video": "H.264 MP4", "sound": "WAV"}


@contextmanager
def open_media(path: Path, kind: str) -> Iterator[InputContainer]:
    """Opens a file for its "video" or its "sound". FFmpeg's errors within the block become InputErrors too."""
    require_file(path, kind)
    # A playlist posing as a video must not make the decoder fetch anything.
    options = {"protocol_whitelist": "file"}
    try:
        with av.open(str(path.resolve()), container_options=options, metadata_errors="replace") as container:
            if container.format.name == "tty":  # This is plain text, which FFmpeg would play as terminal art.
                raise decode_error(path, "unknown codec", kind)
            yield container
    except av.FFmpegError as error:
        raise decode_error(path, error.strerror or "unknown format", kind) from error


@contextmanager
def open_video(path: Path) -> Iterator[InputContainer]:
    """Opens a file that has a video stream."""
    with open_media(path, "video") as container:
        video_stream(container, path)
        yield container


def decode_error(path: Path, cause: str, kind: str = "video") -> InputError:
    """Returns the error to raise for a file that cannot be decoded."""
    remedy = f"Export it again, for example as {_REMEDIES[kind]}."
    return InputError(f"{path}: cannot be decoded as {kind} ({cause}). {remedy}")


def film_streams(container: InputContainer) -> list[av.VideoStream]:
    """Returns a file's video streams without its cover art, with the likeliest to be the film first."""
    streams = [stream for stream in container.streams.video if not stream.disposition & _COVER_ART]
    return sorted(streams, key=_film_rank, reverse=True)


def _film_rank(stream: av.VideoStream) -> tuple[bool, ...]:
    """Ranks moving pictures above a still, since some programs store a cover as an ordinary track."""
    if stream.codec_context is None:
        return (False,)
    is_default = bool(stream.disposition & Disposition.default)
    return (True, stream.frames != 1, stream.codec_context.name not in _STILL_CODECS, is_default)


def video_stream(container: InputContainer, path: Path) -> av.VideoStream:
    """Returns the stream that holds a file's film. Raises an InputError if there is none that can be decoded."""
    streams = film_streams(container)
    if not streams:
        only_cover = ", only cover art" if container.streams.video else ""
        raise InputError(f"{path}: this file holds no video stream{only_cover}. Give a video file.")
    if streams[0].codec_context is None:
        raise decode_error(path, "unknown codec")
    return streams[0]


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
