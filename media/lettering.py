"""Gives a font for text that is drawn on a picture, wraps the text to fit, and says what cannot be drawn."""

import logging
import sys
import unicodedata
from bisect import bisect_right
from collections.abc import Iterable
from functools import cache, lru_cache

from PIL import ImageFont

from .font_stack import NO_FONT, FontStack, drawable, lacks_font, lacks_shaping, split_clusters

Font = ImageFont.FreeTypeFont | ImageFont.ImageFont

_MIN_FONT_SIZE = 8
_MAX_EXAMPLES = 5
_ELLIPSIS = "..."
_FONTS_TO_INSTALL = {
    "linux": "the Noto fonts (on Debian or Ubuntu: fonts-noto-core, fonts-noto-cjk and fonts-noto-color-emoji)",
    "win32": "the language's supplemental fonts (in Settings, under Optional features) or its Noto font",
}


def font_for(text: str, size: float) -> Font:
    """Returns a font of `size` pixels that draws `text`, or any other, with whichever installed fonts it needs.

    It draws '[no font]' in place of characters that none of them has.
    """
    return _font_stack(max(_MIN_FONT_SIZE, round(size)))


@lru_cache(maxsize=32)
def _font_stack(size: int) -> FontStack:
    return FontStack(size)


def missing_glyphs_note(texts: Iterable[str]) -> str:
    """Returns a sentence that says what to install so that these texts can be drawn, or '' if they all can."""
    examples, remedy = _undrawable(texts)
    if not examples:
        return ""
    return f"Pictures show {NO_FONT} in place of characters such as {' '.join(examples)}; to see them, {remedy}."


def _undrawable(texts: Iterable[str]) -> tuple[list[str], str]:
    """Returns a few of the characters in these texts that cannot be drawn, and what to do about them."""
    clusters: dict[str, None] = {}
    for text in texts:
        clusters.update(dict.fromkeys(split_clusters(_one_line(text))))
    without_font = [cluster for cluster in clusters if lacks_font(cluster)]
    unshaped = [cluster for cluster in clusters if lacks_shaping(cluster)]

    remedies = []
    if without_font:
        remedies.append(_FONTS_TO_INSTALL.get(sys.platform, "a font that has them, such as one of the Noto fonts"))
    if unshaped:
        remedies.append("the FriBiDi library, which Pillow needs to join and order letters")
    examples = list(dict.fromkeys(without_font + unshaped))[:_MAX_EXAMPLES]
    return examples, f"install {' and '.join(remedies)}, and start again"


@cache
def _warn_once(remedy: str) -> None:
    logging.getLogger(__name__).warning("Some text is drawn as %s. To see it, %s.", NO_FONT, remedy)


def wrap_text(text: str, font: Font, width: float, max_lines: int) -> list[str]:
    """Breaks text into lines no wider than `width`. If `max_lines` cannot hold it, the last ends in an ellipsis.

    Characters that cannot be drawn become '[no font]'. The first time, the log says what to install.
    """
    examples, remedy = _undrawable([text])
    if examples:
        _warn_once(remedy)
    lines: list[str] = []
    rest = drawable(_one_line(text))
    while rest and len(lines) < max_lines:
        line = _first_line(rest, font, width)
        lines.append(line)
        rest = rest[len(line) :].lstrip()
    if rest and lines:
        lines[-1] = _first_line(lines[-1], font, width - font.getlength(_ELLIPSIS), whole_words=False) + _ELLIPSIS
    return lines


def _one_line(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


def _first_line(text: str, font: Font, width: float, whole_words: bool = True) -> str:
    """Returns as much of the text as fits: at least one character, and up to a space where there is one."""
    clusters = split_clusters(text)
    # Measuring is slow, so the count is found by halving. No character is narrower than a pixel.
    counts = range(2, min(len(clusters), round(width)) + 1)
    count = 1 + bisect_right(counts, width, key=lambda count: font.getlength("".join(clusters[:count])))
    line = "".join(clusters[:count])
    last_space = text.rfind(" ", 0, len(line) + 1)
    if line == text or last_space <= 0 or not whole_words:
        return line
    return text[:last_space]
