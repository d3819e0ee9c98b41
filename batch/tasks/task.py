"""What a worker is handed: a document that says which stage comes next, and which model that takes."""

import platform
import time
from collections.abc import Iterable
from functools import cache
from importlib import metadata
from typing import Self

from pydantic import Field

from ...backends.protocols import Monitor
from ...pipeline.loop import Backends
from ...pipeline.model_loader import Role
from ...state.values import Document, FrozenMap

STAGES = ("parse", "update", "edit", "check", "render", "judge", "admit", "generate", "verdict", "measure")
"""In the order that they are scheduled."""


@cache
def versions() -> dict[str, str]:
    wanted = ("worldstate", "torch", "transformers", "diffusers", "av")
    found = {name: next(iter(metadata.distributions(name=name)), None) for name in wanted}
    return {"python": platform.python_version(), **{name: entry.version for name, entry in found.items() if entry}}


class Task(Document):
    seconds: FrozenMap[float] = Field(default_factory=dict)
    """By stage."""
    models: FrozenMap[str] = Field(default_factory=dict)
    versions: FrozenMap[str] = Field(default_factory=dict)
    """Of the programs that ran its models."""

    @property
    def stage(self) -> str | None:
        raise NotImplementedError

    @property
    def role(self) -> Role | None:
        """The model that the next stage needs."""
        raise NotImplementedError

    def resumed(self) -> Self:
        """As it is taken up from its file."""
        return self

    def needed_clips(self) -> Iterable[str]:
        """Those that the next stage reads."""
        return self.clips()

    def advance(self, backends: Backends, monitor: Monitor) -> Self:
        raise NotImplementedError

    def perform(self, backends: Backends, monitor: Monitor) -> Self:
        """The task one stage on, with a note of what that took."""
        began = time.perf_counter()
        done = self.advance(backends, monitor).timed(str(self.stage), time.perf_counter() - began)
        if self.role is None:
            return done
        return done.but(models={**self.models, self.role: next(iter(backends.names.values()))}).ran_on(versions())

    def timed(self, stage: str, seconds: float) -> Self:
        return self.but(seconds={**self.seconds, stage: self.seconds.get(stage, 0) + seconds})

    def ran_on(self, programs: dict[str, str]) -> Self:
        return self.but(versions={**self.versions, **programs})
