"""Measures whether a place keeps its shape, its lighting and its style."""

from collections.abc import Callable

import numpy as np

from ...media.images import stretch
from ...media.matching import matching_points
from ...media.video import evenly_spaced_indices
from ..dimension_score import DimensionScore
from ..footage import MIN_FRAMES, Footage, Revisit
from ..geometry import Geometry, homogeneous

_MAX_FRAME_PAIRS = 10
_SAME_VIEW_RADIANS = 0.6
_SIFT_FEATURES = 2000
_MIN_MATCHES = 5
_MIN_DETAIL_POINTS = 50
_MIN_BASELINE = 0.005
"""A camera that has moved less than this share of the median depth counts as having only rotated."""
_EPIPOLAR_FALLOFF = 5
_REPROJECTION_FALLOFF = 12
"""The median error, in pixels, at which a score falls to 1/e."""
_LIGHTING_CHUNKS = 5


def spatial_epipolar(footage: Footage) -> DimensionScore:
    """Scores how near the points of a revisited view are to the epipolar lines that the poses give."""
    return _score_revisits(footage, _epipolar_errors, _EPIPOLAR_FALLOFF)


def spatial_reprojection(footage: Footage) -> DimensionScore:
    """Scores how near the points of a revisited view are to where the depth and the poses put them."""
    return _score_revisits(footage, _reprojection_errors, _REPROJECTION_FALLOFF)


def rendering_lighting(footage: Footage) -> DimensionScore:
    """Scores how steady the mean colour is.

    The video is cut into five chunks. The first is compared with the last, and the second with the fourth.
    """
    import cv2

    indices = evenly_spaced_indices(range(len(footage.frames)), MIN_FRAMES)
    if len(indices) < _LIGHTING_CHUNKS:
        return DimensionScore(reason="It has fewer than five frames.")
    lab_frames = (cv2.cvtColor(np.asarray(footage.frames[index]), cv2.COLOR_RGB2LAB) for index in indices)
    frame_colours = np.array([frame.mean(axis=(0, 1)) for frame in lab_frames])
    chunks = np.array_split(frame_colours, _LIGHTING_CHUNKS)
    first, second, _, fourth, last = (chunk.mean(axis=0) for chunk in chunks)

    mean_distance = (_lab_distance(first, last) + _lab_distance(second, fourth)) / 2
    frame_scores = [np.exp(-_lab_distance(colour, first)) for colour in frame_colours]
    series = zip(footage.times[indices], frame_scores, strict=True)
    return DimensionScore.from_series(series, value=np.exp(-mean_distance))


