"""Computes a run's scores from its benchmark's tallies: overall and by group, with bootstrap intervals and notes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from ...judge.statistics import bootstrap_rates, percent, percent_bounds, rates_from_sums
from ..benchmarks.benchmark import Benchmark
from ..benchmarks.registry import find_benchmark
from ..conditions import condition_notes
from .request_totals import request_totals
from .results import Generation, Results, Row
from .tables import Mark, Note, Scores, WorkingNote
from .tallies import Tally, group_rows, metric_value, rate_keys, tally_matrix

DRAFT_NOTE = "Draft: these clips are animatics, not a video model's."
MIN_TRUSTED_UNITS = 20
"""With fewer cases or pairs than this, bootstrap intervals are too narrow."""


def count_statuses(rows: Sequence[Row]) -> dict[str, int]:
    """Returns how many cases there are in all, and how many of each status."""
    counts = Counter(row.status for row in rows)
    return {
        "cases": len(rows),
        "scored": counts["scored"],
        "no_clip": counts["no_clip"],
        "unscored": counts["unscored"],
    }


@dataclass(frozen=True)
class _Summary:
    """The value and the interval of each metric, for one group of rows."""

    values: dict[str, float | None]
    intervals: dict[str, list[float | None] | None]


def score_results(results: Results) -> Scores:
    """Returns the content of `scores.json`, in percent. `intervals` and `counts` have the shape of their scores."""
    benchmark = find_benchmark(results.setup.benchmark)
    rows = results.rows
    rows_by_category = group_rows(rows, lambda row: row.category)
    rows_by_type = _group_by_type(rows)

    overall, pooled = _averaged_and_pooled(benchmark, rows)
    by_category = {}
    pooled_by_category = {}
    for category, group in rows_by_category.items():
        by_category[category], pooled_by_category[category] = _averaged_and_pooled(benchmark, group)
    by_type = {name: _summarise(benchmark, group, benchmark.tallies(group)) for name, group in rows_by_type.items()}

    values: Scores = {"overall": overall.values, "pooled": pooled.values}
    intervals: Scores = {"overall": overall.intervals, "pooled": pooled.intervals}
    sections = {"by_category": by_category, "pooled_by_category": pooled_by_category, "by_type": by_type}
    for section, summaries in sections.items():
        values[section] = {name: summary.values for name, summary in summaries.items()}
        intervals[section] = {name: summary.intervals for name, summary in summaries.items()}
    counts = {
        **count_statuses(rows),
        "by_category": {name: count_statuses(group) for name, group in rows_by_category.items()},
        "by_type": {name: count_statuses(group) for name, group in rows_by_type.items()},
    }
    return {
        "benchmark": benchmark.name,
        "method": results.setup.generation.method,
        "judge": results.judge,
        "protocol": results.setup.protocol_name,
        "condition": results.condition.model_dump(),
        "seed": results.seed,
        **values,
        **benchmark.extra_scores(rows),
        "intervals": intervals,
        "counts": counts,
        "unused_clips": results.unused_clips.model_dump(mode="json"),
        "notes": [*_unscored_notes(rows), *(str(note) for note in run_notes(results))],
        "requests": request_totals(rows),
    }


def run_notes(results: Results) -> list[Note | Mark]:
    """Returns what a reader must know before quoting a run's scores. In a table, a mark goes beside the run's name."""
    notes: list[Note | Mark] = []
    if any(row.draft for row in results.rows):
        notes.append(DRAFT_NOTE)
    if any(row.draft and row.status == "unscored" for row in results.rows):
        finding = "A draft that is only a storyboard is unscored."
        notes.append(WorkingNote(f"{finding} For scores, use --preset light or standard.", in_paper=finding))
    if results.setup.has_earlier_protocol:
        advice = (
            f"An earlier release asked each question separately, and the {results.setup.protocol} protocol now asks "
            "them together. Repeat the run's command to judge its clips that way."
        )
        notes.append(WorkingNote(advice))
    if results.setup.one_call and results.judge_standing and results.judge_standing.threshold_source != "default":
        finding = "The threshold had no effect on these scores, since this protocol's answers have no probability."
        notes.append(WorkingNote(finding))
    if results.judge_chose:
        notes.append("The judge is also the model that chose among attempts, which flatters the scores.")
    notes.extend(condition_notes(results.condition, is_probe=bool(results.setup.generation.probe)))
    if results.setup.generation.exported_by:
        notes.append(WorkingNote(_describe_export(results.setup.generation)))
    notes.extend(WorkingNote(note) for note in results.unused_clips.notes())
    if results.judge_standing:
        notes.extend(results.judge_standing.warnings(results.judge))
    unit_count = len({row.unit for row in results.rows if row.status != "unscored"})
    if 0 < unit_count < MIN_TRUSTED_UNITS:
        notes.append(
            WorkingNote(
                f"With {unit_count} to draw from, the bootstrap intervals are too narrow to trust.",
                in_paper="The cases are few, so the scores are rough and any interval is too narrow to trust.",
            )
        )
    return [*notes, *find_benchmark(results.setup.benchmark).notes(results)]


def _unscored_notes(rows: Sequence[Row]) -> list[str]:
    """Says how many cases the scores leave out. Drafts have a note of their own, and a table has its own count."""
    count = sum(row.status == "unscored" and not row.draft for row in rows)
    if not count:
        return []
    return [f"The scores leave out {count} of {len(rows)} cases as unscored, and may be biased by that."]


def _describe_export(generation: Generation) -> str:
    """Returns a sentence about the method, the models and the seed that prepared the inputs of a folder's clips."""
    details = [f"{role} {name}" for role, name in generation.models.items()]
    if generation.seed is not None:
        details.append(f"seed {generation.seed}")
    return f"The clips were made elsewhere, from inputs that {generation.exported_by} prepared ({', '.join(details)})."


def _group_by_type(rows: Sequence[Row]) -> dict[str, list[Row]]:
    """Groups rows under labels such as 'state_type: spatial'. A row is in one group for each of its types."""
    type_keys = dict.fromkeys(key for row in rows for key in row.types)
    groups: dict[str, list[Row]] = {}
    for key in type_keys:
        for row in rows:
            if key in row.types:
                groups.setdefault(f"{key}: {row.types[key]}", []).append(row)
    return groups


def _averaged_and_pooled(benchmark: Benchmark, rows: Sequence[Row]) -> tuple[_Summary, _Summary]:
    """Returns the summaries over cases and over questions. Where their tallies agree, one bootstrap serves both."""
    tallies = benchmark.tallies(rows)
    pooled_tallies = benchmark.pooled_tallies(rows)
    averaged = _summarise(benchmark, rows, tallies)
    if pooled_tallies == tallies:
        return averaged, averaged
    return averaged, _summarise(benchmark, rows, pooled_tallies)


def _summarise(benchmark: Benchmark, rows: Sequence[Row], tallies: dict[str, Tally]) -> _Summary:
    metrics = list(benchmark.metrics)
    keys = [key for metric in metrics for key in rate_keys(metric)]
    matrix = tally_matrix(keys, rows, tallies)
    rates = rates_from_sums(matrix.sum(axis=0)).reshape(len(metrics), 2)
    resampled_rates = bootstrap_rates(matrix).reshape(-1, len(metrics), 2)
    values = metric_value(rates)
    samples = metric_value(resampled_rates)
    return _Summary(
        values={metric: percent(values[index]) for index, metric in enumerate(metrics)},
        intervals={metric: percent_bounds(samples[:, index]) for index, metric in enumerate(metrics)},
    )
