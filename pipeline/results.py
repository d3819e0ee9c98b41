"""Runs a shot and saves it in a result folder, which unlike the cache is never pruned.

A single shot's folder has plain files for people, and the record with every attempt. A film's folder has one record
for each shot.
"""

from collections.abc import Callable, Iterable
from pathlib import Path

from ..backends.protocols import SILENT, Monitor, threshold_of
from ..errors import CheckFailed, InputError
from ..media.files import copy_file, digest
from ..media.store import Store
from ..state.values import Document
from .loop import Backends, record_job, run_record
from .paid.calls import announce_shot
from .record import Record, Stage
from .reports.pages import write_report
from .result_folder import hold_folder
from .scheduling.jobs import Job, run_job
from .scheduling.scheduler import Need

FILES = {
    "video": "continuation.mp4",
    "boundary": "boundary.png",
    "end_frame": "end_frame.png",
    "state": "state.json",
    "verdict": "verdict.json",
    "record": "record.json",
    "report": "report.html",
}
"""The files in a single shot's folder."""


def irreplaceable_files(folder: Path) -> list[Path]:
    """Returns the files of a single shot that are worth a copy before another shot goes into its folder."""
    return [folder / FILES[name] for name in ("video", "state", "record")]


def check_inputs_survive(inputs: Iterable[Path], folder: Path) -> None:
    """Raises InputError if a shot's results in `folder` would overwrite any of these files."""
    outputs = {(folder / name).resolve() for name in FILES.values()}
    for path in inputs:
        if path.resolve() in outputs:
            raise InputError(f"{path}: the results would overwrite this input. Give --out another folder.")


def run_shot(record: Record, studio: Backends, folder: Path, monitor: Monitor = SILENT) -> Record:
    """Runs a single shot to its end, and leaves its results in `folder` whether it is admitted or stopped.

    `studio` holds the cache and the models.
    """

    def save(current: Record) -> None:
        current.save(folder / FILES["record"], studio.cache)
        if current.next_stage is None:
            _write_results(current, studio.cache, folder)

    try:
        with hold_folder(folder, "shot"):
            announce_shot(record, studio, monitor)
            return run_record(record, studio, monitor, save)
    except CheckFailed as error:
        raise CheckFailed(f"{error} See {folder / FILES['report']}") from error


def _write_results(record: Record, store: Store, folder: Path) -> None:
    """Writes the plain files of a shot that has ended, and removes those that only an earlier run got as far as."""
    clip = store.clip_path(record.take.clip) if record.state else None
    boundary_hash = record.transition.before.last_frame
    boundary = store.frame_path(boundary_hash) if boundary_hash else None
    _copy_or_remove(clip, folder / FILES["video"])
    _copy_or_remove(boundary, folder / FILES["boundary"])
    copy_file(store.frame_path(record.end_frame), folder / FILES["end_frame"])
    _save_or_remove(record.state, folder / FILES["state"], store)
    _save_or_remove(record.verdict, folder / FILES["verdict"], store)
    write_report(folder / FILES["report"], [record])


def _copy_or_remove(source: Path | None, target: Path) -> None:
    if source is None:
        target.unlink(missing_ok=True)
    else:
        copy_file(source, target)


def _save_or_remove(document: Document | None, target: Path, store: Store) -> None:
    if document is None:
        target.unlink(missing_ok=True)
    else:
        document.save(target, store)


class FilmShot:
    """One shot of a film, whose record is saved in the film's folder after every stage.

    The file's name depends on the record and the models, so a shot that the folder already has is resumed. While the
    shot waits for a model its record is only in that file, since every scene of a long film may be waiting at once.
    """

    def __init__(
        self, record: Record, backends: Backends, folder: Path, monitor: Monitor = SILENT, until: Stage | None = None
    ) -> None:
        self.name = _record_name(record, backends, until)
        self._path = folder / self.name
        self._backends = backends
        self._monitor = monitor
        self._until = until
        self._record: Record | None = record
        if self._path.is_file():
            try:
                self._record = Record.load(self._path, backends.cache)
            except InputError:
                monitor.report(f"{self.name} has a damaged or missing file, so its shot is made again")

    @property
    def record(self) -> Record:
        """The record as far as it has come."""
        return self._record or Record.read(self._path)

    def job(self) -> Job[None]:
        """Returns the job that does the rest of its stages. One that is left unfinished can be followed by another."""
        awaited = yield from self._use_model(granted=None)
        while awaited is not None:
            self._record = None
            yield awaited
            awaited = yield from self._use_model(granted=awaited)

    def job_showing_clips(self, title: str, on_clip: Callable[[str], None] = lambda clip: None) -> Job[None]:
        """Returns the same job, which shows each new clip on the monitor under this title.

        `on_clip` is given the hash of each one that has to wait for the VLM.
        """
        for need in self.job():
            if need.stage == "judge":
                clip = self._show_latest_clip(title)
                if need.model:
                    on_clip(clip)
            yield need

    def _show_latest_clip(self, title: str) -> str:
        takes = self.record.takes
        if len(takes) > 1:
            title = f"{title}, attempt {len(takes)}"
        self._monitor.show_clip(title, Store(self._path.parent).clip_path(takes[-1].clip))
        return takes[-1].clip

    def _use_model(self, granted: Need | None) -> Job[Need | None]:
        """Does the stage that was waited for, and those after it that need no other model. Gives the next wait.

        `granted` is the need whose turn has come, or None before the first wait.
        """
        self._record = self.record
        # The wait may have lasted hours, and the cache may have been pruned meanwhile.
        self._backends.cache.take_from(Store(self._path.parent), self._record.held_frames(), self._record.clips())
        needs = record_job(self._record, self._backends, self._monitor, self._save, self._until)
        loaded_model = None
        if granted is not None:
            next(needs)  # The new job begins by asking for what has just been granted.
            loaded_model = granted.model
        for need in needs:
            if need.model not in (None, loaded_model):
                return need
            yield need
        return None

    def _save(self, record: Record) -> None:
        record.save(self._path, self._backends.cache)
        self._record = record


def run_film_shot(record: Record, backends: Backends, folder: Path, monitor: Monitor = SILENT) -> tuple[str, Record]:
    """Runs a `FilmShot` by itself, and returns the name of its record's file in `folder` and the record."""
    shot = FilmShot(record, backends, folder, monitor)
    run_job(shot.job())
    return shot.name, shot.record


def _record_name(record: Record, backends: Backends, until: Stage | None) -> str:
    # A record that stops before rendering serves every renderer.
    renderer = None if until == "render" else backends.renderer
    identities = [model.identity if model else None for model in (backends.vlm, backends.editor, renderer)]
    key = digest(record.model_dump(mode="json"), (identities, threshold_of(backends.vlm)))
    return f"shot-{key}.json"
