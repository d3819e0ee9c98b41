"""StateBench: continuing a video so that something which was hidden is shown again, in the right state.

Cases are read in the published schema, or in that of the StateAgent paper's appendix A.2.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, ClassVar

from pydantic import BeforeValidator, Field, ValidationError

from ...agent.parse import MAX_PROMPT_LENGTH
from ...errors import InputError
from ...harness.schema.sections import as_list
from ...judge.questionnaires.continuation import ContinuationQuestionnaire
from ...media.files import path_inside
from ...state.checklist import MAX_QUESTIONS, Group, Question
from ...state.values import Foreign, explain_validation_error
from ..cases import MAX_CASES, UNCATEGORISED, Case, Check, Dataset, Inputs, ReferenceFrame, category_key
from ..methods import DIRECT_EDIT, LAST_FRAME, STATE_PROMPT, STATEAGENT
from ..reports.results import GradedAnswer, Row
from ..reports.tables import Column, Heading, Scores, Table, pooled_table
from ..reports.tallies import Tally
from .benchmark import Benchmark, JsonReader, read_dataset_json
from .official_results import OfficialRow, read_official_rows

_MAX_SHOTS = 16
_FILE_PATTERNS = (
    "metadata/statebench.json",
    "statebench/metadata/statebench.json",
    "statebench.json",
    "metadata/*.json",
    "*.json",
)
_GROUP_PATTERNS: dict[str, Group] = {
    "violation|halluc": "violation",
    "reveal|expos|action": "exposure",
    "state|consisten|correct": "state",
}
"""A question's group goes by a word in its checklist key, since the appendix names the lists and not their keys."""
_TYPE_KEYS = ("state_type", "fine_type", "reasoning_type")
_PAPER_CATEGORIES = {
    "past_visible": "Past-visible",
    "occluded_process": "Occluded-process",
    "complex_transition": "Complex-transition",
}
"""The heading of each in the paper's table, in its order."""


class StateBench(Benchmark):
    """One JSON file of cases, each with history clips, a prompt for the next shot and a checklist."""

    name = "statebench"
    title = "StateBench"
    layout = "metadata/statebench.json"
    detection_order = 3  # It takes any JSON file for its own.
    methods = (STATEAGENT, STATE_PROMPT, DIRECT_EDIT, LAST_FRAME)
    metrics: ClassVar = {"ses": "SES", "sc": "SC", "hr": "HR", "scs": "SCS", "scs_all": "SCS-All"}
    meanings: ClassVar = {
        "ses": "State exposure score: the share of clips in which the action happens and exposes the hidden state.",
        "sc": "State correctness: in exposed clips, the share of the questions on the expected state that pass.",
        "hr": "Hallucination rate: in exposed clips, the share of questions that find a violation, such as a copy.",
        "scs": "State consistency score: in exposed clips, the share of state and violation questions that pass.",
        "scs_all": "SCS over all cases, where one that is not exposed scores 0.",
    }
    purpose = "StateBench tests whether a continuation reveals, in the right state, what the earlier clips hid."
    lower_is_better = ("hr",)
    terms: ClassVar = {
        "Exposed": "The clip passes its exposure questions. If it does not, its other answers are not counted.",
        "Category": (
            "In past_visible the history shows the state before it is hidden. In occluded_process the state changes "
            "out of view. In complex_transition the change is harder, and must be reasoned out."
        ),
        "Pooled": "Each question counts once, as in the paper's equations. Elsewhere each case does, as in its table.",
    }
    no_clip_effect = "It counts as not exposed, so it scores 0 in SES and SCS-All."
    metrics_by_kind: ClassVar = {
        "exposure": ("ses", "scs_all"),
        "state": ("sc", "scs", "scs_all"),
        "violation": ("hr", "scs", "scs_all"),
    }
    pass_fail_metrics = ("ses",)
    protocols = ("balanced", "official", "paper")
    official_frame_rate = 2  # Its tool sends the video whole, and its default server reads two frames a second.
    questionnaire = ContinuationQuestionnaire
    official_results_file = "eval.json"

    def load(self, path: Path, read_json: JsonReader) -> Dataset | None:
        """Reads the file at `path`, or the folder's one JSON file."""
        if path.is_file():
            return read_statebench(path, read_json)
        for pattern in _FILE_PATTERNS:
            files = sorted(file for file in path.glob(pattern) if not file.name.startswith("."))
            if len(files) > 1:
                raise InputError(
                    f"{path}: there are several JSON files, such as {files[0].name}. Give the dataset's own."
                )
            if files:
                return read_statebench(files[0], read_json)
        return None

    def tallies(self, rows: Sequence[Row]) -> dict[str, Tally]:
        """Averages cases, as the paper's table and code do."""
        return {row.id: _tally(row, pooled=False) for row in rows}

    def pooled_tallies(self, rows: Sequence[Row]) -> dict[str, Tally]:
        """Pools questions, as the paper's equations do."""
        return {row.id: _tally(row, pooled=True) for row in rows}

    def read_official_results(self, data: Any, path: Path) -> list[Row] | None:
        """Reads an `eval.json`, which is a list of cases."""
        return read_official_rows(data, _EvalRow, score_keys=("ses", "scs", "error"), path=path)

    def run_tables(self, scores: Scores) -> list[Table]:
        """Adds a table of the pooled scores after that of the categories."""
        by_category, *others = super().run_tables(scores)
        return [by_category, pooled_table(scores, self.metrics), *others]

    def paper_columns(self, categories: Sequence[str]) -> list[Column]:
        """Returns four scores for each category, and then three overall."""
        columns = []
        for category in _in_paper_order(categories):
            for metric in ("ses", "sc", "hr", "scs"):
                text = self.metrics[metric]
                group = _PAPER_CATEGORIES.get(category, category)
                columns.append(Column(Heading(text, group, plain=f"{category} {text}"), metric, category))
        for metric in ("ses", "scs", "scs_all"):
            text = self.metrics[metric]
            columns.append(Column(Heading(text, "Overall", plain=text), metric))
        return columns


