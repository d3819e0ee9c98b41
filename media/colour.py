"""Measures the change of colour between two views of one scene, and finds the colour grade that undoes it.

All distances between colours are in 8-bit levels. An array of pixels has one RGB row for each pixel.
"""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from .images import Picture, shrink, stretch
from .matching import overlay_motion

Grade = np.ndarray
"""A colour grade on 8-bit RGB, as a 3 by 4 array: a 3 by 3 matrix, and then a column of offsets."""

NEUTRAL_GRADE: Grade = np.eye(3, 4)
"""The grade that changes nothing."""

_WORKING_SIDE = 320
_MIN_PIXELS = 100
_FIT_ITERATIONS = 8
_INLIER_DISTANCE = 7.0
"""How near a graded pixel must come to its target to count as the same point of the scene."""
_MIN_INLIER_SHARE = 0.3
_VARIANCE_FLOOR = 25.0
"""Added to each variance, so that colours which a scene lacks keep the first guess."""
_MIN_EIGENVALUE = 1e-6
_CLIPPED_BLACK = 2
_CLIPPED_WHITE = 253
_MIN_EXPOSURE_RESIDUAL = 0.5
"""A change counts as one of exposure if at most this, or a third of its size, is left unexplained."""


@dataclass(frozen=True)
class ColourFit:
    """The grade that gives one picture the colour of another, and the size of that correction."""

    grade: Grade
    shift: float
    """How far the grade moves the pixels that show the same thing in both pictures, in 8-bit levels."""


def apply_grade(image: Picture, grade: Grade) -> Picture:
    """Returns a copy of the image with the grade applied."""
    return image.convert("RGB", tuple(grade.ravel().tolist()))


def mean_difference(first: Picture, second: Picture) -> float:
    """Returns the mean absolute difference between two pictures, for each pixel and channel, in 8-bit levels."""
    first_pixels = np.asarray(first, np.float32)
    second_pixels = np.asarray(stretch(second, first.size), np.float32)
    return float(np.abs(first_pixels - second_pixels).mean())


def fit_colour(
    image: Picture, reference: Picture, start: Grade = NEUTRAL_GRADE, exposure_tolerance: float = 0
) -> ColourFit | None:
    """Finds the grade that gives `image` the colour of `reference`, with `start` as the first guess.

    Exposure may stay as `start` leaves it, by up to the share `exposure_tolerance`.
    Returns None if the two pictures have too little of a scene in common.
    """
    source, target = _corresponding_pixels(image, reference, start)
    if len(source) < _MIN_PIXELS:
        return None
    started = _apply(source, start)
    consensus = _fit_inliers(started, target)
    if consensus.inlier_share < _MIN_INLIER_SHARE:
        return None

    inliers = started[consensus.inliers]
    shift = float(np.abs(_apply(inliers, consensus.grade) - source[consensus.inliers]).mean())
    exposure = _restore_exposure(inliers, consensus.grade, exposure_tolerance)
    correction = _compose(consensus.grade, exposure)
    return ColourFit(_compose(start, correction), shift)


def _corresponding_pixels(image: Picture, reference: Picture, start: Grade) -> tuple[np.ndarray, np.ndarray]:
    """Aligns the image with the reference, and returns the usable pixels of each, in the same order."""
    import cv2

    small_reference = shrink(reference, _WORKING_SIDE)
    source = np.asarray(stretch(image, small_reference.size))
    target = np.asarray(small_reference)
    started = np.asarray(apply_grade(Image.fromarray(source), start))
    motion = overlay_motion(target, started)
    if motion is not None:
        # What the warp uncovers is black, so it is left out below as clipped.
        source = cv2.warpAffine(source, motion, small_reference.size, flags=cv2.INTER_NEAREST)

    # The pixels are blurred, so that a codec's softness is not taken for lost contrast.
    # A clipped pixel therefore spoils its neighbours too.
    clipped = _is_clipped(source) | _is_clipped(target)
    spoiled = cv2.dilate(clipped.astype(np.uint8), np.ones((3, 3), np.uint8))
    usable = spoiled[::2, ::2] == 0

    def sample(picture: np.ndarray) -> np.ndarray:
        blurred = cv2.blur(picture.astype(np.float32), (3, 3))
        return blurred[::2, ::2][usable].astype(float)

    return sample(source), sample(target)


