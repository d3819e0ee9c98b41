"""One run, from a dataset to its results. Every finished stage is a file, so repeating a run resumes it."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from ..backends.protocols import SILENT, Monitor
from ..errors import InputError
from ..media.files import digest
from ..media.store import Store
from ..media.video import sample_frames
from ..memory.dimensions import RATINGS, rated
from ..pipeline.model_loader import Role
from ..pipeline.record import Settings, Still, Take
from .cases import Case, Dataset
from .datasets import find_clip
from .methods import STORY, Method
from .reports.failure_attribution import attribute_failure
from .reports.results import GradedAnswer, Results, Row, Setup, status_of
from .tasks.generation import GenerationTask, HistoryClip
from .tasks.judging import JudgeTask
from .tasks.measurement import Measurement
from .tasks.task import Task, versions
from .workers.scheduler import WorkerPool, run_stages

SETUP_FILE, CASES = "run.json", "cases"
_T = TypeVar("_T", bound=Task)


def roles_of(method: Method, setup: Setup) -> list[Role]:
    """The models that a run may need."""
    settings = setup.generation.settings
    judge: list[Role] = [] if setup.benchmark == "st-bench" else ["judge"]
    if method.name == STORY:
        return ["vlm", "editor", "renderer", *judge]
    if method.videos or method.outside or settings is None:
        return judge
    retries = settings.render_attempts > 1 or (method.future_frame and settings.edit_attempts > 1)
    reads = method.planner == "agent" or (method.planner == "rules" and setup.generation.self_check and retries)
    wanted: dict[Role, bool] = {"vlm": reads, "editor": method.future_frame, "renderer": True, "judge": True}
    return [role for role, needed in wanted.items() if needed]


def claim(folder: Path, setup: Setup) -> None:
    """A folder is for one way of generating. Its cases, judge and protocol may change."""
    if (folder / SETUP_FILE).is_file() and any((folder / CASES).glob("*.json")):
        old, new = (
            {"benchmark": s.benchmark, **dict(s.generation), **s.generation.models, **dict(s.generation.settings or {})}
            for s in (Setup.read(folder / SETUP_FILE), setup)
        )
        for key in (k for k in new | old if k not in ("settings", "models") and old.get(k) != new.get(k)):
            raise InputError(
                f"{folder} holds a run whose {key} is {old.get(key)}, and this one's is {new.get(key)}. "
                "Give --out another folder."
            )
    setup.save(folder / SETUP_FILE, Store(folder))


@dataclass
class _Progress:
    """One case on its way."""

    case: Case
    job: GenerationTask | None = None
    job_key: str | None = None
    history: tuple[HistoryClip, ...] = ()
    image: str | None = None
    clip: str | None = None
    judge_task: JudgeTask | None = None
    measurement: Measurement | None = None
    error: str = ""
    bad_input: bool = False


@dataclass
class Run:
    dataset: Dataset
    method: Method
    setup: Setup
    worker_pool: WorkerPool
    folder: Path
    monitor: Monitor = SILENT
    identities: dict[Role, str] = field(default_factory=dict)
    """Of the models. When one changes, what it made is made again."""
    _prepared: bool = False

    @property
    def store(self) -> Store:
        return Store(self.folder / CASES)

    def execute(self) -> Results:
        claim(self.folder, self.setup)
        cases = [_Progress(case) for case in self.dataset.cases]
        if self.method.videos:
            self._each(cases, "Reading clips", self._collect)
        else:
            makers = [identity for role, identity in self.identities.items() if role != "judge"]
            for progress, key, job in self._complete(cases, self._job, makers):
                progress.job, progress.job_key, progress.clip = job, key, job.clip
                progress.history, progress.image = job.history, job.image
        for progress, _, judge_task in self._complete(
            [each for each in cases if each.clip and each.case.checks], self._exam, []
        ):
            progress.judge_task = judge_task
        measured = [each for each in cases if each.clip and each.case.measured]
        for progress, _, measurement in self._complete(measured, self._measurement, []):
            progress.measurement = measurement
        return self._results(cases)

    def _each(self, cases: list[_Progress], doing: str, work: Callable[[_Progress], None]) -> None:
        for number, progress in enumerate(cases):
            self.monitor.report(doing, number, len(cases))
            try:
                work(progress)
            except InputError as error:
                progress.error, progress.bad_input = str(error), self.method.videos is None

    def _collect(self, progress: _Progress) -> None:
        with suppress(InputError):  # They are only for the report.
            shown = GenerationTask.of(progress.case.inputs, "prompt", self.store)
            progress.history, progress.image = shown.history, shown.image
        clip = find_clip(progress.case, self.method.videos or Path())
        if clip is None:
            raise InputError(f"There is no {progress.case.clip_names[0]}.")
        sample_frames(clip, 1)
        progress.clip = self.store.put_file(clip)

    def _job(self, progress: _Progress) -> GenerationTask:
        made = self.setup.generation
        options = {"self_check": made.self_check, "trust_history": made.trust_history}
        return self.method.job(
            progress.case, self.store, settings=made.settings or Settings(seed=made.seed or 0), **options
        )

    def _exam(self, progress: _Progress) -> JudgeTask:
        setup, still = self.setup, progress.job.future_frame if progress.job else None
        judge = digest(setup.judge, self.identities.get("judge"))
        fields = {"benchmark": setup.benchmark, "judge": judge, "clip": progress.clip, "still": still}
        frames = {"frames": setup.judge_frames} if setup.judge_frames else {}
        return JudgeTask.of(progress.case, self.store, setup.protocol, **fields, **frames)

    def _measurement(self, progress: _Progress) -> Measurement:
        assert progress.case.measured and progress.clip and self.setup.poses
        return Measurement.of(progress.case.measured, progress.clip, self.setup.poses, self.worker_pool.local.features)

    def _complete(
        self, cases: list[_Progress], make: Callable[[_Progress], _T], salt: list[str]
    ) -> Iterable[tuple[_Progress, str, _T]]:
        """Each case's task, taken up from where it was saved and run to its end or its error."""
        store, keys = self.store, {}
        tasks: dict[str, Task] = {}

        def take_up(progress: _Progress) -> None:
            task = make(progress)
            key = keys[progress.case.id] = digest(task.model_dump(mode="json"), salt)
            tasks[key] = _saved(task, store.root / f"{key}.json", store)

        self._each(cases, "Reading cases", take_up)
        if not self._prepared and any(task.stage not in (None, "measure") for task in tasks.values()):
            only_exams = all(isinstance(task, JudgeTask) for task in tasks.values())
            self.worker_pool.prepare(["judge"] if only_exams else roles_of(self.method, self.setup), self.monitor)
            self._prepared = True
        errors = run_stages(
            tasks, self.worker_pool, store, lambda k, task: task.save(store.root / f"{k}.json", store), self.monitor
        )
        for progress in (progress for progress in cases if progress.case.id in keys):
            key = keys[progress.case.id]
            progress.error = errors.get(key, progress.error)
            yield progress, key, tasks[key]  # type: ignore[misc]

    def _results(self, cases: list[_Progress]) -> Results:
        tasks = [
            task for progress in cases for task in (progress.job, progress.judge_task, progress.measurement) if task
        ]
        models = _merged(task.models for task in tasks)
        records = [each.job.record for each in cases if each.job and each.job.record]
        tries: list[Still | Take] = [each for record in records for each in record.stills + record.takes]
        choosers = {attempt.verdict.judge for attempt in tries if attempt.verdict and not attempt.draft}
        return Results(
            setup=self.setup,
            models=models,
            versions=_merged([versions(), *(task.versions for task in tasks)]),
            judge_chose=models.get("judge") in choosers,
            rows=tuple(map(_row, cases)),
        )


