"""Opens a video file, and says what is wrong with one that will not open."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
from av.container import InputContainer

from ..errors import InputError
from .files import replacing, require_file


@contextmanager
def opened(path: Path) -> Iterator[InputContainer]:
    require_file(path, "video")
    try:
        # A playlist posing as a video must not make the decoder fetch anything.
        options = {"protocol_whitelist": "file"}
        with av.open(str(path.resolve()), options=options, metadata_errors="replace") as container:
            if not container.streams.video:
                raise InputError(f"{path}: this file holds no video stream. Give a video file.")
            if container.streams.video[0].codec_context is None or container.format.name == "tty":
                raise undecodable(path, "unknown codec")
            yield container
    except av.FFmpegError as error:
        raise undecodable(path, error.strerror or "unknown format") from error


def undecodable(path: Path, cause: str) -> InputError:
    return InputError(f"{path}: cannot be decoded as video ({cause}). Export it again, for example as H.264 MP4.")


def add_metadata(path: Path, entries: dict[str, str]) -> None:
    """Rewrites an MP4 with more tags, and its streams as they are."""
    with replacing(path) as scratch, opened(path) as source:
        options = {"movflags": "+faststart+use_metadata_tags"}
        with av.open(str(scratch.resolve()), "w", format="mp4", options=options) as target:
            target.metadata.update({**source.metadata, **entries})
            streams = {stream.index: target.add_stream_from_template(stream) for stream in source.streams}
            for packet in (packet for packet in source.demux() if packet.dts is not None):
                packet.stream = streams[packet.stream.index]
                target.mux(packet)