def rendering_style(footage: Footage) -> DimensionScore:
    """Scores how alike in texture each late frame is to the frame that is as far from the start."""
    count = len(footage.frames)
    series = []
    for early in evenly_spaced_indices(range(count // 2), _MAX_FRAME_PAIRS):
        late = count - 1 - early
        early_grams = footage.features.gram_matrices(footage.frames[early])
        late_grams = footage.features.gram_matrices(footage.frames[late])
        cosines = [before @ after for before, after in zip(early_grams, late_grams, strict=True)]
        series.append((footage.times[late], np.mean(cosines)))
    return DimensionScore.from_series(sorted(series), reason_if_empty="It has only one frame.")


def _lab_distance(first: np.ndarray, second: np.ndarray) -> float:
    """Returns the difference in lightness plus the difference in chroma, as a share of the 8-bit range."""
    lightness = abs(first[0] - second[0])
    chroma = np.linalg.norm(first[1:] - second[1:])
    return float(lightness + chroma) / 255


def _score_revisits(
    footage: Footage, pixel_errors: Callable[[Geometry, Revisit], np.ndarray], falloff: float
) -> DimensionScore:
    """Scores each revisit by the median error of its matched points. One with too few of them scores 0."""
    geometry = footage.require_geometry()
    if footage.revisits is None:
        footage.revisits = _find_revisits(footage, geometry)
    series = []
    for revisit in footage.revisits:
        errors = pixel_errors(geometry, revisit)
        errors = errors[~np.isnan(errors)]
        score = 0.0
        if len(errors) >= _MIN_MATCHES:
            score = np.exp(-np.median(errors) / falloff)
        series.append((footage.times[revisit.late], score))
    no_revisit = "The camera does not come back to a view with enough detail to match."
    return DimensionScore.from_series(sorted(series), reason_if_empty=no_revisit)


def _find_revisits(footage: Footage, geometry: Geometry) -> list[Revisit]:
    pairs = _same_view_pairs(geometry, len(footage.frames))
    revisits = []
    for index in evenly_spaced_indices(range(len(pairs)), _MAX_FRAME_PAIRS):
        early, late = pairs[index]
        early_image = np.asarray(stretch(footage.frames[early], geometry.size))
        late_image = np.asarray(stretch(footage.frames[late], geometry.size))
        early_points, late_points = matching_points(early_image, late_image, _SIFT_FEATURES)
        # A view that has detail, and none of it on the return, has been forgotten. A blank one says nothing.
        if len(early_points) >= _MIN_MATCHES or _has_detail(early_image):
            revisits.append(Revisit(early, late, early_points, late_points))
    return revisits


def _same_view_pairs(geometry: Geometry, frame_count: int) -> list[tuple[int, int]]:
    """Pairs each frame of the first two fifths with the nearest view in the second half, if that is near enough."""
    half = frame_count // 2
    # Of equally near views, `min` picks the first in this order, which is the latest in the video.
    late_frames = range(frame_count - 1, half - 1, -1)
    pairs = []
    for early in range(half * 4 // 5):
        late = min(late_frames, key=lambda index: geometry.view_distance(early, index))
        if geometry.view_distance(early, late) < _SAME_VIEW_RADIANS:
            pairs.append((early, late))
    return pairs


def _has_detail(image: np.ndarray) -> bool:
    distinct_points, _ = matching_points(image, image, _SIFT_FEATURES)
    return len(distinct_points) >= _MIN_DETAIL_POINTS


def _epipolar_errors(geometry: Geometry, revisit: Revisit) -> np.ndarray:
    """Returns each match's distance from its epipolar line, in pixels, as the mean over the two frames."""
    pose = geometry.relative_pose(revisit.early, revisit.late)
    rotation = pose[:3, :3]
    translation = pose[:3, 3]
    early_pixel_to_ray = np.linalg.inv(geometry.intrinsics[revisit.early])
    late_intrinsics = geometry.intrinsics[revisit.late]
    early_points = homogeneous(revisit.early_points)
    late_points = homogeneous(revisit.late_points)

    if np.linalg.norm(translation) < _MIN_BASELINE * geometry.median_depth(revisit.early):
        # From one spot there are no epipolar lines: each shrinks to the point that the rotation alone gives.
        homography = late_intrinsics @ rotation @ early_pixel_to_ray
        rotated = early_points @ homography.T
        expected_points = rotated[:, :2] / rotated[:, 2:]
        return np.linalg.norm(expected_points - revisit.late_points, axis=1)

    essential = np.cross(translation, rotation.T).T
    fundamental = np.linalg.inv(late_intrinsics).T @ essential @ early_pixel_to_ray
    late_lines = early_points @ fundamental.T
    early_lines = late_points @ fundamental
    residuals = np.abs((late_points * late_lines).sum(axis=1))
    late_distances = residuals / np.linalg.norm(late_lines[:, :2], axis=1)
    early_distances = residuals / np.linalg.norm(early_lines[:, :2], axis=1)
    return (late_distances + early_distances) / 2


def _reprojection_errors(geometry: Geometry, revisit: Revisit) -> np.ndarray:
    """Returns how far each point lands from its match when it is carried into the other frame, in pixels."""
    forwards = geometry.reproject(revisit.early_points, source=revisit.early, target=revisit.late)
    backwards = geometry.reproject(revisit.late_points, source=revisit.late, target=revisit.early)
    offsets = np.concatenate([forwards - revisit.late_points, backwards - revisit.early_points])
    return np.linalg.norm(offsets, axis=1)
