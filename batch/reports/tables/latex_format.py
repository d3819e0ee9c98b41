"""Writes tables as LaTeX floats in the booktabs style, to be pasted into a paper."""

import math
import re
from collections.abc import Sequence
from itertools import groupby

from .latex_text import escape_latex, unprintable_characters
from .table import Cell, Heading, Label, Number, Table

_PREAMBLE_COMMENT = r"% Needs \usepackage{booktabs,graphicx}."
_ARROWS = {"higher": r"$\uparrow$", "lower": r"$\downarrow$", None: ""}

# Widths are estimates, in digits. They only choose the layout, since LaTeX shrinks whatever is still too wide.
_ONE_COLUMN_WIDTH = 55
"""What fits into one column of a paper that has two."""
_PANEL_WIDTH = 125
"""What fits across a page with little shrinking. A wider table is split into panels, one above the other."""
_COLUMN_GAP = 2
_DETAIL_SCALE = 0.65
"""The width of a character of a standard deviation or an interval, which are set small."""


def latex(tables: Sequence[Table], name: str = "") -> str:
    """Returns a float for each table, with its title as the caption and its notes below it.

    With a name, their labels are `tab:NAME`, `tab:NAME-2` and so on.
    """
    key = re.sub(r"[^A-Za-z0-9_]+", "-", name).strip("-")
    floats = []
    for number, table in enumerate(tables, start=1):
        suffix = f"-{number}" if number > 1 else ""
        floats.append(_float(table, label=rf"\label{{tab:{key}{suffix}}}" if key else ""))
    return "\n\n".join([_PREAMBLE_COMMENT, *floats])


def latex_warnings(tables: Sequence[Table]) -> list[str]:
    """Returns a warning if the tables have characters that LaTeX cannot print."""
    texts = []
    for table in tables:
        texts.extend([table.title, *table.paper_footnotes])
        texts.extend(str(cell) for row in (table.header, *table.rows) for cell in row)
    characters = unprintable_characters(" ".join(texts))
    if not characters:
        return []
    return [
        f"pdfLaTeX cannot print {' '.join(characters)}, so the table has their code points, such as "
        f"[U+{ord(characters[0]):04X}]. Use another name, or put them back if your paper has a font for them."
    ]


def _float(table: Table, label: str) -> str:
    widths = [_column_width(table, index) for index in range(len(table.header))]
    environment = "table" if sum(widths) <= _ONE_COLUMN_WIDTH else "table*"
    lines = [
        rf"\begin{{{environment}}}[t]",
        r"\centering",
        rf"\caption{{{_paragraph(table.title.removesuffix('.'))}.}}{label}",
        r"\smallskip",
        r"\small",
        r"\setlength{\tabcolsep}{4pt}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        *_stacked([_tabular(table, panel) for panel in _panels(table, widths)]),
        "}",
    ]
    if table.paper_footnotes:
        lines.append(r"\par\smallskip{\footnotesize\raggedright")
        lines.extend(rf"{_paragraph(note)}\par" for note in table.paper_footnotes)
        lines.append("}")
    lines.append(rf"\end{{{environment}}}")
    return "\n".join(lines)


def _paragraph(text: str) -> str:
    """Escapes running text, in which a long path may be broken after a slash."""
    return escape_latex(text).replace("/", r"/\allowbreak{}")


# Splitting a wide table


def _column_width(table: Table, index: int) -> float:
    heading = table.header[index]
    widths: list[float] = [len(heading.text) + 1 if isinstance(heading, Heading) else len(str(heading))]
    for cell in table.column(index):
        if isinstance(cell, Number):
            widths.append(len(cell.rounded) + _DETAIL_SCALE * _details_length(cell))
        else:
            widths.append(len(str(cell)))
    return max(widths) + _COLUMN_GAP


def _group_of(table: Table, index: int) -> str:
    heading = table.header[index]
    return heading.group if isinstance(heading, Heading) else ""


def _blocks(table: Table, indices: Sequence[int]) -> list[list[int]]:
    """Divides columns into the groups that share a heading. Any other column is a block by itself."""
    blocks = groupby(indices, key=lambda index: _group_of(table, index) or index)
    return [list(block) for _, block in blocks]


