"""Writes tables as CSV: one line of headings, each number in a column of its own, and no cell that is a formula."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence

from .table import Cell, Label, Number, Table, label_notes

_FORMULA_START = re.compile(r"\s*[=+\-@]|[\t\r]")

_Columns = list[tuple[str, Sequence[object]]]
"""Each column's heading and values."""


def to_csv(rows: Sequence[Sequence[object]]) -> str:
    """Returns rows as CSV. Text that a spreadsheet would run as a formula gets a quote before it."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    for row in rows:
        writer.writerow([_escape_formula(value) for value in row])
    return text.getvalue()


def _escape_formula(value: object) -> object:
    if isinstance(value, str) and _FORMULA_START.match(value):
        return f"'{value}"
    return value


def tables_csv(tables: Sequence[Table]) -> str:
    """Returns the tables as one CSV text. If there are several, its first column has the title of each row's table."""
    records: list[dict[tuple[str, int], object]] = []
    keys: dict[tuple[str, int], None] = {}
    for table in tables:
        columns = _columns(table)
        if len(tables) > 1:
            columns.insert(0, ("Table", [table.title] * len(table.rows)))
        table_keys = _numbered([heading for heading, _ in columns])
        keys.update(dict.fromkeys(table_keys))
        for row in zip(*(values for _, values in columns), strict=True):
            records.append(dict(zip(table_keys, row, strict=True)))
    header = [heading for heading, _ in keys]
    rows = [[record.get(key) for key in keys] for record in records]
    return to_csv([header, *rows]).removesuffix("\n")


def _numbered(headings: Sequence[str]) -> list[tuple[str, int]]:
    """Counts each heading's occurrences, which keeps two columns of one name apart."""
    seen: Counter[str] = Counter()
    numbered = []
    for heading in headings:
        seen[heading] += 1
        numbered.append((heading, seen[heading]))
    return numbered


def _columns(table: Table) -> _Columns:
    """Returns the table's own columns, then those for the other parts of its numbers, and then its notes."""
    columns: _Columns = []
    details: _Columns = []
    for index, heading in enumerate(table.header):
        name = heading.text if isinstance(heading, Label) else str(heading)
        cells = table.column(index)
        columns.append((name, [_value(cell) for cell in cells]))
        details.extend(_detail_columns(name, cells))
    columns.extend(details)
    notes = [_row_notes(table, row) for row in table.rows]
    if any(notes):
        columns.append(("Notes", notes))
    return columns


def _value(cell: Cell) -> object:
    if isinstance(cell, Number):
        return cell.value
    if isinstance(cell, Label):
        return cell.text
    return cell


def _detail_columns(name: str, cells: Sequence[Cell]) -> _Columns:
    parts: dict[str, list[object]] = {"SD": [], "low": [], "high": [], "n": []}
    for cell in cells:
        number = cell if isinstance(cell, Number) else Number(None)
        low, high = number.interval or (None, None)
        for values, value in zip(parts.values(), (number.sd, low, high, number.n), strict=True):
            values.append(value)
    return [(f"{name} {part}", values) for part, values in parts.items() if any(value is not None for value in values)]


def _row_notes(table: Table, row: Sequence[Cell]) -> str:
    """Returns all the notes that bear on a row, so that they stay with it when it is sorted or copied."""
    notes = []
    for cell in row:
        if isinstance(cell, Label):
            notes.extend(_spelled_out(cell))
    headings = [heading for heading in table.header if isinstance(heading, Label)]
    notes.extend(label_notes([Label(heading.text, notes=_spelled_out(heading)) for heading in headings]))
    notes.extend(str(note) for note in table.notes)
    return " ".join(notes)


def _spelled_out(label: Label) -> list[str]:
    return [*(mark.meaning for mark in label.marks), *(str(note) for note in label.notes)]
