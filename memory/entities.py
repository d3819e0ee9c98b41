"""Whether a person or an object comes back as it left."""

from itertools import groupby
from typing import cast

import numpy as np
from PIL import Image

from ..backends.features import Lacking
from ..media.images import Picture, Size
from ..media.matching import matching_points
from ..media.video import spread
from .footage import Footage, Score

LOOKS = 32
_NO_RETURN = "It was not seen to leave and come back."
_SPECK = 0.001
Masks = dict[int, np.ndarray | None]


def _sized(mask: np.ndarray, size: Size) -> np.ndarray:
    return np.asarray(Image.fromarray(mask).resize(size, Image.Resampling.NEAREST))


def _follow_point(footage: Footage, index: int) -> np.ndarray | None:
    """By the poses or the background, and never by the subject's own look, which is what is being measured."""
    import cv2

    point, size = np.array([footage.brief.point]), footage.frames[0].size
    if geometry := footage.geometry:
        found = geometry.project(point * geometry.size, 0, index)[0] / geometry.size
    else:
        first, then = matching_points(np.asarray(footage.frames[0]), np.asarray(footage.frames[index]))
        view, agreeing = cv2.findHomography(first, then, cv2.RANSAC) if len(first) >= 12 else (None, None)
        if agreeing is None or view is None or agreeing.sum() < 12:
            return None
        found = cv2.perspectiveTransform((point * size)[None], view)[0, 0] / size
    return found * size if ((found >= 0) & (found <= 1)).all() else None


def _mask(footage: Footage, index: int, name: str) -> np.ndarray | None:
    frame, own = footage.frames[index], name == footage.brief.subject
    if own and footage.masks is not None:
        return _sized(footage.masks[index], frame.size)
    if own and footage.brief.point:
        point = _follow_point(footage, index)
        return None if point is None else footage.features.mask(frame, point.tolist())
    if not name:
        raise Lacking("It needs a subject: its name, a point on it, or its masks.")
    box = footage.features.find(frame, name)
    if box is None or name != "face":
        return None if box is None else footage.features.mask(frame, box)
    columns, rows = np.meshgrid(*map(np.arange, frame.size))
    return (columns >= box[0]) & (rows >= box[1]) & (columns < box[2]) & (rows < box[3])


def _runs(footage: Footage, name: str) -> tuple[Masks, list[list[int]]]:
    """The masks, and the stretches of frames in which there is one."""
    if name not in footage.found:
        masks = {index: _mask(footage, index, name) for index in spread(range(len(footage.frames)), LOOKS)}
        footage.found[name] = {
            i: mask if mask is not None and mask.mean() > _SPECK else None for i, mask in masks.items()
        }
    masks = cast(Masks, footage.found[name])
    return masks, [list(run) for seen, run in groupby(masks, lambda index: masks[index] is not None) if seen]


def _crop(frame: Picture, mask: np.ndarray) -> Picture:
    shape = Image.fromarray(mask)
    return Image.composite(frame, Image.new("RGB", frame.size, "grey"), shape).crop(shape.getbbox())


def _returns_alike(footage: Footage, name: str, role: str = "features") -> Score:
    """The mean cosine over every frame of its first stay and every frame of its last."""
    masks, runs = _runs(footage, name)
    if len(runs) < 2:
        return Score(reason=_NO_RETURN)
    seen = [index for run in runs for index in run]
    vectors = footage.features.embed([_crop(footage.frames[index], np.asarray(masks[index])) for index in seen], role)
    likeness = (vectors @ vectors[: len(runs[0])].T).mean(axis=1)
    return Score.over(zip(footage.times[seen], likeness, strict=True), likeness[-len(runs[-1]) :].mean())


def human_identity(footage: Footage) -> Score:
    return _returns_alike(footage, "face", "faces")


def human_appearance(footage: Footage) -> Score:
    return _returns_alike(footage, "person")


def object_texture(footage: Footage) -> Score:
    return _returns_alike(footage, footage.brief.subject)


def object_geometry(footage: Footage) -> Score:
    """Each mask of its last stay, against the nearest view of its first, warped there."""
    geometry = footage.poses
    masks, runs = _runs(footage, footage.brief.subject)
    pixels, series = np.stack(np.meshgrid(*map(np.arange, geometry.size)), axis=-1).reshape(-1, 2).astype(float), []
    for late in runs[-1] if runs[1:] else ():
        early = min(runs[0], key=lambda index: geometry.apart(index, late))
        was, now = (_sized(np.asarray(masks[index]), geometry.size) for index in (early, late))
        there = geometry.project(pixels, late, early)
        shared = ~np.isnan(there[:, 0])
        columns, rows = there[shared].round().astype(int).T
        warped, mask = was[rows, columns], now.ravel()[shared]
        series.append((footage.times[late], (warped & mask).sum() / max(1, (warped | mask).sum())))
    return Score.over(series, none=_NO_RETURN)
