"""Keeps a file for each paid request, with the id of its task, so that no request is submitted twice.

The files are in a folder of the cache that pruning leaves alone. They hold no key, address or link.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Literal

from filelock import FileLock, Timeout
from pydantic import Field, StringConstraints

from ...errors import InputError
from ...media.files import atomic_write, make_folder, write_error
from ...media.store import HASH_PATTERN
from ...state.values import Document
from ..protocols import SILENT, Monitor
from ..remote.transport import Notice

TaskId = Annotated[str, StringConstraints(pattern=r"^[0-9A-Za-z_-]{1,128}$")]

SHORT_KEY_LENGTH = 8
"""How much of a request's key the user is shown, and has to type."""

_FOLDER = "hosted"
_LOCK_WAIT_SECONDS = 0.2


def _now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%d %H:%M:%S UTC")


class LoggedTask(Document):
    """What is known of one paid request."""

    format: Literal["worldstate/hosted-task@1"] = "worldstate/hosted-task@1"
    model: str
    submitted: str = Field(default_factory=_now)
    task_id: TaskId | None = None
    """It is None until the service has confirmed the submission."""
    expired: bool = False
    """Whether the service no longer had the task or its result, when it was last asked."""
    result: Annotated[str, StringConstraints(pattern=HASH_PATTERN)] | None = None
    """The hash of the picture or clip in the cache, once it has been downloaded."""

    @property
    def status(self) -> Literal["collected", "unconfirmed", "expired", "submitted"]:
        """How far the request has come."""
        if self.result:
            return "collected"
        if self.task_id is None:
            return "unconfirmed"
        return "expired" if self.expired else "submitted"


class TaskLog:
    """The paid requests that were made with one cache, each under a key that is a hash of the request."""

    def __init__(self, cache_folder: Path) -> None:
        self._folder = cache_folder / _FOLDER

    @contextmanager
    def holding(self, key: str, monitor: Monitor = SILENT) -> Iterator[None]:
        """Keeps every other thread and process from this request. The lock ends with its process, however that ends."""
        lock = FileLock(make_folder(self._folder) / f"{key}.lock")
        while not lock.is_locked:
            try:
                lock.acquire(timeout=_LOCK_WAIT_SECONDS)
            except Timeout:
                monitor.report(Notice("The same request is being made already. Waiting for its result"))
            except OSError as error:
                raise write_error(self._folder, error) from error
        try:
            yield
        finally:
            lock.release()

    def read(self, key: str) -> LoggedTask | None:
        """Returns a request's task, or None if it has none. A damaged file counts as an unconfirmed submission."""
        path = self._path(key)
        if not path.exists():
            return None
        try:
            return LoggedTask.read(path)
        except InputError:
            return LoggedTask(model="an unknown model", submitted="an unknown time")

    def write(self, key: str, task: LoggedTask) -> None:
        """Saves a request's task, and returns once it is on the disk."""
        with atomic_write(self._path(key)) as scratch, scratch.open("w", encoding="utf-8") as file:
            file.write(task.model_dump_json(indent=2) + "\n")
            file.flush()
            os.fsync(file.fileno())

    def remove(self, key: str) -> None:
        """Forgets a request's task, so that the request will be submitted again."""
        self._path(key).unlink(missing_ok=True)

    def uncollected(self) -> dict[str, LoggedTask]:
        """Returns the tasks whose results have not been downloaded, by key, oldest first."""
        tasks = {path.stem: self.read(path.stem) for path in self._folder.glob("[0-9a-f]*.json")}
        waiting = [(key, task) for key, task in tasks.items() if task and task.result is None]
        return dict(sorted(waiting, key=lambda item: item[1].submitted))

    def allow_resubmission(self, request: str, monitor: Monitor = SILENT) -> int:
        """Forgets an uncollected task, or with 'all' every unconfirmed or expired one. Returns how many that was."""
        if request == "all":
            keys = [key for key, task in self.uncollected().items() if task.status != "submitted"]
        else:
            keys = [self._whole_key(request)]
        forgotten_count = 0
        for key in keys:
            seen = self.read(key)
            with self.holding(key, monitor):
                # A submission looks unconfirmed while it is under way, and its run may have collected it since.
                task = self.read(key)
                if task is not None and task == seen and task.result is None:
                    self.remove(key)
                    forgotten_count += 1
        return forgotten_count

    def attach(self, assignment: str, monitor: Monitor = SILENT) -> None:
        """Gives an uncollected request the id of its task. `assignment` has the form REQUEST=TASK_ID."""
        request, _, task_id = (part.strip() for part in assignment.partition("="))
        if not task_id:
            raise InputError(f"--attach takes REQUEST=TASK_ID, not '{assignment}'.")
        key = self._whole_key(request)
        with self.holding(key, monitor):
            task = self.read(key)
            if task is not None and task.result is None:
                self.write(key, task.but(task_id=task_id, expired=False))

    def _whole_key(self, start: str) -> str:
        keys = [key for key in self.uncollected() if key.startswith(start)]
        if len(keys) != 1 or len(start) < SHORT_KEY_LENGTH:
            raise InputError(
                f"{self._folder} has no uncollected request '{start}'. "
                "'worldstate hosted' lists them. Give it the same --cache as the run."
            )
        return keys[0]

    def _path(self, key: str) -> Path:
        return self._folder / f"{key}.json"