# Scores


def _tally(row: Row, pooled: bool) -> Tally:
    """Applies equations 6 to 9 of the StateAgent paper to one case."""
    if row.status == "unscored":
        return {}
    if row.status == "no_clip" or not all(row.passes("exposure")):
        return {"ses": (0, 1), "scs_all": (0, 1)}

    tally: Tally = {"ses": (1, 1)}
    passes_by_metric = {
        "sc": ("state", row.passes("state")),
        "hr": ("violation", row.passes("violation")),
        "scs": ("scs", row.passes("state", "violation")),
    }
    for metric, (saved_rate_key, passes) in passes_by_metric.items():
        # An eval.json without details has only the rates.
        rate = passes.count(True) / len(passes) if passes else row.rates.get(saved_rate_key)
        if rate is None:
            continue
        if metric == "hr":
            rate = 1 - rate  # The hallucination rate counts the questions that failed.
        weight = len(passes) if pooled else 1
        tally[metric] = (weight * rate, weight)
        if metric == "scs":
            tally["scs_all"] = (rate, 1)
    return tally


def _in_paper_order(present: Sequence[str]) -> list[str]:
    of_the_paper = [category for category in _PAPER_CATEGORIES if category in present]
    others = [category for category in present if category not in _PAPER_CATEGORIES]
    return of_the_paper + others


# The dataset

_Prompt = Annotated[str, Field(max_length=MAX_PROMPT_LENGTH)]


@dataclass(frozen=True)
class _Continuation:
    """What both schemas say about a case."""

    history: list[tuple[str, str]]
    """The path and prompt of each earlier shot."""
    prompt: str
    expected: str
    checklist: dict[str, Any]


class _Shot(Foreign):
    prompt: _Prompt


class _Reference(Foreign):
    id: str
    path: str
    purpose: _Prompt = ""


class _ChecklistItem(Foreign):
    question: str
    reference_frame_ids: tuple[str, ...] = ()


class _Entry(Foreign):
    id: str = Field(min_length=1, max_length=200)
    difficulty: str = ""
    category: str = ""
    reference_frames: tuple[_Reference, ...] = ()


