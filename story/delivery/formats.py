"""Reads the frame rate and the size that a user asks for."""

import re
from fractions import Fraction

from ...errors import InputError
from ...media.images import Size

MAX_FPS = 240
_MIN_SIDE = 16
_MAX_SIDE = 8192

_NTSC_RATES = [Fraction(whole * 1000, 1001) for whole in (24, 30, 48, 60, 120)]
_NTSC_TOLERANCE = 0.005
"""Wide enough for 23.98, which is how cameras write 24000/1001."""
_MAX_RATE_DENOMINATOR = 1001
_SIZE = re.compile(r"(\d{1,9})\s*[x\u00d7]\s*(\d{1,9})")


def exact_rate(fps: float) -> Fraction:
    """Returns the frame rate that a number stands for. For 23.976 that is 24000/1001."""
    for rate in _NTSC_RATES:
        if abs(fps - rate) < _NTSC_TOLERANCE:
            return rate
    return Fraction(fps).limit_denominator(_MAX_RATE_DENOMINATOR)


def read_rate(text: str) -> Fraction:
    """Returns the frame rate in a text such as '25', '29.97' or '30000/1001'."""
    refusal = f"'{text}' is not a usable frame rate. Give a number from 1 to {MAX_FPS}, such as 24, 25 or 29.97."
    numerator, slash, denominator = text.partition("/")
    try:
        fps = float(numerator)
        if slash:
            fps /= float(denominator)
    except (ValueError, ZeroDivisionError) as error:
        raise InputError(refusal) from error
    if not 1 <= fps <= MAX_FPS:
        raise InputError(refusal)
    return exact_rate(fps)


def read_size(text: str) -> Size:
    """Returns the width and height in a text such as '1920x1080'."""
    match = _SIZE.fullmatch(text.strip().lower())
    if not match:
        raise InputError(f"'{text}' is not a size. Give a width and a height in pixels, such as 1920x1080.")
    size = int(match[1]), int(match[2])
    if min(size) < _MIN_SIDE or max(size) > _MAX_SIDE:
        raise InputError(f"A film cannot be {text}. Give each side from {_MIN_SIDE} to {_MAX_SIDE} pixels.")
    if size != even_size(size):
        width, height = even_size(size)
        raise InputError(f"A film cannot be {text}, because players need even sides. Give {width}x{height}.")
    return size


def even_size(size: Size) -> Size:
    """Returns a size with each odd side made one pixel longer."""
    width, height = size
    return width + width % 2, height + height % 2
