"""The layouts from which benchmarks build the tables of their scores."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .table import Heading, Table, format_with_interval

Scores = dict[str, Any]
"""The content of a run's `scores.json`."""

COUNT_HEADINGS = {"cases": "Cases", "no_clip": "No clip", "unscored": "Unscored"}


@dataclass(frozen=True)
class Column:
    """A column in a table of several methods: one metric, in one category or overall."""

    heading: Heading
    metric: str
    category: str | None = None
    is_primary: bool = True
    """False for a check that is only recorded beside the scores, and that a table in LaTeX leaves out."""

    def value(self, scores: Scores) -> float | None:
        """Returns a run's score in this column. It is None if it is undefined, or the run lacks the category."""
        if self.category is None:
            return scores["overall"][self.metric]
        return scores["by_category"].get(self.category, {}).get(self.metric)


def count_cells(counts: Mapping[str, int]) -> list[str]:
    """Returns the cells that go under `COUNT_HEADINGS`."""
    return [str(counts[key]) for key in COUNT_HEADINGS]


def category_table(scores: Scores, metrics: Mapping[str, str], heading: str, is_judged: bool = True) -> Table:
    """Returns a run's main table, which has a row for each category and one for all cases."""
    judged_by = f", judged by {scores['judge']} ({scores['protocol']} protocol)" if is_judged else ""
    title = f"{scores['method']}{judged_by}. Percent, with 95% intervals"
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
