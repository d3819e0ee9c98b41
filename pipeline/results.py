"""A shot's result folder: plain files for people, and the record with every attempt. It is never pruned."""

from contextlib import suppress
from pathlib import Path

from ..backends.protocols import DEFAULT_THRESHOLD, SILENT, Monitor
from ..errors import CheckFailed, InputError
from ..media.files import copy_file, digest
from ..media.store import Store
from .loop import Backends, drive
from .record import Record, Stage
from .reports.pages import write_report

FILES = {
    "video": "continuation.mp4",
    "boundary": "boundary.png",
    "end_frame": "end_frame.png",
    "state": "state.json",
    "verdict": "verdict.json",
    "record": "record.json",
    "report": "report.html",
}


def write_shot(record: Record, store: Store, folder: Path) -> None:
    """The plain files of a shot that has ended. None is left over from an earlier run that ended further on."""
    boundary = record.transition.before.last_frame
    copies = {
        "video": store.clip_path(record.take.clip) if record.state else None,
        "boundary": store.frame_path(boundary) if boundary else None,
        "end_frame": store.frame_path(record.end_frame),
    }
    for name, source in copies.items():
        if source is None:
            (folder / FILES[name]).unlink(missing_ok=True)
        else:
            copy_file(source, folder / FILES[name])
    for name, document in (("state", record.state), ("verdict", record.verdict)):
        if document is None:
            (folder / FILES[name]).unlink(missing_ok=True)
        else:
            document.save(folder / FILES[name], store)
    write_report(folder / FILES["report"], [record])


def run_shot(record: Record, backends: Backends, folder: Path, monitor: Monitor = SILENT) -> Record:
    """Drive one record, and leave its results in `folder` whether it is admitted or stopped."""

    def save(current: Record) -> None:
        current.save(folder / FILES["record"], backends.cache)
        if current.next_stage is None:
            write_shot(current, backends.cache, folder)

    try:
        return drive(record, backends, monitor, save)
    except CheckFailed as error:
        raise CheckFailed(f"{error} See {folder / FILES['report']}") from error


def shoot(
    record: Record, backends: Backends, folder: Path, monitor: Monitor = SILENT, until: Stage | None = None
) -> tuple[str, Record]:
    """Drive one shot of a film, keeping it in `folder` under the name that is returned. A kept one is taken up."""
    models = [backends.vlm, backends.editor, None if until == "render" else backends.renderer]
    identities = [model and model.identity for model in models], getattr(backends.vlm, "threshold", DEFAULT_THRESHOLD)
    path = folder / f"shot-{digest(record.model_dump(mode='json'), identities)}.json"
    with suppress(InputError):
        record = Record.load(path, backends.cache)
    return path.name, drive(record, backends, monitor, lambda now: now.save(path, backends.cache), until)
