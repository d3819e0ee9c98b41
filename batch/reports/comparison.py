"""Sets runs side by side: paired tests between two, the papers' tables of several, and what to beware of in both."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import InputError
from ...judge.statistics import bootstrap_rates, mcnemar_p, percent, percent_bounds, permutation_p, rates_from_sums
from ..benchmarks.registry import find_benchmark
from .results import Results, Row
from .scores import count_statuses, run_notes
from .tables import Scores, Table, format_number, format_with_interval
from .tallies import Tally, metric_value, rate_keys, tally_matrix

Comparison = dict[str, dict[str, Any]]
"""For each metric: its values `a` and `b`, their `delta` with its `ci` and `p`, the `test`, and counts of cases."""


def compare_runs(a: Results, b: Results) -> Comparison:
    """Returns B minus A for each metric, in points, on the cases that neither run left unscored."""
    if a.setup.benchmark != b.setup.benchmark:
        raise InputError(
            f"One run is of {a.setup.benchmark} and the other of {b.setup.benchmark}, so no case is shared."
        )
    benchmark = find_benchmark(a.setup.benchmark)
    shared_ids = _counted_ids(a) & _counted_ids(b)
    if not shared_ids:
        raise InputError("These runs have no scored case in common.")
    rows_a = [row for row in a.rows if row.id in shared_ids]
    rows_b = [row for row in b.rows if row.id in shared_ids]
    tallies_a = benchmark.tallies(rows_a)
    tallies_b = benchmark.tallies(rows_b)

    comparison = {}
    for metric in benchmark.metrics:
        is_pass_fail = metric in benchmark.pass_fail_metrics
        entry = _compare_metric(metric, rows_a, tallies_a, tallies_b, is_pass_fail)
        entry["cases"] = len(shared_ids)
        entry["counts"] = {"a": count_statuses(a.rows), "b": count_statuses(b.rows)}
        comparison[metric] = entry
    return comparison


def _counted_ids(results: Results) -> set[str]:
    return {row.id for row in results.rows if row.status != "unscored"}


def _compare_metric(
    metric: str, rows: Sequence[Row], tallies_a: dict[str, Tally], tallies_b: dict[str, Tally], is_pass_fail: bool
) -> dict[str, Any]:
    paired_ids = {row.id for row in rows if metric in tallies_a[row.id] and metric in tallies_b[row.id]}
    # A graded rate that is conditional on exposure keeps each run's own exposed cases, as its score does.
    if is_pass_fail:
        tallies_a = _restrict(tallies_a, paired_ids)
        tallies_b = _restrict(tallies_b, paired_ids)
    matrix_a = tally_matrix(rate_keys(metric), rows, tallies_a)
    matrix_b = tally_matrix(rate_keys(metric), rows, tallies_b)
    value_a = metric_value(rates_from_sums(matrix_a.sum(axis=0)))
    value_b = metric_value(rates_from_sums(matrix_b.sum(axis=0)))
    entry: dict[str, Any] = {
        "delta": percent(value_b - value_a),
        "ci": None,
        "p": None,
        "test": "mcnemar" if is_pass_fail else "permutation",
        "a": percent(value_a),
        "b": percent(value_b),
    }
    if np.isnan(value_b - value_a):
        return entry

    resampled_differences = metric_value(bootstrap_rates(matrix_b)) - metric_value(bootstrap_rates(matrix_a))
    entry["ci"] = percent_bounds(resampled_differences)
    if is_pass_fail:
        changes = Counter(tallies_b[row_id][metric][0] - tallies_a[row_id][metric][0] for row_id in paired_ids)
        entry["p"] = mcnemar_p(gained=changes[1], lost=changes[-1])
    else:
        entry["p"] = permutation_p(matrix_a, matrix_b, metric_value)
    return entry


def _restrict(tallies: dict[str, Tally], kept_ids: set[str]) -> dict[str, Tally]:
    """Empties the tallies of all other rows. Those rows keep their place in the bootstrap."""
    return {row_id: tally if row_id in kept_ids else {} for row_id, tally in tallies.items()}


def comparison_table(benchmark_name: str, comparison: Comparison) -> Table:
    """Returns the table of what `compare_runs` found."""
    headings = find_benchmark(benchmark_name).metrics
    rows = []
    for metric, entry in comparison.items():
        difference = format_with_interval(entry["delta"], entry["ci"])
        p_value = "n/a" if entry["p"] is None else f"{entry['p']:.2g}"
        rows.append(
            [headings[metric], format_number(entry["a"]), format_number(entry["b"]), difference, p_value, entry["test"]]
        )
    first_entry = next(iter(comparison.values()))  # The counts are the same for every metric.
    losses = [
        f"{side.upper()} has {counts['no_clip']} with no clip and {counts['unscored']} unscored"
        for side, counts in first_entry["counts"].items()
    ]
    title = f"On the {first_entry['cases']} cases that neither left unscored. {'; '.join(losses)}"
    return Table(title, ["Metric", "A", "B", "B - A", "p", "Test"], rows)


def paper_tables(runs: Sequence[Scores], names: Sequence[str]) -> list[Table]:
    """Returns the tables of the benchmark's paper, with a row for each run."""
    benchmark_name = runs[0]["benchmark"]
    if any(run["benchmark"] != benchmark_name for run in runs):
        raise InputError("These runs are of different benchmarks. Make a table for each.")
    return find_benchmark(benchmark_name).paper_tables(runs, names)


def name_runs(runs: Sequence[Results], paths: Sequence[Path]) -> list[str]:
    """Returns each run's method, followed by its path where several runs have that method."""
    methods = [run.setup.generation.method for run in runs]
    names = []
    for method, path in zip(methods, paths, strict=True):
        is_ambiguous = methods.count(method) > 1
        names.append(f"{method} ({path})" if is_ambiguous else method)
    return names


def comparison_notes(runs: Sequence[Results], names: Sequence[str]) -> list[str]:
    """Returns each run's own notes, and whether the runs had the same judge, protocol and cases."""
    notes: list[str] = []
    for name, run in zip(names, runs, strict=True):
        notes.extend(f"{name}: {note}" for note in run_notes(run))

    judging_setups = {(run.setup.judge, run.setup.protocol) for run in runs}
    if len(judging_setups) == 1:
        notes.append(f"Judged by {runs[0].judge}, under the {runs[0].setup.protocol} protocol.")
    else:
        for name, run in zip(names, runs, strict=True):
            notes.append(f"{name} was judged by {run.judge} ({run.setup.protocol}).")
        notes.append("These runs differ in judge or protocol.")

    case_sets = {frozenset(row.id for row in run.rows) for run in runs}
    if len(case_sets) > 1:
        notes.append("These runs are not of the same cases.")
    return notes
