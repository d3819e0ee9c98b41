"""The tables of a benchmark's paper, with a row for each method and the best score of each column in bold."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ....judge.statistics import percent_bounds
from ...benchmarks.benchmark import Benchmark
from ..tables import COUNT_HEADINGS, Cell, Column, Heading, Label, Note, Number, Table, TableFormat, WorkingNote
from .caveats import benchmark_of, direction_notes, group_labels, shared_notes, total_counts
from .differences import judging_facts
from .seed_scores import SeedScores, partial_notes, summarise_seeds
from .seeds import SeedGroup

_Columns = Sequence[tuple[str | Heading, Sequence[Cell]]]
"""Each column's heading and cells."""
_ScoreColumns = Sequence[tuple[Heading, Sequence[Number]]]


@dataclass(frozen=True)
class PaperTables:
    """The scores of several methods on one benchmark, laid out for each format."""

    groups: Sequence[SeedGroup]

    def tables(self, table_format: TableFormat) -> list[Table]:
        """Returns the paper's table. In Markdown the intervals follow, if that table has no room for them."""
        if table_format == "csv":
            scores = self._score_columns(self._columns, with_sd=True, with_intervals=True)
            return [self._csv_table(scores)]
        if table_format == "latex":
            return [self._latex_table()]

        scores = self._printed_scores(self._columns)
        others = [*self._count_columns, *self._setup_columns]
        notes = [*self._score_notes(scores), *direction_notes(self._benchmark)]
        tables = [self._table(self._title, [*scores, *others], notes)]
        if not self._has_room_for_intervals:
            overall = [column for column in self._columns if column.category is None]
            intervals = self._score_columns(overall, with_sd=False, with_intervals=True)
            tables.append(self._table("Overall, with 95% intervals", [*intervals, *others], notes))
        return tables

    def printed_csv_table(self) -> Table:
        """Returns the CSV table with each score as one text, as Markdown prints it."""
        scores = self._printed_scores(self._columns)
        return self._csv_table([(heading, [str(cell) for cell in cells]) for heading, cells in scores])

    def as_json(self) -> list[dict[str, Any]]:
        """Returns each method's runs and condition, and its scores as numbers, by the headings of their columns."""
        columns = self._score_columns(self._columns, with_sd=True, with_intervals=True)
        methods = []
        for index, group in enumerate(self.groups):
            scores = {str(heading): _number_json(cells[index], len(group.runs)) for heading, cells in columns}
            methods.append(
                {
                    "name": group.name,
                    "paths": [str(run.path) for run in group.runs],
                    "seeds": [results.seed for results in group.results],
                    "condition": group.first.condition.model_dump(),
                    "scores": scores,
                }
            )
        return methods

    # The layout

    @cached_property
    def _benchmark(self) -> Benchmark:
        return benchmark_of(self.groups)

    @cached_property
    def _columns(self) -> list[Column]:
        categories = [category for group in self.groups for category in group.runs[0].scores["by_category"]]
        return self._benchmark.paper_columns(list(dict.fromkeys(categories)))

    @cached_property
    def _labels(self) -> list[Label]:
        return group_labels(self.groups)

    @property
    def _has_seeds(self) -> bool:
        return any(len(group.runs) > 1 for group in self.groups)

    @property
    def _has_categories(self) -> bool:
        return any(column.category is not None for column in self._columns)

    @property
    def _has_room_for_intervals(self) -> bool:
        return not self._has_seeds and not self._has_categories

    @property
    def _title(self) -> str:
        if self._has_room_for_intervals:
            return "Percent, with 95% intervals"
        title = "By category, in percent" if self._has_categories else "Percent"
        if self._has_seeds:
            return f"{title}, as mean ± sample standard deviation over seeds"
        return title

    @property
    def _caption(self) -> str:
        """It names the benchmark's metrics and not its cases, since the probes or a user's own can have its format."""
        subject = f"{self._benchmark.title or self._benchmark.name} metrics"
        case_count, *other_counts = {len(group.first.rows) for group in self.groups}
        if not other_counts:
            subject += " on 1 case" if case_count == 1 else f" on {case_count} cases"
        if self._has_seeds:
            return f"{subject}, in percent, as mean ± sample standard deviation over seeds"
        if self._has_room_for_intervals:
            return f"{subject}, in percent, with 95% bootstrap intervals"
        return f"{subject}, in percent"

    def _table(self, title: str, columns: _Columns, notes: Sequence[Note]) -> Table:
        header = ["Method", *(heading for heading, _ in columns)]
        rows = list(zip(self._labels, *(cells for _, cells in columns), strict=True))
        return Table(title, header, rows, [*shared_notes(self.groups), *notes])

    def _latex_table(self) -> Table:
        """The caption and the notes give the counts, as in a paper. A rule separates rows that do not compete."""
        scores = self._printed_scores([column for column in self._columns if column.is_primary])
        table = self._table(self._caption, [*self._setup_columns, *scores], self._score_notes(scores))
        starts = [index for rivals in self._rivals for index in rivals if index > 0 and index - 1 not in rivals]
        return replace(table, section_starts=starts)

    def _csv_table(self, scores: _Columns) -> Table:
        words = {True: "yes", False: "no", None: "unknown"}
        endings = [words[group.first.condition.states_ending] for group in self.groups]
        setup: _Columns = [self._seeds_column, self._prompt_column, ("States ending", endings)]
        return self._table(self._title, [*scores, *self._count_columns, *setup], notes=[])

    # The columns beside the scores

    @property
    def _count_columns(self) -> _Columns:
        """Every seed has the same cases. The losses are summed over the seeds."""
        counts = [{**total_counts(group), "cases": len(group.first.rows)} for group in self.groups]
        return [(heading, [row[key] for row in counts]) for key, heading in COUNT_HEADINGS.items()]

    @property
    def _seeds_column(self) -> tuple[str, list[int]]:
        return "Seeds", [len(group.runs) for group in self.groups]

    @property
    def _prompt_column(self) -> tuple[str, list[str]]:
        return "Prompt", [group.first.condition.name for group in self.groups]

    @property
    def _setup_columns(self) -> _Columns:
        """Returns the prompts and the numbers of seeds, where they tell a reader something."""
        columns: list[tuple[str, Sequence[Cell]]] = []
        conditions = {group.first.condition for group in self.groups}
        if len(conditions) > 1 or any(condition.states_ending for condition in conditions):
            columns.append(self._prompt_column)
        if self._has_seeds:
            columns.append(self._seeds_column)
        return columns

    # The scores

    def _printed_scores(self, columns: Sequence[Column]) -> _ScoreColumns:
        return self._score_columns(columns, with_sd=True, with_intervals=self._has_room_for_intervals)

    def _score_notes(self, scores: _ScoreColumns) -> list[Note]:
        numbers = [number for _, cells in scores for number in cells]
        notes: list[Note] = [*partial_notes(numbers)]
        has_bold = any(number.bold for number in numbers)
        alike = "have the same judge and protocol, and agree on whether the prompt states the ending"
        if has_bold and len(self._rivals) == 1:
            notes.append("Bold marks the best in each column.")
        elif has_bold:
            notes.append(f"Bold marks the best among rows that {alike}. A row with no such rival has no bold.")
        elif len(self._rivals) > 1:
            notes.append(WorkingNote(f"No score is bold, since rows compete only if they {alike}."))
        return notes

    @cached_property
    def _rivals(self) -> list[list[int]]:
        """Returns the indices of each set of rows that compete for the bold."""
        rivals: dict[tuple[object, ...], list[int]] = {}
        for index, group in enumerate(self.groups):
            key = (group.first.condition.states_ending, *judging_facts(group.first).values())
            rivals.setdefault(key, []).append(index)
        return list(rivals.values())

    def _score_columns(self, columns: Sequence[Column], *, with_sd: bool, with_intervals: bool) -> _ScoreColumns:
        score_columns = []
        for column in columns:
            is_lower_better = column.metric in self._benchmark.lower_is_better
            numbers = []
            for index, group in enumerate(self.groups):
                number = _score(group, column)
                if not with_sd:
                    number = replace(number, sd=None)
                if with_intervals and column.category is None:
                    number = replace(number, interval=self._intervals[index][column.metric])
                numbers.append(number)
            for indices in self._rivals:
                for index in _best(numbers, indices, is_lower_better):
                    numbers[index] = replace(numbers[index], bold=True)
            heading = replace(column.heading, better="lower" if is_lower_better else "higher")
            score_columns.append((heading, numbers))
        return score_columns

    @cached_property
    def _intervals(self) -> list[dict[str, Any]]:
        """Returns, for each group, the 95% interval of each overall score."""
        return [_intervals_of_means(self._benchmark, group) for group in self.groups]


