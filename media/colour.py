"""Finds the change of colour between two views of one scene, and undoes it."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from .images import Picture, shrink, stretch
from .matching import overlay_motion

Grade = np.ndarray
"""3 by 4: a matrix and an offset, on 8-bit RGB."""

NEUTRAL: Grade = np.eye(3, 4)
_SIDE = 320
_AGREEMENT = 7.0
"""In 8-bit levels: how near a corrected pixel must come to count as the same point of the scene."""
_MIN_SHARE = 0.3
_FLOOR = 25.0
"""Added to each variance, so that colours which a scene lacks keep the first guess."""


@dataclass(frozen=True)
class Fit:
    grade: Grade
    shift: float
    """How far it moves the pixels that agree, in 8-bit levels."""


def graded(image: Picture, grade: Grade) -> Picture:
    return image.convert("RGB", tuple(grade.ravel().tolist()))


def difference(first: Picture, second: Picture) -> float:
    """The mean for a pixel and channel, in 8-bit levels."""
    return float(np.abs(np.asarray(first, np.float32) - np.asarray(stretch(second, first.size), np.float32)).mean())


def _root(matrix: np.ndarray, power: float = 0.5) -> np.ndarray:
    values, vectors = np.linalg.eigh(matrix)
    return (vectors * values.clip(1e-6) ** power) @ vectors.T


def _transport(source: np.ndarray, target: np.ndarray) -> Grade:
    """Matches means and covariances. Unlike least squares, it loses no contrast where pixels are a little off."""
    have, want = (np.cov(pixels.T) + _FLOOR * np.eye(3) for pixels in (source, target))
    matrix = _root(have, -0.5) @ _root(_root(have) @ want @ _root(have)) @ _root(have, -0.5)
    return np.column_stack([matrix, target.mean(axis=0) - matrix @ source.mean(axis=0)])


def _moved(pixels: np.ndarray, grade: Grade) -> np.ndarray:
    return pixels @ grade[:, :3].T + grade[:, 3]


def _unclipped(pixels: np.ndarray) -> np.ndarray:
    return np.asarray(((pixels > 2) & (pixels < 253)).all(axis=-1))


def _fit_pixels(raw: np.ndarray, target: np.ndarray, start: Grade, breathing: float) -> Fit | None:
    """Things that moved or changed are left out, by fitting again and again on the pixels that agree best."""
    source = _moved(raw, start)
    if len(source) < 100:
        return None
    best, most = NEUTRAL, -1.0
    for grade in (NEUTRAL, _transport(source, target)):
        for _ in range(8):
            errors = np.abs(_moved(source, grade) - target).max(axis=1)
            agreeing = errors <= max(_AGREEMENT, np.percentile(errors, 100 * _MIN_SHARE))
            grade = _transport(source[agreeing], target[agreeing])
        if (share := float((errors <= _AGREEMENT).mean())) > most:
            best, most, kept = grade, share, agreeing
    if most < _MIN_SHARE:
        return None
    shift = float(np.abs(_moved(source[kept], best) - raw[kept]).mean())
    return Fit(_then(start, _then(best, _breath(source[kept], best, breathing))), shift)


def _breath(pixels: np.ndarray, grade: Grade, breathing: float) -> Grade:
    """Gives back a change that is mostly one of exposure, which scales the levels or lifts them all alike."""
    moved, level = _moved(pixels, grade), pixels.mean()
    rise = moved.mean() - level
    kept = float(np.clip(rise, -breathing * level, breathing * level))
    scaled, lifted = (np.abs(moved - guess).mean() for guess in (pixels * (1 + rise / level), pixels + rise))
    if min(scaled, lifted) > max(0.5, abs(rise) / 3):
        return NEUTRAL
    return NEUTRAL / (1 + kept / level) if scaled < lifted else np.column_stack([np.eye(3), [-kept] * 3])


def _then(first: Grade, second: Grade) -> Grade:
    return second @ np.vstack([first, (0, 0, 0, 1)])


def fit_colour(image: Picture, model: Picture, start: Grade = NEUTRAL, breathing: float = 0) -> Fit | None:
    """What gives `image` the colour of `model`. None if the two have too little of a scene in common.

    `breathing` is the share by which exposure may stay as `start` leaves it.
    """
    import cv2

    small = shrink(model, _SIDE)
    source, target = np.asarray(stretch(image, small.size)), np.asarray(small)
    if (motion := overlay_motion(target, np.asarray(graded(Image.fromarray(source), start)))) is not None:
        source = cv2.warpAffine(source, motion, small.size, flags=cv2.INTER_NEAREST)  # What it uncovers is black.
    # Blurred, so that a codec's softness is not taken for lost contrast. A clipped pixel spoils its neighbours.
    spoiled = cv2.dilate((~(_unclipped(source) & _unclipped(target))).astype(np.uint8), np.ones((3, 3), np.uint8))
    raw, wanted = (
        cv2.blur(each.astype(np.float32), (3, 3))[::2, ::2][spoiled[::2, ::2] == 0] for each in (source, target)
    )
    return _fit_pixels(raw.astype(float), wanted.astype(float), start, breathing)
