"""Writes an export's folder. `inputs/` holds nothing but inputs, under neutral names. The index has the ids."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...backends.protocols import Monitor
from ...backends.video_prompts.plain import plain_prompt
from ...errors import InputError
from ...media.files import copy_file, write_json, write_text
from ...media.images import write_png
from ...media.marks import is_storyboard
from ...media.store import Store
from ...pipeline.capabilities import capabilities_of
from ...pipeline.earlier_results import keeping_earlier
from ...pipeline.numbering import numbered_paths
from ...pipeline.record import Record
from ..external_methods import CaseInput
from ..reports.rows import CaseProgress
from ..tasks.generation import GenerationTask
from .labels import ExportLabel, parse_name

INDEX_FILE = "index.json"
INPUTS_FOLDER = "inputs"
_NAMING_ADVICE = "Name each clip exactly after its folder, plus .mp4, and 'bench judge' will know how it was made."


@dataclass(frozen=True)
class ExportFolder:
    """The folder that an export is written to."""

    path: Path
    label: ExportLabel
    notes: Sequence[str]
    store: Store
    """Where the cases' pictures and clips are."""

    def write(
        self, header: dict[str, Any], cases: Sequence[CaseProgress], monitor: Monitor, say: Callable[[str], None]
    ) -> dict[str, Any]:
        """Writes each case's inputs and then the index, which it returns. A case that failed has an `error` there.

        Raises InputError if every case failed.
        """
        if not all(progress.error for progress in cases):
            self._set_other_export_aside(say)
        entries = []
        for number, progress in enumerate(cases):
            monitor.report("Exporting", number, len(cases))
            entries.append(self._export_case(progress))
        index = {**header, "cases": entries}
        with keeping_earlier([self.path / INDEX_FILE], say):
            write_json(self.path / INDEX_FILE, index)
        if all("error" in entry for entry in entries):
            raise InputError(f"No case could be exported. {entries[0]['id']}: {entries[0]['error']}")
        return index

    def _set_other_export_aside(self, say: Callable[[str], None]) -> None:
        """Renames `inputs/` if it has folders with another label, from which a script would make clips too."""
        inputs = self.path / INPUTS_FOLDER
        for case_folder in inputs.glob("*"):
            parsed = parse_name(case_folder.name)
            if parsed and case_folder.name != self.label.folder_name(alias=parsed[0]):
                *_, earlier = numbered_paths(self.path, f"earlier-{INPUTS_FOLDER}")
                inputs.rename(earlier)
                say(f"The earlier {INPUTS_FOLDER}, which were made in another way, are kept as {earlier}.")
                return

    def _export_case(self, progress: CaseProgress) -> dict[str, Any]:
        """Writes one case's folder, and returns its entry in the index."""
        case = progress.case
        task = progress.generation_task
        name = self.label.folder_name(case.alias)
        entry: dict[str, Any] = {"id": case.id, "name": name, "official_clip": case.clip_names[0]}
        if progress.error or task is None:
            return {**entry, "error": progress.error}
        try:
            self._write_inputs(self.path / INPUTS_FOLDER / name, task)
        except InputError as error:
            return {**entry, "error": str(error)}
        if task.record and task.record.stills:
            entry["future_frame"] = _describe_check(task.record)
        return entry

    def _write_inputs(self, folder: Path, task: GenerationTask) -> None:
        if self.label.method and task.record:
            prompt = self._write_keyframes(folder, task.record)
        else:
            prompt = self._write_history(folder, CaseInput.of(task, self.store))
        if self.label.seed is not None:
            write_text(folder / "seed.txt", f"{self.label.seed}\n")
        if self.notes:
            write_text(folder / "notes.txt", "\n".join([*self.notes, _NAMING_ADVICE]) + "\n")
        write_text(folder / "prompt.txt", prompt + "\n")  # It comes last, so a folder that has it is whole.

    def _write_keyframes(self, folder: Path, record: Record) -> str:
        """Writes the pictures that the loop would give its renderer, and returns the prompt that goes with them."""
        keyframes = {"first_frame.png": record.transition.before.boundary(self.store)}
        if record.stills:
            keyframes["future_frame.png"] = self.store.get(record.still.frame)
        is_draft = bool(record.stills) and not capabilities_of(record.still).can_carry_on
        if is_draft or any(is_storyboard(frame) for frame in keyframes.values()):
            raise InputError("A keyframe is a draft storyboard, which no video model may be given. Use a real editor.")
        for name, frame in keyframes.items():
            write_png(folder / name, frame)
        return plain_prompt(record.transition.video_brief(), silent=True)

    def _write_history(self, folder: Path, inputs: CaseInput) -> str:
        """Writes the first frame and the history, as a user's function would get them, and returns the prompt."""
        if inputs.first_frame:
            write_png(folder / "first_frame.png", inputs.first_frame)
        inputs.write_camera(folder)
        history = zip(inputs.history, inputs.history_prompts, strict=True)
        for number, (clip, prompt) in enumerate(history, start=1):
            copy_file(clip, folder / f"shot{number}.mp4")
            write_text(folder / f"shot{number}.txt", prompt + "\n")
        return inputs.prompt


def _describe_check(record: Record) -> dict[str, Any]:
    """Returns how the best attempt at the future frame fared. One that nothing checked is unscored."""
    still = record.still
    verdict = still.verdict
    status = "unscored"
    if still.failures:
        status = "fail"
    elif verdict:
        status = verdict.status
    reason = ""
    if status == "unscored":
        reason = _why_unscored(record)
    return {"check": status, "failures": still.failures, "reason": reason, "attempts": len(record.stills)}


def _why_unscored(record: Record) -> str:
    verdict = record.still.verdict
    if verdict is None or not verdict.answers:
        return "The method predicts nothing to check it against."
    if not verdict.judge:
        return "No VLM checks it with --no-self-check or --edit-attempts 1."
    reasons = dict.fromkeys(answer.reason for answer in verdict.answers if answer.status == "unscored")
    return f"A question has no answer ({'; '.join(reasons)})."


def describe_export(index: dict[str, Any], folder: Path) -> str:
    """Returns an export's index as text: each case's error or failed check, then the totals and the notes."""
    entries = index["cases"]
    lines = [f"{entry['id']}: {entry['error']}" for entry in entries if "error" in entry]
    exported_count = len(entries) - len(lines)
    checks = {entry["id"]: entry["future_frame"] for entry in entries if "future_frame" in entry}
    for case_id, check in checks.items():
        if check["check"] == "fail":
            lines.append(f"{case_id}: the future frame failed its check: {' '.join(check['failures'])}")
    if checks:
        counts = Counter(check["check"] for check in checks.values())
        totals = f"Future frames: {counts['pass']} passed, {counts['fail']} failed and {counts['unscored']} unscored."
        reasons = dict.fromkeys(check["reason"] for check in checks.values() if check["reason"])
        lines.append(" ".join([totals, *reasons]))
    lines.append(f"{exported_count} of {len(entries)} cases are in {folder / INPUTS_FOLDER}. {_NAMING_ADVICE}")
    return "\n".join([*lines, *index["notes"]])