class _PublishedEntry(_Entry):
    shots: tuple[_Shot, ...] = Field(min_length=2, max_length=_MAX_SHOTS)
    expected_state: _Prompt = ""
    checklist: dict[str, Any]
    video_path: str = ""

    def continuation(self) -> _Continuation:
        *earlier_shots, next_shot = self.shots
        # video_path names the first shot alone, however many there are.
        first_video = PurePosixPath(self.video_path.replace("\\", "/") or f"data/{self.id}/shot1.mp4")
        history = [(str(first_video), earlier_shots[0].prompt)]
        for number, shot in enumerate(earlier_shots[1:], start=2):
            video = first_video.parent / f"shot{number}{first_video.suffix}"
            history.append((str(video), shot.prompt))
        return _Continuation(history, next_shot.prompt, self.expected_state, self.checklist)


class _AppendixEntry(_Entry):
    previous_video: Annotated[tuple[str, ...], BeforeValidator(as_list)] = Field(min_length=1, max_length=_MAX_SHOTS)
    previous_prompt: Annotated[tuple[_Prompt, ...], BeforeValidator(as_list)] = ()
    continuation_prompt: _Prompt
    target_state: _Prompt = ""
    evaluation: dict[str, Any]

    def continuation(self) -> _Continuation:
        videos = self.previous_video
        prompts = self.previous_prompt or ("",)
        if len(prompts) == 1:
            prompts = prompts * len(videos)
        if len(prompts) != len(videos):
            raise InputError(f"there are {len(videos)} previous videos and {len(prompts)} previous prompts.")
        history = list(zip(videos, prompts, strict=True))
        return _Continuation(history, self.continuation_prompt, self.target_state, self.evaluation)


def read_statebench(file: Path, read_json: JsonReader = read_dataset_json) -> Dataset:
    """Reads a StateBench file, which has a list of cases, an object with `cases`, or one case."""
    entries = read_json(file)
    if isinstance(entries, dict):
        entries = entries.get("cases", [entries])
    if not isinstance(entries, list) or len(entries) > MAX_CASES:
        raise InputError(f"{file}: a StateBench file is a list of up to {MAX_CASES:,} cases.")
    root = file.absolute().parent
    if root.name == "metadata":
        root = root.parent
    cases = []
    for number, entry in enumerate(entries, start=1):
        location = f"{file}, case {number}"
        if isinstance(entry, dict) and "id" in entry:
            location += f" ({entry['id']})"
        try:
            cases.append(_read_case(entry, root))
        except ValidationError as error:
            raise InputError(f"{location}: {explain_validation_error(error)}") from error
        except InputError as error:
            raise InputError(f"{location}: {error}") from error
    return Dataset(StateBench.name, file, tuple(cases))


def _read_case(data: Any, root: Path) -> Case:
    entry = _parse_entry(data)
    continuation = entry.continuation()
    if not continuation.prompt.strip():
        raise InputError("the prompt of the shot to be generated is empty.")
    references = {reference.id: _media_path(root, reference.path) for reference in entry.reference_frames}
    checks = tuple(_read_checklist(continuation.checklist, references))
    has_exposure = any(check.kind == "exposure" for check in checks)
    if not has_exposure or len(checks) > MAX_QUESTIONS:
        raise InputError(f"the checklist needs a 'reveal_achieved' question, and may have {MAX_QUESTIONS} in all.")
    history = tuple((_media_path(root, video), prompt) for video, prompt in continuation.history)
    cited_ids = {frame_id for check in checks for frame_id in check.reference_ids}
    purposes = {reference.id: reference.purpose for reference in entry.reference_frames}
    cited = [ReferenceFrame(name, path, purposes[name]) for name, path in references.items() if name in cited_ids]
    shot_number = len(history) + 1
    clip_stems = (f"{shot_number:02}", f"shot{shot_number}", f"shot{shot_number:02}")
    return Case(
        id=entry.id,
        category=category_key(entry.difficulty or entry.category) or UNCATEGORISED,
        inputs=Inputs(continuation.prompt, history),
        checks=checks,
        expected=continuation.expected,
        clip_names=tuple(f"{entry.id}/{stem}.mp4" for stem in clip_stems),
        types={key: data[key] for key in _TYPE_KEYS if isinstance(data.get(key), str) and data[key]},
        reference_frames=tuple(cited),
    )


