"""Scores as tables: for the terminal, Markdown, CSV and the report."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ...errors import InputError
from .results import Results
from .scores import METRICS, tallies

Scores = dict[str, Any]
_COUNTS = {"cases": "Cases", "no_clip": "No clip", "unscored": "Unscored"}
_PAPER_ORDER = ("past_visible", "occluded_process", "complex_transition")


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]

    def markdown(self) -> str:
        """Padded, so that it also reads as plain text."""
        cells = [[_escaped(cell) for cell in row] for row in (self.header, *self.rows)]
        widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
        cells.insert(1, ["-" * width for width in widths])
        lines = ["| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in cells]
        return "\n".join([_escaped(self.title), "", *lines])


def _escaped(text: str) -> str:
    return re.sub(r"([|<>*`\\]|(?<=\])\()", r"\\\1", " ".join(text.split()))


def _number(value: float | None) -> str:
    return "n/a" if value is None else f"{value:.1f}"


def cell(value: float | None, bounds: Sequence[float] | None) -> str:
    return _number(value) + (f" [{bounds[0]:.1f}, {bounds[1]:.1f}]" if value is not None and bounds else "")


def run_tables(scores: Scores) -> list[Table]:
    metrics, intervals, counts = METRICS[scores["benchmark"]], scores["intervals"], scores["counts"]

    def table(title: str, first: str, section: str, counted: str, total: str = "") -> Table:
        lines = [(key, scores[section][key], intervals[section][key], counts[counted][key]) for key in scores[section]]
        lines += [("Overall", scores[total], intervals[total], counts)] if total else []
        rows = [
            [name, *(cell(values[m], bounds[m]) for m in metrics), *(str(count[key]) for key in _COUNTS)]
            for name, values, bounds, count in lines
        ]
        return Table(title, [first, *metrics.values(), *_COUNTS.values()], rows)

    if "memory" in scores:
        parts = {"coverage": "Coverage", "reliability": "Reliability", "score": "All videos"}
        rows = [
            [
                label,
                cell(scores["overall"][name], intervals["overall"][name]),
                *(_number(scores["memory"][name][part]) for part in parts),
            ]
            for name, label in metrics.items()
        ]
        title = f"{scores['method']}, judged by {scores['judge']}. M-Score for setting T, the mean for A; in percent"
        lost = [[name, *(str(count[key]) for key in _COUNTS)] for name, count in counts["by_category"].items()]
        return [
            Table(title, ["Dimension", "Score", *parts.values()], rows),
            Table("Cases", ["Subset", *_COUNTS.values()], lost),
        ]
    first = "Family" if scores["benchmark"] == "worldstate-bench" else "Category"
    title = (
        f"{scores['method']}, judged by {scores['judge']} ({scores['protocol']} protocol). Percent, with 95% intervals"
    )
    tables = [table(title, first, "by_category", "by_category", "overall")]
    if scores["benchmark"] == "statebench":
        tables.append(table("Pooled over questions", "Category", "pooled_by_category", "by_category", "pooled"))
    return tables + ([table("By state type", "Type", "by_type", "by_type")] if scores["by_type"] else [])


def paper_tables(runs: Sequence[Scores], names: Sequence[str]) -> list[Table]:
    """Each run is a row, under the columns of the papers' tables."""
    benchmark = runs[0]["benchmark"]
    if any(run["benchmark"] != benchmark for run in runs):
        raise InputError("These runs are of different benchmarks. Make a table for each.")
    metrics = METRICS[benchmark]

    def table(title: str, columns: list[tuple[str | None, str]], with_intervals: bool) -> Table:
        def entry(run: Scores, category: str | None, metric: str) -> str:
            if category:
                return _number(run["by_category"].get(category, {}).get(metric))
            return cell(run["overall"][metric], run["intervals"]["overall"][metric] if with_intervals else None)

        header = [f"{category or ''} {metrics[metric]}".strip() for category, metric in columns]
        rows = [
            [name, *(entry(run, *column) for column in columns), *(str(run["counts"][key]) for key in _COUNTS)]
            for name, run in zip(names, runs, strict=True)
        ]
        return Table(title, ["Method", *header, *_COUNTS.values()], rows)

    if benchmark != "statebench":
        return [table("Percent, with 95% intervals", [(None, metric) for metric in metrics], True)]
    found = dict.fromkeys(category for run in runs for category in run["by_category"])
    categories = dict.fromkeys([*(name for name in _PAPER_ORDER if name in found), *found])
    overall: list[tuple[str | None, str]] = [(None, metric) for metric in ("ses", "scs", "scs_all")]
    by_category = [(category, metric) for category in categories for metric in ("ses", "sc", "hr", "scs")]
    return [
        table("By category, in percent", [*by_category, *overall], False),
        table("Overall, with 95% intervals", overall, True),
    ]


def comparison_table(benchmark: Any, compared: dict[str, dict[str, Any]]) -> Table:
    rows = [
        [
            METRICS[benchmark][metric],
            *(_number(entry[side]) for side in "ab"),
            cell(entry["delta"], entry["ci"]),
            "n/a" if entry["p"] is None else f"{entry['p']:.2g}",
            entry["test"],
        ]
        for metric, entry in compared.items()
    ]
    some = next(iter(compared.values()))
    lost = [
        f"{side.upper()} has {n['no_clip']} with no clip and {n['unscored']} unscored"
        for side, n in some["counts"].items()
    ]
    return Table(
        f"On the {some['cases']} cases that neither left unscored. {'; '.join(lost)}",
        ["Metric", "A", "B", "B - A", "p", "Test"],
        rows,
    )


def markdown(tables: Sequence[Table], notes: Sequence[str] = ()) -> str:
    return "\n\n".join([*(table.markdown() for table in tables), *map(_escaped, notes)])


def to_csv(rows: Sequence[Sequence[object]]) -> str:
    """Text that a spreadsheet would run as a formula gets a quote before it."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [f"'{cell}" if isinstance(cell, str) and re.match(r"\s*[=+\-@]|[\t\r]", cell) else cell for cell in row]
        for row in rows
    )
    return text.getvalue()


def cases_csv(results: Results) -> str:
    metrics, by_case = METRICS[results.setup.benchmark], tallies(results.setup.benchmark, results.rows)
    rows: list[list[object]] = [["id", "category", "status", "failed_stage", *metrics, "seconds", "reason"]]
    for row in results.rows:
        tally = by_case[row.id]
        values = [round(tally[m][0] / tally[m][1], 6) if m in tally else None for m in metrics]
        seconds = round(sum(row.seconds.values()), 2)
        rows.append([row.id, row.category, row.status, row.failed_stage, *values, seconds, row.reason])
    return to_csv(rows)
