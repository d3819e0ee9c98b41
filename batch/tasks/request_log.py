"""Keeps the count of each task's requests in a file of its own, which is written as each request is made.

A task is saved only after a stage has succeeded. The requests of a stage that failed or was killed count too.
"""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import Field

from ...backends.vlm.request_count import RequestCount, sum_by_role
from ...errors import InputError
from ...media.store import Store
from ...state.values import Document, FrozenMap

_FOLDER = "requests"


class TaskRequests(Document):
    """The requests that were made for one task, in all the runs that worked on it."""

    format: Literal["worldstate/requests@1"] = "worldstate/requests@1"
    by_role: FrozenMap[RequestCount] = Field(default_factory=dict)
    complete: bool = False
    """Whether the counting began before the task's first request."""


@dataclass(frozen=True)
class RequestLog:
    """The counts of a run's tasks, by each task's key. Only one thread may work on a key at a time."""

    store: Store

    def begin(self, key: str) -> None:
        """Starts the count of a task that no VLM has worked on. A count that is already there goes on."""
        if not self._path(key).exists():
            TaskRequests(complete=True).save(self._path(key), self.store)

    def add(self, key: str, role: str, count: RequestCount) -> None:
        """Adds to a task's count, and saves it."""
        saved = self.read(key)
        saved.but(by_role=sum_by_role([saved.by_role, {role: count}])).save(self._path(key), self.store)

    def read(self, key: str) -> TaskRequests:
        """Returns a task's count. It is incomplete if its file is damaged, or if an earlier release wrote none."""
        with suppress(InputError):
            return TaskRequests.read(self._path(key))
        return TaskRequests()

    def _path(self, key: str) -> Path:
        return self.store.root / _FOLDER / f"{key}.json"
