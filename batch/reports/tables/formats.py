"""The formats in which a command can print its tables."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from .csv_format import tables_csv
from .latex_format import latex
from .markdown_format import markdown
from .table import Table

TableFormat = Literal["markdown", "latex", "csv"]

_FORMAT_BY_SUFFIX: dict[str, TableFormat] = {".tex": "latex", ".csv": "csv"}


def format_of_file(path: Path) -> TableFormat:
    """Returns the format that a file's name asks for. Any name but `.tex` and `.csv` is for Markdown."""
    return _FORMAT_BY_SUFFIX.get(path.suffix.lower(), "markdown")


def format_tables(tables: Sequence[Table], table_format: TableFormat, name: str = "") -> str:
    """Returns the tables and their notes as one text, with no line break at its end. LaTeX labels them by `name`."""
    if table_format == "latex":
        return latex(tables, name)
    if table_format == "csv":
        return tables_csv(tables)
    return markdown(tables)
