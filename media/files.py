"""Atomic writes, and text as people save it."""

import codecs
import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ..errors import InputError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def digest(*parts: object) -> str:
    """A key for JSON-able content."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def make_folder(folder: Path) -> Path:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder}: cannot make this folder ({error.strerror}). Choose another place.") from error
    return folder


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` only if the block finishes."""
    if path.is_dir():
        raise InputError(f"{path}: this is a folder. Give the name of a file to write.")
    scratch = make_folder(path.parent) / f".{uuid.uuid4().hex}{path.suffix}"
    try:
        yield scratch
        scratch.replace(path)
    finally:
        with suppress(OSError):
            scratch.unlink()


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")


def copy_file(source: Path, target: Path) -> None:
    with replacing(target) as scratch:
        shutil.copyfile(source, scratch)


def require_file(path: Path, kind: str) -> int:
    """The size of a file that must exist and hold something."""
    if path.is_dir():
        raise InputError(f"{path}: this is a folder. Give the {kind} file itself.")
    if not path.is_file():
        raise InputError(f"{path}: no such {kind} file. Check the path.")
    size = path.stat().st_size
    if size == 0:
        raise InputError(f"{path}: the {kind} file is empty (0 bytes). Save or copy it again.")
    return size


def read_text(path: Path, kind: str, max_bytes: int) -> str:
    """UTF-8, 16 or 32 text, without its byte-order mark and with plain line ends."""
    size = require_file(path, kind)
    if size > max_bytes:
        raise InputError(f"{path}: {size:,} bytes is over the limit of {max_bytes:,} for a {kind} file.")
    try:
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}).") from error
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), "utf-8-sig")
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: this is not UTF-8 text. Save the file as UTF-8.") from error
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_json(path: Path, kind: str, max_bytes: int) -> Any:
    return parse_json(read_text(path, kind, max_bytes), path, kind)


def parse_json(text: str, path: Path | str, kind: str) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_unique_keys)
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: this is not valid JSON ({error.msg}).") from error
    except ValueError as error:
        raise InputError(f"{path}: {error}.") from error
    except RecursionError as error:
        raise InputError(f"{path}: nested far too deeply to be a {kind} file.") from error


def write_json(path: Path, data: object) -> None:
    write_text(path, json.dumps(data, indent=1, ensure_ascii=False) + "\n")


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f"the key '{key}' is given twice in one object; keep one")
        found[key] = value
    return found


def inside(folder: Path, name: str, follow_links: bool = True) -> Path:
    """`name` under `folder`. Names come from shared files, so one that climbs out is refused.

    Datasets are commonly links into a download cache; for them, only the name itself is looked at.
    """
    relative = name.replace("\\", "/")
    if ":" not in relative and "\0" not in relative:
        root = folder.resolve()
        path = (root / relative).resolve() if follow_links else Path(os.path.normpath(root / relative))
        if path.is_relative_to(root):
            return path
    raise InputError(f"'{name}' leads outside the {folder.resolve().name} folder. Give a name within it.")
