"""Who performs a task's next stage, and the one that does so in this process."""

import time
from collections.abc import Collection
from typing import Protocol

from ..backends.protocols import Monitor
from ..errors import WorldStateError
from ..media.store import Store
from ..pipeline.cache import Cache
from ..pipeline.choice import Choice, ModelRack, Role
from .job import Job
from .methods import load_function
from .outside import call_function
from .tasks import Task, versions


class Interrupted(WorldStateError):
    """The worker went away. Its task is whole, and can be given to another."""

    def __init__(self, message: str, accepted: bool = False) -> None:
        super().__init__(message)
        self.accepted = accepted
        """Whether it had begun the task, which may then be what brought it down."""

    def __reduce__(self) -> tuple[type, tuple[str, bool]]:
        return type(self), (str(self), self.accepted)


class Worker(Protocol):
    def prepare(self, roles: Collection[Role]) -> None:
        """Raises InputError if it could not run one of these models, before any time is spent."""

    def run(self, task: Task, store: Store, monitor: Monitor) -> Task:
        """The task one stage on. What it reads is in `store`, and what it makes is put there."""

    def alive(self) -> bool: ...


class LocalWorker:
    def __init__(self, choice: Choice, cache: Cache, function: str = "") -> None:
        self.rack, self._function = ModelRack(choice, cache), function

    def prepare(self, roles: Collection[Role]) -> None:
        for role in roles:
            self.rack.studio(role)

    def run(self, task: Task, store: Store, monitor: Monitor) -> Task:
        cache = self.rack.cache
        cache.take_from(store, task.held_frames(), task.needed_clips())
        if isinstance(task, Job) and task.stage == "generate":
            began = time.perf_counter()
            made = call_function(load_function(self._function), task, cache)
            done: Task = made.timed("generate", time.perf_counter() - began).ran_on(versions())
        else:
            done = task.perform(self.rack.studio(*filter(None, [task.role])), monitor)
        store.take_from(cache, done.held_frames(), done.clips())
        return done

    def alive(self) -> bool:
        return True
