"""Measures a run for its report: the time in each stage, and how often one model had to give way to another."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, TypeVar

from pydantic import Field

from ...backends.protocols import VLM, Reasoner, Renderer
from ...state.values import FrozenMap, Value
from ..cache import CachedReasoner, CachedVLM
from ..loop import Backends
from .jobs import Job, run_job
from .needs import painter_key, reader_key
from .scheduler import STAGES

_STAGE_LABELS = {
    "update": "reasoning",
    "edit": "painting",
    "check": "checking pictures",
    "render": "rendering",
    "judge": "judging clips",
    "admit": "admitting",
    "join": "joining",
}
_MODEL_CALLS = ("edit", "render", "write", "choose", "choose_many", "reply", "reply_text")
"""The methods, of any kind of model or of a VLM's view, that need its weights."""

_Result = TypeVar("_Result")


class TimeUsage(Value):
    """What one run took. What it found in the cache or in its folder took next to nothing."""

    seconds: FrozenMap[float] = Field(default_factory=dict)
    """By stage. The loading of a stage's model is included."""
    model_changes: int = 0

    @property
    def labelled_seconds(self) -> dict[str, float]:
        """The times, under names that need no knowledge of the loop."""
        return {_STAGE_LABELS.get(stage, stage): seconds for stage, seconds in self.seconds.items()}

    def describe(self) -> str:
        """Returns the times and the number of changes as one line."""
        times = ", ".join(f"{label} {seconds:.1f} s" for label, seconds in self.labelled_seconds.items())
        return f"Time: {times or 'none'}. Model changes: {self.model_changes}."


class UsageMeter:
    """Keeps the `TimeUsage` of one run."""

    def __init__(self) -> None:
        self._seconds: dict[str, float] = defaultdict(float)
        self._stage: str | None = None
        self._stage_start = 0.0
        self._loaded_model: str | None = None
        self._model_changes = 0

    @property
    def usage(self) -> TimeUsage:
        """What the run has taken so far."""
        self.begin(self._stage)
        seconds = {stage: round(self._seconds[stage], 3) for stage in STAGES if stage in self._seconds}
        return TimeUsage(seconds=seconds, model_changes=self._model_changes)

    @contextmanager
    def timing(self, stage: str | None) -> Iterator[None]:
        """Counts the block's time towards a stage, except for that of any other stage inside it."""
        outer_stage = self._stage
        self.begin(stage)
        try:
            yield
        finally:
            self.begin(outer_stage)

    def run(self, job: Job[_Result]) -> _Result:
        """Runs a job to its end, timing each of its stages, and returns its result."""
        with self.timing(self._stage):
            return run_job(job, lambda need: self.begin(need.stage))

    def begin(self, stage: str | None) -> None:
        """Counts the time from now on towards this stage."""
        now = time.perf_counter()
        if self._stage:
            self._seconds[self._stage] += now - self._stage_start
        self._stage = stage
        self._stage_start = now

    def watch(self, backends: Backends) -> Backends:
        """Returns the same models, with every call that reaches one of them counted. A cached answer reaches none."""
        watched = replace(backends, editor=self._watched(backends.editor, painter_key(backends.editor)))
        if backends.renderer:
            watched = replace(watched, renderer=self.watch_renderer(backends.renderer))
        if backends.vlm:
            watched = replace(watched, vlm=self._watch_vlm(backends.vlm))
        if backends.vlm or backends.reasoner:
            watched = replace(watched, reasoner=self.watch_reasoner(backends.language_model))
        return watched

    def watch_renderer(self, renderer: Renderer) -> Renderer:
        """Does the same for one more renderer."""
        watched: Renderer = self._watched(renderer, painter_key(renderer))
        return watched

    def watch_reasoner(self, reasoner: Reasoner) -> Reasoner:
        """Does the same for a reasoner alone."""
        if isinstance(reasoner, CachedReasoner):
            return reasoner.around(self.watch_reasoner)
        watched: Reasoner = self._watched(reasoner, reader_key(reasoner))
        return watched

    def _watch_vlm(self, vlm: VLM) -> VLM:
        if isinstance(vlm, CachedVLM):
            return vlm.around(self._watch_vlm)
        watched: VLM = self._watched(vlm, reader_key(vlm))
        return watched

    def _watched(self, model: Any, key: str | None) -> Any:
        if key is None:
            return model
        return WatchedModel(model, lambda *_: self._note_call(key))

    def _note_call(self, key: str) -> None:
        if self._loaded_model not in (None, key):
            self._model_changes += 1
        self._loaded_model = key


class WatchedModel:
    """Stands for a model, or for a VLM's view, and tells of each call that needs its weights, with its arguments."""

    def __init__(self, model: Any, on_call: Callable[..., None]) -> None:
        self._model = model
        self._on_call = on_call

    def __getattr__(self, name: str) -> Any:
        member = getattr(self._model, name)
        if name == "view":
            return lambda *arguments: WatchedModel(member(*arguments), self._on_call)
        if name not in _MODEL_CALLS:
            return member

        def call(*arguments: Any, **options: Any) -> Any:
            self._on_call(*arguments)
            return member(*arguments, **options)

        return call
