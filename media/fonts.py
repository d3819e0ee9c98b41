"""Finds the installed fonts, and which characters each of them really has."""

import io
import os
import sys
from array import array
from bisect import bisect_left
from functools import cache, lru_cache
from pathlib import Path

from PIL import ImageFont, features

from .files import digest

BUILT_IN = ""
"""Stands for Pillow's own font, which has no file and little more than ASCII."""

_SUFFIXES = (".ttf", ".otf", ".ttc", ".otc")
_GENERAL_FONTS = ("dejavusans", "segoeui", "arial unicode", "liberationsans-regular", "arial")
"""The names of the files that are tried first, since they suit captions and cover many alphabets."""
_PLACEHOLDER_FONTS = ("lastresort", "adobeblank")
"""These claim every character, and draw a box or nothing."""
_STYLES = ("bold", "italic", "oblique", "light", "thin", "black", "condensed", "mono", "serif", "nastaliq", "math")
_BITMAP_SIZES = (109, 160)
"""The sizes at which Noto's and Apple's emoji fonts open. They hold pictures, which FreeType does not scale."""
_TRIAL_SIZE = 17


def font_folders() -> list[Path]:
    """Returns the folders in which this system keeps fonts, for everyone and for this user."""
    home = Path.home()
    if sys.platform == "win32":
        windows = Path(os.environ.get("WINDIR", "C:/Windows"))
        user_data = Path(os.environ.get("LOCALAPPDATA", home / "AppData/Local"))
        return [windows / "Fonts", user_data / "Microsoft/Windows/Fonts"]
    if sys.platform == "darwin":
        return [Path("/System/Library/Fonts"), Path("/Library/Fonts"), home / "Library/Fonts"]
    user_data = Path(os.environ.get("XDG_DATA_HOME") or home / ".local/share")
    shared_data = os.environ.get("XDG_DATA_DIRS") or "/usr/local/share:/usr/share"
    return [user_data / "fonts", home / ".fonts", *(Path(folder, "fonts") for folder in shared_data.split(":"))]


def fonts_identity() -> str:
    """Returns a hash for the cache key of a picture with text on it. It changes when a font or FriBiDi is installed."""
    return digest([Path(file).name for file in _installed_fonts()], features.check("raqm"))


@lru_cache(maxsize=4096)
def font_with(characters: frozenset[str]) -> str | None:
    """Returns the file of the plainest installed font that has all of these characters, or None if none has."""
    for file in _installed_fonts():
        if has_characters(file, characters):
            return file
    return None


def has_characters(file: str, characters: frozenset[str]) -> bool:
    """Returns whether a font has a glyph for each of the characters."""
    code_points = _code_points(file)
    for character in characters:
        index = bisect_left(code_points, ord(character))
        if index == len(code_points) or code_points[index] != ord(character):
            return False
    return True


def font_source(file: str) -> str | io.BytesIO:
    """Returns what Pillow or fontTools needs to open a font."""
    if file != BUILT_IN:
        return file
    built_in = ImageFont.load_default(_TRIAL_SIZE)
    assert isinstance(built_in, ImageFont.FreeTypeFont)
    return io.BytesIO(built_in.font_bytes)


@lru_cache(maxsize=64)
def open_font(file: str, size: float) -> ImageFont.FreeTypeFont:
    """Opens a font at `size` pixels or, if it holds pictures, at their size."""
    for trial_size in (size, *_BITMAP_SIZES):
        try:
            return ImageFont.FreeTypeFont(font_source(file), trial_size)
        except OSError:
            continue
    raise OSError(f"The font {file} cannot be opened.")


@cache
def _installed_fonts() -> tuple[str, ...]:
    """Returns every font's file, in the order in which they are tried. Pillow's own follows the general ones."""
    paths = [path for folder in font_folders() for path in folder.rglob("*") if path.suffix.lower() in _SUFFIXES]
    general = [path for name in _GENERAL_FONTS for path in paths if path.stem.lower() == name]
    others = [path for path in paths if not path.stem.lower().startswith(_PLACEHOLDER_FONTS)]
    others.sort(key=_plainness)
    return (*map(str, general), BUILT_IN, *map(str, others))


def _plainness(path: Path) -> tuple[bool, bool, str]:
    """Returns a sort key that puts regular sans-serif fonts first."""
    name = path.stem.lower()
    return any(style in name for style in _STYLES), "sans" not in name, name


@cache
def _code_points(file: str) -> "array[int]":
    """Returns the characters that a font has, in order. A font that cannot be read or opened has none."""
    from fontTools.ttLib import TTFont

    try:
        open_font(file, _TRIAL_SIZE)
        with TTFont(font_source(file), fontNumber=0, lazy=True) as font:
            # Numbering the glyphs spares fontTools from reading their names, which is slow for a large font.
            font.setGlyphOrder([str(number) for number in range(font["maxp"].numGlyphs)])
            glyphs = font.getBestCmap() or {}
    except Exception:  # A damaged file can make fontTools raise nearly anything.
        return array("I")
    return array("I", sorted(glyphs))
