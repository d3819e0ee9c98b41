"""A video as the measures see it: a few of its frames, and what is known about it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from ..backends.features import Features, Lacking
from ..errors import InputError
from ..media.images import Picture, shrink
from ..media.video import spread
from ..state.values import Value
from .geometry import Geometry

FRAMES = 40
SIDE = 640
CAMERA_ACTIONS = ("left_then_right", "right_then_left", "forward_then_backward", "left", "right", "static")


class Score(Value):
    value: float | None = None
    series: tuple[tuple[float, float], ...] = ()
    """Against time, from 0 to 1."""
    reason: str = ""
    """Why it has no value."""
    lacks: str = ""
    """'model' or 'input', where it was not computed at all."""

    @classmethod
    def over(cls, series: Iterable[tuple[float, float]], value: float | None = None, none: str = "") -> "Score":
        """By default, the mean."""
        points = tuple((float(time), float(each)) for time, each in series)
        if not points:
            return cls(reason=none)
        return cls(value=float(np.mean([each for _, each in points]) if value is None else value), series=points)


class VideoContext(Value):
    """What a video was meant to show."""

    captions: tuple[str, ...] = ()
    """One for each segment or shot."""
    bounds: tuple[float, ...] = ()
    """Where each after the first begins, from 0 to 1. By default they are equal."""
    subject: str = ""
    point: tuple[float, float] | None = None
    """On the subject in the first frame, from 0 to 1."""
    camera: str = ""


@dataclass
class Footage:
    frames: list[Picture]
    times: np.ndarray
    brief: VideoContext
    features: Features
    geometry: Geometry | None = None
    masks: Sequence[np.ndarray] | np.ndarray | None = None
    """Of the subject, for each frame."""
    found: dict[str, object] = field(default_factory=dict)
    """What several measures share."""

    @property
    def poses(self) -> Geometry:
        if self.geometry is None:
            raise Lacking("It needs depth and camera poses. Give a results.npz from Depth Anything 3, or a 3D scene.")
        return self.geometry

    def segments(self) -> list[list[int]]:
        """The frames of each caption."""
        count = len(self.brief.captions)
        if not count:
            raise Lacking("It needs the prompts that the video was made from.")
        bounds = self.brief.bounds or np.arange(1, count) / count
        owner, edges = np.searchsorted(bounds, self.times, "right"), [0, *bounds, 1]
        nearest = [int(np.abs(self.times - (edges[n] + edges[n + 1]) / 2).argmin()) for n in range(count)]
        return [np.flatnonzero(owner == number).tolist() or [nearest[number]] for number in range(count)]


def frame_count(brief: VideoContext) -> int:
    """Eight for each segment, and for a long story fewer."""
    return max(FRAMES, min(8 * len(brief.captions), 400), len(brief.captions))


def read_footage(
    read: Callable[[], Iterable[Picture]], brief: VideoContext, features: Features, geometry: Geometry | None = None
) -> Footage:
    """At the geometry's times, or at even steps. The video is read twice, and never held."""
    if not (total := sum(1 for _ in read())):
        raise InputError("This video has no frames.")
    wanted = (
        (geometry.times * (total - 1)).round().astype(int).tolist()
        if geometry
        else spread(range(total), frame_count(brief))
    )
    kept = {index: shrink(frame, SIDE) for index, frame in enumerate(read()) if index in wanted}
    times, masks = np.divide(wanted, max(1, total - 1)), geometry.masks if geometry else None
    return Footage([kept[index] for index in wanted], times, brief, features, geometry, masks)
