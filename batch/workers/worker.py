"""Who performs a task's next stage, and the one that does so in this process."""

import time
from collections.abc import Collection, Mapping
from typing import Protocol

from ...backends.features import Features
from ...backends.protocols import Monitor
from ...errors import WorldStateError
from ...media.store import Store
from ...pipeline.cache import Cache
from ...pipeline.model_loader import ModelLoader, ModelSelection, Role
from ..external_methods import call_function, tell_story
from ..methods import STORY, load_function
from ..tasks.generation import GenerationTask
from ..tasks.measurement import Measurement
from ..tasks.task import Task, versions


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
    def __init__(
        self, choice: ModelSelection, cache: Cache, function: str = "", swaps: Mapping[str, str] | None = None
    ) -> None:
        self.features = Features(swaps)
        self.rack, self._function = ModelLoader(choice, cache), function

    def prepare(self, roles: Collection[Role]) -> None:
        for role in roles:
            self.rack.backends(role)

    def run(self, task: Task, store: Store, monitor: Monitor) -> Task:
        cache = self.rack.cache
        cache.take_from(store, task.held_frames(), task.needed_clips())
        began, done = time.perf_counter(), task
        if isinstance(task, Measurement):
            done = task.take(self.features, cache, monitor)
        elif isinstance(task, GenerationTask) and task.stage == "generate" and task.outside == STORY:
            done = tell_story(task, self.rack.backends("vlm", "editor", "renderer"), monitor)
        elif isinstance(task, GenerationTask) and task.stage == "generate":
            done = call_function(load_function(self._function), task, cache)
        if done is task:
            done = task.perform(self.rack.backends(*filter(None, [task.role])), monitor)
        else:
            done = done.timed(str(task.stage), time.perf_counter() - began).ran_on(versions())
        store.take_from(cache, done.held_frames(), done.clips())
        return done

    def alive(self) -> bool:
        return True
