"""Brings a picture within the service's limits on sides, shape and bytes, and encodes it for a request."""

import math

from PIL import Image, ImageOps

from ...media.images import Picture, Size, data_url, stretch, to_rgb
from .models import MAX_INPUT_ASPECT, MIN_INPUT_SIDE

_MAX_PIXELS = 1920 * 1200
"""Even noise of this size is under the 10 MB that every model takes, as a PNG in base64."""
_PADDING = (128, 128, 128)


def allowed_shape(size: Size) -> Size:
    """Returns the size itself or, for a strip that is too thin, the same with its short side made longer."""
    shortest = math.ceil(max(size) / MAX_INPUT_ASPECT)
    width, height = size
    return max(width, shortest), max(height, shortest)


def padded_to_shape(picture: Picture, shape: Size) -> Picture:
    """Returns the whole picture between grey bars, with the proportions of `shape`."""
    shape_width, shape_height = shape
    scale = max(picture.width / shape_width, picture.height / shape_height)
    size = _sendable_size((round(shape_width * scale), round(shape_height * scale)))
    return ImageOps.pad(picture, size, Image.Resampling.LANCZOS, color=_PADDING)


def encode_picture(picture: Picture) -> str:
    """Returns a data URL of the picture, without transparency, and scaled as little as the limits allow."""
    return data_url(stretch(to_rgb(picture), _sendable_size(picture.size)), "png", compress_level=3)


def _sendable_size(size: Size) -> Size:
    width, height = allowed_shape(size)
    scale = min(1.0, math.sqrt(_MAX_PIXELS / (width * height)))
    scale = max(scale, MIN_INPUT_SIDE / min(width, height))
    return allowed_shape((round(width * scale), round(height * scale)))