def _parse_entry(data: Any) -> _PublishedEntry | _AppendixEntry:
    if not isinstance(data, dict):
        raise InputError("a case is an object with an id, shots and a checklist.")
    has_appendix_keys = "continuation_prompt" in data or "previous_video" in data
    if has_appendix_keys and "shots" not in data:
        return _AppendixEntry.model_validate(data)
    return _PublishedEntry.model_validate(data)


def _media_path(root: Path, name: str) -> Path:
    """Returns where a clip or picture is. The media may also have been unpacked without their `data` folder."""
    path = path_inside(root, name, follow_links=False)
    without_data_folder = path_inside(root, name.removeprefix("data/"), follow_links=False)
    if not path.exists() and without_data_folder.exists():
        return without_data_folder
    return path


def _read_checklist(checklist: dict[str, Any], references: dict[str, Path], nested: bool = False) -> Iterator[Check]:
    """Yields a checklist's questions. Each is worded so that yes is right, those about violations too."""
    for key, value in checklist.items():
        is_section = isinstance(value, dict) and "question" not in value
        if is_section and not nested:
            yield from _read_checklist(value, references, nested=True)
            continue
        group = _group_of(key)
        if group is None:
            raise InputError(f"the checklist has '{key}'. Use reveal_achieved, state_correct and no_violation.")
        for item in as_list(value) or ():
            if item:
                yield _read_check(item, group, references)


def _read_check(data: Any, group: Group, references: dict[str, Path]) -> Check:
    if not isinstance(data, dict):
        data = {"question": data}
    item = _ChecklistItem.model_validate(data)
    for frame_id in item.reference_frame_ids:
        if frame_id not in references:
            raise InputError(f"a question cites the reference frame '{frame_id}', which the case does not list.")
    cited = tuple(references[frame_id] for frame_id in item.reference_frame_ids)
    return Check(group, Question(text=item.question, group=group), cited, item.reference_frame_ids)


def _group_of(checklist_key: str) -> Group | None:
    for pattern, group in _GROUP_PATTERNS.items():
        if re.search(pattern, checklist_key.lower()):
            return group
    return None


# The official tool's eval.json

_Rate = Annotated[float, Field(ge=0, le=1, allow_inf_nan=False)]


class _EvalDetail(Foreign):
    category: str
    answer: str | None = None
    reason: str = ""
    passed: bool | None = Field(default=None, alias="pass")

    def graded(self, question: str, group: Group) -> GradedAnswer:
        passed = self.passed
        if passed is None:
            passed = self.answer is not None and self.answer.lower() == "yes"
        return GradedAnswer(kind=group, question=question, answer=self.answer, passed=passed, reason=self.reason)


class _EvalRow(OfficialRow):
    id: str
    difficulty: str = UNCATEGORISED
    error: str = ""
    ses: bool | None = None
    scs: _Rate | None = None
    state_correct_score: _Rate | None = None
    no_violation_score: _Rate | None = None
    details: dict[str, _EvalDetail] = Field(default_factory=dict)

    def to_row(self) -> Row:
        category = category_key(self.difficulty)
        if self.error or self.ses is None:
            return Row(id=self.id, category=category, status="unscored", reason=self.error or "It has no ses.")
        answers = []
        for question, detail in self.details.items():
            group = _group_of(detail.category)
            if group is not None and group != "exposure":
                answers.append(detail.graded(question, group))
        rates = {}
        if not answers:
            saved = {"scs": self.scs, "state": self.state_correct_score, "violation": self.no_violation_score}
            rates = {key: rate for key, rate in saved.items() if rate is not None}
        exposure = GradedAnswer(kind="exposure", passed=self.ses)
        return Row(id=self.id, category=category, status="scored", marks=(exposure, *answers), rates=rates)


BENCHMARK = StateBench()
