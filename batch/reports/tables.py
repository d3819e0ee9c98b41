"""Tables of scores: the layouts from which benchmarks build theirs, and how they are written as Markdown or CSV."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

Scores = dict[str, Any]
"""The content of a run's `scores.json`."""

COUNT_HEADINGS = {"cases": "Cases", "no_clip": "No clip", "unscored": "Unscored"}
_MIN_COLUMN_WIDTH = 3
_MARKDOWN_SYNTAX = re.compile(r"([|<>*`\\]|(?<=\])\()")
_FORMULA_START = re.compile(r"\s*[=+\-@]|[\t\r]")


@dataclass(frozen=True)
class Table:
    """A titled table whose cells are plain text."""

    title: str
    header: list[str]
    rows: list[list[str]]

    def markdown(self) -> str:
        """Returns the table as Markdown, padded so that it also reads as plain text."""
        header = [_escape_markdown(text) for text in self.header]
        rows = [[_escape_markdown(text) for text in row] for row in self.rows]
        widths = []
        for column in zip(header, *rows, strict=True):
            widths.append(max(_MIN_COLUMN_WIDTH, *(len(text) for text in column)))
        rule = ["-" * width for width in widths]
        lines = [_escape_markdown(self.title), ""]
        for row in (header, rule, *rows):
            padded = [text.ljust(width) for text, width in zip(row, widths, strict=True)]
            lines.append(f"| {' | '.join(padded)} |")
        return "\n".join(lines)


@dataclass(frozen=True)
class Column:
    """A column in a table of several runs: one metric, in one category or overall."""

    heading: str
    metric: str
    category: str | None = None


def markdown(tables: Sequence[Table], notes: Sequence[str] = ()) -> str:
    """Returns the tables and then the notes, as one Markdown text."""
    blocks = [table.markdown() for table in tables]
    blocks.extend(_escape_markdown(note) for note in notes)
    return "\n\n".join(blocks)


def to_csv(rows: Sequence[Sequence[object]]) -> str:
    """Returns rows as CSV. Text that a spreadsheet would run as a formula gets a quote before it."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    for row in rows:
        writer.writerow([_escape_formula(value) for value in row])
    return text.getvalue()


def _escape_markdown(text: str) -> str:
    one_line = " ".join(text.split())
    return _MARKDOWN_SYNTAX.sub(r"\\\1", one_line)


def _escape_formula(value: object) -> object:
    if isinstance(value, str) and _FORMULA_START.match(value):
        return f"'{value}"
    return value


def format_number(value: float | None) -> str:
    """Returns a score to one decimal place, or 'n/a' if it is undefined."""
    return "n/a" if value is None else f"{value:.1f}"


def format_with_interval(value: float | None, bounds: Sequence[float] | None) -> str:
    """Returns a score with its interval, such as '62.5 [50.0, 75.0]'."""
    if value is None or not bounds:
        return format_number(value)
    low, high = bounds
    return f"{format_number(value)} [{low:.1f}, {high:.1f}]"


def count_cells(counts: Mapping[str, int]) -> list[str]:
    """Returns the cells that go under `COUNT_HEADINGS`."""
    return [str(counts[key]) for key in COUNT_HEADINGS]


def category_table(scores: Scores, metrics: Mapping[str, str], heading: str) -> Table:
    """Returns a run's main table, which has a row for each category and one for all cases."""
    title = (
        f"{scores['method']}, judged by {scores['judge']} ({scores['protocol']} protocol). Percent, with 95% intervals"
    )
    rows = _group_rows(scores, metrics, section="by_category", counts_section="by_category")
    rows.append(_overall_row(scores, metrics, section="overall"))
    return Table(title, _header(heading, metrics), rows)


def pooled_table(scores: Scores, metrics: Mapping[str, str]) -> Table:
    """Returns the table by category in which each question counts once, rather than each case."""
    rows = _group_rows(scores, metrics, section="pooled_by_category", counts_section="by_category")
    rows.append(_overall_row(scores, metrics, section="pooled"))
    return Table("Pooled over questions", _header("Category", metrics), rows)


def type_tables(scores: Scores, metrics: Mapping[str, str]) -> list[Table]:
    """Returns the table by state type, or no table if the cases have no types."""
    rows = _group_rows(scores, metrics, section="by_type", counts_section="by_type")
    if not rows:
        return []
    return [Table("By state type", _header("Type", metrics), rows)]


def methods_table(
    title: str, columns: Sequence[Column], runs: Sequence[Scores], names: Sequence[str], *, with_intervals: bool
) -> Table:
    """Returns a table with a row for each run. Only overall scores can have intervals."""
    rows = []
    for name, scores in zip(names, runs, strict=True):
        cells = [_column_cell(scores, column, with_intervals) for column in columns]
        rows.append([name, *cells, *count_cells(scores["counts"])])
    headings = [column.heading for column in columns]
    return Table(title, ["Method", *headings, *COUNT_HEADINGS.values()], rows)


def _header(first_heading: str, metrics: Mapping[str, str]) -> list[str]:
    return [first_heading, *metrics.values(), *COUNT_HEADINGS.values()]


def _group_rows(scores: Scores, metrics: Mapping[str, str], section: str, counts_section: str) -> list[list[str]]:
    rows = []
    for group, values in scores[section].items():
        intervals = scores["intervals"][section][group]
        cells = [format_with_interval(values[metric], intervals[metric]) for metric in metrics]
        rows.append([group, *cells, *count_cells(scores["counts"][counts_section][group])])
    return rows


def _overall_row(scores: Scores, metrics: Mapping[str, str], section: str) -> list[str]:
    cells = [format_with_interval(scores[section][metric], scores["intervals"][section][metric]) for metric in metrics]
    return ["Overall", *cells, *count_cells(scores["counts"])]


def _column_cell(scores: Scores, column: Column, with_intervals: bool) -> str:
    if column.category:
        values = scores["by_category"].get(column.category, {})
        return format_number(values.get(column.metric))
    value = scores["overall"][column.metric]
    if with_intervals:
        return format_with_interval(value, scores["intervals"]["overall"][column.metric])
    return format_number(value)
