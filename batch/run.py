"""Takes a dataset's cases through generation, judging and measurement.

Every finished stage is saved as a file in the run's folder, so repeating a run resumes it.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar, cast

from ..backends.protocols import SILENT, Monitor
from ..errors import InputError, ServiceFault
from ..judge.checklist import DEFAULT_JUDGE_FRAMES
from ..media.files import digest
from ..media.store import Store
from ..media.video import duration, sample_frames
from ..pipeline.capabilities import capabilities_of
from ..pipeline.model_loader import ModelLoader
from ..pipeline.model_selection import Role
from ..pipeline.record import Settings
from .benchmarks.benchmark import SUBMISSION_FOLDER, Benchmark
from .benchmarks.registry import find_benchmark
from .cases import Dataset
from .conditions import labelled_name
from .exchange.clips import UnusedClips
from .methods import Method
from .reports.results import CASES_FOLDER, SETUP_FILE, Generation, Results, Setup
from .reports.rows import CaseProgress, make_row
from .tasks.generation import GenerationTask
from .tasks.judging import JudgeTask
from .tasks.measurement import Measurement
from .tasks.paid_calls import announce_paid_calls
from .tasks.request_log import RequestLog
from .tasks.task import Task, versions
from .workers.pool import WorkerPool, run_stages

_TaskT = TypeVar("_TaskT", bound=Task)
_CLIP_MAKING_STAGES = ("render", "generate")


def required_roles(method: Method, generation: Generation, benchmark: Benchmark) -> list[Role]:
    """Returns the roles of the models that a run may need, apart from the reasoner."""
    roles = _generation_roles(method, generation)
    if benchmark.needs_judge:
        roles.append("judge")
    return roles


def roles_before_render(method: Method, generation: Generation) -> list[Role]:
    """Returns the roles of the models that prepare what the renderer is given, apart from the reasoner."""
    return [role for role in _generation_roles(method, generation) if role != "renderer"]


def _generation_roles(method: Method, generation: Generation) -> list[Role]:
    if method.is_story:
        return ["vlm", "editor", "renderer"]
    settings = generation.settings
    if method.is_external or settings is None:
        return []
    retries_edits = method.future_frame and settings.edit_attempts > 1
    retries = retries_edits or settings.render_attempts > 1
    checks_attempts = method.planner == "rules" and generation.self_check and retries
    roles: list[Role] = []
    if method.planner == "agent" or checks_attempts:
        roles.append("vlm")
    if method.future_frame:
        roles.append("editor")
    roles.append("renderer")
    return roles


def claim_folder(folder: Path, setup: Setup) -> None:
    """Saves the setup in `folder`. Raises InputError if the folder has cases that were generated in another way.

    A folder is for one way of generating. Its cases, judge and protocol may change.
    """
    setup_file = folder / SETUP_FILE
    if setup_file.is_file() and any((folder / CASES_FOLDER).glob("*.json")):
        old = _generation_values(_with_late_labels(Setup.read(setup_file), setup.generation))
        new = _generation_values(setup)
        for key in new | old:
            if old.get(key) != new.get(key):
                raise InputError(
                    f"{folder} holds a run whose {key} is {old.get(key)}, and this one's is {new.get(key)}. "
                    "Give --out another folder."
                )
    setup.save(setup_file, Store(folder))


def _with_late_labels(setup: Setup, later: Generation) -> Setup:
    """Returns the setup of a judged folder of clips, with any seed or condition that it lacked and is now given."""
    generation = setup.generation
    if generation.settings is None and generation.seed is None:
        generation = generation.but(seed=later.seed)
    if later.condition.is_known and not generation.condition.is_known:
        name = labelled_name(generation.method, later.condition.name)
        generation = generation.but(method=name, probe=later.probe, condition=later.condition)
    return setup.but(generation=generation)


def _generation_values(setup: Setup) -> dict[str, object]:
    """Returns everything that affects a run's clips, as one flat mapping."""
    generation = setup.generation
    values: dict[str, object] = {"benchmark": setup.benchmark, **dict(generation)}
    del values["models"], values["settings"]
    values.update(generation.models)
    if generation.settings:
        values.update(dict(generation.settings))
    return values


