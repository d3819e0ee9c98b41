"""Reads a table of shots or of the cast, from Markdown or from the text that a spreadsheet saves."""

import csv
import io
import re
from itertools import islice

from ....state.typed_text import single_spaced
from ..notation.labels import column_role, split_label
from ..notation.words import is_blank, is_word, join_sentences
from ..parts import Field, Line, Part, Remarks, Row

_DELIMITERS = "\t,;|"
MAX_ROWS_ABOVE_HEADER = 20
_MAX_COLUMNS = 100
_MAX_COLUMN_NAME = 40
_NO_HEADER = "name the columns in a row above the shots, and call the one that says what happens Description."

NumberedRow = tuple[int, list[str]]


def find_delimiter(text: str) -> str:
    """Returns the delimiter under which a row near the top names columns, or an empty string."""
    lines = list(islice(filter(str.strip, text.split("\n")), 2 * MAX_ROWS_ABOVE_HEADER))
    for index, line in enumerate(lines[:MAX_ROWS_ABOVE_HEADER]):
        for delimiter in _DELIMITERS:
            cells = [cell.strip(' "') for cell in line.split(delimiter)]
            # Prose may list "Music, laughter, light", but it has no column of descriptions and no numbered rows.
            has_rows = any(re.match(rf'"?\d\w*"?{re.escape(delimiter)}', row) for row in lines[index + 1 :])
            if is_header(cells) and (has_rows or delimiter != "," or "action" in map(column_role, cells)):
                return delimiter
    return ""


def looks_like_rows(text: str) -> bool:
    """Returns whether the lines after the first are numbered records, as in '1,Kitchen,She waves'."""
    lines = [line for line in text.split("\n") if line.strip()][1:]
    return bool(lines) and all(re.match(r'"?\d{1,4}"?([,;\t])[^\d ].*\1', line) for line in lines)


def is_header(cells: list[str]) -> bool:
    """Returns whether a row names columns."""
    names = [cell for cell in map(single_spaced, cells) if cell]
    if not 2 <= len(names) <= _MAX_COLUMNS or any(len(name) > _MAX_COLUMN_NAME or ": " in name for name in names):
        return False
    if names[0].endswith(":") or (names[-1].endswith((".", "!")) and len(names) < 4):
        return False
    known = [name for name in names if column_role(name, exact=True)]
    is_mostly_known = 2 * len([name for name in names if column_role(name)]) >= len(names)
    return len(known) >= 2 and (is_mostly_known or len(known) >= 3)


def read_delimited(text: str, remarks: Remarks, first_line: int = 1) -> list[Part]:
    """Returns the parts of a CSV or TSV text."""
    delimiter = find_delimiter(text) or ","
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=delimiter != "\t")
    rows: list[NumberedRow] = []
    number = first_line
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                rows.append((number, cells))
            number = first_line + reader.line_num
    except csv.Error as error:
        raise remarks.error(number, f"this row is not valid CSV ({error}). Check its quotation marks.") from error

    for index, (_, cells) in enumerate(rows[:MAX_ROWS_ABOVE_HEADER]):
        if is_header(cells) or (len(cells) == 1 and column_role(cells[0], exact=True) == "action"):
            return read_preamble(rows[:index], remarks) + read_table(rows[index:], remarks, is_whole_script=True)
    if all(len(cells) == 1 for _, cells in rows) and not looks_like_rows(text):
        return [Line(number, single_spaced(cells[0]), "-") for number, cells in rows]
    raise remarks.error(None, f"this looks like a table, but no row has known column names. Please {_NO_HEADER}")


def read_preamble(rows: list[NumberedRow], remarks: Remarks) -> list[Part]:
    """Returns the title, the style, the music and the cast from the rows above a header. The rest is left out."""
    parts: list[Part] = []
    for number, cells in rows:
        first, *others = [single_spaced(cell) for cell in cells if cell.strip()]
        text = first
        if others:
            separator = ", " if ": " in first else ": "
            text = first.rstrip(":") + separator + ", ".join(others)
        labelled = split_label(number, text)
        if labelled and (labelled.role in ("title", "style", "cast") or is_word(labelled.label, "music")):
            parts.append(labelled)
        else:
            remarks.leave_out(number, text, "above the table's header")
    return parts


def read_table(rows: list[NumberedRow], remarks: Remarks, is_whole_script: bool) -> list[Part]:
    """Returns the parts of a table whose first row names the columns."""
    header_line, header = rows[0]
    names = [single_spaced(name) for name in header]
    body = [(number, [_on_one_line(cell) for cell in cells]) for number, cells in rows[1:]]
    roles = column_roles(names, [cells for _, cells in body])
    if roles[0] in ("speaker", "cast") and not is_whole_script and not {"dialogue", "seconds"} & set(roles):
        return [Field(number, "member", cells[0], ", ".join(filter(None, cells[1:]))) for number, cells in body]
    if "action" not in roles:
        if is_whole_script:
            raise remarks.error(header_line, f"no column describes the shots. Please {_NO_HEADER}")
        remarks.doubt(header_line, " | ".join(names), f"heads a table that is not filmed. To film it, {_NO_HEADER}")
        return read_preamble([row for row in rows if any(map(str.strip, row[1]))], remarks)

    parts: list[Part] = []
    for number, cells in body:
        if any(cells[len(names) :]):
            message = f"this row has {len(cells)} cells for {len(names)} columns. Remove or quote the extra separator."
            raise remarks.error(number, message)
        filled = [cell for cell in cells if cell]
        if not filled:
            continue
        if cells == names or is_word(filled[0], "total"):
            remarks.leave_out(number, " | ".join(filled), "a header or a total")
            continue
        labels = [name or f"column {index}" for index, name in enumerate(names, 1)]
        fields = [Field(number, *column) for column in zip(roles, labels, cells, strict=False)]
        parts.append(Row(number, tuple(fields)))
    return parts


def _on_one_line(cell: str) -> str:
    """Joins a cell's lines. One that starts with a label starts a sentence, so that the label is still seen."""
    pieces: list[str] = []
    for line in map(single_spaced, cell.split("\n")):
        if pieces and not split_label(None, line):
            pieces[-1] = f"{pieces[-1]} {line}".strip()
        else:
            pieces.append(line)
    return join_sentences(pieces)


def column_roles(names: list[str], rows: list[list[str]]) -> list[str]:
    """Returns each column's role. With no description, a column of words under 'Shot' or 'Scene' is taken for it."""
    roles = [column_role(name) for name in names]
    if "action" in roles:
        return roles
    for wanted in ("shot", "scene", "caption"):
        for index, role in enumerate(roles):
            cells = [cells[index] for cells in rows if index < len(cells) and not is_blank(cells[index])]
            if role == wanted and any(len(cell.split()) > 2 for cell in cells):
                roles[index] = "action"
                return roles
    return roles
