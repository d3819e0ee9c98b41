"""Edits a script in which each shot is a row: CSV, TSV or a Markdown table."""

import csv
import io
import re
from collections.abc import Iterator

from ....state.state import name_words
from ....state.typed_text import single_spaced
from ...script import Script
from .lines import LineLayout, Span

_BAR = re.compile(r"(?<!\\)\|")
MARKDOWN = "|"
"""The delimiter of a Markdown table, whose cells are never quoted."""


class TableLayout(LineLayout):
    """A table. A user edits only the cell that says what happens, and a new row has nothing in the other cells."""

    def __init__(self, lines: list[str], spans: list[Span], script: Script, delimiter: str) -> None:
        super().__init__(lines, spans)
        self._delimiter = delimiter
        self._column = self._action_column(script)

    def source(self, index: int) -> str:
        """Returns the cell that says what happens."""
        cells, _ = self._row(index)
        return cells[self._column].strip().replace("\\|", "|")

    def rewritten(self, index: int, source: str) -> Iterator[str]:
        """Yields the text with another action in this row."""
        cells, line_count = self._row(index)
        cells[self._column] = self._cell(source)
        later_rows = self._body(self._lines, index)[line_count:]
        yield from super().rewritten(index, "\n".join([self._joined(cells), *later_rows]))

    def _new_blocks(self, neighbour: int, number: int, action: str) -> Iterator[list[str]]:
        model, _ = self._row(neighbour)
        cells = [""] * len(model)
        if self._delimiter == MARKDOWN:
            cells = [" " if cell else "" for cell in model]
        if len(self._numbered_shots()) == len(self._spans):
            column = next(column for column, cell in enumerate(model) if re.search(r"\d", cell))
            cells[column] = self._cell(str(number))
        cells[self._column] = self._cell(action)
        yield [self._joined(cells)]

    def _gaps(self) -> list[list[str]]:
        return [[]]

    def _action_column(self, script: Script) -> int:
        """Returns the column that has the most words of the shots' prompts."""
        shared_words: dict[int, int] = {}
        for index, shot in enumerate(script.shots):
            prompt_words = set(name_words(shot.prompt))
            for column, cell in enumerate(self._cells(index)[0]):
                count = len(prompt_words.intersection(name_words(cell)))
                shared_words[column] = shared_words.get(column, 0) + count
        return max(shared_words, key=shared_words.__getitem__, default=0)

    def _row(self, index: int) -> tuple[list[str], int]:
        """Does as `_cells` does, but fills up a row that ends before the action's column."""
        cells, line_count = self._cells(index)
        return cells + [""] * (self._column + 1 - len(cells)), line_count

    def _cells(self, index: int) -> tuple[list[str], int]:
        """Returns the cells of a shot's first row, and how many lines that row has."""
        body = self._body(self._lines, index)
        if self._delimiter == MARKDOWN:
            return _BAR.split(body[0]), 1
        reader = csv.reader(io.StringIO("\n".join(body)), delimiter=self._delimiter, skipinitialspace=True)
        return next(reader, []), reader.line_num

    def _cell(self, text: str) -> str:
        if self._delimiter == MARKDOWN:
            escaped = single_spaced(text).replace("|", "\\|")
            return f" {escaped} "
        return text.strip()

    def _joined(self, cells: list[str]) -> str:
        if self._delimiter == MARKDOWN:
            return MARKDOWN.join(cells)
        row = io.StringIO()
        csv.writer(row, delimiter=self._delimiter, lineterminator="\n").writerow(cells)
        return row.getvalue().removesuffix("\n")
