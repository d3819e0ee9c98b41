"""Chooses a font for text that is drawn on a picture, and wraps the text to fit."""

from functools import lru_cache

from PIL import ImageFont

Font = ImageFont.FreeTypeFont | ImageFont.ImageFont

# Pillow looks for these in the system's font folders. Its own font covers only basic Latin.
_GENERAL_FONTS = ("DejaVuSans.ttf", "segoeui.ttf", "Arial Unicode.ttf", "LiberationSans-Regular.ttf", "Arial.ttf")
_CJK_FONTS = ("NotoSansCJK-Regular.ttc", "msyh.ttc", "PingFang.ttc", "wqy-microhei.ttc")
_FIRST_CJK_CODE_POINT = 0x2E80
_MIN_FONT_SIZE = 8


def font_for(text: str, size: float) -> Font:
    """Returns the installed font that is most likely to have the characters of `text`, at `size` pixels."""
    needs_cjk = any(ord(character) >= _FIRST_CJK_CODE_POINT for character in text)
    return _load_font(max(_MIN_FONT_SIZE, round(size)), needs_cjk)


@lru_cache(maxsize=32)
def _load_font(size: int, needs_cjk: bool) -> Font:
    names = _CJK_FONTS + _GENERAL_FONTS if needs_cjk else _GENERAL_FONTS
    for name in names:
        try:
            return ImageFont.truetype(name, size)
        except OSError:
            continue
    return ImageFont.load_default(size)


def wrap_text(text: str, font: Font, width: float, max_lines: int) -> list[str]:
    """Breaks text into lines no wider than `width`. If `max_lines` cannot hold it, the last ends in an ellipsis."""
    lines: list[str] = []
    rest = " ".join(text.split())
    while rest and len(lines) < max_lines:
        end = _line_end(rest, font, width)
        lines.append(rest[:end])
        rest = rest[end:].lstrip()
    if rest:
        lines[-1] = lines[-1][:-2] + "..."
    return lines


def _line_end(text: str, font: Font, width: float) -> int:
    """Returns how many characters go on the first line: at least one, and up to a space where there is one."""
    end = 1
    while end < len(text) and font.getlength(text[: end + 1]) <= width:
        end += 1
    if end == len(text):
        return end
    last_space = text.rfind(" ", 0, end + 1)
    return end if last_space == -1 else last_space
