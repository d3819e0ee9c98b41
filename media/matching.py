"""Matches SIFT features between two pictures, and tells from them whether the whole picture has moved."""

from functools import lru_cache

import numpy as np

_RATIO_TEST = 0.75
"""A match counts only if its distance is under this share of the second best's."""
_MIN_MATCHES = 12
_RANSAC_PIXELS = 1.5
_STATIONARY_PIXELS = 0.75
"""A point that travels less than this has not moved."""
_MIN_AREA_SHARE = 1 / 5
"""How much of the picture the moving points must span."""
_MAX_STATIONARY_RATIO = 1 / 4
"""The limit on points that stay where they are, for each one that moves."""


def matching_points(
    first: np.ndarray, second: np.ndarray, features: int = 1500, contrast: float = 0.02
) -> tuple[np.ndarray, np.ndarray]:
    """Returns where each matched feature is in the first RGB picture, and where it is in the second, as rows of x, y.

    SIFT keeps at most `features` features of each picture, and `contrast` is its contrast threshold.
    """
    import cv2

    first_points, first_descriptors = _features_of(first, features, contrast)
    second_points, second_descriptors = _features_of(second, features, contrast)

    matches = []
    if len(first_points) > 0 and len(second_points) > 1:
        candidates = cv2.BFMatcher().knnMatch(first_descriptors, second_descriptors, k=2)
        matches = [best for best, runner_up in candidates if best.distance < _RATIO_TEST * runner_up.distance]

    first_indices = [match.queryIdx for match in matches]
    second_indices = [match.trainIdx for match in matches]
    return first_points[first_indices], second_points[second_indices]


def _features_of(picture: np.ndarray, features: int, contrast: float) -> tuple[np.ndarray, np.ndarray]:
    """Returns the places of a picture's features, as rows of x, y, and their descriptors."""
    import cv2

    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    return _detect(grey.tobytes(), grey.shape, features, contrast)


@lru_cache(maxsize=8)
def _detect(grey: bytes, shape: tuple[int, ...], features: int, contrast: float) -> tuple[np.ndarray, np.ndarray]:
    """Its results are kept, since every shot of a scene is matched with the same frame."""
    import cv2

    sift = cv2.SIFT_create(features, contrastThreshold=contrast)
    keypoints, descriptors = sift.detectAndCompute(np.frombuffer(grey, np.uint8).reshape(shape), None)
    points = np.array([keypoint.pt for keypoint in keypoints], np.float32)
    return points.reshape(-1, 2), descriptors


def overlay_motion(frame: np.ndarray, edit: np.ndarray) -> np.ndarray | None:
    """Returns the 2 by 3 affine transform that lays `edit` over `frame`.

    Returns None if too little matches, if nothing moved, or if it is a thing in the picture that moved.
    """
    import cv2

    source, target = matching_points(edit, frame)
    if len(source) < _MIN_MATCHES:
        return None
    motion, inlier_flags = cv2.estimateAffinePartial2D(source, target, ransacReprojThreshold=_RANSAC_PIXELS)
    if motion is None:
        return None
    inliers = inlier_flags.ravel().astype(bool)
    inlier_count = inliers.sum()
    if inlier_count < _MIN_MATCHES:
        return None

    travel = np.linalg.norm(source - target, axis=1)
    if np.median(travel[inliers]) < _STATIONARY_PIXELS:
        return None

    height, width = frame.shape[:2]
    spanned_area = np.ptp(target[inliers], axis=0).prod()
    if spanned_area <= width * height * _MIN_AREA_SHARE:
        return None
    stationary_count = (travel[~inliers] < _STATIONARY_PIXELS).sum()
    if stationary_count >= inlier_count * _MAX_STATIONARY_RATIO:
        return None
    return motion
