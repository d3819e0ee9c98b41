"""`worldstate bench table`, which lays several runs out as the papers' tables."""

from dataclasses import replace
from typing import Annotated

import typer

from ...batch.reports.comparison.named_runs import open_named_runs
from ...batch.reports.comparison.paper_tables import PaperTables
from ...batch.reports.comparison.seeds import group_named_seeds, group_seeds
from ...errors import InputError
from ..shared import options
from ..shared.console import command
from ..shared.option_groups import with_option_groups
from .bench_options import ScoredDataset
from .table_output import NAMED_RUN_HELP, TableOutput

_CSV_HELP = "As --format csv, but with each score as it is printed, and a line for each unnamed run."


@with_option_groups
def table(
    runs: Annotated[list[str], typer.Argument(metavar="RUN...", help=NAMED_RUN_HELP)],
    output: TableOutput,
    dataset: ScoredDataset = None,
    csv: Annotated[bool, typer.Option("--csv", help=_CSV_HELP)] = False,
    as_json: options.Json = False,
) -> None:
    """Lay runs out as the papers' tables. Each is RUN or NAME=RUN. Runs that share a name are seeds of one row."""
    with command(as_json) as terminal:
        if csv and output.table_format == "latex":
            raise InputError("--csv and --format latex ask for different formats. Give one of them.")
        named_runs = open_named_runs(runs, dataset)
        paper = PaperTables(group_named_seeds(named_runs) if csv else group_seeds(named_runs))
        markdown_tables = paper.tables("markdown")
        notes = markdown_tables[0].footnotes
        document = {
            "runs": [run.scores for run in named_runs],
            "tables": [table.as_json() for table in markdown_tables],
            "notes": notes,
            "methods": paper.as_json(),
        }
        if csv:
            replace(output, table_format="csv").show(terminal, document, [paper.printed_csv_table()])
        else:
            output.show(terminal, document, paper.tables(output.chosen_format))
