"""Finds the file that a typed name stands for, and gives each new result of that name the next number."""

import re
from pathlib import Path

from ..errors import InputError
from ..media.files import path_inside
from ..media.store import Store
from ..state.values import Document
from .result_folder import numbering_lock


def named_path(folder: Path, name: str) -> Path:
    """Returns the path under `folder` that a name stands for. It cannot be the folder itself, or lead outside it."""
    path = path_inside(folder, name)
    if path == folder.resolve():
        raise InputError("The name is empty. Give one such as 'worldstate/shot'.")
    return path


def numbered_paths(folder: Path, name: str, suffix: str = "") -> list[Path]:
    """Returns those of `name_00001`, `name_00002`... that exist under `folder`, in order, and then the next one."""
    stem = named_path(folder, name.removesuffix(suffix))
    existing = _existing_numbered(stem, suffix)
    last_number = existing[-1][0] if existing else 0
    next_path = stem.with_name(f"{stem.name}_{last_number + 1:05}{suffix}")
    existing_paths = [path for _, path in existing]
    return [*existing_paths, next_path]


def _existing_numbered(stem: Path, suffix: str) -> list[tuple[int, Path]]:
    """Returns the number and path of each `<stem>_<number><suffix>`, in order."""
    if not stem.parent.is_dir():
        return []
    pattern = re.compile(rf"{re.escape(stem.name)}_(\d+){re.escape(suffix)}")
    existing = []
    for path in stem.parent.iterdir():
        match = pattern.fullmatch(path.name)
        if match:
            existing.append((int(match[1]), path))
    return sorted(existing)


def save_under_next_number(document: Document, folder: Path, name: str, store: Store) -> Path:
    """Saves a document, with its frames and clips from `store`, under a name's next number. Returns its path."""
    with numbering_lock(named_path(folder, name.removesuffix(".json")).parent):
        *_, path = numbered_paths(folder, name, ".json")
        document.save(path, store)
    return path
