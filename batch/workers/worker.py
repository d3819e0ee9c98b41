"""What a worker is and how it can fail, and the worker that performs stages in this process."""

import time
from collections.abc import Collection, Mapping
from typing import Protocol

from ...backends.external.functions import UserFunction
from ...backends.features import FeatureModels
from ...backends.protocols import Monitor
from ...errors import InputError, WorldStateError
from ...media.store import Store
from ...pipeline.cache import Cache
from ...pipeline.model_loader import ModelLoader
from ...pipeline.model_selection import ModelSelection, Role
from ..external_methods import call_function
from ..tasks.generation import GenerationTask
from ..tasks.measurement import Measurement
from ..tasks.task import Task, versions


class WorkerLost(WorldStateError):
    """The worker went away. Its task is whole, and can be given to another."""

    def __init__(self, message: str, had_started: bool = False) -> None:
        super().__init__(message)
        self.had_started = had_started
        """Whether it had begun the task, which may then be what brought it down."""

    def __reduce__(self) -> tuple[type, tuple[str, bool]]:
        """Keeps `had_started` when the error is pickled on its way back from a Ray actor."""
        return type(self), (str(self), self.had_started)


class Rejected(InputError):
    """A server will not run this graph, whichever case it is for."""


class LoginNeeded(Rejected):
    """A server, or a proxy in front of it, asks for credentials or refuses those that were sent."""


class Worker(Protocol):
    """Something that performs the next stage of a task, here or elsewhere."""

    def prepare(self, roles: Collection[Role]) -> None:
        """Raises InputError if the worker could not run one of these models, before any time is spent."""

    def run(self, task: Task, store: Store, monitor: Monitor) -> Task:
        """Returns the task one stage further on. What it reads is in `store`, and what it makes is put there."""

    def alive(self) -> bool:
        """Returns whether the worker can be reached."""


class LocalWorker:
    """Performs stages in this process, with models that it loads when they are first needed."""

    def __init__(
        self,
        models: ModelSelection,
        cache: Cache,
        function: UserFunction | None = None,
        measure_models: Mapping[str, str] | None = None,
    ) -> None:
        """`function` is a user's Python method. `measure_models` replace those of the measures, by role."""
        self.models = models
        self.cache = cache
        self.features = FeatureModels(measure_models)
        self._loader = ModelLoader(models, cache)
        self._function = function

    def prepare(self, roles: Collection[Role]) -> None:
        """Opens each of these models, which raises InputError if one is unknown or missing."""
        for role in roles:
            self._loader.backends(role)

    def run(self, task: Task, store: Store, monitor: Monitor) -> Task:
        """Performs the next stage in the cache, and copies what it made into `store`."""
        self.cache.take_from(store, task.held_frames(), task.needed_clips())
        advanced = self._perform(task, monitor)
        store.take_from(self.cache, advanced.held_frames(), advanced.clips())
        return advanced

    def alive(self) -> bool:
        """Returns True, since this worker cannot go away."""
        return True

    def _perform(self, task: Task, monitor: Monitor) -> Task:
        start = time.perf_counter()
        advanced: Task
        if isinstance(task, Measurement):
            advanced = task.take(self.features, self.cache, monitor)
        elif isinstance(task, GenerationTask) and task.stage == "generate":
            advanced = self._generate_whole_clip(task, monitor)
        else:
            roles = [task.role] if task.role else []
            return task.perform(self._loader.backends(*roles), monitor)
        seconds = time.perf_counter() - start
        return advanced.with_time(str(task.stage), seconds).with_versions(versions())

    def _generate_whole_clip(self, task: GenerationTask, monitor: Monitor) -> GenerationTask:
        if task.is_story:
            return task.film_story(self._loader.backends("vlm", "editor", "renderer"), monitor)
        assert self._function is not None
        return call_function(self._function, task, self.cache)
