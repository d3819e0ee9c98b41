"""The input of every measure: frames sampled from a video, and what is known about that video."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..backends.features import FeatureModels, MissingRequirement
from ..errors import InputError
from ..media.images import Picture, shrink
from ..media.video import evenly_spaced_indices
from ..state.values import Value
from .geometry import Geometry

MIN_FRAMES = 40
"""How many frames are sampled, unless the video has so many prompts that it needs more."""
_FRAMES_PER_CAPTION = 8
_MAX_FRAMES = 400
_LONGEST_SIDE = 640
_NEEDS_GEOMETRY = "It needs depth and camera poses. Give a results.npz from Depth Anything 3, or a 3D scene."

Track = dict[int, np.ndarray | None]
"""One thing's mask by frame index, for some of the frames. It is None where the thing is out of sight."""


class VideoContext(Value):
    """What a video was meant to show."""

    captions: tuple[str, ...] = ()
    """The prompt of each segment or shot."""
    bounds: tuple[float, ...] = ()
    """When each segment after the first begins, from 0 to 1. By default the segments are equally long."""
    subject: str = ""
    """The name of the object that leaves and comes back."""
    point: tuple[float, float] | None = None
    """A point on the subject in the first frame, with x and y from 0 to 1."""
    camera: str = ""
    """The command that the camera was given."""


class Revisit(NamedTuple):
    """An early and a late frame with about the same view, and the pixels in each that match."""

    early: int
    late: int
    early_points: np.ndarray
    late_points: np.ndarray


@dataclass
class Footage:
    """Sampled frames of a video, with its context, its geometry and the models that measure it."""

    frames: list[Picture]
    times: np.ndarray
    """When each frame is shown, from 0 to 1."""
    context: VideoContext
    features: FeatureModels
    geometry: Geometry | None = None
    geometry_error: str = ""
    """Why there is no geometry, if a file was given and could not be read."""
    subject_masks: Sequence[np.ndarray] | np.ndarray | None = None
    """The subject's mask in each frame, if that is known."""

    # Results that several measures share. The first to need one stores it here.
    tracks: dict[str, Track] = field(default_factory=dict)
    revisits: list[Revisit] | None = None

    @cached_property
    def frame_embeddings(self) -> np.ndarray:
        """Returns a unit vector for each frame, which can be compared with the embedding of a text."""
        return self.features.embed(self.frames, role="text")

    def require_geometry(self) -> Geometry:
        """Returns the geometry, or raises MissingRequirement with the reason why there is none."""
        if self.geometry is None:
            raise MissingRequirement(self.geometry_error or _NEEDS_GEOMETRY)
        return self.geometry

    def segments(self) -> list[list[int]]:
        """Returns the indices of each caption's frames. A segment too short to have any gets the nearest frame."""
        count = len(self.context.captions)
        if count == 0:
            raise MissingRequirement("It needs the prompts that the video was made from.")
        bounds = self.context.bounds or np.arange(1, count) / count
        edges = [0, *bounds, 1]
        segment_of_frame = np.searchsorted(bounds, self.times, side="right")
        segments = []
        for segment in range(count):
            indices = np.flatnonzero(segment_of_frame == segment).tolist()
            if not indices:
                middle = (edges[segment] + edges[segment + 1]) / 2
                indices = [int(np.abs(self.times - middle).argmin())]
            segments.append(indices)
        return segments


def frame_count(context: VideoContext) -> int:
    """Returns how many frames to sample: eight for each caption, and in a long story fewer, down to one."""
    caption_count = len(context.captions)
    preferred = min(_FRAMES_PER_CAPTION * caption_count, _MAX_FRAMES)
    return max(MIN_FRAMES, preferred, caption_count)


def read_footage(
    read_frames: Callable[[], Iterable[Picture]],
    context: VideoContext,
    features: FeatureModels,
    geometry: Geometry | None = None,
) -> Footage:
    """Samples a video's frames at the geometry's times, or else at even steps.

    The video is read twice, first to count its frames, so that it is never held in memory as a whole.
    """
    total = sum(1 for _ in read_frames())
    if total == 0:
        raise InputError("This video has no frames.")
    if geometry:
        indices = (geometry.times * (total - 1)).round().astype(int).tolist()
    else:
        indices = evenly_spaced_indices(range(total), frame_count(context))
    sampled = {index: shrink(frame, _LONGEST_SIDE) for index, frame in enumerate(read_frames()) if index in indices}
    return Footage(
        frames=[sampled[index] for index in indices],
        times=np.divide(indices, max(1, total - 1)),
        context=context,
        features=features,
        geometry=geometry,
        subject_masks=geometry.masks if geometry else None,
    )
