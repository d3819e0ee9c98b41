"""Measures whether a person or an object that goes out of sight comes back unchanged."""

import numpy as np
from PIL import Image

from ...media.images import Picture
from ..dimension_score import DimensionScore
from ..footage import Footage
from ..geometry import Geometry
from .tracking import FACE, PERSON, appearances, resize_mask, track

_NO_RETURN = "It was not seen to leave and come back."


def human_identity(footage: Footage) -> DimensionScore:
    """Scores how alike a face is before it leaves and after it returns."""
    return _similarity_on_return(footage, FACE, role="faces")


def human_appearance(footage: Footage) -> DimensionScore:
    """Scores how alike a whole person is before they leave and after they return."""
    return _similarity_on_return(footage, PERSON, role="features")


def object_texture(footage: Footage) -> DimensionScore:
    """Scores how alike the subject looks before it leaves and after it returns."""
    return _similarity_on_return(footage, footage.context.subject, role="features")


def object_geometry(footage: Footage) -> DimensionScore:
    """Scores how well the subject keeps its outline.

    Each mask of its last appearance is compared with the nearest view of its first appearance, warped into place.
    """
    geometry = footage.require_geometry()
    runs = appearances(track(footage, footage.context.subject))
    if len(runs) < 2:
        return DimensionScore(reason=_NO_RETURN)
    first_masks = runs[0]
    series = []
    for late, late_mask in runs[-1].items():
        early = min(first_masks, key=lambda index: geometry.view_distance(index, late))
        overlap = _warped_overlap(geometry, early, first_masks[early], late, late_mask)
        series.append((footage.times[late], overlap))
    return DimensionScore.from_series(series)


def _similarity_on_return(footage: Footage, name: str, role: str) -> DimensionScore:
    """Returns the mean cosine between the frames of a thing's first appearance and those of its last."""
    runs = appearances(track(footage, name))
    if len(runs) < 2:
        return DimensionScore(reason=_NO_RETURN)
    masks: dict[int, np.ndarray] = {}
    for run in runs:
        masks.update(run)
    cutouts = [_cut_out(footage.frames[index], mask) for index, mask in masks.items()]
    embeddings = footage.features.embed(cutouts, role)

    first_embeddings = embeddings[: len(runs[0])]
    similarities = (embeddings @ first_embeddings.T).mean(axis=1)
    last_similarities = similarities[-len(runs[-1]) :]
    times = footage.times[list(masks)]
    return DimensionScore.from_series(zip(times, similarities, strict=True), value=last_similarities.mean())


def _cut_out(frame: Picture, mask: np.ndarray) -> Picture:
    """Returns the masked part of a frame on grey, cropped to fit."""
    stencil = Image.fromarray(mask)
    background = Image.new("RGB", frame.size, "grey")
    return Image.composite(frame, background, stencil).crop(stencil.getbbox())


def _warped_overlap(geometry: Geometry, early: int, early_mask: np.ndarray, late: int, late_mask: np.ndarray) -> float:
    """Returns the intersection over union of two frames' masks, over the pixels that both frames show."""
    width, height = geometry.size
    grid = np.meshgrid(np.arange(width), np.arange(height))
    late_pixels = np.stack(grid, axis=-1).reshape(-1, 2).astype(float)
    early_pixels = geometry.reproject(late_pixels, source=late, target=early)
    in_both = ~np.isnan(early_pixels[:, 0])
    columns, rows = early_pixels[in_both].round().astype(int).T

    expected = resize_mask(early_mask, geometry.size)[rows, columns]
    actual = resize_mask(late_mask, geometry.size).ravel()[in_both]
    intersection = (expected & actual).sum()
    union = (expected | actual).sum()
    return intersection / max(1, union)
