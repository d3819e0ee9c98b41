"""Guards a result folder: it has one writer at a time, and one command never writes over another's results.

A hidden marker in the folder says which kinds of result it holds. Two kinds may share a folder only if they write no
file of the same name.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from ..errors import FolderInUse, InputError
from ..media.files import make_folder, read_json, remove_scratch_files, write_error, write_json
from .folder_kinds import KINDS, KindName

MARKER_FILE = ".worldstate.json"
LOCK_FILE = ".worldstate.lock"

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
            stack.enter_context(_lock(folder))
            _held.kinds[key] = set()
            stack.callback(_held.kinds.pop, key)
        held_kinds = _held.kinds[key]
        if kind not in held_kinds:
            _claim(folder, kind, held_kinds)
            _remove_scratch_files(folder, kind)
            held_kinds.add(kind)
        yield


@contextmanager
def _lock(folder: Path) -> Iterator[None]:
    """Takes the operating system's lock, which ends with its process however that ends."""
    lock = FileLock(folder.resolve() / LOCK_FILE)
    try:
        lock.acquire(timeout=0)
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
    marked_kinds = _read_marker(folder)
    kinds = _kinds_in(folder, marked_kinds) | held_kinds
    if kind not in kinds:
        _check_other_kinds(folder, kind, kinds)
        _check_other_files(folder, kind)
        kinds.add(kind)
    if kinds != marked_kinds:
        write_json(folder / MARKER_FILE, {"format": "worldstate/folder@1", "kinds": sorted(kinds)})


def _read_marker(folder: Path) -> set[KindName]:
    """Returns the kinds in the folder's marker. If it is missing or damaged, the folder is known by its files."""
    with suppress(InputError, KeyError, TypeError):
        names = read_json(folder / MARKER_FILE, "marker", _MAX_MARKER_BYTES)["kinds"]
        return {name for name in KINDS if name in names}
    return set()


def _kinds_in(folder: Path, marked_kinds: set[KindName]) -> set[KindName]:
    """Returns the kinds of result in a folder. A run that ended before it wrote any file leaves no claim."""
    kinds = {name for name in marked_kinds if KINDS[name].files_in(folder)}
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
