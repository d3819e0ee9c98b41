"""`worldstate bench score`, `bench compare` and `bench table`."""

from pathlib import Path
from typing import Annotated

import typer

from ...batch.benchmarks.official_results import open_results
from ...batch.datasets import open_dataset
from ...batch.reports import scores, tables
from ...batch.reports.results import Results
from ..shared import options
from ..shared.console import command

_HELP = "A run's folder, or a results.json, eval.json or metrics.json."
_Dataset = Annotated[Path | None, typer.Option(help="Count this dataset's cases that have no row as having no clip.")]


def _opened(paths: list[Path], dataset: Path | None) -> list[Results]:
    cases = open_dataset(dataset) if dataset else None
    return [open_results(path, cases) for path in paths]


def _cautions(runs: list[Results], names: list[str]) -> list[str]:
    notes = [f"{name}: {note}" for name, run in zip(names, runs, strict=True) for note in run.notes]
    if len({(run.setup.judge, run.setup.protocol) for run in runs}) > 1:
        notes += [
            f"{name} was judged by {run.judge} ({run.setup.protocol})." for name, run in zip(names, runs, strict=True)
        ]
        notes.append("These runs differ in judge or protocol.")
    else:
        notes.append(f"Judged by {runs[0].judge}, under the {runs[0].setup.protocol} protocol.")
    if len({frozenset(row.id for row in run.rows) for run in runs}) > 1:
        notes.append("These runs are not of the same cases.")
    return notes


def score(
    results: Annotated[Path, typer.Argument(help=_HELP)], dataset: _Dataset = None, as_json: options.Json = False
) -> None:
    """Score saved results, with intervals. No model is loaded."""
    with command(as_json) as terminal:
        scored = scores.score(*_opened([results], dataset))
        terminal.result(scored, tables.markdown(tables.run_tables(scored), scored["notes"]))


def compare(
    a: Annotated[Path, typer.Argument(help=_HELP)],
    b: Annotated[Path, typer.Argument(help="The same, for the run that is compared with it.")],
    dataset: _Dataset = None,
    as_json: options.Json = False,
) -> None:
    """B minus A for each metric, with a paired interval and a p-value."""
    with command(as_json) as terminal:
        runs = _opened([a, b], dataset)
        compared = scores.compare(*runs)
        for note in _cautions(runs, ["A", "B"]):
            terminal.say(note)
        terminal.result(compared, tables.comparison_table(runs[0].setup.benchmark, compared).markdown())


def table(
    runs: Annotated[list[Path], typer.Argument(metavar="RUN...", help=_HELP)],
    dataset: _Dataset = None,
    csv: Annotated[bool, typer.Option("--csv", help="Print the first table as CSV instead of Markdown.")] = False,
    as_json: options.Json = False,
) -> None:
    """Lay several runs out as the papers' tables."""
    with command(as_json) as terminal:
        opened = _opened(runs, dataset)
        methods = [run.setup.generation.method for run in opened]
        names = [
            f"{name} ({path})" if methods.count(name) > 1 else name for name, path in zip(methods, runs, strict=True)
        ]
        scored, notes = [scores.score(run) for run in opened], _cautions(opened, names)
        for note in notes if csv else ():
            terminal.say(note)
        laid = tables.paper_tables(scored, names)
        text = tables.to_csv([laid[0].header, *laid[0].rows]).rstrip() if csv else tables.markdown(laid, notes)
        terminal.result({"runs": scored, "tables": [vars(each) for each in laid], "notes": notes}, text)