def _panels(table: Table, widths: Sequence[float]) -> list[list[int]]:
    """Returns the columns of each panel. The panels are about equally wide, and each repeats the first column."""
    total = sum(widths[1:])
    room = max(_PANEL_WIDTH - widths[0], _PANEL_WIDTH / 2)
    count = max(1, math.ceil(total / room))
    panels = [[0] for _ in range(count)]
    position = 0.0
    for block in _blocks(table, range(1, len(widths))):
        width = sum(widths[index] for index in block)
        middle = position + width / 2
        panels[int(count * middle / total)].extend(block)
        position += width
    return [panel for panel in panels if len(panel) > 1] or [[0]]


def _stacked(tabulars: Sequence[list[str]]) -> list[str]:
    """Puts several panels into one box, so that they shrink by the same factor."""
    *upper, last = tabulars
    if not upper:
        return [*last[:-1], f"{last[-1]}%"]
    lines = [r"\begin{tabular}{@{}l@{}}"]
    for tabular in upper:
        lines.extend([*tabular, r"\\ \addlinespace"])
    return [*lines, *last, r"\end{tabular}%"]


# One panel


def _tabular(table: Table, indices: Sequence[int]) -> list[str]:
    alignments = "".join(_alignment(table.column(index)) for index in indices)
    lines = [rf"\begin{{tabular}}{{{alignments}}}", r"\toprule", *_group_headings(table, indices)]
    lines.append(_row([_cell(table.header[index]) for index in indices]))
    lines.append(r"\midrule")
    columns = [_aligned(table.column(index)) for index in indices]
    for number, cells in enumerate(zip(*columns, strict=True)):
        if number in table.section_starts:
            lines.append(r"\midrule")
        lines.append(_row(cells))
    return [*lines, r"\bottomrule", r"\end{tabular}"]


def _alignment(cells: Sequence[Cell]) -> str:
    return "r" if any(isinstance(cell, Number | int) for cell in cells) else "l"


def _group_headings(table: Table, indices: Sequence[int]) -> list[str]:
    """Returns the row of the groups' headings and the rules below them, or no lines if there are no groups."""
    cells = []
    rules = []
    first = 1
    for block in _blocks(table, indices):
        group = _group_of(table, block[0])
        if group:
            cells.append(rf"\multicolumn{{{len(block)}}}{{c}}{{{escape_latex(group)}}}")
            rules.append(rf"\cmidrule(lr){{{first}-{first + len(block) - 1}}}")
        else:
            cells.append("")
        first += len(block)
    if not rules:
        return []
    return [_row(cells), " ".join(rules)]


def _row(cells: Sequence[str]) -> str:
    return rf"{' & '.join(cells)} \\"


def _aligned(cells: Sequence[Cell]) -> list[str]:
    """Returns a column's cells. Whatever follows a number gets the room of the longest, so that the numbers line up."""
    numbers = [cell for cell in cells if isinstance(cell, Number)]
    longest = max(numbers, key=_details_length, default=Number(None))
    texts = []
    for cell in cells:
        if isinstance(cell, Number) and _details_length(cell) < _details_length(longest):
            texts.append(rf"{_value(cell)}\rlap{{{_details(cell)}}}\hphantom{{{_details(longest)}}}")
        else:
            texts.append(_cell(cell))
    return texts


def _cell(cell: Cell | Heading) -> str:
    if isinstance(cell, Number):
        return _value(cell) + _details(cell)
    if isinstance(cell, Heading):
        return escape_latex(cell.text) + _ARROWS[cell.better]
    if isinstance(cell, Label) and cell.marks:
        return rf"{escape_latex(cell.text)}\textsuperscript{{{escape_latex(cell.symbols)}}}"
    return escape_latex(str(cell))


def _value(number: Number) -> str:
    text = _with_signs(number.rounded)
    return rf"\textbf{{{text}}}" if number.bold else text


def _details(number: Number) -> str:
    if not number.details:
        return ""
    return rf"{{\scriptsize\,{_with_signs(' '.join(number.details))}}}"


def _details_length(number: Number) -> int:
    return len("".join(number.details))


def _with_signs(text: str) -> str:
    return text.replace("-", "$-$").replace("± ", r"$\pm$")