def _is_clipped(picture: np.ndarray) -> np.ndarray:
    """Returns a mask of the pixels with a channel at either end of its range, whose true colour is unknown."""
    clipped_channels = (picture <= _CLIPPED_BLACK) | (picture >= _CLIPPED_WHITE)
    return np.asarray(clipped_channels.any(axis=-1))


@dataclass(frozen=True)
class _Consensus:
    """A grade, and the pixels that it was fitted on."""

    grade: Grade
    inliers: np.ndarray
    inlier_share: float


def _fit_inliers(source: np.ndarray, target: np.ndarray) -> _Consensus:
    """Refines two first guesses, and returns the result that more pixels agree with."""
    guesses = (NEUTRAL_GRADE, _match_statistics(source, target))
    results = [_refine(guess, source, target) for guess in guesses]
    return max(results, key=lambda result: result.inlier_share)


def _refine(grade: Grade, source: np.ndarray, target: np.ndarray) -> _Consensus:
    """Fits again and again on the pixels that agree best, which leaves out things that moved or changed."""
    for _ in range(_FIT_ITERATIONS):
        errors = np.abs(_apply(source, grade) - target).max(axis=1)
        limit = max(_INLIER_DISTANCE, np.percentile(errors, 100 * _MIN_INLIER_SHARE))
        inliers = errors <= limit
        grade = _match_statistics(source[inliers], target[inliers])
    inlier_share = float((errors <= _INLIER_DISTANCE).mean())
    return _Consensus(grade, inliers, inlier_share)


def _match_statistics(source: np.ndarray, target: np.ndarray) -> Grade:
    """Returns the grade that gives the source pixels the target's mean and covariance, by optimal transport.

    Unlike least squares, it loses no contrast where the pixels are a little out of line.
    """
    source_covariance = _covariance(source)
    root = _matrix_power(source_covariance, 0.5)
    inverse_root = _matrix_power(source_covariance, -0.5)
    middle = _matrix_power(root @ _covariance(target) @ root, 0.5)
    matrix = inverse_root @ middle @ inverse_root
    offset = target.mean(axis=0) - matrix @ source.mean(axis=0)
    return np.column_stack([matrix, offset])


def _covariance(pixels: np.ndarray) -> np.ndarray:
    return np.cov(pixels.T) + _VARIANCE_FLOOR * np.eye(3)


def _matrix_power(symmetric: np.ndarray, power: float) -> np.ndarray:
    values, vectors = np.linalg.eigh(symmetric)
    return (vectors * values.clip(_MIN_EIGENVALUE) ** power) @ vectors.T


def _restore_exposure(pixels: np.ndarray, grade: Grade, tolerance: float) -> Grade:
    """Returns a grade that takes back what `grade` does to exposure, up to the tolerance.

    That is done only if `grade` is mostly a change of exposure, which scales the levels or lifts them all alike.
    """
    corrected = _apply(pixels, grade)
    level = pixels.mean()
    rise = corrected.mean() - level
    residual_if_scaled = np.abs(corrected - pixels * (1 + rise / level)).mean()
    residual_if_lifted = np.abs(corrected - (pixels + rise)).mean()
    if min(residual_if_scaled, residual_if_lifted) > max(_MIN_EXPOSURE_RESIDUAL, abs(rise) / 3):
        return NEUTRAL_GRADE

    tolerated_rise = float(np.clip(rise, -tolerance * level, tolerance * level))
    if residual_if_scaled < residual_if_lifted:
        return NEUTRAL_GRADE / (1 + tolerated_rise / level)
    return np.column_stack([np.eye(3), np.full(3, -tolerated_rise)])


def _apply(pixels: np.ndarray, grade: Grade) -> np.ndarray:
    matrix = grade[:, :3]
    offset = grade[:, 3]
    return pixels @ matrix.T + offset


def _compose(first: Grade, second: Grade) -> Grade:
    """Returns the one grade that does what `first` and then `second` do."""
    return second @ np.vstack([first, (0, 0, 0, 1)])
