"""Reads animated GIF, PNG and WebP files with Pillow. FFmpeg cannot decode an animated WebP."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from PIL import Image, ImageSequence, UnidentifiedImageError

from ..container import decode_error
from ..files import require_file
from ..images import Picture, to_rgb
from .source import Header, TimedFrame, Window

_FORMATS = ("GIF", "PNG", "WEBP")
_UNSTATED_MILLISECONDS = 100
"""How long browsers show a frame that has no duration."""
_MIN_GIF_MILLISECONDS = 20
"""Browsers take a GIF's shorter durations as none."""
_WEBP_FLAGS_OFFSET = 20
_WEBP_ANIMATION_FLAG = 0x02
_WEBP_ALPHA_FLAG = 0x10


def is_animation(path: Path) -> bool:
    """Returns whether a file is a GIF, a PNG or a WebP, whatever its name. A still one is a clip of one frame."""
    require_file(path, "video")
    with _reporting_errors(path):
        try:
            Image.open(path, formats=_FORMATS).close()
        except UnidentifiedImageError:
            return False
    return True


@contextmanager
def _reporting_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, SyntaxError, IndexError, Image.DecompressionBombError) as error:
        raise decode_error(path, f"it is damaged or cut short: {error}") from error


def _open_animation(path: Path) -> Image.Image:
    """Opens a file. An animated WebP is always read with its transparency.

    libwebp leaves out the alpha flag if only the margins around its frames are clear, and Pillow then makes them black.
    """
    file = Image.open(path, formats=_FORMATS)
    if file.format != "WEBP" or file.has_transparency_data:
        return file
    file.close()
    content = bytearray(path.read_bytes())
    has_flags = content.startswith(b"WEBPVP8X", 8)
    if has_flags and content[_WEBP_FLAGS_OFFSET] & _WEBP_ANIMATION_FLAG:
        content[_WEBP_FLAGS_OFFSET] |= _WEBP_ALPHA_FLAG
    return Image.open(io.BytesIO(content), formats=_FORMATS)


class Animation:
    """A `Source` that is an animated picture. It plays once, however often it asks to loop."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def header(self) -> Header:
        """Returns the size, the mean frame rate and the length. The whole file is decoded to learn them."""
        length = 0
        for frame in self.frames():
            length += 1
            last = frame
        return Header(last.picture().size, length / (last.time + last.duration), length, draft=False)

    def times(self) -> list[float]:
        """Returns each frame's time."""
        return [frame.time for frame in self.frames()]

    def frames(self) -> Iterator[TimedFrame]:
        """Yields every frame in order."""
        with _reporting_errors(self._path), _open_animation(self._path) as file:
            has_poster = file.info.get("default_image")  # A PNG's picture for viewers that cannot animate.
            elapsed = 0.0
            for index, frame in enumerate(ImageSequence.Iterator(file)):
                if has_poster and index == 0:
                    continue
                image = frame.copy()  # This also loads it, and a WebP frame has no duration until then.
                milliseconds = frame.info.get("duration") or _UNSTATED_MILLISECONDS
                if file.format == "GIF" and milliseconds < _MIN_GIF_MILLISECONDS:
                    milliseconds = _UNSTATED_MILLISECONDS
                yield TimedFrame(elapsed / 1000, milliseconds / 1000, partial(to_rgb, image))
                elapsed += milliseconds

    def sample_by_seeking(self, count: int, window: Window) -> list[Picture] | None:
        """Returns None, since each frame is drawn over the one before."""
        return None
