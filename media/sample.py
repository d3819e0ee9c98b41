"""Draws the short sample clip that the demo and the templates use: a ball drops into a box, and the lid shuts."""

import math
from collections.abc import Iterator

from PIL import Image, ImageDraw

from .images import Picture

HISTORY = "A red ball drops into a cardboard box, and the lid closes. A green bottle stands on the table."
"""What happens in the clip."""
PROMPT = "The box is opened to show what is inside."
"""What should happen next."""
FPS = 16

_WIDTH = 832
_HEIGHT = 480
_FRAME_COUNT = 49
_OVERSAMPLE = 2
"""Frames are drawn this much too large and then scaled down, which smooths their edges."""

_SHADOW_COLOUR = "#d8cfbd"
_BALL_RINGS = 12
_OPEN_LID_RADIANS = 1.8

_Point = tuple[float, float]


def sample_clip() -> Iterator[Picture]:
    """Yields the frames of the sample clip."""
    for index in range(_FRAME_COUNT):
        yield _draw_frame(time=index / (_FRAME_COUNT - 1))


class _Canvas:
    """An oversampled frame that is drawn on in the finished frame's coordinates."""

    def __init__(self, background: str) -> None:
        self._image = Image.new("RGB", (_WIDTH * _OVERSAMPLE, _HEIGHT * _OVERSAMPLE), background)
        self._draw = ImageDraw.Draw(self._image)

    def polygon(self, colour: str, *corners: _Point) -> None:
        self._draw.polygon([(x * _OVERSAMPLE, y * _OVERSAMPLE) for x, y in corners], colour)

    def ellipse(self, colour: str, centre: _Point, radii: _Point) -> None:
        x, y = centre
        radius_x, radius_y = radii
        box = (x - radius_x, y - radius_y, x + radius_x, y + radius_y)
        self._draw.ellipse([side * _OVERSAMPLE for side in box], colour)

    def picture(self) -> Picture:
        return self._image.resize((_WIDTH, _HEIGHT), Image.Resampling.LANCZOS)


def _draw_frame(time: float) -> Picture:
    """Draws the scene from back to front, at a time from 0 to 1."""
    flight = _ease(time, start=0.2, end=0.68)
    closing = _ease(time, start=0.7, end=0.9)

    canvas = _Canvas(background="#dde6ec")
    _draw_table(canvas)
    _draw_bottle(canvas)
    _draw_box_opening(canvas)
    if closing == 0:  # The open lid leans back, behind the ball.
        _draw_lid(canvas, _OPEN_LID_RADIANS)
    _draw_ball(canvas, flight)
    _draw_box_sides(canvas)
    if closing > 0:
        _draw_lid(canvas, _OPEN_LID_RADIANS * (1 - closing))
    return canvas.picture()


def _ease(time: float, start: float, end: float) -> float:
    """Rises smoothly from 0 at `start` to 1 at `end`."""
    share = min(1.0, max(0.0, (time - start) / (end - start)))
    return share * share * (3 - 2 * share)


def _draw_table(canvas: _Canvas) -> None:
    canvas.polygon("#f1e9da", (40, 300), (792, 300), (832, 450), (0, 450))  # top
    canvas.polygon("#cfc3ad", (0, 450), (832, 450), (832, 480), (0, 480))  # front edge


def _draw_bottle(canvas: _Canvas) -> None:
    outline = [(680, 384), (680, 270), (698, 232), (698, 185), (720, 185), (720, 232), (738, 270), (738, 384)]
    canvas.ellipse(_SHADOW_COLOUR, centre=(712, 384), radii=(44, 10))
    canvas.polygon("#237a3f", *outline)
    canvas.polygon("#eef3e2", (680, 300), (738, 300), (738, 348), (680, 348))  # label
    canvas.polygon("#d9b93c", (696, 173), (722, 173), (722, 188), (696, 188))  # cap


def _draw_box_opening(canvas: _Canvas) -> None:
    canvas.polygon("#5b3f1f", (330, 275), (370, 225), (590, 225), (550, 275))


def _draw_box_sides(canvas: _Canvas) -> None:
    canvas.polygon("#c39455", (330, 275), (550, 275), (550, 410), (330, 410))  # front
    canvas.polygon("#a2763e", (550, 275), (590, 225), (590, 355), (550, 410))  # right side
    canvas.polygon("#e3cc9c", (425, 275), (455, 275), (455, 330), (425, 330))  # tape


def _draw_lid(canvas: _Canvas, angle: float) -> None:
    """Draws the lid, which is hinged on the far edge of the opening and is shut at an angle of 0."""
    reach = math.cos(angle)
    rise = 150 * math.sin(angle)
    dx = -40 * reach
    dy = 50 * reach - rise
    canvas.polygon("#d9ae72", (370, 225), (590, 225), (590 + dx, 225 + dy), (370 + dx, 225 + dy))


def _draw_ball(canvas: _Canvas, flight: float) -> None:
    """Draws the ball on its arc from the table, where `flight` is 0, into the box, where it is 1."""
    x = 150 + 310 * min(1.0, flight * 1.35)
    y = 350 - 1000 * flight * (1 - flight)
    if flight == 0:
        canvas.ellipse(_SHADOW_COLOUR, centre=(x + 6, 394), radii=(46, 10))

    # Ever smaller and lighter discs, which drift towards the light, shade it as a sphere.
    for ring in range(_BALL_RINGS):
        light = ring / (_BALL_RINGS - 1)
        red = round(170 + 80 * light)
        green = round(15 + 60 * light**3)
        blue = round(20 + 50 * light**3)
        radius = 44 - 34 * light
        centre = (x - 14 * light, y - 16 * light)
        canvas.ellipse(f"#{red:02x}{green:02x}{blue:02x}", centre, radii=(radius, radius))