def _score(group: SeedGroup, column: Column) -> Number:
    percentages = np.array([column.value(run.scores) for run in group.runs], dtype=float)
    return summarise_seeds(percentages / 100)


def _intervals_of_means(benchmark: Benchmark, group: SeedGroup) -> dict[str, Any]:
    tallies_by_seed = [benchmark.tallies(results.rows) for results in group.results]
    intervals = {}
    for metric in benchmark.metrics:
        scores = SeedScores.of(metric, group.first.rows, tallies_by_seed)
        intervals[metric] = percent_bounds(scores.resampled_means())
    return intervals


def _best(numbers: Sequence[Number], indices: Sequence[int], is_lower_better: bool) -> list[int]:
    """Returns which of the indices have the best value as it is printed. It takes two defined values to have a best."""
    printed = {index: float(numbers[index].rounded) for index in indices if numbers[index].value is not None}
    if len(printed) < 2:
        return []
    best = min(printed.values()) if is_lower_better else max(printed.values())
    return [index for index, value in printed.items() if value == best]


def _number_json(number: Number, seed_count: int) -> dict[str, Any]:
    defined_count = 0 if number.value is None else number.n or seed_count
    return {"mean": number.value, "sd": number.sd, "ci": number.interval, "n": defined_count, "best": number.bold}
