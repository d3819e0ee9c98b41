"""A task with its pictures and clips as one zip file, for a worker that shares no disk with the evaluator."""

import io
import json
import re
import tempfile
import zipfile
from collections.abc import Collection, Iterable
from pathlib import Path

from pydantic import ValidationError

from ..errors import InputError
from ..media.store import Store
from ..state.values import MAX_DOCUMENT_BYTES
from .exam import Exam
from .job import Job
from .tasks import Task

MAX_BYTES = 2 << 30
_KINDS: dict[str, type[Task]] = {kind.model_fields["format"].default: kind for kind in (Job, Exam)}
_MEMBER = re.compile(r"frames/[0-9a-f]{32}\.png|clips/[0-9a-f]{32}\.mp4")


def pack(task: Task, store: Store, since: Task | None = None) -> bytes:
    """With what its next stage reads, or else with whatever is new `since` it was received."""
    frames = _without(task.held_frames(), set(since.held_frames()) if since else ())
    clips = _without(task.clips(), set(since.clips())) if since else _without(task.needed_clips(), ())
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr("task.json", task.model_dump_json())
        for path in (*map(store.frame_path, frames), *map(store.clip_path, clips)):
            archive.write(path, f"{path.parent.name}/{path.name}")
    return data.getvalue()


def _without(keys: Iterable[str], known: Collection[str]) -> list[str]:
    return [key for key in dict.fromkeys(keys) if key not in known]


def unpack(data: bytes, store: Store) -> Task:
    """Each file is stored under the hash of what it holds, whatever the parcel calls it."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive, tempfile.TemporaryDirectory() as scratch:
            sizes = {member.filename: member.file_size for member in archive.infolist()}
            if sum(sizes.values()) > MAX_BYTES or sizes["task.json"] > MAX_DOCUMENT_BYTES:
                raise InputError(f"A case's files are over the limit of {MAX_BYTES >> 30} GB.")
            document = json.loads(archive.read("task.json"))
            task = _KINDS[document["format"]].model_validate(document)
            files = [Path(archive.extract(name, scratch)) for name in sizes if _MEMBER.fullmatch(name)]
            store.take_from(Store(Path(scratch)), [file.stem for file in files if file.suffix == ".png"])
            for clip in (file for file in files if file.suffix == ".mp4"):
                store.put_file(clip)
            return task
    except (zipfile.BadZipFile, LookupError, TypeError, ValueError, ValidationError, RecursionError) as error:
        raise InputError("The evaluator's file cannot be read. Run one release of WorldState on both sides.") from error
