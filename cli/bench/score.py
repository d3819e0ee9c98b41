"""`worldstate bench score`, which scores saved results."""

from pathlib import Path
from typing import Annotated

import typer

from ...batch.benchmarks.official_results import open_runs
from ...batch.reports.report import scores_markdown
from ...batch.reports.scores import score_results
from ..shared import options
from ..shared.console import command
from .bench_options import RESULTS_HELP, ScoredDataset


def score(
    results: Annotated[Path, typer.Argument(help=RESULTS_HELP)],
    dataset: ScoredDataset = None,
    as_json: options.Json = False,
) -> None:
    """Score saved results, with intervals. No model is loaded."""
    with command(as_json) as terminal:
        (run,) = open_runs([results], dataset)
        scores = score_results(run)
        terminal.result(scores, scores_markdown(run, scores))
