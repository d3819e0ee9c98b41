"""Turns what a run did for one case into that case's row of the results."""

from dataclasses import dataclass, field

from ...backends.vlm.request_count import sum_by_role
from ...memory.dimensions import RATINGS, rating_to_score
from ..cases import DECIDING_KINDS, Case, MeasurementSpec
from ..tasks.camera import CameraTask
from ..tasks.generation import GenerationTask, HistoryClip
from ..tasks.judging import JudgeTask
from ..tasks.measurement import Measurement
from ..tasks.request_log import TaskRequests
from ..tasks.task import Task
from .failure_attribution import attribute_failure
from .results import CaseStatus, GradedAnswer, Row, status_of


@dataclass
class CaseProgress:
    """What a run has so far for one case. The run fills it in, step by step."""

    case: Case
    generation_task: GenerationTask | None = None
    generation_key: str | None = None
    history: tuple[HistoryClip, ...] = ()
    image: str | None = None
    clip: str | None = None
    judge_task: JudgeTask | None = None
    measurement: Measurement | None = None
    clip_seconds: float | None = None
    requests: list[TaskRequests] = field(default_factory=list)
    """The count of each task that was run for this case, and not for an earlier one with the same inputs."""
    error: str = ""
    has_bad_input: bool = False
    """Whether the error lies in the dataset's files, rather than in the method."""
    has_service_fault: bool = False
    """Whether the error lies with a service, so that a missing clip says nothing about the method."""

    @property
    def tasks(self) -> list[Task]:
        """Returns the tasks that the case has, in the order in which they ran."""
        return [task for task in (self.generation_task, self.judge_task, self.measurement) if task]


def make_row(progress: CaseProgress) -> Row:
    """Returns the row of a case that has gone as far as it can."""
    row = _judged_row(progress)
    if progress.case.measured:
        row = _with_measurements(row, progress.case.measured, progress)
    if not row.failed:
        return row
    if progress.has_bad_input:
        return row.but(failed_stage="input")
    return row.but(failed_stage=attribute_failure(progress.case, progress.generation_task, progress.judge_task))


def _judged_row(progress: CaseProgress) -> Row:
    case = progress.case
    judge_task = progress.judge_task
    marks = _graded_answers(judge_task) if judge_task else ()
    status_without_clip: CaseStatus = "unscored" if progress.has_service_fault else "no_clip"
    status = status_of(marks) if progress.clip else status_without_clip
    reason = progress.error
    if not reason and status == "unscored":
        unanswered = [graded for graded in marks if graded.passed is None and graded.kind in DECIDING_KINDS]
        reason = unanswered[0].reason if unanswered else ""
    seconds: dict[str, float] = {}
    for task in progress.tasks:
        seconds.update(task.seconds)
    return Row(
        id=case.id,
        category=case.category,
        pair=case.pair,
        types=case.types,
        status=status,
        reason=reason,
        marks=marks,
        prompt=case.inputs.prompt,
        expected=case.expected,
        draft=bool(judge_task and judge_task.verdict and judge_task.verdict.draft),
        history=progress.history,
        image=progress.image,
        clip=progress.clip,
        job=progress.generation_key,
        seconds=seconds,
        requests=sum_by_role(count.by_role for count in progress.requests),
        all_requests_counted=_were_all_requests_counted(progress),
    )


def _were_all_requests_counted(progress: CaseProgress) -> bool:
    """A workflow or a story that a ComfyUI server runs whole does not say what its models were asked."""
    task = progress.generation_task
    ran_whole_on_server = task is not None and bool(task.outside) and "comfyui" in task.versions
    return not ran_whole_on_server and all(count.complete for count in progress.requests)


def _graded_answers(judge_task: JudgeTask) -> tuple[GradedAnswer, ...]:
    marks = []
    for item, answer in judge_task.answers():
        graded = GradedAnswer(
            kind=item.kind,
            question=item.question.text,
            expected=item.question.expected,
            answer=answer.answer,
            passed=answer.passed,
            probability=answer.probability,
            reason=answer.reason,
        )
        marks.append(graded)
    return tuple(marks)


def _with_measurements(row: Row, measured: MeasurementSpec, progress: CaseProgress) -> Row:
    measurement = progress.measurement
    scores = measurement.scores if measurement else {}
    measured_rates = {name: score.value for name, score in scores.items() if score.value is not None}
    uncomputed = {name: score.reason for name, score in scores.items() if score.lacks}
    row = row.but(
        rates=measured_rates | _rating_rates(row, measured),
        lacking=uncomputed,
        dimensions=[name for name in measured.names if name not in uncomputed],
        gated=measured.gated,
        prompt=" ".join(measured.brief.captions),
    )
    if progress.case.inputs.camera:
        row = row.but(prompt=progress.case.inputs.prompt, clip_seconds=progress.clip_seconds)
    if isinstance(progress.generation_task, CameraTask):
        row = row.but(camera_control=progress.generation_task.controlled)
    if measurement is None:
        return row
    is_judged = row.status == "scored" or not progress.case.checks
    is_scored = is_judged and bool(row.dimensions) and not progress.error
    return row.but(status="scored" if is_scored else "unscored", plot=measurement.plot, draft=measurement.draft)


def _rating_rates(row: Row, measured: MeasurementSpec) -> dict[str, float]:
    """Returns the rates of the dimensions that the judge rates. Their questions are in the dimensions' order."""
    rated_dimensions = [name for name in measured.names if name in RATINGS]
    answers = [graded.answer for graded in row.marks if graded.kind == "rating"]
    return {
        name: rating_to_score(name, answer) for name, answer in zip(rated_dimensions, answers, strict=False) if answer
    }
