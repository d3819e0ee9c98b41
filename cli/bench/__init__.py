"""The `worldstate bench` group of commands, each of which has a file of its own here."""

import typer

from . import compare, download, export, judge, list_, run, score, study, table

app = typer.Typer(help="Evaluate a method on a benchmark.", no_args_is_help=True)
app.command("list")(list_.list_cases)
app.command("download")(download.download)
app.command("export")(export.export)
app.command("run")(run.run)
app.command("judge")(judge.judge)
app.command("score")(score.score)
app.command("compare")(compare.compare)
app.command("table")(table.table)
app.add_typer(study.app, name="study")
