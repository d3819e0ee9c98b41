"""Whether a place keeps its shape, its light and its style."""

from collections.abc import Iterator
from typing import cast

import numpy as np

from ..media.images import stretch
from ..media.matching import matching_points
from ..media.video import spread
from .footage import FRAMES, Footage, Score

PAIRS = 10
_SAME_VIEW = 0.6
"""In radians."""
_FEW = 5
_NO_REVISIT = "The camera does not come back to a view with enough detail to match."
_Match = tuple[int, int, np.ndarray, np.ndarray]


def _revisits(footage: Footage) -> list[_Match]:
    """Early frames, each with the late one that is nearest in pose, and the points that they share."""
    geometry, half = footage.poses, len(footage.frames) // 2
    if "revisits" not in footage.found:
        pairs = [
            (early, min(range(half, len(footage.frames)), key=lambda late: (geometry.apart(early, late), -late)))
            for early in range(half * 4 // 5)
        ]
        pairs = [pair for pair in pairs if geometry.apart(*pair) < _SAME_VIEW]
        matches = []
        for early, late in (pairs[index] for index in spread(range(len(pairs)), PAIRS)):
            first, second = (np.asarray(stretch(footage.frames[index], geometry.size)) for index in (early, late))
            shared = matching_points(first, second, 2000)
            # A view that has detail, and none of it on the return, has been forgotten. A blank one says nothing.
            if len(shared[0]) >= _FEW or len(matching_points(first, first, 2000)[0]) >= 10 * _FEW:
                matches.append((early, late, *shared))
        footage.found["revisits"] = matches
    return cast(list[_Match], footage.found["revisits"])


def _from_pixels(footage: Footage, errors: Iterator[np.ndarray], falloff: float) -> Score:
    series = []
    for (_, late, *_), distances in zip(_revisits(footage), errors, strict=True):
        known = distances[~np.isnan(distances)]
        series.append((footage.times[late], np.exp(-np.median(known) / falloff) if len(known) >= _FEW else 0.0))
    return Score.over(sorted(series), none=_NO_REVISIT)


def _epipolar_distances(footage: Footage, early: int, late: int, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    geometry = footage.poses
    step, (before, after) = geometry.step(early, late), geometry.intrinsics[[early, late]]
    one, two = (np.column_stack([points, np.ones(len(points))]) for points in (first, second))
    if np.linalg.norm(step[:3, 3]) < 0.005 * geometry.scale(early):
        # From one spot there are no epipolar lines: each shrinks to the point that the turn alone gives.
        turned = one @ (after @ step[:3, :3] @ np.linalg.inv(before)).T
        return np.linalg.norm(turned[:, :2] / turned[:, 2:] - second, axis=1)
    fundamental = np.linalg.inv(after).T @ np.cross(step[:3, 3], step[:3, :3].T).T @ np.linalg.inv(before)
    lines = one @ fundamental.T, two @ fundamental
    return np.abs((two * lines[0]).sum(axis=1)) * sum(0.5 / np.linalg.norm(line[:, :2], axis=1) for line in lines)


def spatial_epipolar(footage: Footage) -> Score:
    return _from_pixels(footage, (_epipolar_distances(footage, *match) for match in _revisits(footage)), 5)


def spatial_reprojection(footage: Footage) -> Score:
    def both_ways(early: int, late: int, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        misses = footage.poses.project(first, early, late) - second, footage.poses.project(second, late, early) - first
        return np.linalg.norm(np.concatenate(misses), axis=1)

    return _from_pixels(footage, (both_ways(*match) for match in _revisits(footage)), 12)


def rendering_lighting(footage: Footage) -> Score:
    """Five chunks: the first against the last, and the second against the fourth."""
    import cv2

    chosen = spread(range(len(footage.frames)), FRAMES)
    means = np.array([cv2.cvtColor(np.asarray(footage.frames[i]), cv2.COLOR_RGB2LAB).mean(axis=(0, 1)) for i in chosen])
    if len(means) < 5:
        return Score(reason="It has fewer than five frames.")

    def gap(first: np.ndarray, second: np.ndarray) -> float:
        return float(abs(first[0] - second[0]) + np.linalg.norm(first[1:] - second[1:])) / 255

    chunks = [chunk.mean(axis=0) for chunk in np.array_split(means, 5)]
    series = zip(footage.times[chosen], [np.exp(-gap(mean, chunks[0])) for mean in means], strict=True)
    return Score.over(series, np.exp(-(gap(chunks[0], chunks[4]) + gap(chunks[1], chunks[3])) / 2))


def rendering_style(footage: Footage) -> Score:
    """Frames of the second half, each against its mirror image in time."""
    count = len(footage.frames)
    series = []
    for early in spread(range(count // 2), PAIRS):
        first, second = (footage.features.grams(footage.frames[index]) for index in (early, count - 1 - early))
        series.append((footage.times[-1 - early], np.mean([a @ b for a, b in zip(first, second, strict=True)])))
    return Score.over(sorted(series), none="It has only one frame.")
