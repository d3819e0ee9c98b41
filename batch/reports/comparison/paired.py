"""Tests the difference between two methods, each of one or more seeds, on the cases that they share."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from ....errors import InputError
from ....judge.statistics import mcnemar_p, percent, percent_bounds, permutation_p, welch_p
from ...benchmarks.benchmark import Benchmark
from ..results import Row
from ..tables import Cell, Label, Number, Table
from ..tallies import Tally, metric_value
from .caveats import benchmark_of, direction_notes, group_labels, shared_notes, total_counts
from .seed_scores import SeedScores, partial_notes, summarise_seeds
from .seeds import SeedGroup

Comparison = dict[str, dict[str, Any]]
"""For each metric: its values `a` and `b`, their `delta` with its `ci` and `p`, the `test`, and what was compared."""

_TalliesBySeed = Sequence[dict[str, Tally]]
_P_FORMAT = ".2g"


def compare_groups(a: SeedGroup, b: SeedGroup) -> Comparison:
    """Returns B minus A for each metric, in points, on the cases that no seed of either left unscored."""
    benchmark = benchmark_of([a, b])
    shared_ids = _shared_ids(a, b)
    rows = [row for row in a.first.rows if row.id in shared_ids]
    tallies_a = _tallies_by_seed(benchmark, a, shared_ids)
    tallies_b = _tallies_by_seed(benchmark, b, shared_ids)
    sides = {"a": a, "b": b}
    description = {
        "cases": len(shared_ids),
        "counts": {side: total_counts(group) for side, group in sides.items()},
        "names": {side: group.name for side, group in sides.items()},
        "seeds": {side: [results.seed for results in group.results] for side, group in sides.items()},
        "conditions": {side: group.first.condition.model_dump() for side, group in sides.items()},
    }
    comparison = {}
    for metric in benchmark.metrics:
        is_pass_fail = metric in benchmark.pass_fail_metrics
        comparison[metric] = {**compare_metric(metric, rows, tallies_a, tallies_b, is_pass_fail), **description}
    return comparison


def _shared_ids(a: SeedGroup, b: SeedGroup) -> set[str]:
    shared_ids = {row.id for row in a.first.rows}
    for run in (*a.runs, *b.runs):
        shared_ids &= {row.id for row in run.results.rows if row.status != "unscored"}
        if not shared_ids:
            raise InputError(
                f"These runs have no scored case in common: {run.path} leaves none. "
                "Run it on the others' cases, with clips that the judge can score."
            )
    return shared_ids


def _tallies_by_seed(benchmark: Benchmark, group: SeedGroup, ids: set[str]) -> _TalliesBySeed:
    return [benchmark.tallies([row for row in results.rows if row.id in ids]) for results in group.results]


def compare_metric(
    metric: str, rows: Sequence[Row], tallies_a: _TalliesBySeed, tallies_b: _TalliesBySeed, is_pass_fail: bool
) -> dict[str, Any]:
    """Returns one metric's values, their difference, and its interval and tests."""
    all_tallies = [*tallies_a, *tallies_b]
    paired_ids = {row.id for row in rows if all(metric in tallies[row.id] for tallies in all_tallies)}
    # A graded rate that is conditional on exposure keeps each run's own exposed cases, as its score does.
    if is_pass_fail:
        tallies_a = [_restrict(tallies, paired_ids) for tallies in tallies_a]
        tallies_b = [_restrict(tallies, paired_ids) for tallies in tallies_b]
    a = SeedScores.of(metric, rows, tallies_a)
    b = SeedScores.of(metric, rows, tallies_b)
    summary_a = summarise_seeds(a.values)
    summary_b = summarise_seeds(b.values)
    # McNemar's test takes one pass or fail from each side. With more seeds, a case has a share of passes.
    uses_mcnemar = is_pass_fail and len(tallies_a) == len(tallies_b) == 1
    entry: dict[str, Any] = {
        "delta": percent(b.mean - a.mean),
        "ci": None,
        "p": None,
        "test": "mcnemar" if uses_mcnemar else "permutation",
        "a": summary_a.value,
        "b": summary_b.value,
        "sd": {"a": summary_a.sd, "b": summary_b.sd},
        "by_seed": {"a": [percent(value) for value in a.values], "b": [percent(value) for value in b.values]},
        "p_seeds": welch_p(a.values, b.values),
    }
    if entry["delta"] is None:
        return entry

    entry["ci"] = percent_bounds(b.resampled_means() - a.resampled_means())
    if uses_mcnemar:
        changes = Counter(tallies_b[0][row_id][metric][0] - tallies_a[0][row_id][metric][0] for row_id in paired_ids)
        entry["p"] = mcnemar_p(gained=changes[1], lost=changes[-1])
    else:
        entry["p"] = permutation_p(a.unit_means, b.unit_means, metric_value)
    return entry


def _restrict(tallies: dict[str, Tally], kept_ids: set[str]) -> dict[str, Tally]:
    """Empties the tallies of all other rows. Those rows keep their place in the bootstrap."""
    return {row_id: tally if row_id in kept_ids else {} for row_id, tally in tallies.items()}


def comparison_table(a: SeedGroup, b: SeedGroup, comparison: Comparison) -> Table:
    """Returns the table of what `compare_groups` found."""
    benchmark = benchmark_of([a, b])
    has_seed_test = len(a.runs) > 1 and len(b.runs) > 1
    header: list[str | Label] = ["Metric", *group_labels([a, b]), "Difference", "p", "Test"]
    if has_seed_test:
        header.append("p over seeds")
    rows = []
    scores = []
    for metric, entry in comparison.items():
        sides = [_side_cell(entry, side) for side in ("a", "b")]
        scores.extend(sides)
        difference = Number(entry["delta"], interval=entry["ci"])
        p_value = Number(entry["p"], format_spec=_P_FORMAT)
        row: list[Cell] = [benchmark.metrics[metric], *sides, difference, p_value, entry["test"]]
        if has_seed_test:
            row.append(Number(entry["p_seeds"], format_spec=_P_FORMAT))
        rows.append(row)

    case_count = next(iter(comparison.values()))["cases"]  # It is the same for every metric.
    title = f"{b.name} minus {a.name}, with 95% intervals, on the {case_count} cases that no run left unscored"
    notes = [*shared_notes([a, b]), *_seed_notes(a, b), *partial_notes(scores), *direction_notes(benchmark)]
    return Table(title, header, rows, notes)


def _side_cell(entry: dict[str, Any], side: str) -> Number:
    percentages = np.array(entry["by_seed"][side], dtype=float)
    return Number(entry[side], sd=entry["sd"][side], n=summarise_seeds(percentages / 100).n)


def _seed_notes(a: SeedGroup, b: SeedGroup) -> list[str]:
    if len(a.runs) == len(b.runs) == 1:
        return []
    notes = [
        f"Mean ± sample standard deviation over seeds ({a.name}: {len(a.runs)}; {b.name}: {len(b.runs)}). "
        "The interval and p resample cases or pairs, each with all its seeds."
    ]
    if len(a.runs) != len(b.runs):
        notes.append("With unequal numbers of seeds, p can be a little too small if there are few cases.")
    if len(a.runs) > 1 and len(b.runs) > 1:
        notes.append("The p over seeds is from Welch's t-test on the seeds' scores.")
    return notes
