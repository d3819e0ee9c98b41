"""Finds a face, a person or an object in a video's frames, and tells when it is in sight."""

from itertools import groupby

import numpy as np
from PIL import Image

from ...backends.features import Box, MissingRequirement
from ...media.images import Picture, Size
from ...media.matching import matching_points
from ...media.video import evenly_spaced_indices
from ..footage import Footage, Track

FACE = "face"
PERSON = "person"
"""What the detector is asked to find for the two human dimensions."""

_TRACKED_FRAMES = 32
_MIN_MASK_AREA = 0.001
"""A mask that covers no more than this share of its frame counts as out of sight."""
_MIN_HOMOGRAPHY_POINTS = 12


def track(footage: Footage, name: str) -> Track:
    """Returns the masks of the thing called `name`, in frames that are spread evenly over the footage."""
    if name in footage.tracks:
        return footage.tracks[name]
    masks: Track = {}
    for index in evenly_spaced_indices(range(len(footage.frames)), _TRACKED_FRAMES):
        mask = _find_mask(footage, index, name)
        if mask is not None and mask.mean() > _MIN_MASK_AREA:
            masks[index] = mask
        else:
            masks[index] = None
    footage.tracks[name] = masks
    return masks


def appearances(masks: Track) -> list[dict[int, np.ndarray]]:
    """Splits a track into the unbroken runs of frames in which the thing is in sight, with their masks."""
    runs = []
    for in_sight, indices in groupby(masks, key=lambda index: masks[index] is not None):
        if in_sight:
            runs.append({index: np.asarray(masks[index]) for index in indices})
    return runs


def resize_mask(mask: np.ndarray, size: Size) -> np.ndarray:
    """Returns a boolean mask at another size."""
    return np.asarray(Image.fromarray(mask).resize(size, Image.Resampling.NEAREST))


def _find_mask(footage: Footage, index: int, name: str) -> np.ndarray | None:
    """Returns a thing's mask in one frame. The subject's known masks or point are preferred to the detector."""
    frame = footage.frames[index]
    is_subject = name == footage.context.subject
    if is_subject and footage.subject_masks is not None:
        return resize_mask(footage.subject_masks[index], frame.size)
    if is_subject and footage.context.point:
        point = _follow_point(footage, index)
        if point is None:
            return None
        return footage.features.segment_point(frame, point.tolist())

    if not name:
        raise MissingRequirement("It needs a subject: its name, a point on it, or its masks.")
    box = footage.features.detect(frame, name)
    if box is None:
        return None
    if name == FACE:
        return _box_mask(box, frame.size)
    return footage.features.segment_box(frame, box)


def _box_mask(box: Box, size: Size) -> np.ndarray:
    left, top, right, bottom = box
    width, height = size
    columns, rows = np.meshgrid(np.arange(width), np.arange(height))
    return (columns >= left) & (rows >= top) & (columns < right) & (rows < bottom)


def _follow_point(footage: Footage, index: int) -> np.ndarray | None:
    """Returns the pixel of a frame that shows the subject's point, or None if that is out of view.

    It goes by the poses or the background, and never by the subject's own look, which is what is being measured.
    """
    start = np.array([footage.context.point])
    frame_size = footage.frames[0].size
    geometry = footage.geometry
    if geometry:
        pixels = geometry.reproject(start * geometry.size, source=0, target=index)
        position = pixels[0] / geometry.size
    else:
        pixel = _carry_by_homography(start * frame_size, footage.frames[0], footage.frames[index])
        if pixel is None:
            return None
        position = pixel / frame_size
    in_view = ((position >= 0) & (position <= 1)).all()
    if not in_view:
        return None
    return position * frame_size


def _carry_by_homography(pixel: np.ndarray, source: Picture, target: Picture) -> np.ndarray | None:
    """Returns where a pixel (1x2) of one picture is in another, or None if the two have too little in common."""
    import cv2

    source_points, target_points = matching_points(np.asarray(source), np.asarray(target))
    if len(source_points) < _MIN_HOMOGRAPHY_POINTS:
        return None
    homography, inliers = cv2.findHomography(source_points, target_points, cv2.RANSAC)
    if homography is None or inliers is None or inliers.sum() < _MIN_HOMOGRAPHY_POINTS:
        return None
    return cv2.perspectiveTransform(pixel[None], homography)[0, 0]
