"""The measuring of one case's video. It reads files of this machine, so it is never sent to a worker elsewhere."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from pydantic import Field

from ...backends.downloads import fingerprint
from ...backends.features import Features
from ...backends.protocols import Monitor
from ...errors import InputError
from ...media.marks import is_storyboard
from ...media.store import Store
from ...media.video import duration, measure, read_frames
from ...memory import dimensions
from ...memory.footage import Score, VideoContext, frame_count, read_footage
from ...memory.geometry import Poses, read_geometry
from ...memory.plot import plot
from ...state.values import FrameHash, FrozenMap
from ..cases import Measured
from .task import Task


class Measurement(Task):
    format: Literal["worldstate/measurement@1"] = "worldstate/measurement@1"
    clip: FrameHash
    names: tuple[str, ...]
    brief: VideoContext
    geometry: str = ""
    poses: Poses
    identity: tuple[str, ...]
    """Of the models and the geometry's file."""
    scores: FrozenMap[Score] = Field(default_factory=dict)
    draft: bool = False
    plot: FrameHash | None = None

    @classmethod
    def of(cls, wanted: Measured, clip: str, poses: Poses, features: Features) -> "Measurement":
        names = tuple(name for name in wanted.names if name in dimensions.MEASURES)
        identity = (*features.identity, fingerprint(*filter(None, [wanted.geometry])))
        geometry = str(wanted.geometry or "")
        return cls(clip=clip, names=names, brief=wanted.brief, geometry=geometry, poses=poses, identity=identity)

    def held_frames(self) -> Iterator[str]:
        yield from filter(None, [self.plot])

    def clips(self) -> Iterator[str]:
        yield self.clip

    @property
    def stage(self) -> str | None:
        return "measure" if set(self.names) - self.scores.keys() else None

    @property
    def role(self) -> None:
        return None

    def resumed(self) -> "Measurement":
        """A model that was missing may be there now."""
        return self.but(scores={name: score for name, score in self.scores.items() if score.lacks != "model"})

    def take(self, features: Features, store: Store, monitor: Monitor) -> "Measurement":
        path, count, geometry, problem = store.clip_path(self.clip), frame_count(self.brief), None, ""
        try:
            geometry = read_geometry(Path(self.geometry), self.poses, count) if self.geometry else None
        except InputError as error:
            problem = str(error)
        footage = read_footage(lambda: read_frames(path), self.brief, features, geometry)
        wanted = [name for name in self.names if name not in self.scores]
        if is_storyboard(footage.frames[-1]):
            found = dict.fromkeys(
                wanted, Score(reason="A draft storyboard is not measured. Use a real renderer.", lacks="input")
            )
        else:
            found = dimensions.measure(footage, wanted, monitor)
        found = {name: s.but(reason=problem) if problem and "poses" in s.reason else s for name, s in found.items()}
        scores = {name: self.scores.get(name) or found[name] for name in self.names}
        picture = store.put(plot(scores, duration(path)))
        return self.but(scores=scores, plot=picture, models=features.used, draft=measure(path).draft)
