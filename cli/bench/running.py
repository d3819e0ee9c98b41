"""What `bench run` and `bench judge` share at the terminal: warnings, consent to downloads, and the final tables."""

from pathlib import Path

import typer

from ...batch.evaluation import MAX_LISTED, Evaluation
from ...batch.reports.report import REPORT_FILES, keep_earlier_results, scores_markdown, write_run_report
from ...batch.reports.results import Results
from ...pipeline.cache import Cache
from ..shared import options
from ..shared.console import Terminal


def run_and_report(
    evaluation: Evaluation, models: options.ModelChoice, out: Path, cache: Cache, terminal: Terminal
) -> None:
    """Runs an evaluation into `out` and prints its scores. The exit status is 1 if every case had an error."""
    warning = evaluation.check_files()
    if warning:
        terminal.say(warning)
    setup = evaluation.setup()
    for warning in evaluation.model_warnings():
        terminal.say(f"Warning: {warning}")
    with options.hold_output_folder(out, cache, "run"):
        if not evaluation.placement.servers:
            models.fetch(evaluation.roles, terminal)
        results = evaluation.run(setup, out, cache, terminal.monitor)

        earlier_results = keep_earlier_results(out, results)
        if earlier_results:
            terminal.say(f"The earlier results, which these do not repeat, are kept as {earlier_results}.")
        scores = write_run_report(results, out)
    _print_case_errors(results, terminal)
    files = {name: str(out / file_name) for name, file_name in REPORT_FILES.items()}
    terminal.result({**scores, "files": files}, f"{scores_markdown(results, scores)}\n\nReport: {files['report']}")
    if results.has_only_errors:
        raise typer.Exit(1)


def _print_case_errors(results: Results, terminal: Terminal) -> None:
    rows_with_error = [row for row in results.rows if row.reason]
    for row in rows_with_error[:MAX_LISTED]:
        status = "no clip" if row.status == "no_clip" else "unscored"
        terminal.say(f"{row.id}: {status}: {row.reason}")
