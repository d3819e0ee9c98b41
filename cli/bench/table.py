"""`worldstate bench table`, which lays several runs out as the papers' tables."""

from pathlib import Path
from typing import Annotated

import typer

from ...batch.benchmarks.official_results import open_runs
from ...batch.reports.comparison import comparison_notes, name_runs, paper_tables
from ...batch.reports.scores import score_results
from ...batch.reports.tables import markdown, to_csv
from ..shared import options
from ..shared.console import command
from .bench_options import RESULTS_HELP, ScoredDataset


def table(
    runs: Annotated[list[Path], typer.Argument(metavar="RUN...", help=RESULTS_HELP)],
    dataset: ScoredDataset = None,
    csv: Annotated[bool, typer.Option("--csv", help="Print the first table as CSV instead of Markdown.")] = False,
    as_json: options.Json = False,
) -> None:
    """Lay several runs out as the papers' tables."""
    with command(as_json) as terminal:
        results = open_runs(runs, dataset)
        names = name_runs(results, runs)
        scores = [score_results(run) for run in results]
        notes = comparison_notes(results, names)
        tables = paper_tables(scores, names)
        if csv:
            for note in notes:  # CSV has no place for them.
                terminal.say(note)
            text = to_csv([tables[0].header, *tables[0].rows]).rstrip()
        else:
            text = markdown(tables, notes)
        terminal.result({"runs": scores, "tables": [table.as_json() for table in tables], "notes": notes}, text)
