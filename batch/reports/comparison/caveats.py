"""What a reader must know before setting methods' scores side by side: marks and notes on each, and notes on all."""

import re
from collections.abc import Sequence

from ...benchmarks.benchmark import Benchmark
from ...benchmarks.registry import find_benchmark
from ...conditions import condition_notes
from ..scores import DRAFT_NOTE, count_statuses, run_notes
from ..tables import Label, Mark, Note, WorkingNote
from .differences import case_ids, describe_differences, differences, judging_facts
from .seeds import SeedGroup

STATES_ENDING = Mark("†", "The prompt states the ending.")
UNKNOWN_CONDITION = Mark("‡", "It is not known whether the prompt states the ending.")
DRAFT = Mark("§", DRAFT_NOTE)
_PROFILE_IN_NAME = re.compile(r" \(profile [^()]*\)")


def benchmark_of(groups: Sequence[SeedGroup]) -> Benchmark:
    """Returns the benchmark that all the groups are of."""
    return find_benchmark(groups[0].first.setup.benchmark)


def group_labels(groups: Sequence[SeedGroup]) -> list[Label]:
    """Returns each group's name, with its marks and its notes."""
    judging = differences([group.first for group in groups], judging_facts)
    labels = []
    for index, group in enumerate(groups):
        own_notes = _own_notes(group)
        marks = [*_marks(group), *(note for note in own_notes if isinstance(note, Mark))]
        notes = [*(note for note in own_notes if not isinstance(note, Mark)), *group.notes, *_loss_notes(group)]
        if judging:
            own_values = {key: [values[index]] for key, values in judging.items()}
            notes.append(_naming_judge(f"Scored with {describe_differences(own_values)}."))
        labels.append(Label(group.name, marks, list(dict.fromkeys(notes))))
    return labels


def shared_notes(groups: Sequence[SeedGroup]) -> list[Note]:
    """Returns whether the groups had the same judge, protocol, condition and cases."""
    runs = [group.first for group in groups]
    notes: list[Note] = []
    if differences(runs, judging_facts):
        notes.append("These runs differ in judge or protocol.")
    elif benchmark_of(groups).needs_judge:
        notes.append(_naming_judge(f"Judged by {runs[0].judge}, under the {runs[0].setup.protocol_name} protocol."))
    if len({run.condition.name for run in runs}) > 1:
        prompts = "; ".join(f"{group.name}: {group.first.condition.name}" for group in groups)
        notes.append(f"These runs differ in their prompts ({prompts}), so a gap is not due to the method alone.")
    if len({case_ids(run) for run in runs}) > 1:
        counts = "; ".join(f"{group.name}: {len(group.first.rows)}" for group in groups)
        notes.append(f"These runs are not of the same cases ({counts}).")
    return notes


def direction_notes(benchmark: Benchmark) -> list[str]:
    """Returns a note that names the metrics for which lower is better, if there are any."""
    if not benchmark.lower_is_better:
        return []
    return [f"Lower is better for {', '.join(benchmark.metrics[metric] for metric in benchmark.lower_is_better)}."]


def total_counts(group: SeedGroup) -> dict[str, int]:
    """Returns the counts of cases by status, summed over the seeds."""
    return count_statuses([row for results in group.results for row in results.rows])


def _naming_judge(text: str) -> WorkingNote:
    """Returns a note that names a judge. A paper names only its model, since the profile is the user's own."""
    return WorkingNote(text, in_paper=_PROFILE_IN_NAME.sub("", text))


def _marks(group: SeedGroup) -> list[Mark]:
    marks = []
    if group.first.condition.states_ending:
        marks.append(STATES_ENDING)
    if not group.first.condition.is_known:
        marks.append(UNKNOWN_CONDITION)
    if any(row.draft for results in group.results for row in results.rows):
        marks.append(DRAFT)
    return marks


def _own_notes(group: SeedGroup) -> list[Note | Mark]:
    """Returns the notes of each seed's own report, less those that a mark stands for."""
    notes: list[Note | Mark] = []
    for results in group.results:
        marked = {DRAFT_NOTE, *condition_notes(results.condition, is_probe=bool(results.setup.generation.probe))}
        notes.extend(note for note in run_notes(results) if note not in marked)
    return list(dict.fromkeys(notes))


def _loss_notes(group: SeedGroup) -> list[str]:
    counts = total_counts(group)
    if counts["scored"] == counts["cases"]:
        return []
    over_seeds = f" over {len(group.runs)} seeds" if len(group.runs) > 1 else ""
    return [f"{counts['no_clip']} with no clip and {counts['unscored']} unscored, of {counts['cases']}{over_seeds}."]
