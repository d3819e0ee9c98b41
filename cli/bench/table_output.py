"""The options that say in which format a command's tables are written, and where."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from ...batch.reports.tables import Table, TableFormat, format_of_file, format_tables, latex_warnings
from ...errors import InputError
from ...media.files import write_text
from ..shared.console import Terminal
from ..shared.option_groups import OptionGroup
from .bench_options import RESULTS_HELP

NAMED_RUN_HELP = f"{RESULTS_HELP} NAME= before it names it, and a pattern gives several seeds: 'Ours=runs/ours-*'."


@dataclass(frozen=True)
class TableOutput(OptionGroup):
    """The format of the tables, and a file to save them in."""

    table_format: Annotated[
        TableFormat | None, typer.Option("--format", help="By default markdown, or what the name of --out asks for.")
    ] = None
    out: Annotated[
        Path | None, typer.Option(dir_okay=False, help="Also save the tables here. .tex or .csv chooses the format.")
    ] = None

    @property
    def chosen_format(self) -> TableFormat:
        """Returns the format that --format names, or else the one that the name of the file asks for."""
        if self.table_format:
            return self.table_format
        if self.out:
            return format_of_file(self.out)
        return "markdown"

    def show(
        self, terminal: Terminal, document: dict[str, Any], tables: Sequence[Table], *, says_notes: bool = False
    ) -> None:
        """Prints the tables, or with --json the document, and saves the tables if a file was named.

        The notes also go to stderr, unless they are printed as Markdown and `says_notes` is false.
        """
        if self.out and self.out.suffix.lower() == ".json":
            raise InputError(
                f"--out saves Markdown, LaTeX or CSV, so it cannot be {self.out}. Redirect --json instead."
            )
        text = format_tables(tables, self.chosen_format, name=self.out.stem if self.out else "")
        if self.out:
            write_text(self.out, text + "\n")
        # In JSON and CSV the notes are easily missed, and LaTeX leaves out those that are not for a paper's reader.
        if says_notes or terminal.as_json or self.chosen_format != "markdown":
            for note in dict.fromkeys(note for table in tables for note in table.footnotes):
                terminal.say(note)
        if self.chosen_format == "latex":
            for warning in latex_warnings(tables):
                terminal.say(warning)
        terminal.result(document, text)
