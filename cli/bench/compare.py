"""`worldstate bench compare`, which tests the difference between two methods."""

import sys
from typing import Annotated

import typer

from ...batch.reports.comparison.named_runs import open_named_runs
from ...batch.reports.comparison.paired import compare_groups, comparison_table
from ...batch.reports.comparison.seeds import two_sides
from ..shared import options
from ..shared.console import command
from ..shared.option_groups import with_option_groups
from .bench_options import ScoredDataset
from .table_output import NAMED_RUN_HELP, TableOutput


@with_option_groups
def compare(
    a: Annotated[str, typer.Argument(help=NAMED_RUN_HELP)],
    b: Annotated[str, typer.Argument(help="The same, for the method that is compared with it.")],
    output: TableOutput,
    more: Annotated[list[str] | None, typer.Argument(help="Further seeds of either method.")] = None,
    dataset: ScoredDataset = None,
    as_json: options.Json = False,
) -> None:
    """The second method minus the first for each metric, with a paired interval and a p-value."""
    is_redirected = not sys.stdout.isatty()  # A script looks for the notes on stderr.
    with command(as_json) as terminal:
        first, second = two_sides(open_named_runs([a, b, *(more or [])], dataset))
        comparison = compare_groups(first, second)
        output.show(terminal, comparison, [comparison_table(first, second, comparison)], says_notes=is_redirected)
