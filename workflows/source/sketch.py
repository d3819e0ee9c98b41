"""The sheet on which a template's thumbnail is drawn."""

from collections.abc import Sequence

from PIL import Image, ImageDraw

from ...media.images import Picture, cover
from ...media.lettering import font_for
from ...media.marks import AMBER, INK

Point = tuple[int, int]
Box = tuple[int, int, int, int]
"""The left, top, width and height of an area."""
Colour = str | tuple[int, int, int]

WHITE = "#f4f4f6"
GREY = "#9aa0b0"
PANEL = "#343949"
GREEN = "#4cc27a"
BLUE = "#5aa9f0"
RED = "#f0605a"

_SIDE = 400
_OVERSAMPLE = 2
"""The sheet is this much too large and is then scaled down, which smooths its edges."""


class Sketch:
    """A square sheet, 400 units a side. An illustration keeps between 44 and 340 from the top, and the rest is text."""

    def __init__(self) -> None:
        self._image = Image.new("RGB", _scaled((_SIDE, _SIDE)), INK)
        self._draw = ImageDraw.Draw(self._image)

    def picture(self, picture: Picture, box: Box) -> None:
        """Fills an area with a picture, which is cropped to its shape."""
        left, top, width, height = box
        self._image.paste(cover(picture, _scaled((width, height))), _scaled((left, top)))

    def panel(self, box: Box, colour: Colour = PANEL, radius: int = 6) -> None:
        """Fills an area that has rounded corners."""
        left, top, width, height = box
        corners = [_scaled((left, top)), _scaled((left + width, top + height))]
        self._draw.rounded_rectangle(corners, radius * _OVERSAMPLE, colour)

    def disc(self, centre: Point, radius: int, colour: Colour) -> None:
        """Fills a circle."""
        x, y = centre
        self.panel((x - radius, y - radius, 2 * radius, 2 * radius), colour, radius)

    def line(self, points: Sequence[Point], colour: Colour = AMBER, width: int = 4) -> None:
        """Draws a line through these points."""
        self._draw.line([_scaled(point) for point in points], colour, width * _OVERSAMPLE, joint="curve")

    def arrow(self, centre: Point) -> None:
        """Draws a round sign that points to the right."""
        x, y = centre
        self.disc(centre, 16, AMBER)
        self.line([(x - 4, y - 8), (x + 5, y), (x - 4, y + 8)], INK)

    def tick(self, centre: Point) -> None:
        """Draws a round sign with a tick."""
        x, y = centre
        self.disc(centre, 14, GREEN)
        self.line([(x - 7, y), (x - 2, y + 6), (x + 7, y - 6)], INK, width=3)

    def text(self, text: str, at: Point, size: int = 20, colour: Colour = WHITE, anchor: str = "mm") -> None:
        """Writes one line. `anchor` is Pillow's name for the point of the text that is put `at`."""
        font = font_for(text, size * _OVERSAMPLE)
        self._draw.text(_scaled(at), text, fill=colour, font=font, anchor=anchor)

    def label(self, text: str, box: Box, colour: Colour = AMBER, size: int = 20) -> None:
        """Writes dark text in the middle of a coloured panel."""
        left, top, width, height = box
        self.panel(box, colour)
        self.text(text, (left + width // 2, top + height // 2), size, INK)

    def finish(self, caption: str, badge: str) -> Picture:
        """Adds the caption, the badge and a word that tells the picture from a model's output, and returns it."""
        # ComfyUI lays a label of its own over the top left corner.
        self.text("Illustration", (314, 22), size=18, colour=GREY, anchor="rm")
        self.label(badge, (324, 9, 60, 26), GREEN if badge == "CPU" else BLUE, size=18)
        self.text(caption, (_SIDE // 2, 370), size=25, colour=AMBER)
        return self._image.resize((_SIDE, _SIDE), Image.Resampling.LANCZOS)


def _scaled(point: Point) -> Point:
    x, y = point
    return x * _OVERSAMPLE, y * _OVERSAMPLE
