"""Keeps a copy of a result that is about to be replaced, under a name that has a hash of its content."""

import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ..media.files import copy_file, digest, file_digest

_TAG_LENGTH = 8


def keep_copy(path: Path) -> Path:
    """Copies a file or a folder to `<name>-<hash>` beside it, and returns the copy's path."""
    copy = _copy_path(path)
    if path.is_dir():
        for name in _files_in(path):
            copy_file(path / name, copy / name)
    else:
        copy_file(path, copy)
    return copy


@contextmanager
def keeping_earlier(paths: Iterable[Path], say: Callable[[str], None]) -> Iterator[None]:
    """Keeps a copy of each of these files or folders that the block changes or removes, and says so."""
    results = [path for path in paths if path.is_file() or _files_in(path)]
    already_kept = {path for path in results if _copy_path(path).exists()}
    copies = {path: keep_copy(path) for path in results}
    try:
        yield
    finally:
        for path, copy in copies.items():
            is_unchanged = path.exists() and _copy_path(path) == copy
            if not is_unchanged:
                say(f"The earlier {path.name} is kept as {copy}.")
            elif path not in already_kept:
                _remove(copy)


def _copy_path(path: Path) -> Path:
    if path.is_dir():
        content_hash = digest({name: file_digest(path / name) for name in _files_in(path)})
    else:
        content_hash = file_digest(path)
    return path.with_stem(f"{path.stem}-{content_hash[:_TAG_LENGTH]}")


def _files_in(folder: Path) -> list[str]:
    """Returns the path within a folder of each file under it, apart from hidden ones."""
    return [path.relative_to(folder).as_posix() for path in folder.rglob("[!.]*") if path.is_file()]


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink()
