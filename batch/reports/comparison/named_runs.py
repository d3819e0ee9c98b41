"""Reads arguments of the form `[NAME=]RUN`, where RUN may be a pattern that the shell has left as it is."""

import glob
import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ....errors import InputError
from ...benchmarks.official_results import open_runs
from ..results import Results
from ..scores import score_results
from ..tables import Scores


@dataclass(frozen=True)
class NamedRun:
    """Saved results, with the path and the name by which the user gave them."""

    name: str | None
    path: Path
    results: Results
    argument: int
    """The index of the argument that it came from."""

    @cached_property
    def scores(self) -> Scores:
        """Returns the content of its `scores.json`."""
        return score_results(self.results)

    def is_same_run(self, other: "NamedRun") -> bool:
        """Returns whether both are the same results in the same folder, however their paths are spelled."""
        return self._folder == other._folder and self.results == other.results

    @cached_property
    def _folder(self) -> Path:
        path = self.path.resolve()
        return path if path.is_dir() else path.parent


def open_named_runs(arguments: Sequence[str], dataset_path: Path | None = None) -> list[NamedRun]:
    """Opens the runs that the arguments name, in their order. Raises InputError unless they are of one benchmark."""
    found: list[tuple[str | None, Path, int]] = []
    for index, argument in enumerate(arguments):
        name, paths = parse_argument(argument)
        found.extend((name, path, index) for path in paths)
    all_results = open_runs([path for _, path, _ in found], dataset_path)
    runs = [
        NamedRun(name, path, results, index) for (name, path, index), results in zip(found, all_results, strict=True)
    ]
    first = runs[0]
    for run in runs:
        if run.results.setup.benchmark != first.results.setup.benchmark:
            raise InputError(
                f"These runs are of different benchmarks, so no case is shared: {first.path} is of "
                f"{first.results.setup.benchmark}, and {run.path} of {run.results.setup.benchmark}. "
                "Give the runs of one benchmark at a time."
            )
    return runs


def parse_argument(argument: str) -> tuple[str | None, list[Path]]:
    """Returns the name, if there is one, and the paths.

    Both a name and a path may contain `=`. The path is the longest ending that leads to something.
    """
    paths = _matching_paths(argument)
    if paths:
        return None, paths
    parts = argument.split("=")
    for split in range(1, len(parts)):
        paths = _matching_paths("=".join(parts[split:]))
        if not paths:
            continue
        name = "=".join(parts[:split]).strip()
        if not name:
            raise InputError(f"'{argument}' has no name before its '='. Give NAME=RUN, or the run alone.")
        return name, paths
    raise InputError(
        f"'{argument}': no such run. Give a run's folder or results file, or a pattern such as 'runs/ours-*', "
        "with or without NAME= before it."
    )


def _matching_paths(text: str) -> list[Path]:
    """Returns the path itself if it exists, or else the folders and JSON files that it matches as a pattern."""
    if not text:
        return []
    # Unlike those of Path, these functions raise nothing for text that cannot be a path, as a name may not.
    expanded = os.path.expanduser(text)  # noqa: PTH111
    if os.path.exists(expanded):  # noqa: PTH110
        return [Path(expanded)]
    matches = [Path(match) for match in sorted(glob.glob(expanded))]  # noqa: PTH207
    return [path for path in matches if path.is_dir() or path.suffix.lower() == ".json"]
