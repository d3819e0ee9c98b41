"""MBench: long videos that are measured on how well they remember people, objects, places and causes.

In setting T a model is given captions, and its measurements are gated on a trigger: something must go out of sight
and come back. In setting A it is given a first frame, one caption and a camera action, and there is no trigger.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

import numpy as np
from pydantic import Field, ValidationError

from ...backends.protocols import Monitor
from ...errors import InputError
from ...judge.checklist import judge_challenge
from ...judge.statistics import percent, rates_from_sums
from ...media.files import path_inside, read_json
from ...media.images import Picture
from ...memory.dimensions import (
    GEOMETRY_DIMENSIONS,
    MBENCH_DIMENSIONS,
    RATINGS,
    SUBSETS,
    rating_question,
    trigger_question,
)
from ...memory.footage import VideoContext
from ...pipeline.loop import Backends
from ...scene.camera_commands import CAMERA_COMMANDS, camera_prompt, read_command, require_command
from ...state.checklist import Checklist, Verdict
from ...state.values import Foreign, explain_validation_error
from ...story.script import MAX_SCRIPT_BYTES
from ..cases import MAX_CASES, CameraAction, Case, Check, Dataset, Inputs, MeasurementSpec
from ..methods import STORY, Method
from ..reports.results import Results, Row
from ..reports.tables import (
    COUNT_HEADINGS,
    Column,
    Heading,
    Mark,
    Note,
    Scores,
    Table,
    WorkingNote,
    count_cells,
    format_number,
    format_with_interval,
)
from ..reports.tallies import Tally, coverage_key, metric_value, tally_matrix
from ..tasks.judging import JudgeProtocol
from .benchmark import SUBMISSION_FOLDER, JsonReader
from .mbench_submission import TEXT_CONDITION, SubmittedVideo, find_geometry, read_submission, write_submission
from .measured import MeasuredBenchmark, all_videos_key

CAMERA = Method("camera")
"""Films a camera action from a sample's first frame."""

_FIRST_FRAME = "first_frame.png"
_SOURCE_VIDEO = "source_video.mp4"
_PUBLISHED_MODELS = ("hy_worldplay", "matrix_game_3", "yume", "infinite_world", "lingbot_world", "matrix_game_2")
_DEFAULT_ACTIONS = ["left_then_right_25s", "right_then_left_25s"]
"""For a sample that no published model's index lists."""
_SPINS = [f"{side}_{degrees}" for degrees in (360, 720, 1080) for side in ("left", "right")]
_KNOWN_ACTIONS = [f"{motion}_{length}" for motion in (*CAMERA_COMMANDS, *_SPINS) for length in ("10s", "25s")]
_GEOMETRY_NOTE = (
    "Depth and camera poses must be estimated from each video, and are never taken from its command. Have Depth "
    f"Anything 3 export mini_npz to artifacts/SUBSET/SAMPLE/CONDITION/da3 in the run's '{SUBMISSION_FOLDER}' folder, "
    "or in the folder of clips that was judged. Then repeat the command."
)
_HAD_PATH = Mark("¶", "The renderer was given the camera's path as the depth of stand-in blocks, besides the prompt.")
_HAD_ONLY_PROMPT = Mark("‖", "The renderer was told of the camera's action only in the prompt, and had no camera path.")
_LENGTH_TOLERANCE = 0.1
"""The share by which a video may be longer or shorter than its action, without a note."""
_M_SCORE_PARTS = {"coverage": "Coverage", "reliability": "Reliability", "score": "All videos"}


