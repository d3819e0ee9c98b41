"""Reads columns that are lined up with spaces, as an agency's script for video and audio is once it is plain text."""

import re

from ..notation.labels import column_role
from ..parts import Part, Remarks
from .plain import DIVIDER, split_marker
from .tables import MAX_ROWS_ABOVE_HEADER, NumberedRow, is_header, read_preamble, read_table

_CELL = re.compile(r"\S+(?: \S+)*")
"""Matches words up to a gap of two spaces."""


def looks_like_columns(text: str) -> bool:
    """Returns whether a line near the top names columns, with gaps of spaces between them."""
    return _header_index(text.split("\n")) is not None


def _header_index(lines: list[str]) -> int | None:
    for index, line in enumerate(lines[:MAX_ROWS_ABOVE_HEADER]):
        names = _CELL.findall(line)
        if not re.search("[\t|,;*]", line) and is_header(names) and "action" in map(column_role, names):
            return index
    return None


def read_columns(text: str, remarks: Remarks, first_line: int = 1) -> list[Part]:
    """Returns the parts of such a text. Rows are set apart by numbers or blank lines, or else each line is one."""
    lines = text.split("\n")
    header_index = _header_index(lines)
    assert header_index is not None
    header = list(_CELL.finditer(lines[header_index]))
    numbered_lines = list(enumerate(lines, first_line))
    above = [(number, _CELL.findall(line)) for number, line in numbered_lines[:header_index] if line.strip()]
    body = [(number, line) for number, line in numbered_lines[header_index + 1 :] if not _is_gap(line)]

    row_starts = {number for number, line in body if _is_numbered(line)}
    if not row_starts:
        row_starts = {number for number, _ in body if _is_gap(lines[number - first_line - 1])}
    has_wrapped_rows = len(row_starts) > 1

    rows: list[NumberedRow] = [(first_line + header_index, [name[0] for name in header])]
    for number, line in body:
        if number in row_starts or not has_wrapped_rows or len(rows) == 1:
            rows.append((number, [""] * len(header)))
        _add_line(rows[-1][1], line, header)
    return read_preamble(above, remarks) + read_table(rows, remarks, is_whole_script=True)


def _is_gap(line: str) -> bool:
    return all(DIVIDER.fullmatch(cell) for cell in _CELL.findall(line))


def _is_numbered(line: str) -> bool:
    return split_marker(_CELL.findall(line)[0])[0].isdigit()


def _add_line(cells: list[str], line: str, header: list[re.Match[str]]) -> None:
    """Adds each run of words to the cell of the column whose name starts nearest to it."""
    for words in _CELL.finditer(line):
        distances = [abs(name.start() - words.start()) for name in header]
        column = distances.index(min(distances))
        _, unnumbered = split_marker(words[0])
        is_first = column == 0 and not cells[0]
        cells[column] += f"{unnumbered if is_first else words[0]}\n"
