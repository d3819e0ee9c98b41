"""Opens saved results, whether a run of WorldState wrote them or a benchmark's official tool did."""

from abc import abstractmethod
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ...errors import InputError
from ...media.files import read_json
from ...state.values import MAX_DOCUMENT_BYTES, Foreign, explain_validation_error
from ..cases import Dataset
from ..datasets import open_dataset
from ..methods import Method
from ..reports.results import RESULTS_FILE, Generation, Results, Row, Setup
from .registry import all_benchmarks, find_benchmark, list_alternatives


class OfficialRow(Foreign):
    """The base of one case's entry in the results of an official tool."""

    @abstractmethod
    def to_row(self) -> Row:
        """Returns the entry as a row of WorldState's results."""


def read_official_rows(
    entries: Any, row_type: type[OfficialRow], score_keys: Collection[str], path: Path
) -> list[Row] | None:
    """Converts a list of official entries. Returns None if it is no list, or no entry has one of `score_keys`."""
    if not isinstance(entries, list):
        return None
    if not any(isinstance(entry, dict) and entry.keys() & score_keys for entry in entries):
        return None
    rows = []
    for number, entry in enumerate(entries, start=1):
        try:
            rows.append(row_type.model_validate(entry).to_row())
        except ValidationError as error:
            raise InputError(f"{path}, row {number}: {explain_validation_error(error)}") from error
    return rows


def absent_row(case_id: str, category: str, pair: str | None) -> Row:
    """Returns the row of a case that the results leave out, which counts as having no clip."""
    return Row(id=case_id, category=category, pair=pair, status="no_clip", reason="The results have no row for it.")


def open_results(path: Path, dataset: Dataset | None = None) -> Results:
    """Reads a results file, or the one in a folder.

    The official tools leave out cases that have no clip. Giving their `dataset` brings them back, as failures.
    """
    if path.is_dir():
        path = _find_results_file(path)
    data = read_json(path, "results", MAX_DOCUMENT_BYTES)
    is_ours = isinstance(data, dict) and "format" in data
    results = Results.of_json(data, path) if is_ours else _convert_official(data, path)
    if len({row.id for row in results.rows}) < len(results.rows):
        raise InputError(f"{path}: a case has more than one row. Keep one for each.")
    if dataset is None:
        return results
    return _with_cases_of(dataset, results, path)


def open_runs(paths: Sequence[Path], dataset_path: Path | None = None) -> list[Results]:
    """Opens the results at each path, against the dataset at `dataset_path` if there is one."""
    dataset = None
    if dataset_path:
        samples = open_dataset(dataset_path)
        dataset = find_benchmark(samples.benchmark).with_actions(samples, ())
    return [open_results(path, dataset) for path in paths]


def _official_file_names() -> list[str]:
    names = [benchmark.official_results_file for benchmark in all_benchmarks().values()]
    return [name for name in names if name]


def _find_results_file(folder: Path) -> Path:
    names = [RESULTS_FILE, *_official_file_names()]
    for name in names:
        if (folder / name).is_file():
            return folder / name
    raise InputError(f"{folder}: there is no {list_alternatives(names)}. If it is a run, let it finish.")


def _convert_official(data: Any, path: Path) -> Results:
    for benchmark in all_benchmarks().values():
        rows = benchmark.read_official_results(data, path)
        if rows is not None:
            setup = Setup(
                benchmark=benchmark.name, generation=_official_generation(path, benchmark.methods), one_call=True
            )
            return Results(setup=setup, rows=tuple(rows))
    raise InputError(f"{path}: this has no rows of a run, an eval.json or a metrics.json.")


def _official_generation(path: Path, methods: Sequence[Method]) -> Generation:
    """Returns what the name of official results says about them. The tool ends it with the probe: `model-raw-state`."""
    name = _method_name(path)
    hyphenated_name = f"-{name}".replace("_", "-")
    for method in methods:
        if method.official_folder and hyphenated_name.endswith(f"-{method.official_folder}".replace("_", "-")):
            return Generation(method=name, probe=method.probe, condition=method.condition)
    return Generation(method=name)


def _method_name(path: Path) -> str:
    """Returns the name of an official results file, or of its folder if the file still has the tool's name."""
    official_stems = [Path(name).stem for name in _official_file_names()]
    if path.stem in official_stems:
        return path.resolve().parent.name
    return path.stem


def _with_cases_of(dataset: Dataset, results: Results, path: Path) -> Results:
    """Returns the results with exactly one row for each of the dataset's cases."""
    rows_by_id = {row.id: row for row in results.rows}
    shares_a_case = any(case.id in rows_by_id for case in dataset.cases)
    if dataset.benchmark != results.setup.benchmark or not shares_a_case:
        raise InputError(f"{path}: none of these results is for a case of {dataset.source}.")
    rows = []
    for case in dataset.cases:
        row = rows_by_id.get(case.id) or absent_row(case.id, case.category, case.pair)
        rows.append(row.but(types=case.types))
    return results.but(rows=tuple(rows))
