"""An export: takes a dataset's cases through a method's stages up to the render, for a model that runs elsewhere."""

import tempfile
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ...backends.protocols import Monitor
from ...errors import InputError
from ...media.store import Store
from ...pipeline.cache import Cache
from ...pipeline.capabilities import capabilities_of_model
from ...pipeline.model_selection import FILM_ROLES, ModelSelection, Role
from ...pipeline.record import Settings
from ..benchmarks.benchmark import Benchmark
from ..benchmarks.registry import find_benchmark
from ..cases import Dataset
from ..conditions import condition_notes
from ..evaluation import describe_generation, missing_files_warning
from ..method_lookup import find_built_in
from ..methods import Method, TwinPrompt, conditions_of
from ..preflight.drafts import model_name, name_in_loaders
from ..reports.results import Generation, Setup
from ..reports.rows import CaseProgress
from ..run import Run, roles_before_render
from ..workers.placement import Placement
from .folder import ExportFolder
from .labels import ExportLabel

_STORYBOARD_IS_NO_FUTURE_FRAME = "The draft editor draws only a storyboard, whose captions a video model would film."


def exporting_method(text: str | None, benchmark: Benchmark, twin_prompt: TwinPrompt | None) -> Method:
    """Returns the built-in method that `text` names or, without one, that whose prompt an external model is given."""
    if text is None:
        return benchmark.external_prompting(twin_prompt)
    method = find_built_in(text, benchmark)
    if benchmark.measures_video:
        raise InputError(
            f"A method films {benchmark.name} clip by clip, each from the one before, so it cannot be exported. "
            "Leave out --method to export the cases' own inputs."
        )
    if method is None:
        names = ", ".join(known.name for known in benchmark.methods)
        raise InputError(f"Only a built-in method can be exported, and '{text}' is not one. Use: {names}.")
    if twin_prompt and twin_prompt != method.condition.name:
        raise InputError(f"{method.name} writes its own prompt, not the {twin_prompt} one. Leave out --twin-prompt.")
    return method


