"""Scores one video from start to finish. The command, the node and the benchmarks all call `score_video`."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

import numpy as np

from ..backends.features import FeatureModels
from ..backends.protocols import VLM, Monitor, Reasoner
from ..errors import InputError
from ..judge.checklist import DEFAULT_JUDGE_FRAMES, judge_challenge
from ..media.images import Picture
from ..media.marks import is_storyboard
from ..media.store import Store
from ..media.video import duration, evenly_spaced_indices, read_frames, read_header
from ..state.checklist import Checklist
from ..state.scene import Staging
from .dimension_score import DimensionScore
from .dimensions import (
    MEASURES,
    RATINGS,
    SUBSETS,
    measure_dimensions,
    rating_question,
    rating_to_score,
    trigger_question,
)
from .footage import Footage, VideoContext, frame_count, read_footage
from .geometry import PoseConvention, read_geometry, scene_geometry
from .score import MemoryReport, MemoryScore

_NOT_RATED = DimensionScore(reason="It needs a VLM, and the prompts that made the video.", lacks="input")
_NOT_MEASURED = DimensionScore(reason="A draft storyboard is not measured. Use a real renderer.", lacks="input")
_COMMANDED_PATH = (
    "It needs the video's own camera poses, and this transition has only the path that was asked for. "
    "Give a results.npz from Depth Anything 3."
)
_MASK_THRESHOLD = 0.5


class Video(Protocol):
    """A video that can be scored, whether it is a file or is held by ComfyUI."""

    def frames(self) -> Iterable[Picture]:
        """Returns every frame, starting afresh on each call."""

    def seconds(self) -> float:
        """Returns how long the video is."""

    def is_draft(self) -> bool:
        """Returns whether the draft renderer made it."""


@dataclass(frozen=True)
class VideoFile:
    """A `Video` that is read from a file."""

    path: Path

    def frames(self) -> Iterable[Picture]:
        """Returns the video's frames, one at a time."""
        return read_frames(self.path)

    def seconds(self) -> float:
        """Returns the video's length."""
        return duration(self.path)

    def is_draft(self) -> bool:
        """Returns whether a draft renderer made the video."""
        return read_header(self.path).draft


@dataclass(frozen=True, kw_only=True)
class ScoreRequest:
    """A video, what is known about it, and the dimensions to score it on."""

    video: Video
    dimensions: Sequence[str]
    context: VideoContext
    geometry_file: Path | None = None
    """A results.npz with depth and camera poses."""
    poses: PoseConvention = "world-to-camera"
    staging: Staging | None = None
    """The 3D scene that the video shows. It gives the geometry if no file does, unless it is a commanded path."""
    subject_masks: Sequence[np.ndarray] | np.ndarray | None = None
    """Masks with values from 0 to 1, spread evenly over the video. They replace the geometry's own."""
    earlier_scores: Mapping[str, DimensionScore] = field(default_factory=dict)
    """Dimensions that are already measured, and are kept as they are."""
    for_benchmark: bool = False
    """Whether the video is one case of a benchmark run.

    A geometry file that cannot be read then fails only the dimensions that need it, so that the run goes on. A draft
    storyboard is not measured, so that it cannot enter the results.
    """


@dataclass(frozen=True)
class MemoryJudge:
    """The models that check the trigger and give the two ratings, and the store that they keep frames in."""

    vlm: VLM
    reasoner: Reasoner | None
    store: Store


def score_video(
    request: ScoreRequest,
    features: FeatureModels,
    monitor: Monitor,
    open_judge: Callable[[], MemoryJudge | None] = lambda: None,
) -> MemoryReport:
    """Reads a video, measures it, and has the judge rate it if there is one.

    `open_judge` is called after the video has been read, so that bad input is refused before a VLM is fetched.
    """
    footage = _load_footage(request, features)
    judge = open_judge()
    scores = _measure(request, footage, monitor)
    models = dict(features.used)
    triggered = None
    if judge:
        triggered, ratings = _ask_judge(judge, footage, request.dimensions, monitor)
        scores.update(ratings)
        models["vlm"] = judge.vlm.name

    # Only a rating can still be without a score here.
    scores = {name: scores.get(name, _NOT_RATED) for name in request.dimensions}
    score = MemoryScore(scores=scores, triggered=triggered, models=models)
    return MemoryReport(score, seconds=request.video.seconds(), draft=request.video.is_draft())


