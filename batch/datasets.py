"""Finds out which benchmark a path holds, finds a method's clips for it, and downloads the published ones."""

from pathlib import Path

import requests

from ..backends.catalogue import catalogue
from ..backends.protocols import Monitor
from ..errors import InputError
from ..media.files import inside, make_folder, replacing
from ..probes.kinds import make_probes
from ..probes.writing import write_statebench, write_twins
from .benchmarks.mbench import is_script, read_mbench, read_stories
from .benchmarks.statebench import read_statebench
from .benchmarks.worldstate_bench import read_twins
from .cases import Case, Dataset

BUNDLED = 3
"""Probes of each kind."""
_TWIN_FOLDERS = ("data/cases/*", "cases/*", "worldstate_bench/data/cases/*", "*")
_STATEBENCH_FILES = ("metadata/statebench.json", "statebench/metadata/statebench.json", "statebench.json")
_OTHER_VIDEO = (".webm", ".mov", ".mkv", ".gif")


def bundled(path: Path, cache: Path) -> Path:
    """The probes, drawn into the cache folder, if the path is their name and nothing else is there."""
    writers = {"probes": write_statebench, "probe-twins": write_twins}
    if str(path) not in writers or any(path.glob("*/*.json")) or any(path.glob("data/cases/*")):
        return path
    writers[str(path)](make_probes(BUNDLED), folder := cache / "datasets" / str(path), clips=False)
    return folder


def open_dataset(path: Path) -> Dataset:
    if samples := sorted(path.glob("samples/*/*/sample.json")):
        return read_mbench(path, samples)
    files = [path] if path.is_file() else sorted(path.glob("[!.]*.json")) or sorted(path.glob("story/[!.]*.json"))
    if files and is_script(files[0]):
        return read_stories(path, files)
    if path.is_file():
        return read_twins(path, [path.parent]) if path.name in ("case_A.json", "case_B.json") else read_statebench(path)
    if not path.is_dir():
        raise InputError(f"{path}: no such dataset. Give its folder or JSON file, or get it with 'bench download'.")
    if (path / "case_A.json").is_file():
        return read_twins(path, [path])
    for pattern in _TWIN_FOLDERS:
        if pairs := sorted({file.parent for file in path.glob(f"{pattern}/case_[AB].json")}):
            return read_twins(path, [pair for pair in pairs if not pair.name.startswith(".")])
    for pattern in (*_STATEBENCH_FILES, "metadata/*.json", "*.json"):
        files = sorted(file for file in path.glob(pattern) if not file.name.startswith("."))
        if len(files) > 1:
            raise InputError(f"{path}: there are several JSON files, such as {files[0].name}. Give the dataset's own.")
        if files:
            return read_statebench(files[0])
    raise InputError(f"{path}: this has no metadata/statebench.json, data/cases/*/case_A.json, samples/ or scripts.")


def find_clip(case: Case, folder: Path) -> Path | None:
    """By its official name or its exported one. Never an earlier shot, which would be the history."""
    for name in (*case.clip_names, f"{case.alias}.mp4"):
        path = inside(folder, name, follow_links=False)
        for candidate in (path, *map(path.with_suffix, _OTHER_VIDEO)):
            if candidate.is_file():
                return candidate
    return None


def download(name: str, folder: Path, monitor: Monitor) -> Dataset:
    """Repeating it fetches only what is missing."""
    from huggingface_hub import snapshot_download

    if name not in catalogue().benchmarks:
        raise InputError(f"There is no benchmark '{name}'. Choose from: {', '.join(catalogue().benchmarks)}.")
    benchmark = catalogue().benchmarks[name]
    monitor.report(f"Downloading {benchmark.repository}")
    make_folder(folder)
    try:
        snapshot_download(benchmark.repository, repo_type="dataset", local_dir=folder)
        for path, url in benchmark.files.items():
            if not (folder / path).is_file():
                response = requests.get(url, timeout=60)
                response.raise_for_status()
                with replacing(folder / path) as scratch:
                    scratch.write_bytes(response.content)
    except Exception as error:
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise InputError(
            f"{benchmark.title} could not be downloaded ({cause}). Try again; finished files are kept."
        ) from error
    return open_dataset(folder)
