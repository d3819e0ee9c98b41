"""Reads, writes, hashes, resizes and measures still images."""

import hashlib
from base64 import b64encode
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image, ImageFilter, ImageOps

from ..errors import InputError
from .files import HASH_LENGTH, atomic_write, require_file

Picture = Image.Image
Size = tuple[int, int]
"""A width and a height, in pixels."""

_PNG_COMPRESSION = 3
_SHARPNESS_SIDE = 640


def read_image(path: Path) -> Picture:
    """Reads a file as an upright 8-bit RGB image. Transparent parts are laid over white."""
    require_file(path, "image")
    try:
        with Image.open(path) as stored:
            return to_rgb(ImageOps.exif_transpose(stored))
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(f"{path}: cannot be read as an image ({error}). Save it as PNG or JPEG.") from error


def to_rgb(image: Picture) -> Picture:
    """Returns an image of any mode in 8-bit RGB. Transparent parts are laid over white."""
    is_16_bit_grey = image.mode.startswith("I")
    if is_16_bit_grey:
        high_bytes = np.asarray(image) >> 8
        image = Image.fromarray(high_bytes.astype(np.uint8))
    if image.has_transparency_data:
        background = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(background, image.convert("RGBA"))
    return image.convert("RGB")


def write_png(path: Path, image: Picture) -> None:
    """Writes an image atomically, as a PNG."""
    with atomic_write(path) as scratch:
        image.save(scratch, format="PNG", compress_level=_PNG_COMPRESSION)


def data_url(image: Picture, image_format: str, **options: int) -> str:
    """Returns a URL that holds the picture itself, as 'jpeg' or 'png'. `options` are Pillow's, such as `quality`."""
    encoded = BytesIO()
    image.save(encoded, image_format, **options)
    return f"data:image/{image_format};base64,{b64encode(encoded.getvalue()).decode()}"


def image_hash(image: Picture) -> str:
    """Returns a hash of an image's size and pixels. How the image was encoded does not matter."""
    content = repr(image.size).encode() + image.convert("RGB").tobytes()
    return hashlib.sha256(content).hexdigest()[:HASH_LENGTH]


def cover(image: Picture, size: Size) -> Picture:
    """Scales an image to fill `size`, and crops what overhangs evenly from both sides."""
    if image.size == size:
        return image
    return ImageOps.fit(image, size, Image.Resampling.LANCZOS)


def stretch(image: Picture, size: Size) -> Picture:
    """Resizes an image to exactly `size`, even if that changes its proportions."""
    if image.size == size:
        return image
    return image.resize(size, Image.Resampling.LANCZOS)


def shrink(image: Picture, longest: int) -> Picture:
    """Scales an image down, never up, so that its longer side is at most `longest`."""
    scale = min(1.0, longest / max(image.size))
    width = max(1, round(image.width * scale))
    height = max(1, round(image.height * scale))
    return stretch(image, (width, height))


def sharpness(image: Picture) -> float:
    """Returns the variance of an image's finest detail. Values can be compared among the frames of one clip."""
    grey = shrink(image, _SHARPNESS_SIDE).convert("L")
    blurred = grey.filter(ImageFilter.BoxBlur(1))
    detail = np.asarray(grey, np.float32) - np.asarray(blurred, np.float32)
    return float(detail.var())
