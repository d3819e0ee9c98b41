"""Decodes a video stream into pictures as a player would show them."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import av
import numpy as np
from PIL import Image, ImageOps

from ..images import Picture, cover, stretch, to_rgb
from .colour_spaces import ColourTags, filters_to_rgb
from .filters import FilterChain

_ALPHA_DECODERS = {"vp8": "libvpx", "vp9": "libvpx-vp9"}
"""FFmpeg's own decoders for these codecs ignore transparency."""


class VideoDecoder:
    """Decodes one stream. It must be made before any decoding, which changes what the stream says of itself."""

    def __init__(self, stream: av.VideoStream) -> None:
        codec = stream.codec_context
        self._size = (codec.width, codec.height)
        self._pixel_aspect = stream.sample_aspect_ratio or 1
        self._tags = ColourTags(codec.colorspace, codec.color_primaries, codec.color_trc)
        self._chains: dict[tuple[object, ...], FilterChain] = {}
        self._is_mirrored: bool | None = None
        self.damaged_in_a_row = 0
        """How many of the latest packets could not be decoded."""

        self._codec: Any = codec
        has_alpha = any(key.lower() == "alpha_mode" and value == "1" for key, value in stream.metadata.items())
        if has_alpha and codec.name in _ALPHA_DECODERS:
            self._codec = av.CodecContext.create(_ALPHA_DECODERS[codec.name], "r")

    def decode(self, packets: Iterable[av.Packet]) -> Iterator[av.VideoFrame]:
        """Yields the frames of packets that start at a keyframe. A damaged packet costs its own frame, not the clip."""
        self._codec.flush_buffers()
        filled_packets = (packet for packet in packets if packet.size)
        for packet in chain(filled_packets, [None]):  # None gives the frames that the decoder still holds.
            try:
                yield from self._codec.decode(packet)
            except av.InvalidDataError:
                self.damaged_in_a_row += 1
                continue
            if packet is not None:
                self.damaged_in_a_row = 0

    def picture(self, frame: av.VideoFrame) -> Picture:
        """Returns a frame in RGB over white, at the stream's size, with square pixels, and turned upright."""
        image = Image.fromarray(self._rgb_frame(frame).to_ndarray())
        if image.mode != "RGB":
            image = to_rgb(image)
        if all(self._size):
            image = cover(image, self._size)
        image = stretch(image, (round(image.width * self._pixel_aspect), image.height))

        if self._is_mirrored is None:
            self._is_mirrored = _is_mirrored(frame)
        if self._is_mirrored:
            image = ImageOps.flip(image)  # The frame's rotation is that which remains after this flip.
        if frame.rotation:
            image = image.rotate(frame.rotation, expand=True)
        return image

    def _rgb_frame(self, frame: av.VideoFrame) -> av.VideoFrame:
        kind = (frame.width, frame.height, frame.format.name, frame.colorspace, frame.color_range)
        if kind not in self._chains:
            self._chains = {kind: FilterChain(frame, filters_to_rgb(frame, self._tags))}
        converted: av.VideoFrame = self._chains[kind].run(frame)[0]
        return converted


def _is_mirrored(frame: av.VideoFrame) -> bool:
    """Returns whether a frame's display matrix reflects it, as a phone's front camera may ask."""
    side_data: Any = frame.side_data.get("DISPLAYMATRIX")
    if side_data is None:
        return False
    matrix = np.frombuffer(side_data, np.int32).reshape(3, 3)
    return bool(np.linalg.det(matrix[:2, :2]) < 0)