def _saved(task: _T, path: Path, store: Store) -> _T:
    """A saved task that is damaged, or has lost a file, starts again."""
    try:
        return type(task).load(path, store).resumed()
    except InputError:
        return task


def _merged(maps: Iterable[dict[str, str]]) -> dict[str, str]:
    found: dict[str, dict[str, None]] = {}
    for each in maps:
        for key, value in each.items():
            found.setdefault(key, {})[value] = None
    return {key: ", ".join(values) for key, values in found.items()}


def _with_measures(row: Row, progress: _Progress) -> Row:
    assert progress.case.measured is not None
    names, taken = progress.case.measured.names, progress.measurement
    scores, answers = taken.scores if taken else {}, [mark.answer for mark in row.marks if mark.kind == "rating"]
    rates = {name: score.value for name, score in scores.items() if score.value is not None}
    ratings = zip([name for name in names if name in RATINGS], answers, strict=False)
    rates |= {name: rated(name, answer) for name, answer in ratings if answer}
    lacking = {name: score.reason for name, score in scores.items() if score.lacks}
    facts: dict[str, object] = {
        "rates": rates,
        "lacking": lacking,
        "dimensions": [name for name in names if name not in lacking],
    }
    if taken:
        judged = not progress.case.checks or row.status == "scored"
        status = "scored" if judged and not progress.error and facts["dimensions"] else "unscored"
        facts |= {"status": status, "plot": taken.plot, "draft": taken.draft, "seconds": row.seconds | taken.seconds}
    return row.but(**facts, prompt=" ".join(progress.case.measured.brief.captions))


def _row(progress: _Progress) -> Row:
    case, job, judge_task = progress.case, progress.job, progress.judge_task
    marks = tuple(
        GradedAnswer(
            kind=item.kind,
            question=item.question.text,
            expected=item.question.expected,
            answer=answer.answer,
            passed=None if answer.status == "unscored" else answer.status == "pass",
            probability=answer.probability,
            reason=answer.reason,
        )
        for item, answer in (judge_task.answers() if judge_task else ())
    )
    status = status_of(marks) if progress.clip else "no_clip"
    row = Row(
        id=case.id,
        category=case.category,
        pair=case.pair,
        types=case.types,
        status=status,
        reason=progress.error or next((mark.reason for mark in marks if mark.reason and status == "unscored"), ""),
        marks=marks,
        prompt=case.inputs.prompt,
        expected=case.expected,
        draft=bool(judge_task and judge_task.verdict and judge_task.verdict.draft),
        history=progress.history,
        image=progress.image,
        clip=progress.clip,
        job=progress.job_key,
        seconds={stage: time for task in (job, judge_task) if task for stage, time in task.seconds.items()},
    )
    row = _with_measures(row, progress) if case.measured else row
    return (
        row.but(failed_stage="input" if progress.bad_input else attribute_failure(case, job, judge_task))
        if row.failed
        else row
    )
