"""Finds the same points in two pictures."""

import numpy as np

_MIN_MATCHES = 12


def matching_points(
    first: np.ndarray, second: np.ndarray, features: int = 1500, contrast: float = 0.02
) -> tuple[np.ndarray, np.ndarray]:
    """Where each matched SIFT feature is in the one RGB picture, and in the other."""
    import cv2

    sift = cv2.SIFT_create(features, contrastThreshold=contrast)
    (points, described), (others, candidates) = (
        sift.detectAndCompute(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), None) for image in (first, second)
    )
    pairs = cv2.BFMatcher().knnMatch(described, candidates, k=2) if points and len(others) > 1 else ()
    matches = [best for best, rival in pairs if best.distance < 0.75 * rival.distance]
    found = np.array([(points[m.queryIdx].pt, others[m.trainIdx].pt) for m in matches], np.float32).reshape(-1, 2, 2)
    return found[:, 0].copy(), found[:, 1].copy()


def overlay_motion(frame: np.ndarray, edit: np.ndarray) -> np.ndarray | None:
    """The transform that lays the edit over the frame, if it is the picture that moved and not a thing in it."""
    import cv2

    source, target = matching_points(edit, frame)
    if len(source) < _MIN_MATCHES:
        return None
    motion, inliers = cv2.estimateAffinePartial2D(source, target, ransacReprojThreshold=1.5)
    if motion is None:
        return None
    agreeing = inliers.ravel().astype(bool)
    travel = np.linalg.norm(source - target, axis=1)
    height, width = frame.shape[:2]
    if agreeing.sum() < _MIN_MATCHES or np.median(travel[agreeing]) < 0.75:
        return None
    widespread = np.ptp(target[agreeing], axis=0).prod() > width * height / 5
    staying = (travel[~agreeing] < 0.75).sum()
    return motion if widespread and staying < agreeing.sum() / 4 else None
