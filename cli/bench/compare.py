"""`worldstate bench compare`, which tests the difference between two runs."""

from pathlib import Path
from typing import Annotated

import typer

from ...batch.benchmarks.official_results import open_runs
from ...batch.reports.comparison import compare_runs, comparison_notes, comparison_table
from ...batch.reports.tables import markdown
from ..shared import options
from ..shared.console import command
from .bench_options import RESULTS_HELP, ScoredDataset


def compare(
    a: Annotated[Path, typer.Argument(help=RESULTS_HELP)],
    b: Annotated[Path, typer.Argument(help="The same, for the run that is compared with it.")],
    dataset: ScoredDataset = None,
    as_json: options.Json = False,
) -> None:
    """B minus A for each metric, with a paired interval and a p-value."""
    with command(as_json) as terminal:
        run_a, run_b = open_runs([a, b], dataset)
        comparison = compare_runs(run_a, run_b)
        for note in comparison_notes([run_a, run_b], names=["A", "B"]):
            terminal.say(note)
        terminal.result(comparison, markdown([comparison_table(run_a.setup.benchmark, comparison)]))
