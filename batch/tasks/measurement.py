"""The task that measures the memory scores of one case's video.

It reads files of this machine, so it is never sent to a worker elsewhere.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from pydantic import Field

from ...backends.downloads import fingerprint
from ...backends.features import FeatureModels
from ...backends.protocols import Monitor
from ...media.store import Store
from ...memory.dimension_score import DimensionScore
from ...memory.dimensions import MEASURES
from ...memory.footage import VideoContext
from ...memory.geometry import PoseConvention
from ...memory.scoring import ScoreRequest, VideoFile, score_video
from ...state.values import FrameHash, FrozenMap
from ..cases import MeasurementSpec
from .task import Task


class Measurement(Task):
    """One clip to be measured, with the scores that it has so far."""

    format: Literal["worldstate/measurement@1"] = "worldstate/measurement@1"
    clip: FrameHash
    names: tuple[str, ...]
    """The dimensions to measure. Those that a VLM rates belong to the case's judge task."""
    brief: VideoContext
    geometry: str = ""
    """The path of the clip's results.npz, if it has one."""
    poses: PoseConvention
    identity: tuple[str, ...]
    """Identifies the models and the geometry file, so that the clip is measured again when one of them changes."""
    scores: FrozenMap[DimensionScore] = Field(default_factory=dict)
    draft: bool = False
    plot: FrameHash | None = None

    @classmethod
    def of(cls, measured: MeasurementSpec, clip: str, poses: PoseConvention, features: FeatureModels) -> "Measurement":
        """Returns the task, with nothing measured yet, for what a case asks of a clip."""
        geometry_files = [measured.geometry] if measured.geometry else []
        return cls(
            clip=clip,
            names=tuple(name for name in measured.names if name in MEASURES),
            brief=measured.brief,
            geometry=str(measured.geometry or ""),
            poses=poses,
            identity=(*features.identity, fingerprint(*geometry_files)),
        )

    def held_frames(self) -> Iterator[str]:
        """Yields the hash of the plot, once there is one."""
        if self.plot:
            yield self.plot

    def clips(self) -> Iterator[str]:
        """Yields the hash of the clip that is measured."""
        yield self.clip

    @property
    def stage(self) -> str | None:
        """Returns "measure" until every dimension has a score, and then None."""
        if all(name in self.scores for name in self.names):
            return None
        return "measure"

    @property
    def role(self) -> None:
        """Returns None, because measuring needs none of the large models."""
        return None

    def resumed(self) -> "Measurement":
        """Returns the task without the scores whose model was missing, since that model may be there now."""
        return self.but(scores={name: score for name, score in self.scores.items() if score.lacks != "model"})

    def take(self, features: FeatureModels, store: Store, monitor: Monitor) -> "Measurement":
        """Measures the dimensions that have no score yet, and returns the finished task."""
        request = ScoreRequest(
            video=VideoFile(store.clip_path(self.clip)),
            dimensions=self.names,
            context=self.brief,
            geometry_file=Path(self.geometry) if self.geometry else None,
            poses=self.poses,
            earlier_scores=self.scores,
            for_benchmark=True,
        )
        report = score_video(request, features, monitor)
        return self.but(
            scores=report.score.scores,
            plot=store.put(report.plot()),
            models=report.score.models,
            draft=report.draft,
        )
