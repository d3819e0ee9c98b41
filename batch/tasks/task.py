"""The base of all tasks. A task is a saved document that knows which stage comes next, and which model that needs."""

import platform
import time
from collections.abc import Iterable
from functools import cache
from importlib import metadata
from typing import Self

from pydantic import Field

from ...backends.protocols import Monitor
from ...pipeline.loop import Backends
from ...pipeline.model_selection import Role
from ...state.values import Document, FrozenMap

_RECORDED_PACKAGES = ("worldstate", "torch", "transformers", "diffusers", "av")


@cache
def versions() -> dict[str, str]:
    """Returns the versions of Python and of the installed packages that can affect a result."""
    installed = {"python": platform.python_version()}
    for package in _RECORDED_PACKAGES:
        distribution = next(iter(metadata.distributions(name=package)), None)
        if distribution:
            installed[package] = distribution.version
    return installed


class Task(Document):
    """A piece of work on one case, which a worker advances one stage at a time."""

    seconds: FrozenMap[float] = Field(default_factory=dict)
    """The time that each stage has taken."""
    models: FrozenMap[str] = Field(default_factory=dict)
    """The models that have run, by role."""
    versions: FrozenMap[str] = Field(default_factory=dict)
    """The versions of the programs that ran its models."""

    @property
    def stage(self) -> str | None:
        """Returns the stage that comes next, or None if the task is finished."""
        raise NotImplementedError

    @property
    def role(self) -> Role | None:
        """Returns the role of the model that the next stage needs, or None if it needs none."""
        raise NotImplementedError

    def resumed(self) -> Self:
        """Returns the task as it should go on after it has been read from its file."""
        return self

    def needed_clips(self) -> Iterable[str]:
        """Returns the hashes of the clips that the next stage reads."""
        return self.clips()

    def advance(self, backends: Backends, monitor: Monitor) -> Self:
        """Does the next stage, and returns the task with its result."""
        raise NotImplementedError

    def perform(self, backends: Backends, monitor: Monitor) -> Self:
        """Advances the task, and records the time, the model and the versions that this took."""
        start = time.perf_counter()
        advanced = self.advance(backends, monitor)
        advanced = advanced.with_time(str(self.stage), time.perf_counter() - start)
        if self.role is None:
            return advanced
        model_name = next(iter(backends.names.values()))
        advanced = advanced.but(models={**self.models, self.role: model_name})
        return advanced.with_versions(versions())

    def with_time(self, stage: str, seconds: float) -> Self:
        """Returns the task with these seconds added to a stage's time."""
        total = self.seconds.get(stage, 0) + seconds
        return self.but(seconds={**self.seconds, stage: total})

    def with_versions(self, programs: dict[str, str]) -> Self:
        """Returns the task with these programs' versions recorded."""
        return self.but(versions={**self.versions, **programs})
