"""Each score against time, as one picture."""

from collections.abc import Mapping

from PIL import Image, ImageDraw

from ..media.images import Picture
from ..media.lettering import font_for
from .footage import Score

_PANEL, _LEFT, _TOP = (420, 150), 44, 28
_LINE, _GREY = (52, 112, 204), (150, 150, 150)


def plot(scores: Mapping[str, Score], seconds: float) -> Picture:
    """A panel for each that has a value. Each has its own scale, since their ranges differ widely."""
    shown = {name: score for name, score in scores.items() if score.value is not None}
    columns = min(2, max(1, len(shown)))
    image = Image.new("RGB", (columns * _PANEL[0], max(1, -(-len(shown) // 2)) * _PANEL[1]), "white")
    draw, font = ImageDraw.Draw(image), font_for("", 12)
    if not shown:
        draw.text((_LEFT, _TOP), "Nothing was scored.", "black", font)
    for number, (name, score) in enumerate(shown.items()):
        left, top = number % 2 * _PANEL[0] + _LEFT, number // 2 * _PANEL[1] + _TOP
        right, bottom = left + _PANEL[0] - _LEFT - 16, top + _PANEL[1] - _TOP - 24
        value = score.value or 0.0
        series = score.series or ((0.0, value), (1.0, value))
        high = max(each for _, each in series)
        low = min(high - 0.1, *(each for _, each in series))
        draw.text((left, top - 20), f"{name.replace('_', ' ')}: {100 * value:.1f}", "black", font)
        draw.rectangle((left, top, right, bottom), outline=_GREY)
        for text, place, anchor in (
            (f"{100 * high:.0f}", (left - 5, top + 5), "rm"),
            (f"{100 * low:.0f}", (left - 5, bottom - 5), "rm"),
            ("0 s", (left, bottom + 4), "la"),
            (f"{seconds:.1f} s", (right, bottom + 4), "ra"),
        ):
            draw.text(place, text, _GREY, font, anchor)
        points = [
            (left + time * (right - left), top + 5 + (high - each) / (high - low) * (bottom - top - 10))
            for time, each in series
        ]
        draw.line(points, _LINE, 2)
        for x, y in points:
            draw.ellipse((x - 2, y - 2, x + 2, y + 2), _LINE)
    return image
