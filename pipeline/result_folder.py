"""Guards a result folder: it has one writer at a time, and one command never writes over another's results.

A hidden marker in the folder says which kinds of result it holds. Two kinds may share a folder only if they write no
file of the same name.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from ..errors import FolderInUse, InputError
from ..media.files import make_folder, read_json, remove_scratch_files, write_error, write_json
from .folder_kinds import KINDS, KindName

MARKER_FILE = ".worldstate.json"
LOCK_FILE = ".worldstate.lock"

_NUMBERING_LOCK_FILE = ".worldstate-numbers.lock"
_NUMBERING_WAIT_SECONDS = 60
_MAX_MARKER_BYTES = 1 << 16


class _HeldFolders(threading.local):
    """The folders that this thread holds, each with the kinds that it is held for."""

    def __init__(self) -> None:
        self.kinds: dict[Path, set[KindName]] = {}


_held = _HeldFolders()


@contextmanager
def hold_folder(folder: Path, kind: KindName) -> Iterator[None]:
    """Makes a folder if need be, and holds it for writing one kind of result. Its holder may hold it again.

    Raises FolderInUse if another process or thread holds it. Raises InputError if it has another kind's results, or
    files of the user's, that would be replaced.
    """
    key = make_folder(folder).resolve()
    with ExitStack() as stack:
        if key not in _held.kinds:
            if not os.path.lexists(folder / LOCK_FILE):
                _check_claim(folder, kind, kinds_in(folder))  # A folder that is refused is left without a lock file.
            stack.enter_context(_lock(folder, LOCK_FILE, wait_seconds=0))
            _held.kinds[key] = set()
            stack.callback(_held.kinds.pop, key)
            stack.callback(_drop_unused_claims, folder)
        held_kinds = _held.kinds[key]
        if kind not in held_kinds:
            _claim(folder, kind, held_kinds)
            _remove_scratch_files(folder, kind)
            held_kinds.add(kind)
        yield


def hold_if_result_folder(folder: Path) -> AbstractContextManager[None]:
    """Returns a lock to hold while writing one file into any folder. It raises FolderInUse if a run holds that."""
    if not (folder / LOCK_FILE).is_file():
        return nullcontext()
    return _lock(folder, LOCK_FILE, wait_seconds=0)


def numbering_lock(folder: Path) -> AbstractContextManager[None]:
    """Returns a lock to hold while taking the next number for a name in a folder, so that no two writers share one."""
    return _lock(make_folder(folder), _NUMBERING_LOCK_FILE, _NUMBERING_WAIT_SECONDS)


def remove_if_unused(folder: Path) -> None:
    """Removes a folder that was made for one run alone, if that run has ended and left nothing in it."""
    with suppress(OSError):
        if all(path.name == LOCK_FILE for path in folder.iterdir()):
            (folder / LOCK_FILE).unlink(missing_ok=True)
            folder.rmdir()


@contextmanager
def _lock(folder: Path, name: str, wait_seconds: float) -> Iterator[None]:
    """Takes the operating system's lock, which ends with its process however that ends."""
    lock = FileLock(folder.resolve() / name)
    try:
        lock.acquire(timeout=wait_seconds)
    except Timeout as error:
        raise FolderInUse(
            f"{folder} is in use by another WorldState command or node. Let that one end, or choose another folder."
        ) from error
    except OSError as error:
        raise write_error(folder, error) from error
    try:
        yield
    finally:
        lock.release()


def _claim(folder: Path, kind: KindName, held_kinds: set[KindName]) -> None:
    """Adds a kind to the folder's marker, unless its files would replace any that it did not make."""
    kinds = kinds_in(folder) | held_kinds
    _check_claim(folder, kind, kinds)
    _write_marker(folder, kinds | {kind})


def _check_claim(folder: Path, kind: KindName, present_kinds: set[KindName]) -> None:
    if kind not in present_kinds:
        _check_other_kinds(folder, kind, present_kinds)
        _check_other_files(folder, kind)


def _drop_unused_claims(folder: Path) -> None:
    """Takes out of the marker any kind that wrote no file, so that a file put there later is seen as the user's."""
    with suppress(OSError):
        _write_marker(folder, kinds_in(folder))


def _write_marker(folder: Path, kinds: set[KindName]) -> None:
    if not kinds:
        (folder / MARKER_FILE).unlink(missing_ok=True)
    elif kinds != _read_marker(folder):
        write_json(folder / MARKER_FILE, {"format": "worldstate/folder@1", "kinds": sorted(kinds)})


def _read_marker(folder: Path) -> set[KindName]:
    """Returns the kinds in the folder's marker. If it is missing or damaged, the folder is known by its files."""
    with suppress(InputError, KeyError, TypeError):
        names = read_json(folder / MARKER_FILE, "marker", _MAX_MARKER_BYTES)["kinds"]
        return {name for name in KINDS if name in names}
    return set()


def kinds_in(folder: Path) -> set[KindName]:
    """Returns the kinds of result in a folder. A run that ended before it wrote any file leaves no claim."""
    kinds = {name for name in _read_marker(folder) if KINDS[name].files_in(folder)}
    recognised = {name for name in KINDS if name not in kinds and KINDS[name].recognises(folder)}
    return kinds | recognised


def _check_other_kinds(folder: Path, kind: KindName, other_kinds: set[KindName]) -> None:
    for other in sorted(other_kinds):
        shared_files = [name for name in KINDS[kind].files if name in KINDS[other].files]
        if shared_files:
            raise InputError(
                f"{folder} holds {KINDS[other].title}, and {KINDS[kind].title} would replace its {shared_files[0]}. "
                "Choose another folder."
            )


def _check_other_files(folder: Path, kind: KindName) -> None:
    files = KINDS[kind].files_in(folder)
    if files:
        name = files[0].relative_to(folder).as_posix()
        raise InputError(
            f"{folder} already has a file named {name}, which {KINDS[kind].title} would replace. "
            "Move that file, or choose another folder."
        )


def _remove_scratch_files(folder: Path, kind: KindName) -> None:
    remove_scratch_files(folder)
    for pattern in KINDS[kind].subfolders:
        for subfolder in folder.glob(pattern):
            remove_scratch_files(subfolder)
