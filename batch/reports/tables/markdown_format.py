"""Writes tables as Markdown, padded so that they also read as plain text."""

import re
from collections.abc import Sequence

from .table import Cell, Heading, Number, Table

_MIN_COLUMN_WIDTH = 3
_INLINE_SYNTAX = re.compile(
    r"""
    [|<>*`\\~$]
    | (?<=\])[(:]            # a link, or the definition of one
    | &(?=\#?\w+;)           # an entity
    | (?<![^\W_])_ | _(?![^\W_])  # an underscore within a word is no emphasis
    """,
    re.VERBOSE,
)
_BLOCK_START = re.compile(r"^(?:\d+(?=[.)] )|(?=[#+-]))")
"""The place for a backslash, in a line that would be read as a heading or as an item of a list."""


def markdown(tables: Sequence[Table], notes: Sequence[str] = ()) -> str:
    """Returns the tables and then the notes, as one Markdown text. A note that several tables have is given once."""
    blocks = [_table(table) for table in tables]
    footnotes = [note for table in tables for note in table.footnotes]
    blocks.extend(_paragraph(note) for note in dict.fromkeys([*footnotes, *notes]))
    return "\n\n".join(blocks)


def _table(table: Table) -> str:
    header = [_cell(heading) for heading in table.header]
    rows = [[_cell(cell) for cell in row] for row in table.rows]
    widths = []
    for column in zip(header, *rows, strict=True):
        widths.append(max(_MIN_COLUMN_WIDTH, *(len(text) for text in column)))
    rule = ["-" * width for width in widths]
    lines = [_paragraph(table.title), ""]
    for row in (header, rule, *rows):
        padded = [text.ljust(width) for text, width in zip(row, widths, strict=True)]
        lines.append(f"| {' | '.join(padded)} |")
    return "\n".join(lines)


def _cell(cell: Cell | Heading) -> str:
    if isinstance(cell, Number) and cell.bold:
        return " ".join([f"**{cell.rounded}**", *cell.details])
    return _escape(str(cell))


def _paragraph(text: str) -> str:
    return _BLOCK_START.sub(r"\g<0>\\", _escape(text))


def _escape(text: str) -> str:
    one_line = " ".join(text.split())
    return _INLINE_SYNTAX.sub(r"\\\g<0>", one_line)