class MBench(MeasuredBenchmark):
    """A folder with `samples/<subset>/<sample>/sample.json`. Each sample under each condition is one case."""

    name = "mbench"
    title = "MBench"
    layout = "samples/"
    methods = (STORY, CAMERA)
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
        "from captions, and in setting A from camera actions. In T, each score is an M-Score, which also falls with "
        "each clip in which nothing leaves and comes back. In A, it is the mean over the clips."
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

    def with_actions(self, dataset: Dataset, actions: Sequence[str]) -> Dataset:
        """Returns a case for each sample of setting A under each action. By default they are MBench's own."""
        if all(_condition(case) for case in dataset.cases):
            return super().with_actions(dataset, actions)
        chosen = list(dict.fromkeys(require_command(action).name for action in actions))
        published = {} if chosen else _published_actions(dataset.source)
        cases = []
        for case in dataset.cases:
            if _condition(case):
                cases.append(case)
                continue
            for action in chosen or published.get(case.sample, _DEFAULT_ACTIONS):
                require_command(action)
                cases.append(_under_condition(case, action))
        return replace(dataset, cases=tuple(cases))

    def with_submission(self, dataset: Dataset, folder: Path) -> Dataset:
        """Returns a case for each video in a model's folder or, where actions were chosen, for each of those."""
        videos_by_sample = _videos_by_sample(folder)
        published = _published_actions(dataset.source)
        file_names = " ".join(path.name.lower() for path in folder.rglob("*"))
        cases = []
        for case in dataset.cases:
            videos = videos_by_sample.get(case.sample, [])
            if case.inputs.camera:
                videos = [video for video in videos if video.condition == _condition(case)]
            for video in videos:
                cases.append(_as_submitted(_under_condition(case, video.condition), video, folder))
            if not videos:
                unlisted = [case]
                if not _condition(case):
                    unlisted = _without_listed_videos(case, published.get(case.sample, []), file_names)
                cases.extend(_with_usual_geometry(each, folder) for each in unlisted)
        return replace(dataset, cases=tuple(cases))

    def check_run(self, dataset: Dataset, method: Method, protocol: JudgeProtocol) -> None:
        """Also refuses a built-in method that is for the other setting, or that has no first frame to start from."""
        inputs = [case.inputs for case in dataset.cases]
        if method.is_story and any(each.camera for each in inputs):
            raise InputError(f"Setting A is made from camera actions, and not as a story. Use --method {CAMERA.name}.")
        if method == CAMERA and not all(each.camera for each in inputs):
            raise InputError(f"Setting T has no camera actions. Use --method {STORY.name}.")
        if method == CAMERA and not any(each.image for each in inputs):
            raise InputError(
                f"{dataset.source}: the camera needs a picture to start from. Put {_FIRST_FRAME} or {_SOURCE_VIDEO} "
                "beside each sample.json."
            )
        super().check_run(dataset, method, protocol)

    def submit(self, clips: Sequence[tuple[Case, Path]], folder: Path) -> list[Case]:
        """Writes the clips as a model's folder, and returns their cases with any geometry that is there for them."""
        write_submission(folder, {_video_of(case): clip for case, clip in clips})
        return [_with_usual_geometry(case, folder) for case, _clip in clips]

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
        return condition == TEXT_CONDITION

    def setup_notes(self, results: Results) -> Sequence[Note | Mark]:
        """Says how camera actions reached the renderer, how to get camera poses, and how they were read."""
        notes = [*_control_notes(results.rows), *_length_notes(results.rows)]
        if any(name in row.lacking for row in results.rows for name in GEOMETRY_DIMENSIONS):
            notes.append(WorkingNote(_GEOMETRY_NOTE))
        return [*notes, WorkingNote(f"Extrinsics were read as {results.setup.poses}.")]

    def extra_scores(self, rows: Sequence[Row]) -> Scores:
        """Adds `memory`, which has what each dimension's M-Score is made of."""
        tallies = self.tallies(rows)
        return {"memory": {dimension: _m_score_parts(dimension, rows, tallies) for dimension in MBENCH_DIMENSIONS}}

    def paper_columns(self, categories: Sequence[str]) -> list[Column]:
        """Returns the dimensions, each under its subset."""
        columns = []
        for subset, dimensions in SUBSETS.items():
            group = subset.capitalize()
            for dimension in dimensions:
                plain = self.metrics[dimension]
                # Under its subset, a dimension's last word says enough, except among the causal ones.
                text = plain if subset == "causal" else plain.split()[-1].capitalize()
                columns.append(Column(Heading(text, group, plain=plain), dimension))
        return columns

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


def _control_notes(rows: Sequence[Row]) -> list[Note | Mark]:
    """Says what the built-in method gave its renderer, since that depends on the renderer."""
    notes: list[Note | Mark] = []
    if any(row.camera_control and row.draft for row in rows):
        notes.append("A draft shows the camera's path among stand-in blocks, so its scores say nothing of the samples.")
    if any(row.camera_control for row in rows):
        notes.append(_HAD_PATH)
    if any(row.camera_control is False for row in rows):
        notes.append(_HAD_ONLY_PROMPT)
    return notes