@dataclass
class Run:
    """One pass of a method over a dataset, kept in `folder`."""

    dataset: Dataset
    method: Method
    setup: Setup
    worker_pool: WorkerPool
    folder: Path
    monitor: Monitor = SILENT
    model_identities: dict[Role, str] = field(default_factory=dict)
    """When a model's identity changes, what it made is made again."""
    _workers_prepared: bool = False
    _until: tuple[str, ...] = ()
    """The stages that it stops short of."""

    @property
    def store(self) -> Store:
        """Returns the store of the run's tasks, frames and clips."""
        return Store(self.folder / CASES_FOLDER)

    @property
    def _roles(self) -> list[Role]:
        """Returns the roles of the models that its stages may need, apart from the reasoner."""
        if self._until:
            return roles_before_render(self.method, self.setup.generation)
        return required_roles(self.method, self.setup.generation, find_benchmark(self.setup.benchmark))

    def execute(self) -> Results:
        """Does whatever is not yet done, and returns the results. An error in one case does not stop the others."""
        claim_folder(self.folder, self.setup)
        cases = [CaseProgress(case) for case in self.dataset.cases]
        if self.method.videos:
            self._for_each(cases, "Reading clips", self._collect_clip)
        else:
            self._generate(cases)
            self._submit([progress for progress in cases if progress.clip])
        with_clip = [progress for progress in cases if progress.clip]
        self._judge([progress for progress in with_clip if progress.case.checks])
        self._measure([progress for progress in with_clip if progress.case.measured])
        return self._results(cases)

    def prepare_for_render(self) -> list[CaseProgress]:
        """Does whatever is not yet done of the stages before the render, and returns how far each case has come."""
        self._until = _CLIP_MAKING_STAGES
        cases = [CaseProgress(case) for case in self.dataset.cases]
        self._generate(cases)
        return cases

    def _collect_clip(self, progress: CaseProgress) -> None:
        assert self.method.submission is not None
        with suppress(InputError):  # The inputs are only for the report.
            inputs = GenerationTask.of(progress.case.inputs, "prompt", self.store)
            progress.history = inputs.history
            progress.image = inputs.image
        clip = self.method.submission.clips.get(progress.case.id)
        if clip is None:
            raise InputError(f"There is no {self.method.submission.expected_name(progress.case)}.")
        sample_frames(clip, 1)  # Raises InputError if the file is not a video.
        progress.clip = self.store.put_file(clip)

    def _generate(self, cases: list[CaseProgress]) -> None:
        identities = [identity for role, identity in self.model_identities.items() if role != "judge"]
        for progress, key, task in self._run_tasks(cases, self._generation_task, identities):
            progress.generation_task = task
            progress.generation_key = key
            progress.clip = task.clip
            progress.history = task.history
            progress.image = task.image

    def _submit(self, cases: list[CaseProgress]) -> None:
        clips = [(progress.case, self.store.clip_path(str(progress.clip))) for progress in cases]
        submitted = find_benchmark(self.setup.benchmark).submit(clips, self.folder / SUBMISSION_FOLDER)
        for progress, case in zip(cases, submitted, strict=True):
            progress.case = case

    def _judge(self, cases: list[CaseProgress]) -> None:
        for progress, _key, task in self._run_tasks(cases, self._judge_task):
            progress.judge_task = task

    def _measure(self, cases: list[CaseProgress]) -> None:
        for progress, _key, task in self._run_tasks(cases, self._measurement_task):
            progress.measurement = task
            if progress.case.inputs.camera and not progress.error:
                progress.clip_seconds = duration(self.store.clip_path(task.clip))

    def _generation_task(self, progress: CaseProgress) -> GenerationTask:
        generation = self.setup.generation
        return self.method.generation_task(
            progress.case,
            self.store,
            settings=generation.settings or Settings(seed=generation.seed or 0),
            self_check=generation.self_check,
            trust_history=generation.trust_history,
        )

    def _judge_task(self, progress: CaseProgress) -> JudgeTask:
        generation_task = progress.generation_task
        return JudgeTask.of(
            progress.case,
            self.store,
            self.setup.protocol,
            benchmark=self.setup.benchmark,
            judge=digest(self.setup.judge, self.model_identities.get("judge")),
            frames=self.setup.judge_frames or DEFAULT_JUDGE_FRAMES,
            clip=progress.clip,
            still=generation_task.future_frame if generation_task else None,
        )

    def _measurement_task(self, progress: CaseProgress) -> Measurement:
        assert progress.case.measured and progress.clip and self.setup.poses
        return Measurement.of(progress.case.measured, progress.clip, self.setup.poses, self.worker_pool.local.features)

    def _for_each(self, cases: list[CaseProgress], activity: str, work: Callable[[CaseProgress], None]) -> None:
        """Calls `work` on each case, and notes an InputError as that case's error."""
        for number, progress in enumerate(cases):
            self.monitor.report(activity, number, len(cases))
            try:
                work(progress)
            except InputError as error:
                progress.error = str(error)
                progress.has_bad_input = self.method.videos is None

    def _run_tasks(
        self, cases: list[CaseProgress], make_task: Callable[[CaseProgress], _TaskT], identities: Sequence[str] = ()
    ) -> list[tuple[CaseProgress, str, _TaskT]]:
        """Makes or resumes a task for each case, and runs it to its end or its error.

        Returns each case that has a task, with the task's key and its last state. `identities` go into the keys.
        """
        key_by_case: dict[str, str] = {}
        tasks: dict[str, Task] = {}
        request_log = RequestLog(self.store)

        def add_task(progress: CaseProgress) -> None:
            task = make_task(progress)
            key = digest(task.model_dump(mode="json"), identities)
            key_by_case[progress.case.id] = key
            tasks[key] = self._resume(key, task)
            if tasks[key].models.keys().isdisjoint(("vlm", "judge")):
                request_log.begin(key)

        self._for_each(cases, "Reading cases", add_task)
        self._prepare_workers(tasks.values())
        self._announce_paid_calls(tasks.values())
        errors = run_stages(
            tasks, self.worker_pool, self.store, self._save_task, self.monitor, self._until, request_log.add
        )

        outcomes = []
        uncounted_keys = set(tasks)
        for progress in cases:
            key = key_by_case.get(progress.case.id)
            if key in errors:
                progress.error = str(errors[key])
                progress.has_service_fault = isinstance(errors[key], ServiceFault)
            if key is not None:
                outcomes.append((progress, key, cast(_TaskT, tasks[key])))
            if key in uncounted_keys:
                uncounted_keys.remove(key)
                progress.requests.append(request_log.read(key))
        return outcomes

    def _task_file(self, key: str) -> Path:
        return self.store.root / f"{key}.json"

    def _save_task(self, key: str, task: Task) -> None:
        task.save(self._task_file(key), self.store)

    def _resume(self, key: str, task: Task) -> Task:
        """Returns the task as it was last saved. One that is damaged, or has lost a file for good, starts again."""
        try:
            saved = type(task).read(self._task_file(key))
            self.store.take_from(self.worker_pool.local.cache, saved.held_frames(), saved.clips())
        except InputError:
            return task
        return saved.resumed()

    def _prepare_workers(self, tasks: Collection[Task]) -> None:
        """Has the workers check their models, before the first stage that needs any."""
        needs_workers = any(task.stage not in (None, "measure", *self._until) for task in tasks)
        if self._workers_prepared or not needs_workers:
            return
        roles: list[Role] = ["judge"] if all(isinstance(task, JudgeTask) for task in tasks) else self._roles
        self.worker_pool.prepare(roles, self.monitor)
        self._workers_prepared = True

    def _announce_paid_calls(self, tasks: Collection[Task]) -> None:
        generation_tasks = [task for task in tasks if isinstance(task, GenerationTask)]
        if generation_tasks:
            local = self.worker_pool.local
            loader = ModelLoader(local.models, local.cache)
            announce_paid_calls(generation_tasks, loader, self._roles, self.store, self.monitor)

    def _results(self, cases: list[CaseProgress]) -> Results:
        tasks = [task for progress in cases for task in progress.tasks]
        models = _merge_values(task.models for task in tasks)
        task_versions = [task.versions for task in tasks]
        return Results(
            setup=self.setup,
            models=models,
            versions=_merge_values([versions(), *task_versions]),
            judge_chose=models.get("judge") in _models_that_chose(tasks),
            rows=tuple(make_row(progress) for progress in cases),
            unused_clips=self.method.submission.unused if self.method.submission else UnusedClips(),
        )


def _models_that_chose(tasks: Iterable[Task]) -> set[str | None]:
    """Returns the names of the models whose verdicts chose among a method's attempts."""
    names: set[str | None] = set()
    for task in tasks:
        if not isinstance(task, GenerationTask) or task.record is None:
            continue
        for attempts in (task.record.stills, task.record.takes):
            repeatable = [attempt for attempt in attempts if capabilities_of(attempt).can_retry]
            names.update(attempt.verdict.judge for attempt in repeatable if attempt.verdict)
    return names


def _merge_values(mappings: Iterable[dict[str, str]]) -> dict[str, str]:
    """Merges mappings into one. Where they differ, a key gets all of its values, with commas between them."""
    values_by_key: dict[str, list[str]] = {}
    for mapping in mappings:
        for key, value in mapping.items():
            values = values_by_key.setdefault(key, [])
            if value not in values:
                values.append(value)
    return {key: ", ".join(values) for key, values in values_by_key.items()}
