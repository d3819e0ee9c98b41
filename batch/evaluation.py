"""Sets an evaluation up: checks that its parts fit together, works out which models it needs, and starts the run."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..backends.protocols import Monitor
from ..errors import InputError
from ..media.files import digest
from ..memory.geometry import PoseConvention
from ..pipeline.cache import Cache
from ..pipeline.model_selection import ModelSelection, Role
from ..pipeline.record import Settings
from ..state.words import first_few
from .benchmarks.benchmark import Benchmark
from .benchmarks.registry import find_benchmark
from .cases import Case, Dataset
from .methods import Method
from .preflight.drafts import draft_warning
from .preflight.judge import JudgeStanding
from .reports.results import Generation, Results, Setup
from .run import Run, required_roles
from .tasks.judging import JudgeProtocol, asks_in_one_call
from .workers.placement import Placement

DEFAULT_SETTINGS = Settings(render_attempts=1)
"""An evaluation renders each case once, unless it is asked to retry."""
MAX_LISTED = 20
"""The most missing files, or cases with an error, that a message lists."""
_BUILT_IN_ONLY_SETTINGS = ("width", "height", "length", "edit_attempts", "render_attempts")


def describe_generation(
    method: Method, settings: Settings = DEFAULT_SETTINGS, *, self_check: bool = True, trust_history: bool = True
) -> Generation:
    """Returns how a method's clips are made, with only those settings that have an effect on it."""
    generation = Generation(method=method.name, probe=method.probe, condition=method.condition)
    if not method.is_external:
        settings = settings.but(future_frame=method.future_frame)
        return generation.but(settings=settings, self_check=self_check, trust_history=trust_history)
    if any(getattr(settings, name) != getattr(DEFAULT_SETTINGS, name) for name in _BUILT_IN_ONLY_SETTINGS):
        raise InputError("Size, length and attempts apply only to the built-in methods. Set them in your own.")
    if settings.control_strength != DEFAULT_SETTINGS.control_strength:
        raise InputError("--control-strength applies only to the built-in methods. Set it in your own.")
    if method.submission:
        label = method.submission.label
        return generation.but(seed=label.seed, exported_by=label.method, models=label.models)
    return generation.but(seed=settings.seed)


@dataclass(frozen=True)
class Evaluation:
    """One method on one dataset, with its models and its judge. Making one checks that these fit together."""

    dataset: Dataset
    method: Method
    generation: Generation
    models: ModelSelection
    placement: Placement
    protocol: JudgeProtocol
    judge_frames: int
    """How many frames the judge reads, under the balanced protocol."""
    poses: PoseConvention

    def __post_init__(self) -> None:
        self.placement.check(self.method)
        self.benchmark.check_run(self.dataset, self.method, self.protocol)

    @property
    def benchmark(self) -> Benchmark:
        """Returns the benchmark that the dataset belongs to."""
        return find_benchmark(self.dataset.benchmark)

    @cached_property
    def roles(self) -> list[Role]:
        """Returns the roles of all the models that may be used."""
        roles = required_roles(self.method, self.generation, self.benchmark)
        if roles and self.models.reasoner:
            roles.append("reasoner")
        return roles

    def check_files(self) -> str | None:
        """Returns a warning that lists the missing files and the unused clips, or None if there are none.

        A case with a missing file fails or stays unscored, and the rest run. If no case could run, this raises
        InputError, so that no model is loaded in vain.
        """
        missing_by_case = [self._missing_files(case) for case in self.dataset.cases]
        submission = self.method.submission
        return missing_files_warning(missing_by_case, submission.unused.notes() if submission else ())

    @cached_property
    def judge_standing(self) -> JudgeStanding | None:
        """Returns what is known of the judge, or None if no case has a question for it."""
        if not any(case.checks for case in self.dataset.cases):
            return None
        return JudgeStanding.of(self.models)

    def model_warnings(self) -> list[str]:
        """Returns the reasons why these models can give no scores, or only doubtful ones. None of them is loaded."""
        about_drafts = draft_warning(self.dataset.cases, self.method, self.models, self.placement.loaders)
        warnings = [about_drafts] if about_drafts else []
        if self.judge_standing:
            warnings += [str(note) for note in self.judge_standing.warnings(self.models.specifier("judge"))]
        return warnings

    def setup(self) -> Setup:
        """Returns the record of this evaluation's settings that is saved with its results."""
        judge_label = self.models.label("judge")
        labels: dict[str, str] = {role: self.models.label(role) for role in self.roles if role != "judge"}
        if self.placement.loaders:
            labels["loaders"] = digest(self.placement.loaders)[:8]
        return Setup(
            benchmark=self.dataset.benchmark,
            dataset=self.dataset.source.resolve().name,
            generation=self.generation.but(models={**labels, **self.generation.models}),
            judge=judge_label,
            protocol=self.protocol,
            one_call=asks_in_one_call(self.protocol),
            judge_frames=self.judge_frames if self.protocol == "balanced" else None,
            poses=self.poses if self.benchmark.measures_video else None,
        )

    def run(self, setup: Setup, folder: Path, cache: Cache, monitor: Monitor) -> Results:
        """Starts the workers, and takes every case through its stages. `setup` is what `setup()` returned."""
        with self.placement.worker_pool(self.method, self.models, cache) as worker_pool:
            identities = {role: self.models.identity(role) for role in self.roles}
            results = Run(self.dataset, self.method, setup, worker_pool, folder, monitor, identities).execute()
        return results.but(judge_standing=self.judge_standing)

    def _missing_files(self, case: Case) -> list[Path]:
        videos = self.method.videos
        needed = list(case.references)
        if videos is None or self.protocol == "paper":
            needed.extend(case.input_files)
        if videos is None and self.method.probe and case.card:
            needed.append(case.card)
        missing = [path for path in needed if not path.is_file()]
        submission = self.method.submission
        if submission and case.id not in submission.clips:
            missing.append(submission.folder / submission.expected_name(case))
        return missing


def missing_files_warning(missing_by_case: Sequence[list[Path]], remarks: Sequence[str] = ()) -> str | None:
    """Returns a warning about each case's missing files, followed by `remarks`, or None if there is nothing to say.

    Raises InputError if every case lacks a file.
    """
    incomplete = [paths for paths in missing_by_case if paths]
    if not incomplete:
        return "\n".join(remarks) or None
    listing = "\n".join([_list_files([path for paths in incomplete for path in paths]), *remarks])
    if len(incomplete) == len(missing_by_case):
        raise InputError(f"No case has all its files. Check the paths, or use 'bench download'. Missing:{listing}")
    return f"{len(incomplete)} of {len(missing_by_case)} cases lack files. Missing:{listing}"


def _list_files(paths: list[Path]) -> str:
    """Returns the first few distinct paths, each indented on a new line."""
    distinct = [str(path) for path in dict.fromkeys(paths)]
    return "".join(f"\n  {line}" for line in first_few(distinct, MAX_LISTED))
