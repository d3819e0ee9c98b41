"""Tables: what one is made of, the layouts from which benchmarks build theirs, and Markdown, LaTeX and CSV for them."""

from .csv_format import to_csv
from .formats import TableFormat, format_of_file, format_tables
from .latex_format import latex_warnings
from .layouts import (
    COUNT_HEADINGS,
    Column,
    Scores,
    category_table,
    count_cells,
    pooled_table,
    type_tables,
)
from .markdown_format import markdown
from .table import Cell, Heading, Label, Mark, Note, Number, Table, WorkingNote, format_number, format_with_interval

__all__ = [
    "COUNT_HEADINGS",
    "Cell",
    "Column",
    "Heading",
    "Label",
    "Mark",
    "Note",
    "Number",
    "Scores",
    "Table",
    "TableFormat",
    "WorkingNote",
    "category_table",
    "count_cells",
    "format_number",
    "format_of_file",
    "format_tables",
    "format_with_interval",
    "latex_warnings",
    "markdown",
    "pooled_table",
    "to_csv",
    "type_tables",
]
