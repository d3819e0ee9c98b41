"""Encodes pictures as H.264 in BT.709, and tags the stream so."""

from fractions import Fraction

import av
from av.container import OutputContainer
from av.video.reformatter import ColorRange

from ..images import Picture, Size
from .colour_spaces import BT709
from .filters import EXACT_SCALING, FilterChain

DRAFT_COMMENT = "WorldState draft"
"""The comment in the metadata of a draft's file."""

_PIXEL_FORMAT = "yuv420p"
_X264_OPTIONS = {"crf": "16", "x264-params": "mbtree=0"}
"""A clip is named by its hash, and on AVX-512 the macroblock tree can give the same frames other bytes."""
_MAX_RATE_DENOMINATOR = 1001
"""As in NTSC's 30000/1001."""


class VideoEncoder:
    """Adds a video stream to a file that is being written. The first picture sets its size."""

    def __init__(self, container: OutputContainer, fps: float) -> None:
        self.frame_count = 0
        self._container = container
        self._rate = Fraction(fps).limit_denominator(_MAX_RATE_DENOMINATOR)
        self._stream = container.add_stream("libx264", self._rate, dict(_X264_OPTIONS))
        self._chains: dict[Size, FilterChain] = {}

    def write(self, picture: Picture) -> None:
        """Writes the next frame."""
        if self.frame_count == 0:
            self._set_format(picture.size)
        frame = self._to_yuv(picture)
        frame.pts = self.frame_count
        frame.time_base = 1 / self._rate
        self._container.mux(self._stream.encode(frame))
        self.frame_count += 1

    def finish(self) -> None:
        """Writes what the encoder still holds."""
        self._container.mux(self._stream.encode())

    def _set_format(self, size: Size) -> None:
        # Players expect 4:2:0, which has no odd sizes.
        width, height = size
        self._stream.width = width + width % 2
        self._stream.height = height + height % 2
        self._stream.pix_fmt = _PIXEL_FORMAT
        codec = self._stream.codec_context
        codec.colorspace = BT709
        codec.color_primaries = BT709
        codec.color_trc = BT709
        codec.color_range = ColorRange.MPEG

    def _to_yuv(self, picture: Picture) -> av.VideoFrame:
        """Converts with the scale filter, because PyAV 16's `reformat` uses BT.601 when it is asked for BT.709."""
        frame = av.VideoFrame.from_image(picture)
        if picture.size not in self._chains:
            size = f"w={self._stream.width}:h={self._stream.height}"
            scale = f"scale={size}:out_color_matrix=bt709:out_range=tv:{EXACT_SCALING}"
            self._chains = {picture.size: FilterChain(frame, [scale, f"format={_PIXEL_FORMAT}"])}
        converted: av.VideoFrame = self._chains[picture.size].run(frame)[0]
        return converted
