"""Opens a video file, and says what is wrong with one that will not open."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
from av.container import InputContainer

from ..errors import InputError
from .files import require_file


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
