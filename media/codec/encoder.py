"""Encodes pictures as H.264: in BT.709 for players, or in RGB without loss."""

from fractions import Fraction

import av
from av.container import OutputContainer
from av.video.frame import PictureType
from av.video.reformatter import ColorRange

from ..images import Picture, Size
from .colour_spaces import BT709
from .filters import EXACT_SCALING, FilterChain

DRAFT_COMMENT = "WorldState draft"
"""The comment in the metadata of a draft's file."""

_PIXEL_FORMAT = "yuv420p"
_X264_OPTIONS = {"preset": "veryfast", "crf": "15", "forced-idr": "1", "x264-params": "mbtree=0:stitchable=1"}
"""These are as exact as the default preset at crf 16, in less than half the time, for a somewhat larger file.

The macroblock tree is off because a clip is named by its hash, and on AVX-512 it can give the same frames other bytes.
"""
_LOSSLESS_OPTIONS = {"qp": "0", "preset": "ultrafast"}
_MAX_RATE_DENOMINATOR = 1001
"""As in NTSC's 30000/1001."""


def rate_of(fps: float) -> Fraction:
    """Returns a frame rate as the fraction that a file states."""
    return Fraction(fps).limit_denominator(_MAX_RATE_DENOMINATOR)


class VideoEncoder:
    """Adds a video stream to a file that is being written. The first picture sets its size.

    The second frame is a keyframe too, so that a film can drop the first and copy the rest as it is.
    """

    def __init__(self, container: OutputContainer, fps: float, lossless: bool = False) -> None:
        self.frame_count = 0
        self._container = container
        self._rate = rate_of(fps)
        self._lossless = lossless
        self._stream: av.VideoStream
        if lossless:
            self._stream = container.add_stream("libx264rgb", self._rate, dict(_LOSSLESS_OPTIONS))
        else:
            self._stream = container.add_stream("libx264", self._rate, dict(_X264_OPTIONS))
        self._chains: dict[Size, FilterChain] = {}

    def write(self, picture: Picture) -> None:
        """Writes the next frame."""
        if self.frame_count == 0:
            self._set_format(picture.size)
        frame = av.VideoFrame.from_image(picture)
        if not self._lossless:
            frame = self._to_yuv(frame)
        frame.pts = self.frame_count
        frame.time_base = 1 / self._rate
        if self.frame_count == 1:
            frame.pict_type = PictureType.I
        self._container.mux(self._stream.encode(frame))
        self.frame_count += 1

    def finish(self) -> None:
        """Writes what the encoder still holds."""
        self._container.mux(self._stream.encode())

    def _set_format(self, size: Size) -> None:
        width, height = size
        if self._lossless:
            self._stream.width = width
            self._stream.height = height
            self._stream.pix_fmt = "rgb24"
            return
        # Players expect 4:2:0, which has no odd sizes.
        self._stream.width = width + width % 2
        self._stream.height = height + height % 2
        self._stream.pix_fmt = _PIXEL_FORMAT
        codec = self._stream.codec_context
        codec.colorspace = BT709
        codec.color_primaries = BT709
        codec.color_trc = BT709
        codec.color_range = ColorRange.MPEG

    def _to_yuv(self, frame: av.VideoFrame) -> av.VideoFrame:
        """Converts with the scale filter, because PyAV 16's `reformat` uses BT.601 when it is asked for BT.709."""
        source_size = (frame.width, frame.height)
        if source_size not in self._chains:
            size = f"w={self._stream.width}:h={self._stream.height}"
            scale = f"scale={size}:out_color_matrix=bt709:out_range=tv:{EXACT_SCALING}"
            self._chains = {source_size: FilterChain(frame, [scale, f"format={_PIXEL_FORMAT}"])}
        converted: av.VideoFrame = self._chains[source_size].run(frame)[0]
        return converted
