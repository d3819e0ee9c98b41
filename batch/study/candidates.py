"""Finds the cases on which a study can compare its methods, with each method's clip and the judge's scores for it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from statistics import fmean

from ...backends.protocols import Monitor
from ...errors import InputError
from ...media.store import Store, is_intact
from ...media.video import read_header
from ..reports.comparison.seeds import SeedGroup
from ..reports.results import CASES_FOLDER, Row
from .formats import DimensionName, StudyClip

_MAX_LISTED_CASES = 5


@dataclass(frozen=True)
class Entry:
    """A case's row in one run, whose clip is there and intact."""

    row: Row
    run_folder: Path

    @property
    def store(self) -> Store:
        """Returns the store of the run's frames and clips."""
        return Store(self.run_folder / CASES_FOLDER)

    @property
    def clip_path(self) -> Path:
        """Returns the file of the run's clip for this case."""
        assert self.row.clip is not None
        return self.store.clip_path(self.row.clip)

    @property
    def reference_paths(self) -> list[Path]:
        """Returns the files of the case's history clips and first frame, or none unless the run has them all."""
        paths = [self.store.clip_path(earlier.clip) for earlier in self.row.history]
        if self.row.image:
            paths.append(self.store.frame_path(self.row.image))
        return paths if all(is_intact(path) for path in paths) else []

    def for_key(self) -> StudyClip:
        """Returns what the study's key keeps of it."""
        row = self.row
        is_draft = row.draft or read_header(self.clip_path).draft  # A row knows it only if the judge answered.
        return StudyClip(run=str(self.run_folder), clip=row.clip, draft=is_draft, judge_scores=judge_scores(row))


@dataclass(frozen=True)
class Candidate:
    """A case for which every method has a clip."""

    entries: dict[str, Entry]
    """By the method's name."""

    @property
    def reference(self) -> Entry:
        """Returns the entry from which raters are shown what came before. Not every run has kept that."""
        entries = list(self.entries.values())
        return next((entry for entry in entries if entry.reference_paths), entries[0])


def find_candidates(
    methods: Sequence[SeedGroup], seed: int, monitor: Monitor
) -> tuple[dict[str, Candidate], list[str]]:
    """Returns the cases that every method has a clip for, by id, and notes on the cases that are left out.

    Where several of a method's runs have a clip for a case, one of them is drawn.
    """
    if len(methods) < 2:
        raise InputError("A study needs our run and at least one baseline's. These runs are all of one method.")

    random = Random(seed)
    case_ids = sorted({row.id for method in methods for run in method.results for row in run.rows})
    entries_by_method = {method.name: _usable_entries(method, monitor) for method in methods}
    notes = []
    for name, entries in entries_by_method.items():
        lacking = [case_id for case_id in case_ids if case_id not in entries]
        if lacking:
            notes.append(f"{name} has no clip for {_count_and_list(lacking, len(case_ids))}. No rater is shown those.")

    candidates = {}
    mismatched = []
    for case_id in case_ids:
        if not all(case_id in entries for entries in entries_by_method.values()):
            continue
        drawn = {name: random.choice(entries[case_id]) for name, entries in entries_by_method.items()}
        if len({(entry.row.prompt, entry.row.expected) for entry in drawn.values()}) > 1:
            mismatched.append(case_id)
        else:
            candidates[case_id] = Candidate(drawn)
    if mismatched:
        listing = _count_and_list(mismatched, len(case_ids))
        notes.append(f"The runs differ in the prompt or the expected state of {listing}. No rater is shown those.")
    if not candidates:
        raise InputError("\n".join(["No case has a clip from every method. Run them on the same cases.", *notes]))
    return candidates, notes


def judge_scores(row: Row) -> dict[DimensionName, float]:
    """Returns the share of a clip's questions that passed, on each dimension about which the judge was asked.

    A clip that does not expose the state has a consistency of 0, as in the benchmark's own scores.
    """
    if row.status != "scored":
        return {}
    scores: dict[DimensionName, float] = {}
    reveal_passes = row.passes("exposure", "action")
    if reveal_passes:
        scores["reveal"] = fmean(reveal_passes)
    state_passes = row.passes("state", "violation", "outcome", "counter")
    if not all(row.passes("exposure")):
        scores["consistency"] = 0.0
    elif state_passes:
        scores["consistency"] = fmean(state_passes)
    return scores


def _usable_entries(method: SeedGroup, monitor: Monitor) -> dict[str, list[Entry]]:
    """Returns the entries of all of a method's runs, by case. A clip whose file is missing or damaged is no clip."""
    entries: dict[str, list[Entry]] = {}
    for run in method.runs:
        path = run.path
        monitor.report(f"Checking the clips of {path}")
        folder = path if path.is_dir() else path.parent
        with_clip = [Entry(row, folder) for row in run.results.rows if row.clip]
        usable = [entry for entry in with_clip if is_intact(entry.clip_path)]
        if not usable:
            raise InputError(
                f"{path}: these results come with no clips. Give the whole folder that 'bench run' or 'bench judge' "
                f"wrote, with its '{CASES_FOLDER}' folder."
            )
        for entry in usable:
            entries.setdefault(entry.row.id, []).append(entry)
    return entries


def _count_and_list(case_ids: Sequence[str], total: int) -> str:
    """Returns a phrase such as '2 of 200 cases (a, b)'."""
    listed = list(case_ids[:_MAX_LISTED_CASES])
    if len(case_ids) > _MAX_LISTED_CASES:
        listed.append("...")
    return f"{len(case_ids)} of {total} cases ({', '.join(listed)})"
