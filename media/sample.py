"""A short drawn clip to try things on: a ball drops into a box, and the lid shuts."""

import math
from collections.abc import Iterator

from PIL import Image, ImageDraw

from .images import Picture

HISTORY = "A red ball drops into a cardboard box, and the lid closes. A green bottle stands on the table."
PROMPT = "The box is opened to show what is inside."
FPS = 16

_SIZE = (832, 480)
_LENGTH = 49
_OVERSAMPLE = 2


def sample_clip() -> Iterator[Picture]:
    for index in range(_LENGTH):
        yield _frame(index / (_LENGTH - 1))


def _ease(time: float, start: float, end: float) -> float:
    part = min(1.0, max(0.0, (time - start) / (end - start)))
    return part * part * (3 - 2 * part)


def _frame(time: float) -> Picture:
    image = Image.new("RGB", (_SIZE[0] * _OVERSAMPLE, _SIZE[1] * _OVERSAMPLE), "#dde6ec")
    draw = ImageDraw.Draw(image)

    def polygon(colour: str, *points: float) -> None:
        draw.polygon([point * _OVERSAMPLE for point in points], colour)

    def disc(colour: str, x: float, y: float, across: float, down: float) -> None:
        draw.ellipse([side * _OVERSAMPLE for side in (x - across, y - down, x + across, y + down)], colour)

    def lid(angle: float) -> None:
        """Hinged on the far edge of the opening."""
        reach, rise = math.cos(angle), 150 * math.sin(angle)
        edge = (-40 * reach, 50 * reach - rise)
        polygon("#d9ae72", 370, 225, 590, 225, 590 + edge[0], 225 + edge[1], 370 + edge[0], 225 + edge[1])

    polygon("#f1e9da", 40, 300, 792, 300, 832, 450, 0, 450)
    polygon("#cfc3ad", 0, 450, 832, 450, 832, 480, 0, 480)
    disc("#d8cfbd", 712, 384, 44, 10)
    polygon("#237a3f", 680, 384, 680, 270, 698, 232, 698, 185, 720, 185, 720, 232, 738, 270, 738, 384)
    polygon("#eef3e2", 680, 300, 738, 300, 738, 348, 680, 348)
    polygon("#d9b93c", 696, 173, 722, 173, 722, 188, 696, 188)

    shut = _ease(time, 0.7, 0.9)
    polygon("#5b3f1f", 330, 275, 370, 225, 590, 225, 550, 275)
    if shut == 0:
        lid(1.8)
    flight = _ease(time, 0.2, 0.68)
    x, y = 150 + 310 * min(1.0, flight * 1.35), 350 - 1000 * flight * (1 - flight)
    if flight == 0:
        disc("#d8cfbd", x + 6, 394, 46, 10)
    for ring in range(12):
        shade = ring / 11
        colour = f"#{round(170 + 80 * shade):02x}{round(15 + 60 * shade**3):02x}{round(20 + 50 * shade**3):02x}"
        disc(colour, x - 14 * shade, y - 16 * shade, 44 - 34 * shade, 44 - 34 * shade)
    polygon("#c39455", 330, 275, 550, 275, 550, 410, 330, 410)
    polygon("#a2763e", 550, 275, 590, 225, 590, 355, 550, 410)
    polygon("#e3cc9c", 425, 275, 455, 275, 455, 330, 425, 330)
    if shut > 0:
        lid(1.8 * (1 - shut))
    return image.resize(_SIZE, Image.Resampling.LANCZOS)
