"""`worldstate bench download`, which fetches a published dataset."""

from pathlib import Path
from typing import Annotated

import typer

from ...backends.catalogue import catalogue
from ...batch.datasets import download_dataset
from ..shared import options
from ..shared.console import command

_NAME_HELP = f"{' or '.join(catalogue().benchmarks)}."


def download(
    name: Annotated[str, typer.Argument(help=_NAME_HELP)],
    out: Annotated[Path | None, typer.Option(help="By default, datasets/NAME.")] = None,
    as_json: options.Json = False,
) -> None:
    """Fetch a published dataset from its hub."""
    with command(as_json) as terminal:
        name = name.lower()
        folder = out or Path("datasets") / name
        cases = download_dataset(name, folder, terminal.monitor).cases
        missing = [str(path) for case in cases for path in case.missing]
        document = {"dataset": str(folder), "cases": len(cases), "missing": missing}
        terminal.result(document, f"{len(cases)} cases are in {folder}; {len(missing)} files are missing.")
