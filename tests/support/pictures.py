"""Pictures whose origin can be read back from their pixels."""

import numpy as np
from PIL import Image, ImageDraw

RED, GREEN, BLUE, YELLOW = (220, 30, 30), (30, 200, 30), (30, 30, 220), (220, 220, 30)


def flat(colour, size=(96, 64)):
    return Image.new("RGB", size, colour)


def room(seed=0, size=(320, 208)):
    """A busy picture, with enough corners to register."""
    random = np.random.default_rng(seed)
    image = flat((120, 120, 120), size)
    draw = ImageDraw.Draw(image)
    for _ in range(160):
        x, y, width, height = random.integers(0, (size[0], size[1], size[0] // 8, size[0] // 8))
        shape = draw.rectangle if random.random() < 0.5 else draw.ellipse
        shape((x, y, x + width + 4, y + height + 4), tuple(random.integers(0, 255, 3)))
    return image


def with_spot(image, colour=RED, radius=12):
    changed = image.copy()
    x, y = image.width // 2, image.height // 2
    ImageDraw.Draw(changed).ellipse((x - radius, y - radius, x + radius, y + radius), colour)
    return changed


def mean_colour(image):
    return np.asarray(image, float).mean(axis=(0, 1))


def nearest(colour):
    """The name of the test colour that this is closest to."""
    names = {"red": RED, "green": GREEN, "blue": BLUE, "yellow": YELLOW, "grey": (128, 128, 128), "black": (0, 0, 0)}
    return min(names, key=lambda name: np.abs(np.subtract(names[name], colour)).sum())
