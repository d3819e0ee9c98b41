"""The formats in which a command can print its tables."""

from collections.abc import Callable, Sequence
from typing import Literal

from .csv_format import tables_csv
from .latex_format import latex
from .markdown_format import markdown
from .table import Table

TableFormat = Literal["markdown", "latex", "csv"]

_WRITERS: dict[TableFormat, Callable[[Sequence[Table]], str]] = {
    "markdown": markdown,
    "latex": latex,
    "csv": tables_csv,
}


def format_tables(tables: Sequence[Table], table_format: TableFormat) -> str:
    """Returns the tables and their notes as one text, with no line break at its end."""
    return _WRITERS[table_format](tables)
