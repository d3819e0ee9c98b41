"""A document with its pictures and clips as one zip file, for wherever no disk is shared."""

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
_MEMBER = re.compile(r"frames/[0-9a-f]{32}\.png|clips/[0-9a-f]{32}\.mp4")
_DOCUMENT = "document.json"
_D = TypeVar("_D", bound=Document)


def pack(document: Document, store: Store, frames: Iterable[str], clips: Iterable[str] = ()) -> bytes:
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_DOCUMENT), document.model_dump_json())
        for path in dict.fromkeys([*map(store.frame_path, frames), *map(store.clip_path, clips)]):
            archive.writestr(zipfile.ZipInfo(f"{path.parent.name}/{path.name}"), path.read_bytes())
    return data.getvalue()


def unpack(data: bytes, store: Store, kinds: Iterable[type[_D]], problem: str, max_bytes: int = MAX_BYTES) -> _D:
    """Each file must hold what its name says. `problem` is the message for data that is no such parcel."""
    formats = {kind.model_fields["format"].default: kind for kind in kinds}
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive, tempfile.TemporaryDirectory() as scratch:
            sizes = {member.filename: member.file_size for member in archive.infolist()}
            if sum(sizes.values()) > max_bytes or sizes[_DOCUMENT] > MAX_DOCUMENT_BYTES:
                raise InputError(f"These files are over the limit of {max_bytes >> 20:,} MB.")
            content = json.loads(archive.read(_DOCUMENT))
            document = formats[content["format"]].model_validate(content)
            files = [Path(archive.extract(name, scratch)) for name in sizes if _MEMBER.fullmatch(name)]
            store.take_from(Store(Path(scratch)), [file.stem for file in files if file.suffix == ".png"])
            for clip in (file for file in files if file.suffix == ".mp4"):
                store.put_file(clip)
            return document
    except (zipfile.BadZipFile, zlib.error, EOFError, LookupError, TypeError, ValueError, RuntimeError) as error:
        raise InputError(problem) from error


def to_bundle(state: State, store: Store) -> str:
    """A state and its pictures as text, which a workflow can hold."""
    data = pack(state, store, state.held_frames())
    if len(data) > MAX_DOCUMENT_BYTES:
        raise InputError(
            f"This state's pictures are over {MAX_DOCUMENT_BYTES >> 20} MB. Share Save State's files instead."
        )
    return b64encode(data).decode()


def from_bundle(text: str, store: Store) -> State:
    problem = "This is not a whole bundle. Make one with Export State."
    try:
        data = b64decode(text[: 2 * MAX_DOCUMENT_BYTES])
    except ValueError as error:
        raise InputError(problem) from error
    return unpack(data, store, [State], problem, MAX_DOCUMENT_BYTES)
