"""Packs a document with its frames and clips into one zip archive, for wherever no disk is shared.

A bundle is the archive of a state, as base64 text.
"""

import io
import json
import re
import tempfile
import zipfile
import zlib
from base64 import b64decode, b64encode
from collections.abc import Iterable
from pathlib import Path
from typing import TypeVar

from ..errors import InputError
from ..media.store import Store
from .state import State
from .values import MAX_DOCUMENT_BYTES, Document

MAX_BYTES = 2 << 30

_MEDIA_MEMBER = re.compile(r"frames/[0-9a-f]{32}\.png|clips/[0-9a-f]{32}\.mp4")
"""Matches the only files that are extracted: `frames/HASH.png` and `clips/HASH.mp4`."""
_DOCUMENT_MEMBER = "document.json"
_BAD_ARCHIVE_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, LookupError, TypeError, ValueError, RuntimeError)
_D = TypeVar("_D", bound=Document)


def pack(document: Document, store: Store, frames: Iterable[str], clips: Iterable[str] = ()) -> bytes:
    """Returns an archive of the document and of the frames and clips with these hashes."""
    paths = [store.frame_path(frame) for frame in frames]
    paths += [store.clip_path(clip) for clip in clips]
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_DOCUMENT_MEMBER), document.model_dump_json())
        for path in dict.fromkeys(paths):
            archive.writestr(zipfile.ZipInfo(f"{path.parent.name}/{path.name}"), path.read_bytes())
    return buffer.getvalue()


def unpack(data: bytes, store: Store, kinds: Iterable[type[_D]], problem: str, max_bytes: int = MAX_BYTES) -> _D:
    """Returns an archive's document, which must be one of `kinds`, and copies its frames and clips into the store.

    Each file must hold what its name says. Data that is no such archive raises InputError with `problem` as its text.
    """
    kinds_by_format = {kind.model_fields["format"].default: kind for kind in kinds}
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            sizes = {member.filename: member.file_size for member in archive.infolist()}
            if sum(sizes.values()) > max_bytes or sizes[_DOCUMENT_MEMBER] > MAX_DOCUMENT_BYTES:
                raise InputError(f"These files are over the limit of {max_bytes >> 20:,} MB.")
            content = json.loads(archive.read(_DOCUMENT_MEMBER))
            document = kinds_by_format[content["format"]].model_validate(content)
            _extract_media(archive, [name for name in sizes if _MEDIA_MEMBER.fullmatch(name)], store)
            return document
    except _BAD_ARCHIVE_ERRORS as error:
        raise InputError(problem) from error


def _extract_media(archive: zipfile.ZipFile, names: Iterable[str], store: Store) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        paths = [Path(archive.extract(name, scratch)) for name in names]
        frame_hashes = [path.stem for path in paths if path.suffix == ".png"]
        store.take_from(Store(Path(scratch)), frame_hashes)
        for path in paths:
            if path.suffix == ".mp4":
                store.put_file(path)


def to_bundle(state: State, store: Store) -> str:
    """Returns a state and its pictures as text, which a workflow can hold. Its tail is too large for that."""
    state = state.but(tail=None)
    data = pack(state, store, state.held_frames())
    if len(data) > MAX_DOCUMENT_BYTES:
        raise InputError(
            f"This state's pictures are over {MAX_DOCUMENT_BYTES >> 20} MB. Share Save State's files instead."
        )
    return b64encode(data).decode()


def from_bundle(text: str, store: Store) -> State:
    """Returns the state in a bundle, and copies its pictures into the store."""
    problem = "This is not a whole bundle. Make one with Export State."
    try:
        # Text this long already decodes to more than the limit, so the rest need not be read.
        data = b64decode(text[: 2 * MAX_DOCUMENT_BYTES])
    except ValueError as error:
        raise InputError(problem) from error
    return unpack(data, store, [State], problem, max_bytes=MAX_DOCUMENT_BYTES)
