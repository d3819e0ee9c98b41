"""Text on pictures."""

from functools import lru_cache

from PIL import ImageFont

Font = ImageFont.FreeTypeFont | ImageFont.ImageFont

# Pillow looks for these in the system's font folders; its own font covers only basic Latin.
_WESTERN = ("DejaVuSans.ttf", "segoeui.ttf", "Arial Unicode.ttf", "LiberationSans-Regular.ttf", "Arial.ttf")
_EASTERN = ("NotoSansCJK-Regular.ttc", "msyh.ttc", "PingFang.ttc", "wqy-microhei.ttc")
_FIRST_EASTERN = 0x2E80


@lru_cache(maxsize=32)
def _font(size: int, eastern: bool) -> Font:
    for name in (_EASTERN if eastern else ()) + _WESTERN:
        try:
            return ImageFont.truetype(name, size)
        except OSError:
            continue
    return ImageFont.load_default(size)


def font_for(text: str, size: float) -> Font:
    return _font(max(8, round(size)), any(ord(letter) >= _FIRST_EASTERN for letter in text))


def wrap(text: str, font: Font, width: float, max_lines: int) -> list[str]:
    """Lines no wider than `width`, broken at spaces where there are any. An ellipsis marks a cut."""
    lines: list[str] = []
    rest = " ".join(text.split())
    while rest and len(lines) < max_lines:
        end = 1
        while end < len(rest) and font.getlength(rest[: end + 1]) <= width:
            end += 1
        if end < len(rest) and " " in rest[: end + 1]:
            end = rest.rindex(" ", 0, end + 1)
        lines.append(rest[:end])
        rest = rest[end:].lstrip()
    if rest:
        lines[-1] = lines[-1][:-2] + "..."
    return lines
