"""Matches SIFT features between two pictures, and tells from them whether the whole picture has moved."""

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

    sift = cv2.SIFT_create(features, contrastThreshold=contrast)
    first_keypoints, first_descriptors = sift.detectAndCompute(cv2.cvtColor(first, cv2.COLOR_RGB2GRAY), None)
    second_keypoints, second_descriptors = sift.detectAndCompute(cv2.cvtColor(second, cv2.COLOR_RGB2GRAY), None)

    matches = []
    if first_keypoints and len(second_keypoints) > 1:
        candidates = cv2.BFMatcher().knnMatch(first_descriptors, second_descriptors, k=2)
        matches = [best for best, runner_up in candidates if best.distance < _RATIO_TEST * runner_up.distance]

    first_points = np.array([first_keypoints[match.queryIdx].pt for match in matches], np.float32)
    second_points = np.array([second_keypoints[match.trainIdx].pt for match in matches], np.float32)
    return first_points.reshape(-1, 2), second_points.reshape(-1, 2)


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