def _load_footage(request: ScoreRequest, features: FeatureModels) -> Footage:
    """Samples the video, and attaches the best geometry and masks that the request has."""
    context = request.context
    geometry = None
    geometry_error = ""
    if request.geometry_file:
        try:
            geometry = read_geometry(request.geometry_file, request.poses, frame_count(context))
        except InputError as error:
            if not request.for_benchmark:
                raise
            geometry_error = str(error)
    footage = read_footage(request.video.frames, context, features, geometry)
    footage.geometry_error = geometry_error

    if geometry is None and request.staging and request.staging.camera_path:
        footage.geometry_error = geometry_error or _COMMANDED_PATH
    elif geometry is None and request.staging:
        frame_size = footage.frames[0].size
        footage.geometry = scene_geometry(request.staging, frame_size, footage.times.tolist(), context.subject)
        footage.subject_masks = footage.geometry.masks
    if request.subject_masks is not None:
        last_index = len(request.subject_masks) - 1
        nearest_masks = (request.subject_masks[round(time * last_index)] for time in footage.times)
        footage.subject_masks = [mask > _MASK_THRESHOLD for mask in nearest_masks]
    return footage


def _measure(request: ScoreRequest, footage: Footage, monitor: Monitor) -> dict[str, DimensionScore]:
    """Returns the score of every requested dimension that needs no VLM."""
    remaining = [name for name in request.dimensions if name in MEASURES and name not in request.earlier_scores]
    if request.for_benchmark and is_storyboard(footage.frames[-1]):
        new_scores = dict.fromkeys(remaining, _NOT_MEASURED)
    else:
        new_scores = measure_dimensions(footage, remaining, monitor)
    return {**request.earlier_scores, **new_scores}


def _ask_judge(
    judge: MemoryJudge, footage: Footage, dimensions: Sequence[str], monitor: Monitor
) -> tuple[bool | None, dict[str, DimensionScore]]:
    """Returns whether anything leaves and comes back, and the requested ratings if the video has prompts."""
    context = footage.context
    rating_names = []
    if context.captions:
        rating_names = [name for name in dimensions if name in RATINGS]
    first_question = trigger_question(_trigger_subset(dimensions, context), context)
    rating_questions = [rating_question(name, context) for name in rating_names]
    checklist = Checklist(questions=(first_question, *rating_questions))
    frames = [
        footage.frames[index] for index in evenly_spaced_indices(range(len(footage.frames)), DEFAULT_JUDGE_FRAMES)
    ]
    verdict = judge_challenge(judge.vlm, judge.store, frames, checklist, monitor, judge.reasoner)

    trigger_answer, *rating_answers = verdict.answers
    triggered = None
    if trigger_answer.status != "unscored":
        triggered = trigger_answer.status == "pass"
    ratings = {}
    for name, answer in zip(rating_names, rating_answers, strict=True):
        if answer.answer:
            ratings[name] = DimensionScore(value=rating_to_score(name, answer.answer))
        else:
            ratings[name] = DimensionScore(reason=answer.reason)
    return triggered, ratings


def _trigger_subset(dimensions: Sequence[str], context: VideoContext) -> str:
    """Returns the MBench subset whose trigger question suits these dimensions. The causal one is the most general."""
    subsets = [subset for subset, members in SUBSETS.items() if set(members) & set(dimensions)]
    if len(subsets) == 1:
        return subsets[0]
    if context.subject:
        return "object"
    return "causal"
