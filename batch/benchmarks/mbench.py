"""MBench: long videos that are measured on how well they remember people, objects, places and causes.

In setting T a model is given captions, and its measurements are gated on a trigger: something must go out of sight
and come back. In setting A it is given one caption and camera actions, and there is no trigger.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from pydantic import Field, ValidationError

from ...backends.protocols import Monitor
from ...errors import InputError
from ...judge.checklist import judge_challenge
from ...judge.statistics import percent, rates_from_sums
from ...media.files import parse_json, path_inside, read_json, read_text
from ...media.images import Picture
from ...memory.dimensions import MBENCH_DIMENSIONS, RATINGS, SUBSETS, rating_question, trigger_question
from ...memory.footage import VideoContext
from ...pipeline.loop import Backends
from ...state.checklist import Checklist, Verdict
from ...state.values import Foreign, explain_validation_error
from ...story.script import MAX_SCRIPT_BYTES
from ..cases import MAX_CASES, MAX_DATASET_BYTES, Case, Check, Dataset, Inputs, MeasurementSpec
from ..methods import Method
from ..reports.results import Results, Row
from ..reports.tables import COUNT_HEADINGS, Scores, Table, count_cells, format_number, format_with_interval
from ..reports.tallies import Tally, coverage_key, metric_value, tally_matrix
from ..tasks.judging import JudgeProtocol
from .benchmark import JsonReader
from .measured import MeasuredBenchmark, all_videos_key

_TEXT_CONDITION = "text"
"""The condition of setting T. Those of setting A are named after their camera actions."""
_M_SCORE_PARTS = {"coverage": "Coverage", "reliability": "Reliability", "score": "All videos"}


class MBench(MeasuredBenchmark):
    """A folder with `samples/<subset>/<sample>/sample.json`. Each sample under each condition is one case."""

    name = "mbench"
    layout = "samples/"
    metrics: ClassVar = {
        name: name.removesuffix("_consistency").replace("_", " ").capitalize() for name in MBENCH_DIMENSIONS
    }
    meanings: ClassVar = {
        "human_identity_consistency": "How alike a face is before it leaves the picture and after it returns.",
        "human_appearance_consistency": "How alike a whole person is before they leave and after they return.",
        "object_texture_consistency": "How alike an object looks before it leaves and after it returns.",
        "object_geometry_consistency": "How well a returning object's outline overlaps its earlier one.",
        "spatial_epipolar": "How near a revisited view's points are to the lines on which the camera's poses put them.",
        "spatial_reprojection": "How near a revisited view's points are to where depth and poses put them.",
        "rendering_lighting": "How alike the early and the late frames are in brightness and colour.",
        "rendering_style": "How alike the early and the late frames are in texture.",
        "state_progress": "The judge's rating of how fully the prompted change happens. 1 scores 0, and 5 scores 100.",
        "progress_correctness": "The judge's rating of how plausible the change is. 1 scores 20, and 5 scores 100.",
        "prompt_interaction": "How well each frame matches its caption, as a cosine. It is for setting T only.",
        "camera_interaction": "How well the camera moves as told, from -100 to 100. It is for setting A only.",
    }
    purpose = (
        "MBench tests whether a long video remembers people, objects, places and causes. In setting T a video is made "
        "from captions, and in setting A from camera actions."
    )
    terms: ClassVar = {
        "Trigger": "In setting T, the judge first says whether anything goes out of sight and comes back.",
        "Coverage": "The share of setting T's clips in which the trigger happens.",
        "Reliability": "The mean over the clips in which it happens, and over those of setting A.",
        "M-Score": "The harmonic mean of coverage and reliability, so a clip that never changes cannot score well.",
        "All videos": "The mean over all measured clips, with or without the trigger.",
    }
    no_clip_effect = "In setting T it counts as having no trigger, and in setting A it scores 0."

    def load(self, path: Path, read_json: JsonReader) -> Dataset | None:
        """Reads the samples. Those with caption segments are of setting T, and those with one caption of A."""
        files = sorted(path.glob("samples/*/*/sample.json"))
        if not files:
            return None
        if len(files) > MAX_CASES:
            raise InputError(f"{path}: the limit is {MAX_CASES:,} cases.")
        return Dataset(self.name, path, tuple(_read_case(file) for file in files))

    def with_submission(self, dataset: Dataset, folder: Path) -> Dataset:
        """Returns a case for each video in a model's folder, since only it says which camera actions were run."""
        videos_by_sample: dict[str, list[_SubmittedVideo]] = {}
        for video in _read_submission(folder):
            videos_by_sample.setdefault(f"{video.subset}:{video.sample}", []).append(video)
        cases = []
        for case in dataset.cases:
            videos = videos_by_sample.get(_sample_id(case), [])
            if not videos:
                cases.append(case)
            for video in videos:
                cases.append(_under_condition(case, video.condition, video.path, _find_geometry(video, folder)))
        return replace(dataset, cases=tuple(cases))

    def check_run(self, dataset: Dataset, method: Method, protocol: JudgeProtocol) -> None:
        """Also refuses to generate setting A, which no method here can."""
        all_of_setting_t = all(case.measured and case.measured.gated for case in dataset.cases)
        if not method.videos and not all_of_setting_t:
            raise InputError("Setting A needs a model that takes camera actions. Score its videos with 'bench judge'.")
        super().check_run(dataset, method, protocol)

    def judge_frames(
        self, frames: Sequence[Picture], checklist: Checklist, backends: Backends, monitor: Monitor
    ) -> Verdict:
        """Judges the trigger and the ratings. A video that never changes fails its trigger."""
        return judge_challenge(backends.reader, backends.cache, frames, checklist, monitor, backends.reasoner)

    def is_gated(self, row: Row) -> bool:
        """Returns whether a row is of setting T."""
        if row.gated is not None:
            return row.gated
        # Results that were saved without the field have their condition only as the last part of the id.
        _sample, _, condition = row.id.rpartition(":")
        return condition == _TEXT_CONDITION

    def setup_notes(self, results: Results) -> list[str]:
        """Says how the camera poses were read."""
        return [f"Extrinsics were read as {results.setup.poses}."]

    def extra_scores(self, rows: Sequence[Row]) -> Scores:
        """Adds `memory`, which has what each dimension's M-Score is made of."""
        tallies = self.tallies(rows)
        return {"memory": {dimension: _m_score_parts(dimension, rows, tallies) for dimension in MBENCH_DIMENSIONS}}

    def run_tables(self, scores: Scores) -> list[Table]:
        """Returns a table of the dimensions, and one of how many cases each subset has."""
        dimension_rows = []
        for dimension, heading in self.metrics.items():
            score = format_with_interval(scores["overall"][dimension], scores["intervals"]["overall"][dimension])
            parts = [format_number(scores["memory"][dimension][part]) for part in _M_SCORE_PARTS]
            dimension_rows.append([heading, score, *parts])
        subset_rows = [[subset, *count_cells(counts)] for subset, counts in scores["counts"]["by_category"].items()]
        title = f"{scores['method']}, judged by {scores['judge']}. M-Score for setting T, the mean for A; in percent"
        return [
            Table(title, ["Dimension", "Score", *_M_SCORE_PARTS.values()], dimension_rows),
            Table("Cases", ["Subset", *COUNT_HEADINGS.values()], subset_rows),
        ]