@dataclass(frozen=True)
class Export:
    """The inputs of one dataset, to be written for a model that runs elsewhere. Making one checks that it can work."""

    dataset: Dataset
    method: Method
    for_renderer: bool
    """Whether the model replaces the method's renderer. If not, it is a whole method, and gets the history."""
    settings: Settings
    is_seed_given: bool
    self_check: bool
    trust_history: bool
    models: ModelSelection
    placement: Placement

    def __post_init__(self) -> None:
        self.placement.check(self.method)
        loaders = self.placement.loaders
        may_load_another_editor = bool(loaders and name_in_loaders("editor", loaders) is None)
        if self._has_draft_editor and not may_load_another_editor:
            without_frames = [method.name for method in self._benchmark.methods if not method.future_frame]
            raise InputError(
                f"{self.method.name} needs a real future frame. {_STORYBOARD_IS_NO_FUTURE_FRAME} Give --preset light "
                f"or standard, or another --editor. These methods need no editor: {', '.join(without_frames)}."
            )

    @cached_property
    def generation(self) -> Generation:
        """Returns the settings by which the inputs are made, as a run of the method would have them."""
        return describe_generation(
            self.method, self.settings, self_check=self.self_check, trust_history=self.trust_history
        )

    @cached_property
    def roles(self) -> list[Role]:
        """Returns the roles of the models that may be used."""
        roles = roles_before_render(self.method, self.generation)
        if "vlm" in roles and self.models.reasoner:
            roles.append("reasoner")
        return roles

    @property
    def notes(self) -> list[str]:
        """Returns what whoever uses the inputs must be told about them."""
        return condition_notes(self.method.condition, is_probe=bool(self.method.probe))

    def warnings(self) -> list[str]:
        """Returns what to say before any work. Raises InputError if no case has its files."""
        missing_by_case = [[path for path in case.input_files if not path.is_file()] for case in self.dataset.cases]
        missing_files = missing_files_warning(missing_by_case)
        warnings = [missing_files] if missing_files else []
        exporter = f"An export of {self.method.name}" if self.for_renderer else "An export without --method"
        for role in FILM_ROLES:
            if getattr(self.models, role) and role not in self.roles:
                warnings.append(f"{exporter} does not use --{role}.")
        if self._has_draft_editor:
            warnings.append(
                f"The --loaders workflow must give a real editor, or every case fails. {_STORYBOARD_IS_NO_FUTURE_FRAME}"
            )
        return warnings

    def run(self, folder: Path, cache: Cache, monitor: Monitor, say: Callable[[str], None]) -> dict[str, Any]:
        """Does whatever is not yet done, writes the inputs into `folder`, and returns the index that it wrote there."""
        setup = Setup(benchmark=self.dataset.benchmark, generation=self.generation)
        identities = {role: self.models.identity(role) for role in self.roles}
        with (
            self._work_folder(folder) as work_folder,
            self.placement.worker_pool(self.method, self.models, cache) as worker_pool,
        ):
            run = Run(self.dataset, self.method, setup, worker_pool, Path(work_folder), monitor, identities)
            cases = run.prepare_for_render()
            return self._write(folder, cases, run.store, monitor, say)

    @property
    def _benchmark(self) -> Benchmark:
        return find_benchmark(self.dataset.benchmark)

    @property
    def _has_draft_editor(self) -> bool:
        """Returns whether the draft editor would paint, unless a loaders workflow has one from another pack."""
        if "editor" not in self.roles:
            return False
        editor = model_name("editor", self.models, self.placement.loaders)
        return not capabilities_of_model(editor).can_carry_on

    def _work_folder(self, folder: Path) -> AbstractContextManager[Path | str]:
        """Returns where the stages are saved. Where no model runs there is nothing to resume, so they are not kept."""
        return nullcontext(folder) if self.roles else tempfile.TemporaryDirectory()

    def _write(
        self, folder: Path, cases: Sequence[CaseProgress], store: Store, monitor: Monitor, say: Callable[[str], None]
    ) -> dict[str, Any]:
        label = self._label(cases)
        header = {
            "benchmark": self.dataset.benchmark,
            "prompt": self.method.name,
            "method": label.method or None,
            "condition": self.method.condition.model_dump(),
            "seed": label.seed,
            "models": dict(label.models),
            "settings": self._recorded_settings(),
            "notes": self.notes,
        }
        return ExportFolder(folder, label, self.notes, store).write(header, cases, monitor, say)

    def _label(self, cases: Sequence[CaseProgress]) -> ExportLabel:
        if self.for_renderer:
            models = {role: self._model_label(role, cases) for role in self.roles}
            return ExportLabel(method=self.method.name, models=models, seed=self.settings.seed)
        # A seed that nobody asked for is left out, so that one export can serve for clips of several seeds.
        seed = self.settings.seed if self.is_seed_given else None
        has_several_conditions = len(conditions_of(self._benchmark.methods)) > 1
        return ExportLabel(prompt=self.method.condition.name if has_several_conditions else "", seed=seed)

    def _model_label(self, role: Role, cases: Sequence[CaseProgress]) -> str:
        """Returns a model's label. Behind a profile or a loaders workflow, only the model that ran knows its name."""
        if self.placement.loaders or self.models.profile(role) or self.models.hosted_profile(role):
            for progress in cases:
                if progress.generation_task and role in progress.generation_task.models:
                    return progress.generation_task.models[role]
        return self.models.label(role)

    def _recorded_settings(self) -> dict[str, int | bool]:
        """Returns the options that affected what the models made."""
        if not self.roles:
            return {}
        return {
            "edit_attempts": self.settings.edit_attempts,
            "self_check": self.self_check,
            "trust_history": self.trust_history,
            "read_frames": self.settings.judge_frames,
        }