def _length_notes(rows: Sequence[Row]) -> list[str]:
    """Says if videos are not as long as their actions. A model has less to remember in a shorter one."""
    misfits = []
    for row in rows:
        command = read_command(row.id.rpartition(":")[2])
        if command is None or row.clip_seconds is None:
            continue
        if abs(row.clip_seconds - command.seconds) > _LENGTH_TOLERANCE * command.seconds:
            misfits.append(row)
    if not misfits:
        return []
    first = misfits[0]
    return [
        f"In {len(misfits)} of {len(rows)} cases the video is not as long as its action: that of {first.id} lasts "
        f"{first.clip_seconds:.1f} seconds. They are scored as they are, and a shorter one is an easier test of memory."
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


class _Media(Foreign):
    first_frame: str = ""
    source_video: str = ""

    def opening(self, folder: Path) -> Path | None:
        """Returns the first frame or, failing that, the video that it is from. One that is named may be missing."""
        names = (self.first_frame or _FIRST_FRAME, self.source_video or _SOURCE_VIDEO)
        paths = [path_inside(folder, name, follow_links=False) for name in names]
        missing = paths[0] if self.first_frame or self.source_video else None
        return next((path for path in paths if path.is_file()), missing)


class _Sample(Foreign):
    caption_segments: tuple[str, ...] = Field(default=(), max_length=50)
    caption: str = ""
    ground_truth_media: _Media = _Media()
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
    image = None if is_setting_t else sample.ground_truth_media.opening(file.parent)
    case = Case(
        id=f"{subset}:{sample_name}",
        category=subset,
        inputs=Inputs(prompt="\n".join(context.captions), image=image),
        checks=tuple(checks),
        expected="",
        clip_names=(f"outputs/{subset}/{sample_name}/CONDITION/video.mp4",),
        measured=MeasurementSpec(dimensions, context),
        sample=f"{subset}:{sample_name}",
    )
    if is_setting_t:
        return _under_condition(case, TEXT_CONDITION)
    return case


def _under_condition(case: Case, condition: str) -> Case:
    """Returns the case for a sample's video that is made from text, or with one camera action."""
    assert case.measured is not None
    context = case.measured.brief
    measured = replace(case.measured, brief=context.but(camera=condition), gated=condition == TEXT_CONDITION)
    inputs = case.inputs
    command = read_command(condition)
    if command:
        caption = " ".join(context.captions)
        action = CameraAction(command=condition, caption=caption)
        inputs = replace(inputs, prompt=camera_prompt(command.moves, caption), camera=action)
    case = replace(case, id=f"{case.sample}:{condition}", inputs=inputs, measured=measured)
    return replace(case, clip_names=(_video_of(case).usual_path,))


def _condition(case: Case) -> str:
    """Returns a case's condition. A sample of setting A has none until it is given its camera actions."""
    assert case.measured is not None
    return case.measured.brief.camera


def _video_of(case: Case) -> SubmittedVideo:
    assert case.sample is not None
    subset, _, sample = case.sample.partition(":")
    return SubmittedVideo(subset, sample, _condition(case))


def _as_submitted(case: Case, video: SubmittedVideo, folder: Path) -> Case:
    """Returns the case with the files that a model's folder has for it."""
    assert case.measured is not None
    measured = replace(case.measured, geometry=find_geometry(video, folder))
    return replace(case, clip_names=(video.path or video.usual_path,), measured=measured)


def _with_usual_geometry(case: Case, folder: Path) -> Case:
    return _as_submitted(case, _video_of(case), folder) if _condition(case) else case


# Camera actions


def _published_actions(dataset_folder: Path) -> dict[str | None, list[str]]:
    """Returns the actions that MBench gave each sample, which only its own models' indexes record."""
    actions: dict[str | None, list[str]] = {}
    for model in _PUBLISHED_MODELS:
        for sample, videos in _videos_by_sample(dataset_folder / "models" / model).items():
            conditions = dict.fromkeys(video.condition for video in videos)
            actions.setdefault(sample, list(conditions))
    return actions


def _videos_by_sample(folder: Path) -> dict[str | None, list[SubmittedVideo]]:
    videos_by_sample: dict[str | None, list[SubmittedVideo]] = {}
    for video in read_submission(folder):
        videos_by_sample.setdefault(video.sample_id, []).append(video)
    return videos_by_sample


def _without_listed_videos(case: Case, published: Sequence[str], file_names: str) -> list[Case]:
    """Returns the cases of a sample that a model's index lacks: those with a clip named as it was exported.

    Without any, the sample still counts: under MBench's own actions if they are known, and otherwise once.
    """
    conditions = dict.fromkeys([*published, *_KNOWN_ACTIONS])
    candidates = [_under_condition(case, condition) for condition in conditions]
    exported = [candidate for candidate in candidates if candidate.alias in file_names]
    return exported or candidates[: len(published)] or [case]


BENCHMARK = MBench()
