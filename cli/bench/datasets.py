"""`worldstate bench list`, `bench download` and `bench export`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ...batch import datasets
from ...batch import external_methods as outside
from ...batch.benchmarks.mbench import with_submission
from ...batch.cases import Case, Dataset
from ...batch.methods import TwinPrompt, outside_method
from ...batch.tasks.generation import run_rules
from ...errors import InputError
from ..shared import options
from ..shared.console import command

_CASES = "Which cases"

DatasetPath = Annotated[Path, typer.Argument(metavar="DATASET", help="Its folder, or StateBench's JSON file.")]
Ids = Annotated[
    list[str] | None,
    typer.Option("--id", "--ids", help="A case or pair; repeat, or use commas.", rich_help_panel=_CASES),
]
Categories = Annotated[list[str] | None, typer.Option("--category", help="Or a family.", rich_help_panel=_CASES)]
Limit = Annotated[int | None, typer.Option(min=1, help="So many, from each category in turn.", rich_help_panel=_CASES)]
TwinPromptOption = Annotated[
    TwinPrompt | None, typer.Option(help="What an outside model is, or was, told of a twin. By default, harness.")
]


def selected(
    path: Path, ids: list[str] | None, categories: list[str] | None, limit: int | None, videos: Path | None = None
) -> Dataset:
    dataset = datasets.open_dataset(datasets.bundled(path, options.open_cache(None).root))
    dataset = (
        with_submission(dataset, videos) if videos and videos.is_dir() and dataset.benchmark == "mbench" else dataset
    )
    whole = {name for case in dataset.cases for name in (case.id, case.category)}
    names, kinds = (
        [name.strip() for text in given or () for name in ([text] if text in whole else text.split(","))]
        for given in (ids, categories)
    )
    return dataset.select(names, kinds, limit)


def _entry(case: Case) -> dict[str, Any]:
    entry = {
        "id": case.id,
        "prompt": case.inputs.prompt,
        "missing": [*map(str, case.missing)],
        "category": case.category,
    }
    if case.inputs.rules is None:
        return {**entry, "history": [str(path) for path, _ in case.inputs.history]}
    try:
        return {**entry, "pair": case.pair, "end_state": dict(run_rules(case.inputs.rules)[1].after)}
    except InputError as error:
        return {**entry, "pair": case.pair, "end_state": None, "error": str(error)}


def list_cases(
    dataset: DatasetPath,
    ids: Ids = None,
    categories: Categories = None,
    limit: Limit = None,
    as_json: options.Json = False,
) -> None:
    """Show a dataset's cases, and which files they lack."""
    with command(as_json) as terminal:
        found = selected(dataset, ids, categories, limit)
        entries, lines = [_entry(case) for case in found.cases], []
        for entry in entries:
            lines += [f"{entry['id']} ({entry['category']}): {entry['prompt']}"]
            lines += [f"  missing: {path}" for path in entry["missing"]]
            lines += [f"  error: {entry['error']}"] if "error" in entry else []
        lines.append(
            f"{len(entries)} cases of {found.benchmark}; {sum(bool(e['missing']) for e in entries)} lack files."
        )
        terminal.result({"benchmark": found.benchmark, "cases": entries}, "\n".join(lines))


def download(
    name: Annotated[str, typer.Argument(help="statebench or worldstate-bench.")],
    out: Annotated[Path | None, typer.Option(help="By default, datasets/NAME.")] = None,
    as_json: options.Json = False,
) -> None:
    """Fetch a published dataset from its hub."""
    with command(as_json) as terminal:
        folder = out or Path("datasets") / name.lower()
        cases = datasets.download(name.lower(), folder, terminal.monitor).cases
        missing = [str(path) for case in cases for path in case.missing]
        document = {"dataset": str(folder), "cases": len(cases), "missing": missing}
        terminal.result(document, f"{len(cases)} cases are in {folder}; {len(missing)} files are missing.")


def export(
    dataset: DatasetPath,
    out: options.Out,
    ids: Ids = None,
    categories: Categories = None,
    limit: Limit = None,
    twin_prompt: TwinPromptOption = None,
    as_json: options.Json = False,
) -> None:
    """Write each case's inputs, and nothing else, for a model that runs elsewhere."""
    with command(as_json) as terminal:
        found = selected(dataset, ids, categories, limit)
        index = outside.export(found, outside_method(found.benchmark, twin_prompt or "harness"), out, terminal.monitor)
        problems = [f"{entry['id']}: {entry['error']}" for entry in index if "error" in entry]
        if len(problems) == len(index):
            raise InputError(f"No case could be exported. {problems[0]}")
        done = (
            f"{len(index) - len(problems)} cases are in {out / 'inputs'}. Name each clip after its folder, plus .mp4."
        )
        terminal.result({"out": str(out), "cases": index}, "\n".join([*problems, done]))