def _m_score_parts(dimension: str, rows: Sequence[Row], tallies: dict[str, Tally]) -> dict[str, float | None]:
    keys = [dimension, coverage_key(dimension), all_videos_key(dimension)]
    rates = rates_from_sums(tally_matrix(keys, rows, tallies).sum(axis=0))
    reliability, coverage, all_videos = rates
    return {
        "reliability": percent(reliability),
        "coverage": percent(coverage),
        "score": percent(all_videos),
        "m_score": None if np.isnan(coverage) else percent(metric_value(rates)),
    }


# Samples


class _ObjectCard(Foreign):
    object_name: str = ""


class _ObjectAnchor(Foreign):
    center_x: float
    center_y: float
    width: float = Field(gt=0)
    height: float = Field(gt=0)


class _Sample(Foreign):
    caption_segments: tuple[str, ...] = Field(default=(), max_length=50)
    caption: str = ""
    object_card: _ObjectCard = _ObjectCard()
    object_anchor: _ObjectAnchor | None = None

    def video_context(self) -> VideoContext:
        texts = self.caption_segments or (self.caption,)
        captions = tuple(" ".join(text.split()) for text in texts)
        point = None
        anchor = self.object_anchor
        if anchor:
            point = (anchor.center_x / anchor.width, anchor.center_y / anchor.height)
        return VideoContext(captions=captions, subject=self.object_card.object_name, point=point)


