"""Opens a dataset of any benchmark, selects and describes its cases, and downloads the published datasets."""

import functools
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import requests

from ..backends.catalogue import catalogue
from ..backends.protocols import Monitor
from ..errors import InputError
from ..media.files import atomic_write, is_disk_full, write_error
from ..pipeline.result_folder import hold_folder
from ..probes.datasets import write_statebench, write_twins
from ..probes.kinds import make_probes
from .benchmarks.benchmark import read_dataset_json
from .benchmarks.registry import all_benchmarks, find_benchmark, list_alternatives
from .cases import Case, Dataset
from .tasks.generation import run_rules

BUNDLED_PROBES_PER_KIND = 3
_PROBE_WRITERS = {"probes": write_statebench, "probe-twins": write_twins}
_DOWNLOAD_TIMEOUT_SECONDS = 60


def open_dataset(path: Path) -> Dataset:
    """Reads the dataset at `path`, by asking each benchmark in turn whether it is one of its own."""
    if not path.is_file() and not path.is_dir():
        raise InputError(f"{path}: no such dataset. Give its folder or JSON file, or get it with 'bench download'.")
    benchmarks = all_benchmarks().values()
    read_json_once = functools.cache(read_dataset_json)
    for benchmark in sorted(benchmarks, key=lambda benchmark: benchmark.detection_order):
        dataset = benchmark.load(path, read_json_once)
        if dataset is not None:
            return dataset
    layouts = list_alternatives([benchmark.layout for benchmark in benchmarks])
    raise InputError(f"{path}: this has no {layouts}.")


def open_selection(
    path: Path,
    cache_folder: Path,
    *,
    ids: Sequence[str] = (),
    categories: Sequence[str] = (),
    limit: int | None = None,
    videos: Path | None = None,
    actions: Sequence[str] = (),
) -> Dataset:
    """Opens a dataset or the bundled probes, and returns the selected cases.

    Each of `ids`, `categories` and `actions` may hold several names with commas between them. The cases of some
    benchmarks depend on the camera `actions`, and on `videos`, which is the folder of clips that will be judged.
    """
    dataset = open_dataset(_draw_if_bundled(path, cache_folder))
    benchmark = find_benchmark(dataset.benchmark)
    clips_folder = videos if videos and videos.is_dir() else None
    if actions or clips_folder is None:
        dataset = benchmark.with_actions(dataset, _split_at_commas(actions, whole_names=set()))
    if clips_folder:
        dataset = benchmark.with_submission(dataset, clips_folder)
    whole_names = {case.id for case in dataset.cases} | {case.category for case in dataset.cases}
    selection = dataset.select(_split_at_commas(ids, whole_names), _split_at_commas(categories, whole_names), limit)
    selected_ids = {case.id for case in selection.cases}
    return replace(selection, left_out=tuple(case for case in dataset.cases if case.id not in selected_ids))


def _draw_if_bundled(path: Path, cache_folder: Path) -> Path:
    """Draws the probes into the cache and returns their folder, if `path` is their name and holds no dataset."""
    name = str(path)
    if name not in _PROBE_WRITERS:
        return path
    if any(path.glob("*/*.json")) or any(path.glob("data/cases/*")):
        return path
    folder = cache_folder / "datasets" / name
    write_probes = _PROBE_WRITERS[name]
    write_probes(make_probes(BUNDLED_PROBES_PER_KIND), folder, clips=False)
    return folder


def _split_at_commas(texts: Sequence[str], whole_names: set[str]) -> list[str]:
    """Returns the names in `texts`. One of `whole_names` is not split, even if it has a comma."""
    names = []
    for text in texts:
        if text in whole_names:
            names.append(text)
        else:
            names.extend(text.split(","))
    return [name.strip() for name in names]


def describe_case(case: Case) -> dict[str, Any]:
    """Returns a case's prompt and missing files, with its history or the end state that its rule gives."""
    description: dict[str, Any] = {
        "id": case.id,
        "prompt": case.inputs.prompt,
        "missing": [str(path) for path in case.missing],
        "category": case.category,
    }
    if case.inputs.camera:
        description["camera"] = case.inputs.camera.command
    if case.inputs.rules is None:
        description["history"] = [str(path) for path, _prompt in case.inputs.history]
        return description
    description["pair"] = case.pair
    try:
        _play, turn_result = run_rules(case.inputs.rules)
        description["end_state"] = dict(turn_result.after)
    except InputError as error:
        description["end_state"] = None
        description["error"] = str(error)
    return description


def download_dataset(name: str, folder: Path, monitor: Monitor) -> Dataset:
    """Downloads a dataset of the catalogue into `folder` and opens it. Repeating it fetches only what is missing."""
    from huggingface_hub import snapshot_download

    published = catalogue().benchmarks
    if name not in published:
        raise InputError(f"There is no benchmark '{name}'. Choose from: {', '.join(published)}.")
    entry = published[name]
    monitor.report(f"Downloading {entry.repository}")
    with hold_folder(folder, "dataset"):
        try:
            snapshot_download(entry.repository, repo_type="dataset", local_dir=folder)
            for relative_path, url in entry.files.items():
                if not (folder / relative_path).is_file():
                    _download_file(url, folder / relative_path)
        except Exception as error:
            if isinstance(error, OSError) and is_disk_full(error):
                raise write_error(folder, error) from error
            first_line = str(error).strip().partition("\n")[0]
            cause = first_line or type(error).__name__
            raise InputError(
                f"{entry.title} could not be downloaded ({cause}). Try again; finished files are kept."
            ) from error
    return open_dataset(folder)


def _download_file(url: str, path: Path) -> None:
    response = requests.get(url, timeout=_DOWNLOAD_TIMEOUT_SECONDS)
    response.raise_for_status()
    with atomic_write(path) as scratch:
        scratch.write_bytes(response.content)
