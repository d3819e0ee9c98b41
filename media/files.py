"""Reads and writes files safely: atomic writes, text and JSON as people save them, hashes, and confined paths.

Where a function takes a `kind`, such as "video" or "checklist", that is what its error messages call the file.
"""

import codecs
import errno
import functools
import hashlib
import json
import os
import re
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ..errors import InputError, WriteError

HASH_LENGTH = 32
"""How many hexadecimal digits of a SHA-256 are kept, in cache keys and in the names of frames and clips."""

_SCRATCH_NAME = re.compile(r"\.[0-9a-f]{32}(\.\w+)?")
_ABANDONED_SECONDS = 3600
_DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

# UTF-32 comes first, because its little-endian mark begins with UTF-16's.
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def digest(*parts: object) -> str:
    """Returns a hash of any values that JSON can hold. The order of a dictionary's keys does not matter."""
    text = json.dumps(parts, sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:HASH_LENGTH]


def file_digest(path: Path) -> str:
    """Returns a hash of a file's content."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:HASH_LENGTH]


def make_folder(folder: Path) -> Path:
    """Makes a folder and its parents, unless they exist, and returns it."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        if is_disk_full(error):
            raise write_error(folder, error) from error
        raise InputError(f"{folder}: cannot make this folder ({error.strerror}). Choose another place.") from error
    return folder


def is_disk_full(error: OSError) -> bool:
    """Returns whether an error says that a disk, or the user's share of it, has no room for a file."""
    return error.errno in _DISK_FULL


def write_error(folder: Path, error: OSError) -> WriteError:
    """Returns the error that tells the user that a write in this folder failed, and what to do."""
    remedy = "Check that the folder is there and may be written, or choose another."
    if is_disk_full(error):
        remedy = "Free some space on its disk, and run again. What was finished is kept."
    return WriteError(f"{folder}: cannot write in this folder ({error.strerror}). {remedy}")


@contextmanager
def scratch_file(folder: Path, suffix: str) -> Iterator[Path]:
    """Yields a hidden path in `folder` to write to, and removes the file afterwards unless it was moved.

    A failure to write it is raised as a WriteError that names the folder.
    """
    make_folder(folder)
    _remove_abandoned_scratch_files(folder)
    scratch = folder / f".{uuid.uuid4().hex}{suffix}"
    try:
        scratch.touch()
        yield scratch
    except OSError as error:
        if _is_about(scratch, error):
            raise write_error(folder, error) from error
        raise
    except InputError as error:
        # A video that is open for reading takes every error of FFmpeg's for its own.
        cause = error.__cause__
        if isinstance(cause, OSError) and _is_about(scratch, cause):
            raise write_error(folder, cause) from error
        raise
    finally:
        with suppress(OSError):
            scratch.unlink()


def _is_about(scratch: Path, error: OSError) -> bool:
    """Returns whether an error came from writing this file, and not from reading what goes into it."""
    return is_disk_full(error) or str(error.filename).endswith(scratch.name)


@functools.lru_cache(maxsize=1024)
def _remove_abandoned_scratch_files(folder: Path) -> None:
    """Clears up after killed runs, once for each folder. A recent file may belong to a run that is still going."""
    remove_scratch_files(folder, older_than_seconds=_ABANDONED_SECONDS)


def remove_scratch_files(folder: Path, older_than_seconds: float | None = None) -> None:
    """Removes the half-written files that killed runs left in a folder, but not those in its subfolders."""
    for path in folder.glob(".*"):
        if not _SCRATCH_NAME.fullmatch(path.name):
            continue
        with suppress(OSError):
            if older_than_seconds is None or time.time() - path.stat().st_mtime > older_than_seconds:
                path.unlink()


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Yields a scratch path to write to, which replaces `path` only if the block finishes."""
    if path.is_dir():
        raise InputError(f"{path}: this is a folder. Give the name of a file to write.")
    with scratch_file(path.parent, path.suffix) as scratch:
        yield scratch
        scratch.replace(path)


def write_text(path: Path, text: str) -> None:
    """Writes UTF-8 text atomically, with the same line ends on every system."""
    with atomic_write(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")


def write_json(path: Path, data: object) -> None:
    """Writes indented JSON atomically."""
    write_text(path, json.dumps(data, indent=1, ensure_ascii=False) + "\n")


def copy_file(source: Path, target: Path) -> None:
    """Copies a file atomically."""
    with atomic_write(target) as scratch:
        shutil.copyfile(source, scratch)


def require_file(path: Path, kind: str) -> int:
    """Returns a file's size in bytes. Raises an InputError if the file is missing, empty or a folder."""
    if path.is_dir():
        raise InputError(f"{path}: this is a folder. Give the {kind} file itself.")
    if not path.is_file():
        raise InputError(f"{path}: no such {kind} file. Check the path.")
    size = path.stat().st_size
    if size == 0:
        raise InputError(f"{path}: the {kind} file is empty (0 bytes). Save or copy it again.")
    return size


def read_text(path: Path, kind: str, max_bytes: int) -> str:
    """Returns the text of a UTF-8, UTF-16 or UTF-32 file, without its byte-order mark and with plain line ends."""
    size = require_file(path, kind)
    if size > max_bytes:
        raise InputError(f"{path}: {size:,} bytes is over the limit of {max_bytes:,} for a {kind} file.")
    try:
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}).") from error
    try:
        text = data.decode(_detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: this is not UTF-8 text. Save the file as UTF-8.") from error
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _detect_encoding(data: bytes) -> str:
    for mark, encoding in _BYTE_ORDER_MARKS:
        if data.startswith(mark):
            return encoding
    return "utf-8-sig"


def read_json(path: Path, kind: str, max_bytes: int) -> Any:
    """Returns the content of a JSON file."""
    text = read_text(path, kind, max_bytes)
    return parse_json(text, path, kind)


def parse_json(text: str, path: Path | str, kind: str) -> Any:
    """Parses JSON text, and refuses a key that is repeated. `path` only names the text in error messages."""
    try:
        return json.loads(text, object_pairs_hook=_object_with_unique_keys)
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: this is not valid JSON ({error.msg}).") from error
    except ValueError as error:
        raise InputError(f"{path}: {error}.") from error
    except RecursionError as error:
        raise InputError(f"{path}: nested far too deeply to be a {kind} file.") from error


def _object_with_unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for key, value in pairs:
        if key in members:
            raise ValueError(f"the key '{key}' is given twice in one object; keep one")
        members[key] = value
    return members


def path_inside(folder: Path, name: str, follow_links: bool = True) -> Path:
    """Returns the path of `name` under `folder`. Names come from shared files, so one that leads outside is refused.

    Datasets are commonly links into a download cache. For them, `follow_links=False` checks only the name itself.
    """
    root = folder.resolve()
    refusal = f"'{name}' leads outside the {root.name} folder. Give a name within it."
    if ":" in name or "\0" in name:  # On Windows, a colon names a drive.
        raise InputError(refusal)

    joined = root / name.replace("\\", "/")
    path = joined.resolve() if follow_links else Path(os.path.normpath(joined))
    if not path.is_relative_to(root):
        raise InputError(refusal)
    return path
