"""Runs the self-test's stages one after another, whether or not they fail, and saves the report after each."""

import gc
import traceback
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from ...backends.hardware.computer import this_computer
from ...backends.hardware.meter import Meter
from ...backends.protocols import SILENT, Monitor
from ...errors import WorldStateError
from ...media.files import write_text
from ...media.images import write_png
from ..cache import Cache
from ..record import Settings
from .contact_sheet import contact_sheet
from .privacy import redact
from .report import Report, StageResult
from .stages import OpenModels, Stages
from .versions import software_versions

FILES = {"report": "selftest.txt", "json": "selftest.json", "contact_sheet": "contact_sheet.png"}
"""The files that a self-test writes."""

_MAX_MESSAGE_LENGTH = 2000
_TRACEBACK_LENGTH = 6


@dataclass(frozen=True)
class Subject:
    """The models to test, and what the command line or ComfyUI knows about them."""

    preset: str
    labels: Mapping[str, str]
    """What the report calls each model, by its role."""
    make_opener: Callable[[Cache], OpenModels]
    """Returns the function that opens the models. They must use no cache but this one."""
    device: torch.device
    options: Mapping[str, str]
    host_versions: Mapping[str, str]
    """The versions of the program that the test runs in, if there is one."""
    notes: Sequence[str] = ()
    folders: Sequence[str] = ()
    """Paths that the user typed, which must stay out of the report."""
    free_memory: Callable[[], None] | None = None
    """Unloads whatever a failed stage has left on the GPU."""

    def publishable(self, text: str) -> str:
        """Returns a text as it may stand in the report."""
        return redact(text, self.folders)[:_MAX_MESSAGE_LENGTH]


def run_selftest(subject: Subject, settings: Settings, out: Path, monitor: Monitor = SILENT) -> Report:
    """Runs every stage, writes the `FILES` into a folder that the caller holds, and returns the report."""
    report = Report(
        preset=subject.preset,
        models={role: subject.publishable(label) for role, label in subject.labels.items()},
        computer=this_computer(),
        versions={**subject.host_versions, **software_versions()},
        options=dict(subject.options),
        notes=tuple(subject.publishable(note) for note in subject.notes),
    )
    # An answer from the usual cache would test nothing.
    with TemporaryDirectory(prefix="worldstate-selftest-", ignore_cleanup_errors=True) as scratch:
        cache = Cache(Path(scratch))
        stages = Stages(subject.make_opener(cache), cache, settings, monitor)
        save = partial(_save, stages=stages, out=out)
        results: list[StageResult] = []
        for name, stage in stages.in_order().items():
            save(report.but(stages=(*results, StageResult(name=name))))
            monitor.report(f"Self-test: {name}")
            result = _run_stage(name, stage, subject, monitor)
            results.append(result)
            if result.status == "fail":
                _free_memory(subject)

    has_passed = all(result.status == "pass" for result in results)
    report = report.but(status="pass" if has_passed else "fail", stages=tuple(results))
    save(report)
    return report


def _run_stage(name: str, stage: Callable[[], str], subject: Subject, monitor: Monitor) -> StageResult:
    meter = Meter(subject.device)
    try:
        with meter:
            summary = stage()
    except Exception as error:
        monitor.check_cancel()
        message = subject.publishable(_describe_error(error))
        result = StageResult(name=name, status="fail", error=message, traceback=_innermost_calls(error))
    else:
        result = StageResult(name=name, status="pass", result=subject.publishable(summary))
    return result.but(**meter.usage.model_dump())


def _describe_error(error: Exception) -> str:
    """Returns the message, with the words of the library that failed if it leaves them out."""
    if not isinstance(error, WorldStateError):
        return f"{type(error).__name__}: {error}"
    cause = _first_cause(error)
    if str(cause) in str(error):
        return str(error)
    return f"{error} The cause was {type(cause).__name__}: {cause}"


def _first_cause(error: BaseException) -> BaseException:
    while error.__cause__ is not None:
        error = error.__cause__
    return error


def _innermost_calls(error: Exception) -> tuple[str, ...]:
    """Returns where a library's error arose. One that this package raised says enough in its message."""
    cause = _first_cause(error)
    if isinstance(cause, WorldStateError):
        return ()
    frames = traceback.extract_tb(cause.__traceback__)[-_TRACEBACK_LENGTH:]
    return tuple(f"{Path(frame.filename).name}:{frame.lineno} in {frame.name}" for frame in frames)


def _free_memory(subject: Subject) -> None:
    """Frees what a failed stage held. If CUDA itself has failed this fails too, and the next stage reports that."""
    gc.collect()  # The error's frames held the stage's tensors.
    if subject.free_memory:
        with suppress(RuntimeError):
            subject.free_memory()


def _save(report: Report, stages: Stages, out: Path) -> None:
    write_text(out / FILES["json"], report.model_dump_json(indent=2) + "\n")
    write_text(out / FILES["report"], report.describe() + "\n")
    write_png(out / FILES["contact_sheet"], contact_sheet(report, stages.pictures))
