"""Puts an export's files in their folder, in place of an earlier export's and of nothing else.

The files are made in a hidden folder and then moved, so an export that fails leaves the earlier one whole.
"""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

from pydantic import Field

from ...errors import InputError
from ...media.files import file_digest, make_folder, path_inside
from ...media.store import Store
from ...pipeline.result_folder import hold_folder
from ...state.values import Document, FrozenMap

_LIST_FILE = "export.json"
_UNFINISHED_FOLDER = ".unfinished-export"


class ExportedFiles(Document):
    """The list of the files that an export made."""

    format: Literal["worldstate/export@1"] = "worldstate/export@1"
    files: FrozenMap[tuple[str, ...]] = Field(default_factory=dict)
    """The hash of each file, by its name. While a file is being replaced, it has the old hash and the new."""


@contextmanager
def replace_export(folder: Path, names: Sequence[str], inputs: Sequence[Path]) -> Iterator[Path]:
    """Yields a folder in which to make the named files. If the block finishes, they replace the earlier export.

    It raises InputError at once if that would lose one of the inputs, or a file that the user made or changed.
    """
    with hold_folder(folder, "export"):
        earlier_files = _unchanged_files(folder)
        _check_inputs_survive(folder, [*names, *earlier_files], inputs)
        for name in names:
            if name not in earlier_files and path_inside(folder, name).exists():
                raise InputError(
                    f"{folder / name} is not as an export left it, and would be replaced. "
                    "Move or delete that file, or choose another folder."
                )

        unfinished = folder / _UNFINISHED_FOLDER
        shutil.rmtree(unfinished, ignore_errors=True)
        try:
            yield make_folder(unfinished)
            _move_in(unfinished, folder, names, earlier_files)
        finally:
            shutil.rmtree(unfinished, ignore_errors=True)


def _unchanged_files(folder: Path) -> dict[str, str]:
    """Returns the hash of each file that is still as the earlier export made it, by its name."""
    if not (folder / _LIST_FILE).exists():
        return {}
    unchanged = {}
    for name, hashes in ExportedFiles.read(folder / _LIST_FILE).files.items():
        path = path_inside(folder, name)
        if not path.is_file():
            continue
        file_hash = file_digest(path)
        if file_hash in hashes:
            unchanged[name] = file_hash
    return unchanged


def _check_inputs_survive(folder: Path, names: Sequence[str], inputs: Sequence[Path]) -> None:
    at_risk = {path_inside(folder, name) for name in names}
    for path in inputs:
        if path.resolve() in at_risk:
            raise InputError(f"{path}: the export would replace this input. Move it, or export to another folder.")


def _move_in(unfinished: Path, folder: Path, names: Sequence[str], earlier_files: dict[str, str]) -> None:
    new_files = {name: (file_digest(unfinished / name),) for name in names}
    old_and_new: dict[str, tuple[str, ...]] = dict(new_files)
    for name, file_hash in earlier_files.items():
        old_and_new[name] = (file_hash, *new_files.get(name, ()))
    ExportedFiles(files=old_and_new).save(folder / _LIST_FILE, Store(folder))

    for name in names:
        make_folder((folder / name).parent)
        (unfinished / name).replace(folder / name)
    for name in earlier_files.keys() - new_files.keys():
        path = folder / name
        path.unlink()
        with suppress(OSError):
            path.parent.rmdir()  # This fails unless the subfolder is now empty.
    ExportedFiles(files=new_files).save(folder / _LIST_FILE, Store(folder))