def _read_case(file: Path) -> Case:
    subset = file.parent.parent.name
    sample_name = file.parent.name
    try:
        sample = _Sample.model_validate(read_json(file, "sample", MAX_SCRIPT_BYTES))
    except ValidationError as error:
        raise InputError(f"{file}: {explain_validation_error(error)}") from error
    context = sample.video_context()
    if subset not in SUBSETS or not all(context.captions):
        raise InputError(f"{file}: a sample is in one of {', '.join(SUBSETS)}, and has caption_segments or a caption.")

    is_setting_t = bool(sample.caption_segments)
    other_settings_dimension = "camera_interaction" if is_setting_t else "prompt_interaction"
    dimensions = tuple(name for name in SUBSETS[subset] if name != other_settings_dimension)
    checks = []
    if is_setting_t:
        checks.append(Check("exposure", trigger_question(subset, context)))
    checks.extend(Check("rating", rating_question(name, context)) for name in dimensions if name in RATINGS)
    case = Case(
        id=f"{subset}:{sample_name}",
        category=subset,
        inputs=Inputs(prompt="\n".join(context.captions)),
        checks=tuple(checks),
        expected="",
        clip_names=(f"outputs/{subset}/{sample_name}/CONDITION/video.mp4",),
        measured=MeasurementSpec(dimensions, context),
    )
    if is_setting_t:
        return _under_condition(case, _TEXT_CONDITION)
    return case


def _sample_id(case: Case) -> str:
    """Returns `subset:sample`, which is a case's id without its condition."""
    return ":".join(case.id.split(":")[:2])


def _under_condition(case: Case, condition: str, video_path: str = "", geometry: Path | None = None) -> Case:
    """Returns the case for a sample's video that was made from text, or with one camera action."""
    assert case.measured is not None
    sample_id = _sample_id(case)
    measured = replace(
        case.measured,
        brief=case.measured.brief.but(camera=condition),
        geometry=geometry,
        gated=condition == _TEXT_CONDITION,
    )
    clip_name = video_path or f"outputs/{sample_id.replace(':', '/')}/{condition}/video.mp4"
    return replace(case, id=f"{sample_id}:{condition}", clip_names=(clip_name,), measured=measured)


# A model's submission


class _File(Foreign):
    path: str
    role: str = "generated"


class _IndexRow(Foreign):
    subset: str
    sample_id: str
    condition_id: str = _TEXT_CONDITION
    media: dict[str, tuple[_File, ...] | Any] = Field(default_factory=dict)
    artifacts: dict[str, Any] = Field(default_factory=dict)


@dataclass(frozen=True)
class _SubmittedVideo:
    """One video of a submission. An empty path means the usual place."""

    subset: str
    sample: str
    condition: str
    path: str = ""
    geometry_path: str = ""


def _read_submission(folder: Path) -> list[_SubmittedVideo]:
    """Returns the videos that `samples.jsonl` lists or, without that file, those that are in the usual places."""
    index = folder / "samples.jsonl"
    videos = []
    if not index.is_file():
        for file in sorted(folder.glob("outputs/*/*/*/video.mp4")):
            subset, sample, condition = file.parent.parts[-3:]
            videos.append(_SubmittedVideo(subset, sample, condition))
        return videos
    lines = read_text(index, "submission", MAX_DATASET_BYTES).split("\n")
    for number, line in enumerate(lines, start=1):
        if line.strip():
            videos.append(_read_index_row(line, location=f"{index}, row {number}"))
    return videos


def _read_index_row(line: str, location: str) -> _SubmittedVideo:
    geometry_path = ""
    try:
        row = _IndexRow.model_validate(parse_json(line, location, "submission"))
        files = [_File.model_validate(video) for video in row.media.get("videos", ())]
        if row.artifacts.get("da3"):
            geometry_path = _File.model_validate(row.artifacts["da3"]).path
    except ValidationError as error:
        raise InputError(f"{location}: {explain_validation_error(error)}") from error
    except TypeError as error:
        raise InputError(f"{location}: media.videos is a list.") from error
    video_path = next((file.path for file in files if file.role == "generated"), "")
    return _SubmittedVideo(row.subset, row.sample_id, row.condition_id, video_path, geometry_path)


def _find_geometry(video: _SubmittedVideo, folder: Path) -> Path | None:
    """Returns the `results.npz` that Depth Anything 3 wrote for a video, or None."""
    usual_path = f"artifacts/{video.subset}/{video.sample}/{video.condition}/da3/results.npz"
    path = path_inside(folder, video.geometry_path or usual_path, follow_links=False)
    for candidate in (path, path / "results.npz", path / "exports" / "mini_npz" / "results.npz"):
        if candidate.is_file():
            return candidate
    return None


BENCHMARK = MBench()
