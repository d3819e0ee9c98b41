"""Still images: reading, hashing, fitting and measuring."""

import hashlib
from pathlib import Path

import numpy as np
from PIL import Image, ImageFilter, ImageOps

from ..errors import InputError
from .files import replacing, require_file

Picture = Image.Image
Size = tuple[int, int]


def read_image(path: Path) -> Picture:
    """An upright 8-bit RGB image. Transparency is laid over white."""
    require_file(path, "image")
    try:
        with Image.open(path) as opened:
            image = ImageOps.exif_transpose(opened)
            if image.mode.startswith("I"):
                image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
            if image.has_transparency_data:
                image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
            return image.convert("RGB")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(f"{path}: cannot be read as an image ({error}). Save it as PNG or JPEG.") from error


def write_png(path: Path, image: Picture) -> None:
    with replacing(path) as scratch:
        image.save(scratch, format="PNG", compress_level=3)


def image_hash(image: Picture) -> str:
    """Depends on the pixels alone, not on how they were encoded."""
    return hashlib.sha256(repr(image.size).encode() + image.convert("RGB").tobytes()).hexdigest()[:32]


def cover(image: Picture, size: Size) -> Picture:
    """Scale to fill `size`, and crop what overhangs evenly."""
    return image if image.size == size else ImageOps.fit(image, size, Image.Resampling.LANCZOS)


def stretch(image: Picture, size: Size) -> Picture:
    return image if image.size == size else image.resize(size, Image.Resampling.LANCZOS)


def shrink(image: Picture, longest: int) -> Picture:
    """Scale down, never up, so that the longer side is at most `longest`."""
    scale = min(1.0, longest / max(image.size))
    return stretch(image, (max(1, round(image.width * scale)), max(1, round(image.height * scale))))


def sharpness(image: Picture) -> float:
    """Energy of the finest detail. Comparable among frames of one clip."""
    grey = shrink(image, 640).convert("L")
    detail = np.asarray(grey, np.float32) - np.asarray(grey.filter(ImageFilter.BoxBlur(1)), np.float32)
    return float(detail.var())
