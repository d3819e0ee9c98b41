"""`worldstate bench study`, which makes and scores a blind pairwise study with human raters."""

from pathlib import Path
from typing import Annotated

import typer

from ...batch.reports.comparison.named_runs import open_named_runs
from ...batch.reports.comparison.seeds import group_seeds
from ...batch.study.assignment import (
    DEFAULT_COMPARISONS,
    DEFAULT_RATERS,
    DEFAULT_VOTES,
    MAX_COMPARISONS,
    MAX_RATERS,
    Design,
)
from ...batch.study.formats import PAGES_FOLDER
from ...batch.study.making import describe_study, plan_study, write_study
from ...batch.study.scores import score_study
from ...batch.study.tables import study_tables
from ..shared import options
from ..shared.console import command
from ..shared.option_groups import with_option_groups
from .table_output import TableOutput

app = typer.Typer(help="Have people compare a method with baselines, blind.", no_args_is_help=True)


@app.command()
def make(
    runs: Annotated[
        list[str], typer.Argument(metavar="[NAME=]RUN...", help="The folder of our run, and then each baseline's.")
    ],
    out: options.Out,
    raters: Annotated[int, typer.Option(min=1, max=MAX_RATERS, help="How many pages are written.")] = DEFAULT_RATERS,
    comparisons: Annotated[
        int | None,
        typer.Option(min=1, max=MAX_COMPARISONS, help=f"For each rater; {DEFAULT_COMPARISONS} if the cases allow."),
    ] = None,
    votes: Annotated[int, typer.Option(min=1, help="The fewest raters who get each pair.")] = DEFAULT_VOTES,
    repeat_cases: Annotated[
        bool, typer.Option("--repeat-cases", help="Let a rater see a case again, with another baseline.")
    ] = False,
    show_expected: Annotated[
        bool, typer.Option("--show-expected", help="Tell the raters how each clip should end.")
    ] = False,
    seed: Annotated[int, typer.Option(min=0, help="Of the choice of cases, their order and their sides.")] = 0,
    as_json: options.Json = False,
) -> None:
    """Write an offline page for each rater, and the key that you keep."""
    with command(as_json) as terminal:
        design = Design(raters, comparisons, votes, repeat_cases, seed)
        methods = group_seeds(open_named_runs(runs))
        plan = plan_study(methods, design, terminal.monitor, show_expected=show_expected)
        write_study(plan, out, terminal.monitor)
        study = describe_study(plan.key, out)
        lines = [
            f"{study['ours']} against {', '.join(study['baselines'])}. Raters: {raters}. Comparisons for each: "
            f"{study['comparisons']}. Cases: {study['cases']}. Pairs of clips: {study['pairs']}. "
            f"Votes on each pair: at least {study['fewest_votes']}.",
            *study["notes"],
            f"Send each rater one folder from {out / PAGES_FOLDER}, and keep {study['key']} to yourself.",
            f"Put the files that come back in {study['ratings']}, and run 'bench study score'.",
        ]
        terminal.result(study, "\n".join(lines))


@app.command()
@with_option_groups
def score(
    study: Annotated[Path, typer.Argument(help="The folder that 'make' wrote, or its key.")],
    ratings: Annotated[
        list[Path] | None, typer.Argument(help="The raters' files, or folders of them. By default, STUDY/ratings.")
    ] = None,
    *,
    partial: Annotated[bool, typer.Option("--partial", help="Also count the raters who did not finish.")] = False,
    output: TableOutput,
    as_json: options.Json = False,
) -> None:
    """Score the files that the raters saved."""
    with command(as_json) as terminal:
        scores = score_study(study, ratings or (), partial=partial)
        for message in scores["unused_files"]:
            terminal.say(f"Not used: {message}")
        output.show(terminal, scores, study_tables(scores))
